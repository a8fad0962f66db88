/* A task's life: spawned, resumed, ended, released. */
#include "task/internal.h"

struct task *task_ref(struct task *task)
{
	REQUIRE(task, "the task is NULL");
	task->references++;
	return task;
}

static __attribute__((noinline)) void report_if_uncollected(const struct task *task)
{
	if (!task->collected && task->result < 0 && task->result != -ECANCELED)
		warn("Shielded task %s failed, and nobody collected its outcome: %s.", task->name,
		     strerror(-task->result));
}

static void release_record(struct task *task)
{
	if (task->shielded)
		report_if_uncollected(task);
	/* Reusing a record would hide a handle's misuse from ASan and valgrind. */
	if (runtime.spare_count >= runtime.stacks.mapped || HAS_ASAN ||
	    runtime.stacks.has_valgrind) {
		free(task);
		return;
	}
	task->parent = runtime.spares;
	runtime.spares = task;
	runtime.spare_count++;
}

static struct task *take_record(void)
{
	struct task *task = runtime.spares;

	if (!task)
		return malloc(sizeof(*task));
	runtime.spares = task->parent;
	runtime.spare_count--;
	return task;
}

void spares_trim(void)
{
	while (runtime.spare_count > runtime.stacks.mapped)
		free(take_record());
}

void task_unref(struct task *task)
{
	if (task && --task->references == 0)
		release_record(task);
}

int task_result(struct task *task)
{
	REQUIRE(task && task->ended, "the task has not ended");
	task->collected = true;
	return task->result;
}

void task_keep_failure(struct task *task, int failure)
{
	task->unreported = failure;
	task->unreported_at = task->suspensions;
	task->unreported_lasts = task->unwinding;
}

/* A task that has waited since the failure, other than to clean up, has handled the failure. */
int task_take_failure(struct task *task, int result)
{
	int failure = task->unreported;

	if (!failure)
		return result;
	task->unreported = 0;
	bool is_current = task->unreported_lasts || task->unreported_at == task->suspensions;
	return result == -ECANCELED && is_current ? failure : result;
}

void task_adopt(struct task *parent, struct task *child)
{
	list_remove(&child->sibling);
	child->parent = parent;
	if (parent)
		list_append(&parent->children, &child->sibling);
}

static inline void leave_runtime(struct task *task)
{
	FOR_EACH_LINK (link, &task->children)
		task_adopt(task->parent, CONTAINER_OF(link, struct task, sibling));
	list_remove(&task->sibling);
	task->parent = NULL;
	list_remove(&task->lingering);
}

/* This may run on the task's own stack, which therefore stays until the next task ends. */
static void finish(struct task *task, int result)
{
	struct task_link *link;

	task->result = result;
	task->ended = true;
	context_destroy(&runtime.spent, &runtime.stacks);
	runtime.spent = task->context;

	if (task->parent == runtime.root)
		task_event_pulse(&runtime.departure);
	leave_runtime(task);
	if (task->release)
		task->release(task->arg);
	if (task->group) {
		task->references++;
		task->resume.run = group_leave;
		step_schedule(&task->resume);
	}

	while ((link = list_shift(&task->observers))) {
		struct observer *observer = CONTAINER_OF(link, struct observer, step.link);

		if (observer->wait)
			wait_finish(observer->wait);
		else
			step_schedule(&observer->step);
	}
	task_dropp(&task);
}

/* The task's stack stays mapped, because the timers and waits on it are still linked to others. */
void task_abandon(struct task *task)
{
	leave_runtime(task);
	list_remove(&task->resume.link);
	task->ended = true;
	task->result = -ECANCELED;
	if (task->wait)
		task->wait->state = WAIT_CANCELLED;
	task->wait = NULL;
	task_unref(task);
}

static bool is_cancelled_unstarted(const struct task *task)
{
	return !task->started && task->cancel_pending;
}

static void resume(struct step *step)
{
	struct task *task = CONTAINER_OF(step, struct task, resume);

	if (is_cancelled_unstarted(task)) {
		finish(task, -ECANCELED);
		return;
	}
	runtime.next = task;
	context_switch(&runtime.scheduler, &task->context);
	runtime.current = NULL;
}

/* Where to switch to. Going straight to the next task, if that is all that the next step would
 * do, saves a switch. And the processor predicts the returns that follow, because that task was
 * suspended by the same calls. */
static inline struct context *choose_next(void)
{
	struct step *step = step_peek();

	if (!step || step->run != resume)
		return &runtime.scheduler;
	runtime.next = CONTAINER_OF(step, struct task, resume);
	if (is_cancelled_unstarted(runtime.next))
		return &runtime.scheduler;
	step_take(step);
	return &runtime.next->context;
}

void task_suspend(void)
{
	struct task *self = runtime.current;
	struct context *next = choose_next();

	if (next == &self->context)
		return;
	context_switch(&self->context, next);
	runtime.current = self;
}

/* The bottom of every task's stack. */
static void enter(void)
{
	struct task *task = runtime.next;

	context_entered(&runtime.scheduler);
	runtime.current = task;
	task->started = true;
	int r = task->run(task->arg);
	runtime.current = NULL;
	if (task->open_groups > 0)
		misuse(task->name, "this task has returned with a group open");
	finish(task, task_take_failure(task, r >= 0 && (task->unwinding || task->cancel_pending)
						     ? -ECANCELED
						     : r));
	context_exit(&runtime.spent, choose_next());
}

static struct task *parent_for(const struct task_spec *spec)
{
	if (spec->shielded)
		return runtime.root;
	if (spec->parent && !spec->parent->ended)
		return spec->parent;
	return runtime.current ? runtime.current : runtime.root;
}

/* Never cuts inside a UTF-8 character. Names are short, and a loop is quicker than two calls. */
static void copy_name(char name[static TASK_NAME_SIZE], const char *text)
{
	size_t length = 0;

	for (; text[length] && length < TASK_NAME_SIZE - 1; length++)
		name[length] = text[length];
	while (length > 0 && (text[length] & 0xc0) == 0x80)
		length--;
	name[length] = '\0';
}

int task_spawn(const struct task_spec *spec, struct task **ret)
{
	REQUIRE_RUNTIME();
	REQUIRE(spec && spec->run, "there is no function to run");
	struct task *task = take_record();

	if (!task || context_create(&task->context, &runtime.stacks, enter) < 0) {
		free(task);
		if (spec->release)
			spec->release(spec->arg);
		return -ENOMEM;
	}

	/* In one piece gcc would use a string instruction, which makes a spawn a fifth slower. */
	size_t half = offsetof(struct task, context) / 2;
	memset(task, 0, half);
	memset((char *)task + half, 0, half);

	task->resume.run = resume;
	task->references = 1 + (ret != NULL); /* one is the runtime's, until the task ends */
	task->runtime = &runtime;
	task->run = spec->run;
	task->release = spec->release;
	task->arg = spec->arg;
	task->shielded = spec->shielded;
	copy_name(task->name, spec->name ?: "task");
	task->parent = parent_for(spec);
	if (task->parent)
		list_append(&task->parent->children, &task->sibling);
	else
		task->sibling.next = NULL;
	step_schedule(&task->resume);
	if (ret)
		*ret = task;
	return 0;
}
