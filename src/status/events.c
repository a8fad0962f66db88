/* What happens once is posted to each watcher. Problems and the states of jobs last, so each
 * watcher compares them with what it last told. */
#include "status/events.h"

#define BACKLOG_MAX 64
#define PROBLEMS_MAX (16 + HELD_BACK_MAX + 4 * UPLINKS_MAX)

struct told_problem {
	bool is_present;
	size_t topic_length; /* of the beginning of `text` */
	char text[sizeof(((struct event *)0)->text)];
};

struct told_jobs {
	size_t count;
	struct task_name names[JOBS_MAX];
	enum task_state states[JOBS_MAX];
};

struct watcher {
	struct list link;
	size_t first;
	size_t count;
	int64_t missed; /* after those in the backlog */
	size_t problem_count;
	struct told_jobs jobs;
	struct event backlog[BACKLOG_MAX];
	struct told_problem problems[PROBLEMS_MAX];
};

const char *event_name(enum event_kind kind)
{
	static const char *const names[] = {
		[EVENT_WATCHING] = "watching", [EVENT_STORED] = "stored",
		[EVENT_FAILED] = "failed",     [EVENT_DELIVERED] = "delivered",
		[EVENT_PROBLEM] = "problem",   [EVENT_RESOLVED] = "resolved",
		[EVENT_TASK] = "task",	       [EVENT_BUTTON] = "button",
		[EVENT_RELOADED] = "reloaded", [EVENT_STOPPING] = "stopping",
		[EVENT_GAP] = "gap",	       [EVENT_PROFILE] = "profile",
	};

	return names[kind];
}

/* After a miss nothing is taken until the gap has been told. */
static bool has_room(const struct watcher *watcher)
{
	return watcher->count < BACKLOG_MAX && watcher->missed == 0;
}

static void enqueue(struct watcher *watcher, enum event_kind kind, int64_t id, const char *subject,
		    const char *text)
{
	if (!has_room(watcher)) {
		watcher->missed++;
		return;
	}

	struct event *event = &watcher->backlog[(watcher->first + watcher->count++) % BACKLOG_MAX];
	*event = (struct event){ .kind = kind, .time = date_from_unix(clock_wall()), .id = id };
	text_copy(event->subject, sizeof(event->subject), subject ?: "");
	text_copy(event->text, sizeof(event->text), text ?: "");
}

void events_post(struct events *events, enum event_kind kind, int64_t id, const char *subject,
		 const char *text)
{
	LIST_FOR_EACH (struct watcher, watcher, &events->watchers, link)
		enqueue(watcher, kind, id, subject, text);
	task_event_pulse(&events->posted);
}

static struct told_problem *find_told(struct watcher *watcher, const char *problem,
				      size_t topic_length)
{
	for (size_t i = 0; i < watcher->problem_count; i++) {
		struct told_problem *told = &watcher->problems[i];

		if (told->topic_length == topic_length &&
		    strncmp(told->text, problem, topic_length) == 0)
			return told;
	}
	return NULL;
}

static int mark_present(const char *problem, size_t topic_length, void *watcher)
{
	struct told_problem *told = find_told(watcher, problem, topic_length);

	if (told) {
		told->is_present = true;
		text_copy(told->text, sizeof(told->text), problem);
	}
	return 0;
}

static int tell_if_new(const char *problem, size_t topic_length, void *arg)
{
	struct watcher *watcher = arg;

	if (find_told(watcher, problem, topic_length) || watcher->problem_count == PROBLEMS_MAX)
		return 0;

	struct told_problem *told = &watcher->problems[watcher->problem_count++];
	told->topic_length = topic_length;
	text_copy(told->text, sizeof(told->text), problem);
	enqueue(watcher, EVENT_PROBLEM, 0, NULL, problem);
	return 0;
}

static void compare_problems(const struct health *health, struct watcher *watcher)
{
	size_t kept = 0;

	for (size_t i = 0; i < watcher->problem_count; i++)
		watcher->problems[i].is_present = false;
	ignore_result(health_list_problems(health, mark_present, watcher));
	for (size_t i = 0; i < watcher->problem_count; i++) {
		if (watcher->problems[i].is_present)
			watcher->problems[kept++] = watcher->problems[i];
		else
			enqueue(watcher, EVENT_RESOLVED, 0, NULL, watcher->problems[i].text);
	}
	watcher->problem_count = kept;
	ignore_result(health_list_problems(health, tell_if_new, watcher));
}

static void compare_jobs(const struct supervisor *supervisor, struct watcher *watcher)
{
	const struct told_jobs *told = &watcher->jobs;
	struct told_jobs now = { 0 };

	FOR_EACH_JOB (job, supervisor) {
		enum task_state state = job_state(job);

		/* The end of a cleanup is not told, so a cancel counts from its beginning. */
		if (state == TASK_CANCELLING)
			state = job_is_cancelled(job) ? TASK_CANCELLED : TASK_RUNNING;
		for (size_t i = 0; i < told->count; i++)
			if (text_equal(told->names[i].text, job_name(job)) &&
			    told->states[i] != state)
				enqueue(watcher, EVENT_TASK, 0, job_name(job),
					tasks_state_name(state));
		text_copy(now.names[now.count].text, TASK_NAME_SIZE, job_name(job));
		now.states[now.count++] = state;
	}
	watcher->jobs = now;
}

/* Returns 0 once there is nothing more to come. */
static int await_event(struct events *events, const struct health *health, struct watcher *watcher,
		       struct event *ret)
{
	for (;;) {
		if (watcher->count == 0 && watcher->missed > 0) {
			int64_t missed = watcher->missed;

			watcher->missed = 0;
			enqueue(watcher, EVENT_GAP, missed, NULL, NULL);
		}
		/* A state can be compared later, so its change need not be lost in a gap. */
		if (has_room(watcher) && !is_stopping(health->stop)) {
			compare_jobs(health->supervisor, watcher);
			compare_problems(health, watcher);
		}
		if (watcher->count > 0)
			break;
		if (health->stop->ended.is_set)
			return 0;

		const char *what = "something to happen";
		int r = is_stopping(health->stop)
				? WAIT_FOR_ANY(what, &events->posted, &health->stop->ended)
				: WAIT_UNLESS(&events->posted, health_await_change(health, what));
		if (r == -ECANCELED)
			return r;
	}
	*ret = watcher->backlog[watcher->first];
	watcher->first = (watcher->first + 1) % BACKLOG_MAX;
	watcher->count--;
	return 1;
}

static void watcher_free(struct watcher *watcher)
{
	list_remove(&watcher->link);
	free(watcher);
}
DEFINE_CLEANUP(struct watcher *, watcher_free)

int events_watch(struct events *events, const struct health *health,
		 int (*visit)(const struct event *event, void *arg), void *arg)
{
	CLEANUP(watcher_freep) struct watcher *watcher = calloc(1, sizeof(*watcher));
	struct event event;
	int r;

	if (!watcher)
		return -ENOMEM;
	list_append(&events->watchers, &watcher->link);
	enqueue(watcher, EVENT_WATCHING, 0, NULL, NULL);
	while ((r = await_event(events, health, watcher, &event)) > 0)
		TRY(visit(&event, arg));
	return r;
}
