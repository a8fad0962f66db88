#include "jobs/heartbeat.h"

#include "base/backoff.h"
#include "base/percent.h"
#include "jobs/heartbeat-verdict.h"
#include "net/http.h"

/* How long a change of health must last to be told, unless the interval is shorter. It lets one
 * failed picture pass, at a picture a minute. */
#define DELAY (2 * MINUTE)

/* Healthchecks asks for five requests a minute at most. */
#define FIRST_RETRY (16 * SECOND)

/* Of the problems' text. Servers commonly take 8 KiB of headers. */
#define BODY_MAX 4000
#define IN_URL_MAX 500

struct heartbeat {
	const struct heartbeat_settings *settings;
	struct heartbeat_figures *figures;
	const struct health *health;
	struct budget *budget;
	struct meter *meter; /* these two are made at the first request */
	struct session *session;
	msec_t began;
	struct judgement judgement;
	enum heartbeat_verdict announced; /* the last for which a heartbeat was made due */
	struct backoff retry;
	char problems[BODY_MAX]; /* the last that were seen, one a line */
};

static msec_t judge(struct heartbeat *heartbeat);
static int request(struct heartbeat *heartbeat, enum heartbeat_verdict verdict,
		   struct error *error);
static void note_outcome(struct heartbeat *heartbeat, enum heartbeat_verdict verdict, int result,
			 struct error *error);
static int heartbeat_end(struct heartbeat *heartbeat);

/* A heartbeat that fails is a problem, and is tried again. It stops nothing. */
static int beat(struct heartbeat *heartbeat)
{
	enum heartbeat_verdict verdict = heartbeat->judgement.verdict;
	struct error error = { 0 };

	heartbeat->figures->due = task_now_ms() + heartbeat->settings->interval;
	int r = WAIT_FOR_MS(HEARTBEAT_TIMEOUT, request(heartbeat, verdict, &error));
	if (task_is_unwinding())
		return -ECANCELED;
	note_outcome(heartbeat, verdict, r, &error);
	return 0;
}

static int heartbeat_loop(struct heartbeat *heartbeat)
{
	struct heartbeat_figures *figures = heartbeat->figures;

	for (;;) {
		bool is_flush = figures->is_flushing;
		msec_t look_again = judge(heartbeat);
		msec_t now = task_now_ms();
		msec_t until = MIN(look_again, figures->due);

		if (figures->due <= now)
			TRY(beat(heartbeat));
		else if (!is_flush &&
			 WAIT_FOR_MS(until == FOREVER ? FOREVER : until - now,
				     health_await_change(heartbeat->health,
							 "the next heartbeat")) == -ECANCELED)
			return -ECANCELED;
		if (is_flush) {
			figures->is_flushing = false;
			task_event_pulse(&figures->changed);
		}
	}
}

static int run_heartbeat(struct job *job, void *arg, struct error *error)
{
	const struct heartbeat_handles *handles = arg;
	msec_t interval = handles->settings->interval;
	struct heartbeat heartbeat = {
		handles->settings,
		handles->figures,
		handles->health,
		handles->budget,
		.began = task_now_ms(),
		.judgement = judgement_begin(MIN(DELAY, interval), task_now_ms()),
		.retry = { .first = MIN(FIRST_RETRY, interval), .cap = interval },
	};

	(void)error;
	heartbeat.figures->is_running = true;
	job_ready(job);
	return FINALLY(heartbeat_loop(&heartbeat), heartbeat_end(&heartbeat));
}

const struct job_type heartbeat_job = { .run = run_heartbeat };

static int heartbeat_end(struct heartbeat *heartbeat)
{
	struct heartbeat_figures *figures = heartbeat->figures;

	session_free(heartbeat->session);
	meter_unref(heartbeat->meter);
	figures->is_running = figures->is_flushing = false;
	figures->told = VERDICT_UNKNOWN;
	figures->due = FOREVER;
	figures->failure = (struct problem){ 0 };
	task_event_pulse(&figures->changed);
	return 0;
}

/* What to tell */

struct survey {
	struct heartbeat *heartbeat;
	size_t count;
};

/* A problem may quote a program or a server, whose secrets camd cannot know. The quote may itself
 * hold quotation marks, or have been cut off with the problem's end. */
static void append_without_quote(char *buffer, size_t size, const char *problem)
{
	const char *opening = strchr(problem, '"');
	const char *closing = strrchr(problem, '"');
	bool may_be_cut = strlen(problem) + 4 >= sizeof(struct error);

	if (!opening)
		text_append(buffer, size, "%s\n", problem);
	else
		text_append(buffer, size, "%.*s\"...%s\n", (int)(opening - problem), problem,
			    closing == opening || may_be_cut ? "\"" : closing);
}

static int add_problem(const char *problem, size_t topic_length, void *arg)
{
	struct survey *survey = arg;
	struct heartbeat *heartbeat = survey->heartbeat;
	const char *own = problem_text(&heartbeat->figures->failure);

	(void)topic_length;
	/* Whenever the server could read of the heartbeat's own failure, that is over. */
	if (own && text_equal(problem, own))
		return 0;
	if (survey->count++ == 0)
		heartbeat->problems[0] = '\0';
	append_without_quote(heartbeat->problems, sizeof(heartbeat->problems), problem);
	return 0;
}

/* After a start, having no problem says nothing until the camera and the uplinks have been tried.
 * A transfer may rightly take long, so an uplink is given no more than the delay. */
static bool has_tried_all(const struct heartbeat *heartbeat, msec_t *look_again)
{
	struct status status;

	health_read_status(heartbeat->health, &status);
	if (status.is_starting)
		return false;

	msec_t left = heartbeat->began + heartbeat->judgement.delay - task_now_ms();
	for (size_t i = 0; i < status.uplink_count && left > 0 && !heartbeat->figures->is_flushing;
	     i++) {
		const struct uplink_status *uplink = &status.uplinks[i];

		if (uplink->pending > 0 && uplink->counts.delivered == 0 &&
		    uplink->hold.reason == HOLD_NONE) {
			*look_again = task_now_ms() + left;
			return false;
		}
	}
	return true;
}

static bool is_silent(const struct heartbeat *heartbeat)
{
	enum heartbeat_verdict verdict = heartbeat->judgement.verdict;

	return verdict == VERDICT_UNKNOWN ||
	       (verdict == VERDICT_FAILING &&
		text_equal(heartbeat->settings->fail_url ?: "", HEARTBEAT_SILENCE));
}

/* Brings the verdict up to date, and makes a heartbeat due if it is news. Returns when to look
 * again though nothing has changed. */
static msec_t judge(struct heartbeat *heartbeat)
{
	struct heartbeat_figures *figures = heartbeat->figures;
	struct judgement *judgement = &heartbeat->judgement;
	struct survey survey = { .heartbeat = heartbeat };
	enum observation observation = OBSERVED_HEALTH;
	msec_t look_again = FOREVER;

	ignore_result(health_list_problems(heartbeat->health, add_problem, &survey));
	/* Until a recovery has lasted, heartbeats go on telling of the last problems. */
	if (survey.count == 0 && judgement->last == OBSERVED_PROBLEM)
		text_append(heartbeat->problems, sizeof(heartbeat->problems),
			    "That has ended, but only a short time ago.\n");
	if (survey.count > 0)
		observation = OBSERVED_PROBLEM;
	else if (judgement->verdict == VERDICT_UNKNOWN && !has_tried_all(heartbeat, &look_again))
		observation = OBSERVED_NOTHING;
	msec_t may_change = judgement_observe(judgement, observation, task_now_ms());
	if (figures->is_flushing)
		judgement_conclude(judgement);

	if (judgement->verdict != heartbeat->announced ||
	    (figures->is_flushing && judgement->verdict != figures->told)) {
		heartbeat->announced = judgement->verdict;
		figures->due = is_silent(heartbeat) ? FOREVER : task_now_ms();
		task_event_pulse(&figures->changed);
	}
	return MIN(look_again, may_change);
}

/* How to tell it */

static char *default_fail_url(const char *url)
{
	const char *query = strchrnul(url, '?');

	return text_new("%.*s/fail%s", (int)(query - url) - (query[-1] == '/'), url, query);
}

static char *fill_in_problems(const char *url, const char *field, const char *problems)
{
	char line[IN_URL_MAX];
	char encoded[PERCENT_SIZE(IN_URL_MAX)];

	text_format(line, sizeof(line), "%.*s", (int)strlen(problems) - 1, problems);
	for (char *end = line; (end = strchr(end, '\n'));)
		*end = ' ';
	percent_encode(encoded, sizeof(encoded), line, "-._");
	return text_new("%.*s%s%s", (int)(field - url), url, encoded,
			field + strlen(HEARTBEAT_PROBLEMS));
}

/* The caller frees both, even after a failure. *body stays NULL for a GET. */
static int compose_failure(const struct heartbeat *heartbeat, char **url, struct body **body)
{
	const char *fail_url = heartbeat->settings->fail_url;
	const char *field = fail_url ? strstr(fail_url, HEARTBEAT_PROBLEMS) : NULL;
	size_t length = strlen(heartbeat->problems);

	if (field) {
		*url = fill_in_problems(fail_url, field, heartbeat->problems);
		return *url ? 0 : -ENOMEM;
	}

	CLEANUP(blob_unrefp) struct blob *text = blob_new(length);
	*url = fail_url ? strdup(fail_url) : default_fail_url(heartbeat->settings->url);
	if (!text || !*url)
		return -ENOMEM;
	TRY(blob_append(text, heartbeat->problems, length));
	*body = body_from_blob(text);
	return *body ? 0 : -ENOMEM;
}

/* The server's own words are left out, since they may repeat the URL. */
static int check_answer(const struct http_response *answer, const char *key, struct error *error)
{
	if (answer->status / 100 == 3)
		return FAIL(error, -EPROTO, "%ld, a redirect. Make %s the URL that it leads to.",
			    answer->status, key);
	if (answer->status / 100 != 2)
		return FAIL(error, -EPROTO,
			    "the server answered with status %ld. Check %s in [heartbeat].",
			    answer->status, key);
	if (http_is_page(answer))
		return FAIL(
			error, -EPROTO,
			"the answer is a web page. Check %s in [heartbeat], and that the network "
			"needs no login.",
			key);
	/* Healthchecks gives these two with the status 200. */
	if (text_starts_with(answer->body, "OK (not found)"))
		return FAIL(error, -EPROTO,
			    "the server knows no such check. Check %s in [heartbeat].", key);
	if (text_starts_with(answer->body, "OK (rate limited)"))
		return FAIL(error, -EPROTO,
			    "the server gets too many. Raise interval in [heartbeat].");
	return 0;
}

static int send_within_budget(struct heartbeat *heartbeat, const struct http_request *request,
			      const char *key, struct error *error)
{
	struct http_client client = { heartbeat->session, &heartbeat->settings->credentials,
				      .stall = HEARTBEAT_TIMEOUT, .meter = heartbeat->meter };
	int64_t bytes = (int64_t)strlen(request->url) + (request->body ? request->body->size : 0);
	struct http_response answer;
	struct claim claim = { 0 };

	int r = claim_take(&claim, heartbeat->budget, heartbeat->meter, RANK_HEARTBEAT,
			   budget_cost_of(bytes), error);
	if (r == -EDQUOT)
		FAIL(error, 0,
		     "the data budget has no room for it. Raise that, or interval in [heartbeat].");
	r = r ?: http_send(&client, request, &answer, error) ?: check_answer(&answer, key, error);
	claim_end(&claim, r);
	return r;
}

static int request(struct heartbeat *heartbeat, enum heartbeat_verdict verdict, struct error *error)
{
	const char *url = heartbeat->settings->url;
	CLEANUP(body_unrefp) struct body *body = NULL;
	CLEANUP(freep) char *fail_url = NULL;

	if (!heartbeat->meter)
		TRY(budget_new_meter(heartbeat->budget, url, &heartbeat->meter));
	if (!heartbeat->session)
		TRY(session_new(&heartbeat->session));
	session_trust(heartbeat->session)->hides_host = true;
	if (verdict == VERDICT_FAILING)
		TRY(compose_failure(heartbeat, &fail_url, &body));
	return send_within_budget(
		heartbeat,
		&(struct http_request){ body ? "POST" : "GET", fail_url ?: url, .body = body,
					.media_type = "text/plain; charset=utf-8" },
		fail_url ? "fail_url" : "url", error);
}

static void note_outcome(struct heartbeat *heartbeat, enum heartbeat_verdict verdict, int result,
			 struct error *error)
{
	struct heartbeat_figures *figures = heartbeat->figures;

	if (result == -ETIME)
		FAIL(error, 0, "the server does not answer. Check the network.");
	if (result < 0) {
		error_about(error, result, "Heartbeat");
		problem_raise(&figures->failure, error);
		figures->failures++;
		figures->due = task_now_ms() + backoff_next(&heartbeat->retry);
	} else {
		problem_resolve(&figures->failure, "The heartbeat gets through again.");
		backoff_reset(&heartbeat->retry);
		figures->sent++;
		figures->told = verdict;
		figures->last = clock_wall();
	}
	task_event_pulse(&figures->changed);
}
