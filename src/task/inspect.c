/* What the tasks are, and what each is doing. */
#include "task/internal.h"

static enum task_state state_of(const struct task *task)
{
	if (!task->ended)
		return task->cancelling ? TASK_CANCELLING : TASK_RUNNING;
	if (task->result == -ECANCELED)
		return TASK_CANCELLED;
	return task->result < 0 ? TASK_FAILED : TASK_DONE;
}

struct task_info task_inspect(const struct task *task)
{
	REQUIRE(task, "the task is NULL");
	struct task_info info = {
		.name = task->name,
		.parent = task->parent ? task->parent->name : NULL,
		.group = task->ended ? NULL : task->group,
		.state = state_of(task),
		.shielded = task->shielded,
	};

	if (task->wait && task->wait->state == WAIT_PENDING) {
		info.waiting_on = task->wait->what;
		info.waited = (task_now_ns() - task->waiting_since) / NSEC_PER_MSEC;
	}
	return info;
}

bool task_has_ended(const struct task *task)
{
	REQUIRE(task, "the task is NULL");
	return task->ended;
}

struct task *task_current(void)
{
	return runtime.current;
}

struct task *task_next(const struct task *task)
{
	if (!task)
		return runtime.root;
	if (!list_is_empty(&task->children))
		return CONTAINER_OF(task->children.next, struct task, sibling);
	for (; task->parent; task = task->parent)
		if (task->sibling.next != &task->parent->children)
			return CONTAINER_OF(task->sibling.next, struct task, sibling);
	return NULL;
}

struct task *task_find(const char *name)
{
	FOR_EACH_TASK (task)
		if (strcmp(task->name, name) == 0)
			return task;
	return NULL;
}
