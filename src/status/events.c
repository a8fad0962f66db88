/* What happens once is posted to each watcher. Problems and the states of jobs last, so each
 * watcher compares them with what it last told. */
#include "status/events.h"

#include "status/handles.h"
#include "status/hooks.h"

#define BACKLOG_MAX 64
#define PROBLEMS_MAX (24 + FILMS_MAX + HELD_BACK_MAX + 4 * UPLINKS_MAX + 3 * HOOKS_MAX)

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

struct subscription {
	struct list link;
	struct subscriber subscriber;
	struct told_jobs jobs;
	size_t problem_count;
	struct told_problem problems[PROBLEMS_MAX];
};

/* The subscriber behind events_watch(). */
struct watcher {
	struct subscription *subscription;
	struct task_event posted;
	size_t first;
	size_t count;
	int64_t missed; /* after those in the backlog */
	struct event backlog[BACKLOG_MAX];
};

const char *event_name(enum event_kind kind)
{
	static const char *const names[] = {
		[EVENT_WATCHING] = "watching",
		[EVENT_STORED] = "stored",
		[EVENT_FAILED] = "failed",
		[EVENT_DELIVERED] = "delivered",
		[EVENT_PROBLEM] = "problem",
		[EVENT_RESOLVED] = "resolved",
		[EVENT_TASK] = "task",
		[EVENT_BUTTON] = "button",
		[EVENT_RELOADED] = "reloaded",
		[EVENT_STOPPING] = "stopping",
		[EVENT_GAP] = "gap",
		[EVENT_PROFILE] = "profile",
		[EVENT_FILM] = "film",
		[EVENT_MOTION] = "motion",
		[EVENT_MOTION_END] = "motion_end",
		[EVENT_SERIES] = "series",
	};

	return names[kind];
}

struct event event_make(enum event_kind kind, int64_t id, const char *subject, const char *text)
{
	struct event event = { .kind = kind, .time = date_from_unix(clock_wall()), .id = id };

	text_copy(event.subject, sizeof(event.subject), subject ?: "");
	text_copy(event.text, sizeof(event.text), text ?: "");
	return event;
}

static void post(struct events *events, struct event event, const struct picture *picture)
{
	if (picture)
		event.event_id = picture->motion.event;
	LIST_FOR_EACH (struct subscription, each, &events->subscriptions, link)
		each->subscriber.hear(&event, picture, each->subscriber.arg);
}

void events_post(struct events *events, enum event_kind kind, int64_t id, const char *subject,
		 const char *text)
{
	if (!list_is_empty(&events->subscriptions))
		post(events, event_make(kind, id, subject, text), NULL);
}

void events_post_picture(struct events *events, enum event_kind kind, const struct picture *picture,
			 const char *subject)
{
	if (!list_is_empty(&events->subscriptions))
		post(events, event_make(kind, picture->id, subject, picture->path), picture);
}

void events_post_motion(struct events *events, enum event_kind kind, int64_t event_id,
			const char *zones, const struct picture *best)
{
	struct event event = event_make(kind, best ? best->id : 0, NULL, zones);

	event.event_id = event_id;
	post(events, event, best);
}

int events_subscribe(struct events *events, struct subscriber subscriber, struct subscription **ret)
{
	struct subscription *subscription = *ret = calloc(1, sizeof(*subscription));

	if (!subscription)
		return -ENOMEM;
	subscription->subscriber = subscriber;
	list_append(&events->subscriptions, &subscription->link);
	return 0;
}

void subscription_free(struct subscription *subscription)
{
	if (subscription)
		list_remove(&subscription->link);
	free(subscription);
}

static void tell(const struct subscription *subscription, enum event_kind kind, const char *subject,
		 const char *text)
{
	struct event event = event_make(kind, 0, subject, text);

	subscription->subscriber.hear(&event, NULL, subscription->subscriber.arg);
}

static struct told_problem *find_told(struct subscription *subscription, const char *problem,
				      size_t topic_length)
{
	for (size_t i = 0; i < subscription->problem_count; i++) {
		struct told_problem *told = &subscription->problems[i];

		if (told->topic_length == topic_length &&
		    strncmp(told->text, problem, topic_length) == 0)
			return told;
	}
	return NULL;
}

static bool is_ignored(const struct subscription *subscription, const char *problem)
{
	const struct subscriber *subscriber = &subscription->subscriber;

	return subscriber->ignores && subscriber->ignores(problem, subscriber->arg);
}

static int mark_present(const char *problem, size_t topic_length, void *subscription)
{
	struct told_problem *told = find_told(subscription, problem, topic_length);

	if (told) {
		told->is_present = true;
		text_copy(told->text, sizeof(told->text), problem);
	}
	return 0;
}

static int tell_if_new(const char *problem, size_t topic_length, void *arg)
{
	struct subscription *subscription = arg;

	if (find_told(subscription, problem, topic_length) || is_ignored(subscription, problem) ||
	    subscription->problem_count == PROBLEMS_MAX)
		return 0;

	struct told_problem *told = &subscription->problems[subscription->problem_count++];
	told->topic_length = topic_length;
	text_copy(told->text, sizeof(told->text), problem);
	tell(subscription, EVENT_PROBLEM, NULL, problem);
	return 0;
}

static void compare_problems(const struct health *health, struct subscription *subscription)
{
	size_t kept = 0;

	for (size_t i = 0; i < subscription->problem_count; i++)
		subscription->problems[i].is_present = false;
	ignore_result(health_list_problems(health, mark_present, subscription));
	for (size_t i = 0; i < subscription->problem_count; i++) {
		if (subscription->problems[i].is_present)
			subscription->problems[kept++] = subscription->problems[i];
		else
			tell(subscription, EVENT_RESOLVED, NULL, subscription->problems[i].text);
	}
	subscription->problem_count = kept;
	ignore_result(health_list_problems(health, tell_if_new, subscription));
}

static void compare_jobs(const struct supervisor *supervisor, struct subscription *subscription)
{
	const struct told_jobs *told = &subscription->jobs;
	struct told_jobs now = { 0 };

	FOR_EACH_JOB (job, supervisor) {
		enum task_state state = job_state(job);

		/* The end of a cleanup is not told, so a cancel counts from its beginning. */
		if (state == TASK_CANCELLING)
			state = job_is_cancelled(job) ? TASK_CANCELLED : TASK_RUNNING;
		for (size_t i = 0; i < told->count; i++)
			if (text_equal(told->names[i].text, job_name(job)) &&
			    told->states[i] != state)
				tell(subscription, EVENT_TASK, job_name(job),
				     tasks_state_name(state));
		text_copy(now.names[now.count].text, TASK_NAME_SIZE, job_name(job));
		now.states[now.count++] = state;
	}
	subscription->jobs = now;
}

void subscription_compare(struct subscription *subscription, const struct health *health)
{
	if (is_stopping(health->stop))
		return;
	compare_jobs(health->supervisor, subscription);
	compare_problems(health, subscription);
}

/* After a miss nothing is taken until the gap has been told. */
static bool has_room(const struct watcher *watcher)
{
	return watcher->count < BACKLOG_MAX && watcher->missed == 0;
}

static void enqueue(struct watcher *watcher, struct event event)
{
	if (has_room(watcher))
		watcher->backlog[(watcher->first + watcher->count++) % BACKLOG_MAX] = event;
	else
		watcher->missed++;
	task_event_pulse(&watcher->posted);
}

static void hear(const struct event *event, const struct picture *picture, void *watcher)
{
	(void)picture;
	enqueue(watcher, *event);
}

/* Returns 0 once there is nothing more to come. */
static int await_event(const struct health *health, struct watcher *watcher, struct event *ret)
{
	for (;;) {
		if (watcher->count == 0 && watcher->missed > 0) {
			int64_t missed = watcher->missed;

			watcher->missed = 0;
			enqueue(watcher, event_make(EVENT_GAP, missed, NULL, NULL));
		}
		/* A state can be compared later, so its change need not be lost in a gap. */
		if (has_room(watcher))
			subscription_compare(watcher->subscription, health);
		if (watcher->count > 0)
			break;
		if (health->stop->ended.is_set)
			return 0;

		const char *what = "something to happen";
		int r = is_stopping(health->stop)
				? WAIT_FOR_ANY(what, &watcher->posted, &health->stop->ended)
				: WAIT_UNLESS(&watcher->posted, health_await_change(health, what));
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
	subscription_free(watcher->subscription);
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
	TRY(events_subscribe(events, (struct subscriber){ hear, .arg = watcher },
			     &watcher->subscription));
	enqueue(watcher, event_make(EVENT_WATCHING, 0, NULL, NULL));
	while ((r = await_event(health, watcher, &event)) > 0)
		TRY(visit(&event, arg));
	return r;
}
