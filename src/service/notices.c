/* What happens once is posted to each watcher. Problems and the states of tasks are compared by the
 * watcher with what it last told. */
#include "service/notices.h"

#include "service/internal.h"

#define BACKLOG_MAX 64
#define PROBLEMS_MAX (16 + HELD_BACK_MAX + 4 * UPLINKS_MAX)

struct told_problem {
	bool is_present;
	size_t topic_length; /* of the beginning of `text` */
	char text[sizeof(((struct notice *)0)->text)];
};

struct told_unit {
	char name[TASK_NAME_SIZE];
	enum task_state state;
};

struct watcher {
	struct list link;
	size_t first;
	size_t count;
	int64_t missed; /* after those in the backlog */
	size_t problem_count;
	struct told_unit units[UNITS_MAX];
	struct notice backlog[BACKLOG_MAX];
	struct told_problem problems[PROBLEMS_MAX];
};

const char *notice_name(enum notice_kind kind)
{
	static const char *const names[] = {
		[NOTICE_WATCHING] = "watching", [NOTICE_STORED] = "stored",
		[NOTICE_FAILED] = "failed",	[NOTICE_DELIVERED] = "delivered",
		[NOTICE_PROBLEM] = "problem",	[NOTICE_RESOLVED] = "resolved",
		[NOTICE_TASK] = "task",		[NOTICE_BUTTON] = "button",
		[NOTICE_RELOADED] = "reloaded", [NOTICE_STOPPING] = "stopping",
		[NOTICE_GAP] = "gap",
	};

	return names[kind];
}

/* After a miss nothing is taken until the gap has been told. */
static bool has_room(const struct watcher *watcher)
{
	return watcher->count < BACKLOG_MAX && watcher->missed == 0;
}

static void enqueue(struct watcher *watcher, enum notice_kind kind, int64_t id, const char *subject,
		    const char *text)
{
	if (!has_room(watcher)) {
		watcher->missed++;
		return;
	}

	struct notice *notice =
		&watcher->backlog[(watcher->first + watcher->count++) % BACKLOG_MAX];
	*notice = (struct notice){ .kind = kind, .time = date_from_unix(clock_wall()), .id = id };
	text_copy(notice->subject, sizeof(notice->subject), subject ?: "");
	text_copy(notice->text, sizeof(notice->text), text ?: "");
}

void notice_post(struct service *service, enum notice_kind kind, int64_t id, const char *subject,
		 const char *text)
{
	LIST_FOR_EACH (struct watcher, watcher, &service->watchers, link)
		enqueue(watcher, kind, id, subject, text);
	task_event_pulse(store_changed(service->store));
}

static struct told_problem *find_told(struct watcher *watcher, const char *topic)
{
	for (size_t i = 0; i < watcher->problem_count; i++) {
		struct told_problem *told = &watcher->problems[i];

		if (told->topic_length == strlen(topic) && text_starts_with(told->text, topic))
			return told;
	}
	return NULL;
}

static int mark_present(const char *topic, const char *problem, void *watcher)
{
	struct told_problem *told = find_told(watcher, topic);

	if (told) {
		told->is_present = true;
		text_copy(told->text, sizeof(told->text), problem);
	}
	return 0;
}

static int tell_if_new(const char *topic, const char *problem, void *arg)
{
	struct watcher *watcher = arg;

	if (find_told(watcher, topic) || watcher->problem_count == PROBLEMS_MAX)
		return 0;

	struct told_problem *told = &watcher->problems[watcher->problem_count++];
	told->topic_length = strlen(topic);
	text_copy(told->text, sizeof(told->text), problem);
	enqueue(watcher, NOTICE_PROBLEM, 0, NULL, problem);
	return 0;
}

static void compare_problems(struct service *service, struct watcher *watcher)
{
	size_t kept = 0;

	for (size_t i = 0; i < watcher->problem_count; i++)
		watcher->problems[i].is_present = false;
	ignore_result(health_list(service, mark_present, watcher));
	for (size_t i = 0; i < watcher->problem_count; i++) {
		if (watcher->problems[i].is_present)
			watcher->problems[kept++] = watcher->problems[i];
		else
			enqueue(watcher, NOTICE_RESOLVED, 0, NULL, watcher->problems[i].text);
	}
	watcher->problem_count = kept;
	ignore_result(health_list(service, tell_if_new, watcher));
}

static void compare_units(struct service *service, struct watcher *watcher)
{
	FOR_EACH_UNIT (unit, service) {
		struct told_unit *told = &watcher->units[unit - service->units];
		enum task_state state = unit_state(unit);

		/* The end of a cleanup is not told, so a cancel counts from its beginning. */
		if (state == TASK_CANCELLING)
			state = unit->wanted ? TASK_RUNNING : TASK_CANCELLED;
		if (text_equal(told->name, unit->name) && told->state != state)
			enqueue(watcher, NOTICE_TASK, 0, unit->name, tasks_state_name(state));
		text_copy(told->name, sizeof(told->name), unit->name);
		told->state = state;
	}
}

/* Returns 0 once there is nothing more to come. */
static int await_notice(struct service *service, struct watcher *watcher, struct notice *ret)
{
	for (;;) {
		if (watcher->count == 0 && watcher->missed > 0) {
			int64_t missed = watcher->missed;

			watcher->missed = 0;
			enqueue(watcher, NOTICE_GAP, missed, NULL, NULL);
		}
		/* A change of state keeps, so it need not be lost in a gap. */
		if (has_room(watcher) && !is_stopping(service)) {
			compare_units(service, watcher);
			compare_problems(service, watcher);
		}
		if (watcher->count > 0)
			break;
		if (service->stop.ended.is_set)
			return 0;
		TRY(task_event_wait(store_changed(service->store), "something to happen"));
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

int service_watch(struct service *service, int (*visit)(const struct notice *notice, void *arg),
		  void *arg)
{
	CLEANUP(watcher_freep) struct watcher *watcher = calloc(1, sizeof(*watcher));
	struct notice notice;
	int r;

	if (!watcher)
		return -ENOMEM;
	list_append(&service->watchers, &watcher->link);
	enqueue(watcher, NOTICE_WATCHING, 0, NULL, NULL);
	while ((r = await_notice(service, watcher, &notice)) > 0)
		TRY(visit(&notice, arg));
	return r;
}
