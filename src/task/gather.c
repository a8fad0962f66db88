/* Waiting for several tasks. */
#include "task/internal.h"

struct member {
	struct observer observer;
	struct gather *gather;
	struct task *task;
};

struct gather {
	struct wait wait;
	struct member *members;
	size_t count;
	size_t running;
	bool fail_fast;
	int failure;
};

/* Counts a member's end, and says whether that decides the gather. */
static bool count_end(struct gather *gather, struct task *task)
{
	gather->running--;
	if (gather->fail_fast && gather->failure == 0 && task->result < 0)
		gather->failure = task_result(task);
	return gather->running == 0 || gather->failure < 0;
}

static void on_end(struct step *step)
{
	struct member *member = CONTAINER_OF(step, struct member, observer.step);

	if (member->gather->wait.state == WAIT_PENDING && count_end(member->gather, member->task))
		wait_finish(&member->gather->wait);
}

static bool forward_cancel(struct wait *wait)
{
	struct gather *gather = CONTAINER_OF(wait, struct gather, wait);
	bool taken = false;

	for (size_t i = 0; i < gather->count; i++)
		taken |= !gather->members[i].task->shielded && task_cancel(gather->members[i].task);
	return taken;
}

static int await_members(struct gather *gather, bool fail_fast)
{
	bool decided = gather->count == 0;

	gather->wait = (struct wait){ .what = "several tasks", .forward = forward_cancel };
	gather->running = gather->count;
	gather->fail_fast = fail_fast;
	gather->failure = 0;

	for (size_t i = 0; i < gather->count; i++) {
		struct member *member = &gather->members[i];

		if (member->task->ended)
			decided |= count_end(gather, member->task);
		else
			list_append(&member->task->observers, &member->observer.step.link);
	}
	int r = decided ? 0 : wait_suspend(&gather->wait);
	for (size_t i = 0; i < gather->count; i++)
		list_remove(&gather->members[i].observer.step.link);

	TRY(r);
	if (gather->failure < 0)
		return wait_outcome(&gather->wait, gather->failure);
	return wait_outcome(&gather->wait, gather->wait.forwarded ? -ECANCELED : 0);
}

static int gather_tasks(struct task *const *tasks, size_t count, bool fail_fast)
{
	for (size_t i = 0; i < count; i++)
		if (tasks[i] == runtime.current)
			return -EDEADLK;

	struct member *members = calloc(MAX(count, 1), sizeof(*members));
	struct gather gather = { .members = members };
	if (!members)
		return -ENOMEM;
	for (size_t i = 0; i < count; i++)
		if (tasks[i])
			members[gather.count++] = (struct member){
				.observer.step.run = on_end,
				.gather = &gather,
				.task = task_ref(tasks[i]),
			};

	int r = await_members(&gather, fail_fast);
	/* The other members are still cleaning up, and may point into the caller's stack. */
	if (gather.wait.forwarded)
		r = FINALLY(r, await_members(&gather, false));

	for (size_t i = 0; i < gather.count; i++)
		task_unref(members[i].task);
	free(members);
	return r;
}

int task_gather(struct task *const *tasks, size_t count)
{
	TRY(wait_permitted());
	return gather_tasks(tasks, count, true);
}

int task_gather_results(struct task *const *tasks, size_t count, int *results)
{
	TRY(wait_permitted());
	TRY(gather_tasks(tasks, count, false));
	for (size_t i = 0; results && i < count; i++)
		results[i] = tasks[i] ? task_result(tasks[i]) : 0;
	return 0;
}
