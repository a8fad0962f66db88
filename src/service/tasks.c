/* What users may do to tasks: list, wait for, cancel and start them. */
#include <strings.h>

#include "base/log.h"
#include "service/internal.h"

static struct unit *find_unit(struct service *service, const char *name)
{
	FOR_EACH_UNIT (unit, service)
		if (strcasecmp(unit->name, name) == 0)
			return unit;
	return NULL;
}

/* A child of a shielded task is part of its work. */
static bool is_shielded(const struct task *task)
{
	struct task_info info = task_inspect(task);
	const struct task *parent = info.parent ? task_find(info.parent) : NULL;

	return info.shielded || (parent && is_shielded(parent));
}

int service_list_tasks(struct service *service,
		       int (*visit)(const struct task_info *task, void *arg), void *arg)
{
	FOR_EACH_TASK (task) {
		struct task_info info = task_inspect(task);
		const struct unit *unit = find_unit(service, info.name);

		info.shielded = is_shielded(task);
		if (unit)
			info.state = unit_state(unit);
		TRY(visit(&info, arg));
	}
	FOR_EACH_UNIT (unit, service) {
		struct task_info info = {
			.name = unit->name,
			.parent = unit->group ? unit->group->name : task_inspect(tasks_main()).name,
			.state = unit_state(unit),
		};

		if (!unit->task || task_has_ended(unit->task))
			TRY(visit(&info, arg));
	}
	return 0;
}

static int no_such_task(struct service *service, const char *name, struct error *error)
{
	struct suggestion suggestion = { .typed = name };

	FOR_EACH_UNIT (unit, service) {
		suggestion_offer(&suggestion, unit->name);
		if (unit->group && strcasecmp(name, strchr(unit->name, ':') + 1) == 0)
			suggestion = (struct suggestion){ .typed = name, .best = unit->name };
	}
	if (suggestion.best)
		return FAIL(error, -ESRCH, "There is no task \"%.64s\"; did you mean %s?", name,
			    suggestion.best);
	return FAIL(error, -ESRCH, "There is no task \"%.64s\". camctl tasks lists them.", name);
}

static bool serves_caller(const struct task *task)
{
	const char *parent = task_inspect(task_current()).parent;

	return task == task_current() || (parent && text_equal(parent, task_inspect(task).name));
}

/* The main task, or one that it runs beside the service. Nothing could start that again. */
static bool is_part_of_daemon(struct service *service, const struct task *task)
{
	struct task_info info = task_inspect(task);

	if (info.shielded || find_unit(service, info.name) || snaps_include(service, task))
		return false;
	return task == tasks_main() || (info.parent && task_find(info.parent) == tasks_main());
}

int watch_patiently(struct task *task, struct error *error)
{
	CLEANUP(task_unrefp) struct task *kept = task_ref(task);
	const char *name = task_inspect(task).name;

	int r = task_watch(task);
	if (r < 0)
		return FAIL(error, r, "%s goes on. Collect its outcome with: camctl wait %s", name,
			    name);
	return 0;
}

int service_wait(struct service *service, const char *name, struct commit_outcome *ret,
		 struct error *error)
{
	*ret = (struct commit_outcome){ 0 };
	if (text_starts_with(name, "commit:"))
		return commits_wait(service, name, ret, error);

	const struct unit *unit = find_unit(service, name);
	if (unit && !unit->task && !unit->wanted)
		return FAIL(error, -ECANCELED, "%s was cancelled.", name);
	struct task *found = unit && unit->task ? unit->task : task_find(name);
	if (!found)
		return no_such_task(service, name, error);
	if (serves_caller(found) || is_part_of_daemon(service, found))
		return FAIL(error, -EDEADLK, "%s ends only after this request.", name);

	CLEANUP(task_unrefp) struct task *task = task_ref(found);
	TRY(watch_patiently(task, error));
	int r = task_result(task);
	if (r == -ECANCELED)
		return FAIL(error, r, "%s was cancelled.", name);
	return r < 0 ? FAIL(error, r, "%s failed: %s.", name, strerror(-r)) : 0;
}

static int check_cancel(struct service *service, const char *name, struct error *error)
{
	const struct task *task = task_find(name);

	if (find_unit(service, name))
		return 0;
	if (!task)
		return no_such_task(service, name, error);
	if (task == tasks_main())
		return FAIL(error, -EPERM, "%s is camd itself. Stop it with: camctl shutdown",
			    name);
	if (serves_caller(task))
		return FAIL(error, -EPERM,
			    "%s cannot be cancelled: camctl speaks to camd through it.", name);
	if (is_part_of_daemon(service, task))
		return FAIL(error, -EPERM, "%s is part of camd itself, and ends only with it.",
			    name);
	if (is_shielded(task))
		return FAIL(error, -EPERM,
			    "%s is shielded, and runs to its end. Wait for it with: camctl wait %s",
			    name, name);
	return 0;
}

void tasks_cancel(struct service *service, const char *name, const char *why)
{
	struct unit *unit = find_unit(service, name);

	if (unit && unit->wanted)
		log_info("Task %s was cancelled %s.", unit->name, why);
	if (unit)
		unit_cancel(unit);
	else
		task_cancel_once(task_find(name));
}

static int await_cleanup(struct service *service, const char *name, struct error *error)
{
	const struct unit *unit = find_unit(service, name);
	struct task *task = task_find(unit ? unit->name : name);

	/* One of that name which is not cancelling has been started again meanwhile. */
	if (!task || task_inspect(task).state != TASK_CANCELLING)
		return 0;
	int r = task_watch(task);
	return r < 0 ? FAIL(error, r, "%s is still cleaning up.", name) : 0;
}

int service_cancel(struct service *service, const char *const *names, size_t count,
		   struct error *error)
{
	for (size_t i = 0; i < count; i++)
		TRY(check_cancel(service, names[i], error));
	for (size_t i = 0; i < count; i++)
		tasks_cancel(service, names[i], "on request");
	for (size_t i = 0; i < count; i++)
		TRY(await_cleanup(service, names[i], error));
	return 0;
}

/* A stop or a reload may come during any wait, so it looks afresh after each. */
int tasks_start(struct service *service, const char *name, const char *why, struct error *error)
{
	struct unit *unit;

	for (;;) {
		TRY(refuse_if_stopping(service, error));
		unit = find_unit(service, name);
		if (!unit)
			return no_such_task(service, name, error);

		struct task *cleanup = unit_find_cleanup(unit);
		if (!cleanup)
			break;
		TRY(task_watch(cleanup));
	}
	if (!unit->wanted)
		log_info("Task %s was started %s.", unit->name, why);
	return unit_start(unit);
}

int service_resume(struct service *service, const char *const *names, size_t count,
		   struct error *error)
{
	for (size_t i = 0; i < count; i++) {
		if (find_unit(service, names[i]))
			continue;
		if (!task_find(names[i]))
			return no_such_task(service, names[i], error);
		return FAIL(error, -EPERM, "%s is not a task that can be started.", names[i]);
	}
	for (size_t i = 0; i < count; i++)
		TRY(tasks_start(service, names[i], "on request", error));
	return 0;
}
