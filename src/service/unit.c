#include "service/unit.h"

/* A task that has run for this long after a restart has got over its failure. */
#define RECOVERY_TIME (SECOND / 2)

static void on_recovered(struct task_timer *timer)
{
	struct unit *unit = CONTAINER_OF(timer, struct unit, recovered);

	problem_resolve(&unit->failure, "Task %s is running again.", unit->name);
	backoff_reset(&unit->backoff);
	task_event_pulse(unit->news);
}

void unit_ready(struct unit *unit)
{
	unit->is_ready = true;
	task_event_pulse(unit->news);
	if (problem_is_present(&unit->failure))
		task_timer_set(&unit->recovered, RECOVERY_TIME);
}

static int keep_running(void *arg)
{
	struct unit *unit = arg;

	for (;;) {
		struct error error = { 0 };

		if (!unit->says_when_ready)
			unit_ready(unit);
		int r = unit->run(unit->arg, &error);
		task_timer_set(&unit->recovered, FOREVER);
		unit->is_ready = false;
		if (task_is_unwinding())
			return -ECANCELED;

		if (!error.text[0])
			error_about(&error, r, "Task %s", unit->name);
		problem_raise(&unit->failure, &error);
		unit->failures++;
		task_event_pulse(unit->news);
		r = WAIT_UNLESS(&unit->try_now,
				task_sleep_ms(backoff_next(&unit->backoff), "its restart"));
		if (r == -ECANCELED)
			return r;
	}
}

static bool is_alive(const struct unit *unit)
{
	return unit->task && !task_has_ended(unit->task);
}

static int spawn_if_wanted(struct unit *unit, struct task_group *group)
{
	if (!unit->run || !unit->wanted || unit->is_paused || is_alive(unit))
		return 0;
	task_unref(TAKE(unit->task));
	return task_group_spawn(group, &(struct task_spec){ unit->name, keep_running, .arg = unit },
				&unit->task);
}

static int run_group(void *arg, struct error *error)
{
	struct unit *group = arg;
	TASK_GROUP(members);

	(void)error;
	for (;;) {
		for (size_t i = 0; i < group->member_count; i++)
			TRY(spawn_if_wanted(&group->members[i], &members));
		TRY(task_event_wait(&group->members_changed, "its children"));
	}
}

void unit_init(struct unit *unit, const char *name, int (*run)(void *arg, struct error *error),
	       void *arg, struct task_event *news)
{
	*unit = (struct unit){
		.run = run,
		.arg = arg,
		.news = news,
		.home = unit->home,
		.group = unit->group,
		.failures = unit->failures,
		.wanted = !unit->group || unit->group->wanted,
		.is_paused = true,
		.backoff = { .first = SECOND, .cap = 30 * SECOND },
		.recovered.fire = on_recovered,
	};
	text_copy(unit->name, sizeof(unit->name), name);
}

void unit_init_group(struct unit *group, const char *name, struct unit *members, size_t count,
		     struct task_event *news)
{
	unit_init(group, name, run_group, group, news);
	group->members = members;
	group->member_count = count;
	for (size_t i = 0; i < count; i++)
		members[i].group = group;
}

void unit_clear(struct unit *unit)
{
	task_unref(TAKE(unit->task));
	unit->run = NULL;
}

static void set_wanted(struct unit *unit, bool wanted)
{
	unit->wanted = wanted;
	for (size_t i = 0; i < unit->member_count; i++)
		unit->members[i].wanted = wanted;
}

struct task *unit_find_cleanup(const struct unit *unit)
{
	const struct unit *top = unit->group ?: unit;

	if (unit_state(top) == TASK_CANCELLING)
		return top->task;
	for (size_t i = 0; i < top->member_count; i++)
		if (unit_state(&top->members[i]) == TASK_CANCELLING)
			return top->members[i].task;
	return NULL;
}

static int launch(struct unit *top)
{
	task_event_pulse(&top->members_changed);
	task_event_pulse(top->news);

	int r = spawn_if_wanted(top, top->home);
	if (r < 0)
		set_wanted(top, false);
	return r;
}

int unit_start(struct unit *unit)
{
	struct unit *top = unit->group ?: unit;

	set_wanted(unit, true);
	top->wanted = true;
	return launch(top);
}

void unit_pause(struct unit *unit)
{
	unit->is_paused = true;
	if (is_alive(unit))
		task_cancel_once(unit->task);
}

int unit_resume(struct unit *unit)
{
	if (!unit->is_paused)
		return 0;
	unit->is_paused = false;
	backoff_reset(&unit->backoff);
	return launch(unit->group ?: unit);
}

int unit_try_now(struct unit *unit)
{
	uint64_t failures = unit->failures;

	task_event_pulse(&unit->try_now);
	while (unit->run && unit->wanted && !unit->is_ready && unit->failures == failures)
		TRY(task_event_wait(unit->news, "the task's try"));
	return 0;
}

void unit_cancel(struct unit *unit)
{
	set_wanted(unit, false);
	if (is_alive(unit))
		task_cancel_once(unit->task);
	task_event_pulse(unit->news);
}

enum task_state unit_state(const struct unit *unit)
{
	if (is_alive(unit) && task_inspect(unit->task).state == TASK_CANCELLING)
		return TASK_CANCELLING;
	if (!unit->wanted)
		return is_alive(unit) ? TASK_CANCELLING : TASK_CANCELLED;
	return problem_is_present(&unit->failure) ? TASK_FAILED : TASK_RUNNING;
}

void unit_describe_cancel(const struct unit *unit, struct error *ret)
{
	FAIL(ret, 0, "Task %s is cancelled. Start it with: camctl start %s", unit->name,
	     unit->name);
}
