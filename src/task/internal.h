/* What the library's files share. */
#pragma once

#include <ev.h>

#include "task/context.h"

/* An entry of the ready queue. Steps run first in, first out, as asyncio's callbacks do. */
struct step {
	struct task_link link;
	void (*run)(struct step *step);
};

/* Hears of a task's end: its `wait` is finished at once, or else its step is scheduled. That hop is
 * where asyncio passes the news through a second future, and keeps the order of events the same. */
struct observer {
	struct step step;
	struct wait *wait;
};

enum wait_state {
	WAIT_PENDING,
	WAIT_DONE,
	WAIT_CANCELLED,
};

/* One suspension of one task, on that task's stack: asyncio's future. */
struct wait {
	struct task_link link; /* in the waiters of an event, lock or queue */
	struct task *task;
	const char *what;
	/* If set, a cancel is passed on rather than ending the wait. False if nobody took it. */
	bool (*forward)(struct wait *wait);
	bool is_forwarding;
	bool forwarded;
	enum wait_state state;
};

struct task {
	struct step resume; /* after its end, this tells its group */
	struct wait *wait;
	struct task_link observers;
	struct task_link children;
	struct task_link lingering;
	struct task_link overdue; /* deadlines that cancel it when it next suspends */
	struct task_group *group;

	unsigned references;
	unsigned cancels;     /* asked for and not taken back; deadlines tell their own by it */
	unsigned cancelling;  /* how many of `cancels` are not from a deadline or its own group */
	unsigned cleanups;    /* how many FINALLY cleanups have put the unwinding on hold */
	unsigned open_groups; /* that it owns */
	unsigned suspensions;
	int result;
	int unreported;	     /* see task_keep_failure() */
	bool cancel_pending; /* asked for, and neither delivered nor forwarded */
	bool unwinding;	     /* delivered */
	bool unreported_lasts;
	/* The compiler reads the three flags above as one word, which stalls just after a write to
	 * part of that word. */
	bool started;
	bool ended;
	bool shielded;
	bool collected;

	/* A spawn zeroes nothing from here on. */
	struct context context;
	struct runtime *runtime;
	int (*run)(void *arg);
	void (*release)(void *arg);
	void *arg;
	struct task *parent;
	struct task_link sibling;
	struct task_link membership;
	struct wait event_wait;
	int64_t waiting_since;
	int64_t cancelled_at;
	unsigned unreported_at; /* in suspensions */
	char name[TASK_NAME_SIZE];
};

struct runtime {
	struct task *current; /* NULL while the scheduler or a callback runs */
	struct task *next;    /* becomes current once the switch has left the old stack */
	struct task *root;
	struct task_link ready;
	unsigned steps;	 /* since the last poll */
	bool is_running; /* the scheduler runs, and will see to the loop before it blocks */
	bool is_over;	 /* the main task has ended all the others */
	int64_t tick;	 /* the time of the last poll; the time itself if the clock is virtual */
	struct context scheduler;
	struct context spent; /* the context of the task that ended last */
	struct stack_pool stacks;
	struct task *spares; /* records for later spawns, linked by `parent` */
	size_t spare_count;

	struct task_options options;
	struct task_timer *timers;
	uint64_t timer_sequence;
	struct task_link lingering; /* cancelled tasks that have not ended, oldest first */
	struct task_link idlers;    /* waits in task_wait_idle() */
	struct task_link jobs;	    /* that workers have, oldest first */
	struct task_link workers;
	struct task_event departure; /* pulsed when a child of the root ends */
	struct task_event detaching;

	struct ev_loop *loop; /* NULL while the thread has no runtime */
	struct watchers *watchers;
	bool is_attached; /* to the caller's loop */
};

/* A wait has to find its task without being told, so each thread has one runtime. */
extern __thread struct runtime runtime INTERNAL(runtime) __attribute__((tls_model("initial-exec")));

/* Prints "libevtask: FUNCTION: COMPLAINT" and aborts. */
_Noreturn void misuse(const char *function, const char *complaint) INTERNAL(misuse)
	__attribute__((cold));

#define REQUIRE(condition, complaint) \
	(__builtin_expect(!(condition), 0) ? misuse(__func__, complaint) : (void)0)
#define REQUIRE_RUNTIME() \
	REQUIRE(runtime.loop, "this thread has no runtime; call task_run() or task_attach() first")
#define REQUIRE_TASK() REQUIRE(runtime.current, "only a task may call this")

/* A handle of a task that has ended outlasts its runtime. */
#define REQUIRE_HANDLE(task)                \
	(REQUIRE(task, "the task is NULL"), \
	 REQUIRE((task)->runtime == &runtime, "the task is another thread's"))

/* Every wait begins with this, before it looks whether it has to suspend at all. */
#define wait_permitted() (REQUIRE_TASK(), runtime.current->unwinding ? -ECANCELED : 0)

void warn(const char *format, ...) INTERNAL(warn) __attribute__((format(printf, 1, 2)));

/* The loop */

TASK_MUST_CHECK int scheduler_open(const struct task_options *options, struct ev_loop *loop)
	INTERNAL(scheduler_open);
void scheduler_close(void) INTERNAL(scheduler_close);

/* For what changes outside the scheduler, which has to run before the loop blocks. */
void scheduler_wake(void) INTERNAL(scheduler_wake);

static inline void scheduler_notify(void)
{
	if (__builtin_expect(!runtime.is_running, 0))
		scheduler_wake();
}

static inline void step_schedule(struct step *step)
{
	list_append(&runtime.ready, &step->link);
	scheduler_notify();
}

/* Polling costs as much as a dozen steps. At these intervals it is cheap and still starves
 * nothing. */
#define STEPS_PER_POLL 256
#define TIME_PER_POLL NSEC_PER_MSEC

/* The clock costs as much as a step, so it is read after 1, 2, 4, 8... of them: soon if they are
 * slow, and seldom if they are quick. */
static inline bool poll_is_due(void)
{
	unsigned steps = runtime.steps;

	if (steps == 0 || (steps & (steps - 1)) != 0)
		return false;
	return steps >= STEPS_PER_POLL || task_now_ns() - runtime.tick >= TIME_PER_POLL;
}

/* The step to run now, or NULL if there is none, it is time to poll, or all is over. */
static inline struct step *step_peek(void)
{
	if (list_is_empty(&runtime.ready) || poll_is_due() || runtime.is_over)
		return NULL;
	return CONTAINER_OF(runtime.ready.next, struct step, link);
}

static inline void step_take(struct step *step)
{
	list_remove(&step->link);
	runtime.steps++;
}

/* Waits */

/* Suspends the current task until the wait is finished or cancelled, and unlinks the wait. */
TASK_MUST_CHECK int wait_suspend(struct wait *wait) INTERNAL(wait_suspend);

/* Makes the task ready, and returns false if the wait was over already. */
static inline bool wait_end(struct wait *wait, enum wait_state state)
{
	if (wait->state != WAIT_PENDING)
		return false;
	wait->state = state;
	step_schedule(&wait->task->resume);
	return true;
}

static inline bool wait_finish(struct wait *wait)
{
	return wait_end(wait, WAIT_DONE);
}

/* The result of a wait that may have forwarded a cancel, given the result of what it waited for. */
TASK_MUST_CHECK int wait_outcome(const struct wait *wait, int result) INTERNAL(wait_outcome);

/* Tasks */

/* Lets others run until the current task has been made ready and its turn comes. */
void task_suspend(void) INTERNAL(suspend);

/* A cancel that does not mark the task as cancelling: what a deadline does. */
bool task_interrupt(struct task *task) INTERNAL(interrupt);

/* Holds a task for a scope, since whoever lent the handle may drop it meanwhile. */
static inline struct task *task_hold(struct task *task)
{
	task->references++;
	return task;
}

static inline void task_dropp(struct task **task)
{
	if ((*task)->references > 1)
		(*task)->references--;
	else
		task_unref(*task);
}

/* Frees the spare records beyond one for each stack. */
void spares_trim(void) INTERNAL(spares_trim);

void task_adopt(struct task *parent, struct task *child) INTERNAL(adopt);

/* Ends a task that would not stop, without running any more of it. */
void task_abandon(struct task *task) INTERNAL(abandon);

/* A group that ends with its scope cannot return a failure. So the task keeps the failure, which
 * replaces the scope's -ECANCELED when that result next passes through the library. */
void task_keep_failure(struct task *task, int failure) INTERNAL(keep_failure);
int task_take_failure(struct task *task, int result) INTERNAL(take_failure);

/* The step by which a member that has ended leaves its group. It takes over a reference. */
void group_leave(struct step *step) INTERNAL(group_leave);

/* When the next cancelled task will have lingered for too long, or FOREVER. */
int64_t lingering_next(void) INTERNAL(lingering_next);
void lingering_report(int64_t now) INTERNAL(lingering_report);

/* Timers, in nanoseconds */

static inline int64_t nsec_from_msec(int64_t ms)
{
	int64_t ns;

	if (__builtin_mul_overflow(ms, NSEC_PER_MSEC, &ns))
		return ms < 0 ? -FOREVER : FOREVER;
	return ns;
}

/* FOREVER stops the timer. */
void timer_set_at(struct task_timer *timer, int64_t due) INTERNAL(timer_set_at);
void timer_set_in(struct task_timer *timer, int64_t delay) INTERNAL(timer_set_in);

/* When the next timer is due, or FOREVER. */
int64_t timers_next(void) INTERNAL(timers_next);
void timers_fire(int64_t now) INTERNAL(timers_fire);
void timers_forget(void) INTERNAL(timers_forget);

/* Threads */

/* The longest `grace` among the jobs that workers still have. */
int64_t jobs_grace(void) INTERNAL(jobs_grace);

/* Names the jobs that are stuck, and parts all workers from the loop. */
void workers_abandon(void) INTERNAL(workers_abandon);

/* Handles SIGSEGV on a stack of its own. -ENOMEM. */
TASK_MUST_CHECK int overflow_watch_start(void) INTERNAL(overflow_watch_start);
void overflow_watch_stop(void) INTERNAL(overflow_watch_stop);
