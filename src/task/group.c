/* Task groups, step for step as asyncio's TaskGroup. The owner opens a group, the body is what it
 * does until the close, and a group is stopping once it has cancelled its members. */
#include "task/internal.h"

#define PRIVATE(group) (&(group)->private_)

void task_group_open(struct task_group *group)
{
	REQUIRE_TASK();
	struct task *owner = runtime.current;

	memset(PRIVATE(group), 0, sizeof(*PRIVATE(group)));
	PRIVATE(group)->owner = owner;
	PRIVATE(group)->cancels_before = owner->cancels;
	PRIVATE(group)->was_pending = owner->cancel_pending;
	PRIVATE(group)->was_lingering = list_is_linked(&owner->lingering);
	PRIVATE(group)->was_unwinding = owner->unwinding;
	owner->open_groups++;
}

static bool takes_members(const struct task_group *group)
{
	if (!PRIVATE(group)->owner || PRIVATE(group)->is_stopping)
		return false;
	return !PRIVATE(group)->is_closing || PRIVATE(group)->is_reporting ||
	       !list_is_empty(&PRIVATE(group)->members);
}

int task_group_spawn(struct task_group *group, const struct task_spec *spec, struct task **ret)
{
	struct task *member;

	REQUIRE_RUNTIME();
	REQUIRE(group, "the group is NULL");
	REQUIRE(spec && spec->run, "there is no function to run");
	if (!takes_members(group)) {
		if (spec->release)
			spec->release(spec->arg);
		return -ECANCELED;
	}
	REQUIRE_HANDLE(PRIVATE(group)->owner);

	struct task_spec own = *spec;
	own.parent = spec->parent ?: PRIVATE(group)->owner;
	TRY(task_spawn(&own, &member));
	member->group = group;
	list_append(&PRIVATE(group)->members, &member->membership);
	if (ret)
		*ret = member;
	else
		task_unref(member);
	return 0;
}

/* A member that is cleaning up already is not disturbed. */
void task_group_cancel(struct task_group *group)
{
	if (PRIVATE(group)->is_stopping)
		return;
	PRIVATE(group)->is_stopping = true;
	FOR_EACH_LINK (link, &PRIVATE(group)->members) {
		struct task *member = CONTAINER_OF(link, struct task, membership);

		if (!member->shielded && !member->ended)
			task_cancel_once(member);
	}
}

static void log_failure(const struct task_group *group, const char *name, int failure)
{
	if (!group->on_failure)
		warn("Task %s failed, and its group cannot return that: %s.", name,
		     strerror(-failure));
}

/* A group that supervises returns only what fails while it stops. */
static void note_failure(struct task_group *group, struct task *member)
{
	bool is_supervised = group->supervises && !PRIVATE(group)->is_stopping;
	int failure = task_result(member);

	if (is_supervised || PRIVATE(group)->failure) {
		log_failure(group, member->name, failure);
	} else {
		PRIVATE(group)->failure = failure;
		memcpy(PRIVATE(group)->failed, member->name, strlen(member->name) + 1);
	}
	if (!is_supervised && !PRIVATE(group)->is_stopping) {
		task_group_cancel(group);
		PRIVATE(group)->has_interrupted = task_interrupt(PRIVATE(group)->owner);
	}
	PRIVATE(group)->is_reporting = true;
	if (group->on_failure)
		group->on_failure(group, member->name, failure);
	PRIVATE(group)->is_reporting = false;
}

void group_leave(struct step *step)
{
	CLEANUP(task_unrefp) struct task *member = CONTAINER_OF(step, struct task, resume);
	struct task_group *group = member->group;

	list_remove(&member->membership);
	if (PRIVATE(group)->closing && list_is_empty(&PRIVATE(group)->members))
		wait_finish(PRIVATE(group)->closing);
	if (member->result < 0 && member->result != -ECANCELED)
		note_failure(group, member);
}

/* No cancel ends this wait. Returns whether a cancel came. */
static bool await_members(struct task_group *group)
{
	bool was_cancelled = false;

	while (!list_is_empty(&PRIVATE(group)->members)) {
		struct wait wait = { .what = "its group" };

		PRIVATE(group)->closing = &wait;
		if (wait_suspend(&wait) < 0) {
			was_cancelled = true;
			task_group_cancel(group);
		}
		PRIVATE(group)->closing = NULL;
	}
	return was_cancelled;
}

/* Takes back the group's own cancel of the body. Any other that came is somebody else's. */
static void settle_cancels(const struct task_group *group, struct task *owner, bool was_cancelled)
{
	owner->unwinding |= was_cancelled;
	if (!PRIVATE(group)->has_interrupted || --owner->cancels > PRIVATE(group)->cancels_before)
		return;
	if (!PRIVATE(group)->was_pending && !PRIVATE(group)->was_unwinding)
		owner->unwinding = owner->cancel_pending = false;
	if (!PRIVATE(group)->was_lingering)
		list_remove(&owner->lingering);
}

/* Returns whether a cancel came meanwhile. */
static bool shut(struct task_group *group)
{
	struct task *owner = PRIVATE(group)->owner;

	PRIVATE(group)->is_closing = true;
	bool was_cancelled = await_members(group);
	settle_cancels(group, owner, was_cancelled);
	PRIVATE(group)->owner = NULL;
	owner->open_groups--;
	return was_cancelled;
}

int task_group_close(struct task_group *group, int result)
{
	REQUIRE_TASK();
	struct task *owner = PRIVATE(group)->owner;

	if (owner && runtime.current->group == group)
		return -EDEADLK;
	REQUIRE(owner, "the group is not open");
	REQUIRE(owner == runtime.current, "only the task that opened a group may close it");

	result = task_take_failure(owner, result >= 0 && owner->unwinding ? -ECANCELED : result);
	if (result < 0)
		task_group_cancel(group);
	bool was_cancelled = shut(group);

	int failure = PRIVATE(group)->failure;
	if (failure && result < 0 && result != -ECANCELED && result != failure)
		warn("Task %s failed as its group did, and cannot return that: %s.", owner->name,
		     strerror(-result));
	return failure ?: was_cancelled && result >= 0 ? -ECANCELED : result;
}

/* A scope's value is settled before its cleanup runs. So a cancel that comes meanwhile stays
 * pending, as after task_end(). */
void task_group_end(struct task_group *group)
{
	struct task *owner = PRIVATE(group)->owner;

	if (!owner)
		return;
	REQUIRE(owner == runtime.current, "only the task that opened a group may end it");

	int inner = task_take_failure(owner, -ECANCELED);
	bool was_unwinding = owner->unwinding;
	task_group_cancel(group);
	shut(group);
	if (owner->unwinding && !was_unwinding) {
		owner->unwinding = false;
		owner->cancel_pending = true;
	}

	int failure = PRIVATE(group)->failure;
	if (failure)
		log_failure(group, PRIVATE(group)->failed, failure);
	if (failure || inner != -ECANCELED)
		task_keep_failure(owner, inner != -ECANCELED ? inner : failure);
}
