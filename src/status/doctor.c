#include "status/doctor.h"

#include <inttypes.h>

#include "base/units.h"
#include "film/encoder.h"
#include "status/handles.h"

/* For all but the camera, the light and ffmpeg, which have timeouts of their own. */
#define TRY_LIMIT (30 * SECOND)

struct check {
	struct finding finding;
	const struct health *health;
	/* A failure is a problem. Either way, `words` says what was found. NULL for a problem that
	 * is known already. */
	int (*run)(const struct check *check, struct error *words);
	msec_t limit;
	char uplink[UPLINK_NAME_MAX + 1];
};

struct checks {
	const struct health *health;
	size_t count;
	struct check items[6 + JOBS_MAX + ACCOUNTS_MAX + HELD_BACK_MAX];
};

static int try_camera(const struct check *check, struct error *words)
{
	struct capture *capture = check->health->capture;
	CLEANUP(frame_clear) struct frame frame = { 0 };
	msec_t began = task_now_ms();

	TRY(capture_frame(capture, &(struct frame_request){ .trigger = "schedule" }, &frame,
			  words));
	struct image image = frame.image;
	struct camera_status camera = capture_status(capture);
	const char *flaw = camera.problem ?: capture_flaw(capture) ?: capture_lens_problem(capture);
	if (flaw)
		return FAIL(words, -EIO, "%s", flaw);
	return FAIL(words, 0, "%s gave a picture of %ux%u and %s in %s.", camera.name,
		    image.size.width, image.size.height, size_format(image.jpeg->size).text,
		    duration_format(task_now_ms() - began).text);
}

static int try_light(const struct check *check, struct error *words)
{
	return light_try(capture_light(check->health->capture), words);
}

static int try_disk(const struct check *check, struct error *words)
{
	struct store *store = check->health->store;
	struct status status;

	if (!store_is_stuck(store))
		TRY(store_probe(store, words));
	if (store_problem(store))
		return FAIL(words, -EIO, "%s", store_problem(store));

	health_read_status(check->health, &status);
	FAIL(words, 0, "%s can be written, and has %s free.", status.directory,
	     size_format((uint64_t)status.ledger->free_bytes).text);
	if (status.days_of_room / 365 >= 2)
		text_append(words->text, sizeof(words->text),
			    " There is room for %" PRId64 " years.", status.days_of_room / 365);
	else if (status.days_of_room >= 0)
		text_append(words->text, sizeof(words->text),
			    " There is room for %" PRId64 " day%s.", status.days_of_room,
			    plural(status.days_of_room));
	if (check->health->store_settings->when_full == WHEN_FULL_THIN)
		text_append(words->text, sizeof(words->text),
			    " Once it is full, it goes on at a lower rate, by thinning.");
	return 0;
}

static int try_clock(const struct check *check, struct error *words)
{
	struct date_text reading = date_rfc3339(date_from_unix(clock_wall()));

	if (store_clock_is_wrong(check->health->store))
		return FAIL(words, -EINVAL, "It reads %s. " WRONG_CLOCK, reading.text);
	if (clock_is_synchronized())
		return FAIL(words, 0, "It reads %s, and is synchronized.", reading.text);
	return FAIL(words, 0, "It reads %s. Nothing keeps it right, as NTP would.", reading.text);
}

static int try_ffmpeg(const struct check *check, struct error *words)
{
	CLEANUP(task_worker_freep) struct task_worker *worker = NULL;

	(void)check;
	TRY(task_worker_new("camd-doctor", &worker));
	return film_try_encoder(worker, words);
}

/* A new camera has no picture yet whose size would tell. */
static int try_budget(const struct check *check, struct error *words)
{
	const struct health *health = check->health;
	CLEANUP(frame_clear) struct frame frame = { 0 };

	if (!store_newest(health->store) &&
	    capture_frame(health->capture, &(struct frame_request){ .trigger = "schedule" }, &frame,
			  &(struct error){ 0 }) == -ECANCELED)
		return -ECANCELED;
	if (!budget_is_on(health->budget))
		return FAIL(words, 0, "A reload has just switched it off.");
	return traffic_check(health, frame.image.jpeg ? (int64_t)frame.image.jpeg->size : 0, words);
}

static int try_job(const struct check *check, struct error *words)
{
	return supervisor_check(check->health->supervisor, check->finding.part, words);
}

static int try_heartbeat(const struct check *check, struct error *words)
{
	return try_job(check, words) ?: heartbeat_try(check->health->heartbeat, words);
}

/* A reload may take the uplink away at any wait. */
static int try_uplink(const struct check *check, struct error *words)
{
	const struct health *health = check->health;
	const char *name = check->uplink;
	const struct uplink *uplink = uplinks_find(health->uplinks, name);

	if (!uplink)
		return FAIL(words, 0, "A reload has just switched it off.");
	TRY(error_about(words, uplink_probe(uplink, health->file_name, words), "Uplink %s", name));
	uplink = uplinks_find(health->uplinks, name);
	if (!uplink)
		return 0;

	struct uplink_status status = uplink_status(uplink);
	const struct job *sender = supervisor_find(health->supervisor, status.task);
	if (job_is_cancelled(sender))
		return job_describe_cancel(sender, words);
	/* A server can pass the probe, and still take no picture. */
	if (status.failure || status.rejected > 0)
		return FAIL(words, -EIO, "%s That was its last transfer. Try again with: camctl flush %s",
			    status.failure ?: status.rejection ?: "A picture was rejected.", name);
	return 0;
}

static int run_check(void *arg)
{
	struct check *check = arg;
	struct error *words = &check->finding.words;

	*words = (struct error){ 0 };
	int r = WAIT_FOR_MS(check->limit, check->run(check, words));
	if (r == -ETIME)
		FAIL(words, 0, "There was no answer within %s. Check its connection.",
		     duration_format(check->limit).text);
	else if (r == -ECANCELED)
		FAIL(words, 0, "The try was cancelled. Run camctl doctor again.");
	else if (r < 0 && !words->text[0])
		error_about(words, r, "It could not be tried");
	check->finding.is_problem = r < 0;
	return 0;
}

static struct check *add(struct checks *checks, const char *part,
			 int (*run)(const struct check *check, struct error *words))
{
	struct check *check = &checks->items[checks->count++];

	*check = (struct check){
		.finding = { .is_problem = true, .words = { "It was not tried." } },
		.health = checks->health,
		.run = run,
		.limit = TRY_LIMIT,
	};
	text_copy(check->finding.part, sizeof(check->finding.part), part);
	return check;
}

static void add_account(struct checks *checks, const struct account *account)
{
	char part[TASK_NAME_SIZE];
	struct error problem;

	text_format(part, sizeof(part), "uplink:%s", account->name);
	if (health_describe_account(account, &problem) > 0)
		add(checks, part, NULL)->finding.words = problem;
}

static void plan(struct checks *checks)
{
	const struct health *health = checks->health;
	const struct ledger *ledger = store_ledger(health->store);

	add(checks, "camera", try_camera)->limit = FOREVER;
	if (light_is_configured(capture_light(health->capture)))
		add(checks, "light", try_light)->limit = FOREVER;
	add(checks, "disk", try_disk);
	add(checks, "clock", try_clock);
	if (budget_is_on(health->budget))
		add(checks, "budget", try_budget)->limit = FOREVER;
	if (health->store_settings->film_count > 0)
		add(checks, "ffmpeg", try_ffmpeg)->limit = FOREVER;
	FOR_EACH_JOB (job, health->supervisor)
		if (job_stands_alone(job))
			add(checks, job_name(job),
			    text_equal(job_name(job), "heartbeat") ? try_heartbeat : try_job);
	FOR_EACH_UPLINK (uplink, health->uplinks) {
		struct uplink_status status = uplink_status(uplink);

		text_copy(add(checks, status.task, try_uplink)->uplink, UPLINK_NAME_MAX + 1,
			  status.name);
	}
	for (size_t i = 0; i < ledger->account_count; i++)
		add_account(checks, &ledger->accounts[i]);
	for (size_t i = 0; i < health->held_back->count; i++)
		add(checks, "configuration", NULL)->finding.words = health->held_back->mistakes[i];
}

static int run_checks(struct checks *checks)
{
	TASK_GROUP(group);

	for (struct check *check = checks->items; check < checks->items + checks->count; check++) {
		char name[TASK_NAME_SIZE];

		text_format(name, sizeof(name), "try:%s", check->finding.part);
		if (check->run)
			TRY(task_group_spawn(&group,
					     &(struct task_spec){ name, run_check, .arg = check },
					     NULL));
	}
	return task_group_close(&group, 0);
}

int doctor_run(const struct health *health, int (*visit)(const struct finding *finding, void *arg),
	       void *arg, struct error *error)
{
	CLEANUP(freep) struct checks *checks = calloc(1, sizeof(*checks));

	if (!checks)
		return -ENOMEM;
	checks->health = health;
	plan(checks);
	TRY(WAIT_UNLESS_STOPPING(health->stop, FOREVER, error, run_checks(checks)));
	for (size_t i = 0; i < checks->count; i++)
		TRY(visit(&checks->items[i].finding, arg));
	return 0;
}
