/* What users may do to tasks: list, wait for, cancel and start them. */
#include <strings.h>

#include "base/log.h"
#include "supervise/internal.h"

/* A child of a shielded task is part of its work. */
static bool is_shielded(const struct task *task)
{
	struct task_info info = task_inspect(task);
	const struct task *parent = info.parent ? task_find(info.parent) : NULL;

	return info.shielded || (parent && is_shielded(parent));
}

/* Whether the current task is that task, or a child of it. */
static bool serves_caller(const struct task *task)
{
	const char *parent = task_inspect(task_current()).parent;

	return task == task_current() || (parent && text_equal(parent, task_inspect(task).name));
}

/* The main task, or a child of it that no group supervises. Nothing could start that task again. */
static bool is_part_of_daemon(const struct task *task)
{
	struct task_info info = task_inspect(task);

	return !info.group || (!info.group->supervises && task_find(info.parent) == tasks_main());
}

int supervisor_list_tasks(struct supervisor *supervisor,
			  int (*visit)(const struct task_info *task, void *arg), void *arg)
{
	FOR_EACH_TASK (task) {
		struct task_info info = task_inspect(task);

		info.shielded = is_shielded(task);
		FOR_EACH_JOB (job, supervisor)
			if (job->task == task)
				info.state = job_state(job);
		TRY(visit(&info, arg));
	}
	FOR_EACH_JOB (job, supervisor) {
		struct task_info info = {
			.name = job->name,
			.parent = job->group ? job->group->name : task_inspect(tasks_main()).name,
			.state = job_state(job),
		};

		if (!job->task || task_has_ended(job->task))
			TRY(visit(&info, arg));
	}
	return 0;
}

static int no_such_task(struct supervisor *supervisor, const char *name, struct error *error)
{
	struct suggestion suggestion = { .typed = name };

	FOR_EACH_JOB (job, supervisor) {
		suggestion_offer(&suggestion, job->name);
		/* Such as "nas" for "uplink:nas". */
		if (job->group && strcasecmp(name, strchr(job->name, ':') + 1) == 0)
			suggestion = (struct suggestion){ .typed = name, .best = job->name };
	}
	if (suggestion.best)
		return FAIL(error, -ESRCH, "There is no task \"%.64s\"; did you mean %s?", name,
			    suggestion.best);
	return FAIL(error, -ESRCH, "There is no task \"%.64s\". camctl tasks lists them.", name);
}

int supervisor_watch(struct task *task, struct error *error)
{
	const char *name = task_inspect(task).name;

	int r = task_watch(task);
	if (r < 0)
		return FAIL(error, r, "%s goes on. Collect its outcome with: camctl wait %s", name,
			    name);
	return 0;
}

int supervisor_wait(struct supervisor *supervisor, const char *name, struct error *error)
{
	const struct job *job = supervisor_find(supervisor, name);

	if (job && !job->task && job->is_cancelled)
		return FAIL(error, -ECANCELED, "%s was cancelled.", name);
	struct task *found = job && job->task ? job->task : task_find(name);
	if (!found)
		return no_such_task(supervisor, name, error);
	if (serves_caller(found) || (!job && is_part_of_daemon(found)))
		return FAIL(error, -EDEADLK, "%s ends only after this request.", name);

	CLEANUP(task_unrefp) struct task *task = task_ref(found);
	TRY(supervisor_watch(task, error));
	int r = task_result(task);
	if (r == -ECANCELED)
		return FAIL(error, r, "%s was cancelled.", name);
	return r < 0 ? FAIL(error, r, "%s failed: %s.", name, strerror(-r)) : 0;
}

static int check_cancel(struct supervisor *supervisor, const char *name, struct error *error)
{
	const struct job *job = supervisor_find(supervisor, name);
	const struct task *task = job ? job->task : task_find(name);

	/* One slip of a thumb would lock the owner out of a camera that may be far away. */
	if (job && task && serves_caller(task))
		return FAIL(
			error, -EPERM,
			"%s serves this request, and could not be started again from here. Stop it "
			"with: camctl cancel %s",
			job->name, job->name);
	if (job)
		return 0;
	if (!task)
		return no_such_task(supervisor, name, error);
	if (task == tasks_main())
		return FAIL(error, -EPERM, "%s is camd itself. Stop it with: camctl shutdown",
			    name);
	if (serves_caller(task))
		return FAIL(error, -EPERM,
			    "%s cannot be cancelled: camctl speaks to camd through it.", name);
	if (is_part_of_daemon(task))
		return FAIL(error, -EPERM, "%s is part of camd itself, and ends only with it.",
			    name);
	if (is_shielded(task))
		return FAIL(error, -EPERM,
			    "%s is shielded, and runs to its end. Wait for it with: camctl wait %s",
			    name, name);
	return 0;
}

void supervisor_cancel_soon(struct supervisor *supervisor, const char *name, const char *why)
{
	struct job *job = supervisor_find(supervisor, name);

	if (job && !job->is_cancelled)
		log_info("Task %s was cancelled %s.", job->name, why);
	if (job)
		job_cancel(job);
	else
		task_cancel_once(task_find(name));
}

static int await_cleanup(struct supervisor *supervisor, const char *name, struct error *error)
{
	const struct job *job = supervisor_find(supervisor, name);
	struct task *task = task_find(job ? job->name : name);

	/* A task of that name which is not cancelling has been started again meanwhile. */
	if (!task || task_inspect(task).state != TASK_CANCELLING)
		return 0;
	int r = task_watch(task);
	return r < 0 ? FAIL(error, r, "%s is still cleaning up.", name) : 0;
}

int supervisor_cancel(struct supervisor *supervisor, const char *const *names, size_t count,
		      const char *why, struct error *error)
{
	for (size_t i = 0; i < count; i++)
		TRY(check_cancel(supervisor, names[i], error));
	for (size_t i = 0; i < count; i++)
		supervisor_cancel_soon(supervisor, names[i], why);
	for (size_t i = 0; i < count; i++)
		TRY(await_cleanup(supervisor, names[i], error));
	return 0;
}

/* Lends a task of the job or of its group that is still cleaning up after a cancel, or NULL. */
static struct task *find_cleanup(const struct job *job)
{
	const struct job *top = job->group ?: job;

	FOR_EACH_JOB (each, job->supervisor)
		if ((each == top || each->group == top) && job_state(each) == TASK_CANCELLING)
			return each->task;
	return NULL;
}

/* A stop or a reload may come during any wait, so this looks the job up again after each. */
static int start(struct supervisor *supervisor, const char *name, const char *why,
		 struct error *error)
{
	TRY(refuse_if_stopping(supervisor->stop, error));
	for (struct job *job; (job = supervisor_find(supervisor, name));) {
		struct task *cleanup = find_cleanup(job);

		if (!cleanup && job->is_cancelled)
			log_info("Task %s was started %s.", job->name, why);
		if (!cleanup)
			return job_start(job);
		TRY(task_watch(cleanup));
		TRY(refuse_if_stopping(supervisor->stop, error));
	}
	return no_such_task(supervisor, name, error);
}

int supervisor_start(struct supervisor *supervisor, const char *const *names, size_t count,
		     const char *why, struct error *error)
{
	for (size_t i = 0; i < count; i++) {
		if (supervisor_find(supervisor, names[i]))
			continue;
		if (!task_find(names[i]))
			return no_such_task(supervisor, names[i], error);
		return FAIL(error, -EPERM, "%s is not a task that can be started.", names[i]);
	}
	for (size_t i = 0; i < count; i++)
		TRY(start(supervisor, names[i], why, error));
	return 0;
}
