/* libevtask: cancellable tasks on a libev loop, with the model of Python's asyncio. evtask(7) is
 * the manual.
 *
 * A call that waits returns a negative errno where asyncio raises an exception. After -ECANCELED
 * the task is unwinding: each later wait returns -ECANCELED at once, except in the cleanup of a
 * FINALLY.
 *
 * Only a task may wait. The rest may also be called from the loop's callbacks, and nothing from
 * another thread. `what` says what a task waits on, and must last as long as the wait. */
#pragma once

#ifdef __cplusplus
#error "libevtask is for C: no exception may cross a task's switch, and its macros are C's."
#endif

#include <errno.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#pragma GCC visibility push(default)

#define TASK_MUST_CHECK __attribute__((warn_unused_result))

struct ev_loop;
struct task;
struct task_worker;

/* A link in a queue, and in the library's own lists. */
struct task_link {
	struct task_link *next;
	struct task_link *previous;
};

/* Unwinding */

#define TASK_UNIQUE(prefix) TASK_PASTE(prefix, __COUNTER__)
#define TASK_PASTE(a, b) TASK_PASTE_TOKENS(a, b)
#define TASK_PASTE_TOKENS(a, b) a##b

/* Returns from the calling function if `call` gives a negative errno. */
#ifndef TRY
#define TRY(call) TASK_TRY(TASK_UNIQUE(result), call)
#endif
#define TASK_TRY(result, call)         \
	do {                           \
		int result = (call);   \
		if ((result) < 0)      \
			return result; \
	} while (0)

/* Calls the function with the variable's address when its scope ends. */
#ifndef CLEANUP
#define CLEANUP(function) __attribute__((cleanup(function), unused))
#endif

#ifndef CONTAINER_OF
#define CONTAINER_OF(pointer, type, member) \
	((type *)(void *)((char *)(pointer)-offsetof(type, member)))
#endif

/* Evaluates `body`, then `cleanup` whatever came of it. The cleanup may wait, even after a cancel.
 * The value is the cleanup's if that fails, and otherwise the body's. */
#define FINALLY(body, cleanup) TASK_FINALLY(TASK_UNIQUE(result), TASK_UNIQUE(held), body, cleanup)
#define TASK_FINALLY(result, held, body, cleanup)          \
	__extension__({                                    \
		int result = (body);                       \
		bool held = task_finally_begin(&(result)); \
		task_finally_end(held, result, cleanup);   \
	})
bool task_finally_begin(int *result);
TASK_MUST_CHECK int task_finally_end(bool was_unwinding, int result, int cleanup_result);

/* Running */

struct task_options {
	/* For how many milliseconds shielded tasks may run on at the end. */
	int64_t grace;
	/* Gets each warning, as one sentence. By default there are none. */
	void (*log)(const char *message);
	/* Handle SIGSEGV, to name a task whose stack has overflowed. `log` is then called in the
	 * signal's handler. */
	bool names_overflow;
	/* Time starts at zero, and stands still until every task waits and no job runs. Then it
	 * jumps to the next timer. */
	bool virtual_clock;
};

/* Runs `run` as the task "main" on a loop of its own, and returns its result once the other tasks
 * have been stopped. `options` may be NULL. */
TASK_MUST_CHECK int task_run(const struct task_options *options, int (*run)(void *arg), void *arg);

/* Lets this thread's tasks run whenever that loop does. They keep it alive as watchers do. */
TASK_MUST_CHECK int task_attach(const struct task_options *options, struct ev_loop *loop);

/* Stops the tasks that are left, for which it runs the loop, and lets go of the loop. No task may
 * call this. */
void task_detach(void);

struct ev_loop *task_loop(void);

/* Waits until no task is ready, no timer is set and no job runs. */
TASK_MUST_CHECK int task_wait_idle(void);

/* Tasks */

#define TASK_NAME_SIZE 56

struct task_spec {
	const char *name; /* copied */
	int (*run)(void *arg);
	void *arg;
	/* Called with `arg` when the task ends, even if it never ran, and if the spawn fails. */
	void (*release)(void *arg);
	/* Where it appears in the tree; by default, under its group's owner or its spawner. */
	struct task *parent;
	/* As if task_shield() had been called on it. */
	bool shielded;
};

/* Creates a task, which first runs after those that are ready now. The caller owns the handle in
 * *ret; `ret` may be NULL. -ENOMEM. */
TASK_MUST_CHECK int task_spawn(const struct task_spec *spec, struct task **ret);

/* A handle keeps a task's name and result, not the task running. */
struct task *task_ref(struct task *task);
void task_unref(struct task *task);

/* Cancels a task unless that was done, waits for it whatever happens, and drops the handle. A
 * shielded task is left to run. */
void task_end(struct task *task);

static inline void task_unrefp(struct task **task)
{
	task_unref(*task);
}

static inline void task_endp(struct task **task)
{
	task_end(*task);
}

/* Asks a task to stop, and returns false if it has ended. A second cancel interrupts the cleanup
 * that the first one began; task_cancel_once() sends no second. */
bool task_cancel(struct task *task);
void task_cancel_once(struct task *task);

/* Whether a cancel has reached the current task, as opposed to one that it joined. */
bool task_is_unwinding(void);

/* Refuses the cancel that has reached the current task, and carries on. Almost always a mistake. */
void task_ignore_cancel(void);

TASK_MUST_CHECK int task_yield(void);

/* Waits for a task and returns its result. A cancel of the caller is forwarded to the task, unless
 * that is shielded. */
TASK_MUST_CHECK int task_join(struct task *task);

/* As task_join(), but from now on only task_cancel() and the end of the grace can cancel the
 * task. */
TASK_MUST_CHECK int task_shield(struct task *task);

/* Waits for a task's end and returns 0. It neither forwards a cancel nor shields. */
TASK_MUST_CHECK int task_watch(struct task *task);

/* Waits for all tasks, or returns the first failure at once and leaves the rest running. A cancel
 * is forwarded, and returns when all have ended. Null entries are passed over. -ENOMEM. */
TASK_MUST_CHECK int task_gather(struct task *const *tasks, size_t count);

/* As task_gather(), but waits for all tasks whatever their outcomes, and puts the outcomes in
 * `results`, which may be NULL. */
TASK_MUST_CHECK int task_gather_results(struct task *const *tasks, size_t count, int *results);

bool task_has_ended(const struct task *task);

/* The result of a task that has ended. */
int task_result(struct task *task);

/* Groups */

struct task_group {
	/* A member's failure stops neither the others nor the body. */
	bool supervises;
	/* Hears of each member's failure, in place of the log. It must not wait. */
	void (*on_failure)(struct task_group *group, const char *name, int failure);

	struct {
		struct task *owner;
		struct task_link members;
		void *closing;
		int failure;
		char failed[TASK_NAME_SIZE];
		unsigned cancels_before;
		bool was_pending, was_unwinding, was_lingering;
		bool is_stopping, is_closing, is_reporting, has_interrupted;
	} private_;
};

/* Declares a group that the current task owns, optionally with `supervises` and `on_failure`. No
 * member outlives the scope, so declare the group after whatever its members point to. */
#define TASK_GROUP(group, ...)                                                    \
	CLEANUP(task_group_end)                                                   \
	struct task_group group = { .private_ = { .owner = NULL }, __VA_ARGS__ }; \
	task_group_open(&(group))
void task_group_open(struct task_group *group);

/* As task_spawn(). -ECANCELED if the group is stopping or closed. */
TASK_MUST_CHECK int task_group_spawn(struct task_group *group, const struct task_spec *spec,
				     struct task **ret);

/* Cancels the members, but not the body. It does not wait. */
void task_group_cancel(struct task_group *group);

/* Waits for the members, after cancelling them if `result`, the body's, is negative. Returns the
 * first failure among them, or else `result` or -ECANCELED. */
TASK_MUST_CHECK int task_group_close(struct task_group *group, int result);

/* Cancels the members and waits for them. Harmless if the group is closed. */
void task_group_end(struct task_group *group);

/* Time */

#ifndef FOREVER
#define FOREVER INT64_MAX
#endif
#ifndef SECOND
#define SECOND ((int64_t)1000)
#endif
#ifndef MINUTE
#define MINUTE (60 * SECOND)
#endif

/* The monotonic clock, or the virtual one. */
int64_t task_now_ns(void);

static inline int64_t task_now_ms(void)
{
	return task_now_ns() / 1000000;
}

/* A sleep of zero or less only yields. */
TASK_MUST_CHECK int task_sleep(double seconds, const char *what);
TASK_MUST_CHECK int task_sleep_ms(int64_t ms, const char *what);

/* A callback on the clock of task_now_ns(). Zero it and set `fire`, which must not wait. */
struct task_timer {
	void (*fire)(struct task_timer *timer);

	struct {
		int64_t due;
		uint64_t sequence;
		struct task_timer *child, *sibling, *previous;
	} private_;
};

/* Starts or restarts the timer, to fire once. FOREVER stops it. */
void task_timer_set(struct task_timer *timer, int64_t ms);

/* Events, locks and queues. Zero them; they own no memory, and must not move while in use. */

struct task_event {
	bool is_set; /* clear it by assignment */

	struct {
		struct task_link waiters;
		struct task_link deadlines;
	} private_;
};

/* Both wake the tasks that wait now. After a pulse, the event is as it was. */
void task_event_set(struct task_event *event);
void task_event_pulse(struct task_event *event);
TASK_MUST_CHECK int task_event_wait(struct task_event *event, const char *what);

struct task_lock {
	bool is_held;
	struct task_link private_;
};

/* On success *ret is the lock, so that CLEANUP(task_lock_releasep) gives it back. */
TASK_MUST_CHECK int task_lock_acquire(struct task_lock *lock, const char *what,
				      struct task_lock **ret);
void task_lock_release(struct task_lock *lock);

static inline void task_lock_releasep(struct task_lock **lock)
{
	if (*lock)
		task_lock_release(*lock);
}

struct task_queue {
	struct {
		struct task_link items;
		struct task_link waiters;
	} private_;
};

void task_queue_put(struct task_queue *queue, struct task_link *item);
TASK_MUST_CHECK int task_queue_get(struct task_queue *queue, const char *what,
				   struct task_link **ret);

/* Waits until a non-blocking descriptor is ready, has failed or has hung up. */
#define TASK_READABLE 1
#define TASK_WRITABLE 2
TASK_MUST_CHECK int task_wait_fd(int fd, int events, const char *what);

/* Deadlines */

/* Evaluates `operation`, a call that waits, in the current task. When the time is up it is
 * cancelled, and once it has cleaned up the value is -ETIME. With no time at all, it goes as far as
 * it can without waiting. It must not leave the macro by `return` or `goto`. */
#define WAIT_FOR(seconds, operation) \
	TASK_WAIT(&TASK_OWN_DEADLINE, (seconds), false, NULL, operation)
#define WAIT_FOR_MS(ms, operation) WAIT_WITHIN(&TASK_OWN_DEADLINE, ms, operation)

/* As WAIT_FOR(), with a zeroed deadline of the caller's, which can be moved meanwhile: first `ms`
 * from now, or at a time of task_now_ms(). */
#define WAIT_WITHIN(deadline, ms, operation) \
	TASK_WAIT(deadline, (double)(ms) / 1000, false, NULL, operation)
#define WAIT_UNTIL(deadline, at_ms, operation) \
	TASK_WAIT(deadline, (double)(at_ms) / 1000, true, NULL, operation)

/* As WAIT_FOR(), until the event is set or pulsed. The value is then -EINTR. */
#define WAIT_UNLESS(event, operation) \
	TASK_WAIT(&TASK_OWN_DEADLINE, (double)FOREVER, false, event, operation)

struct task_deadline {
	struct {
		struct task_timer timer;
		struct task_link link;
		struct task *task;
		unsigned cancels_before;
		int code;
		bool was_pending, was_lingering, has_expired;
	} private_;
};

/* Moves the deadline to a time of task_now_ms(): FOREVER disarms it, and 0 makes it expire at once.
 * Returns false, and does nothing, if no operation runs under it or it has expired. */
bool task_deadline_set(struct task_deadline *deadline, int64_t at_ms);

#define TASK_OWN_DEADLINE ((struct task_deadline){ .private_ = { .task = NULL } })
#define TASK_WAIT(...) TASK_WAIT_AS(TASK_UNIQUE(deadline), TASK_UNIQUE(refusal), __VA_ARGS__)
#define TASK_WAIT_AS(held, refusal, deadline, seconds, is_absolute, event, operation) \
	__extension__({                                                               \
		CLEANUP(task_deadline_leave) struct task_deadline *held = (deadline); \
		int refusal = task_deadline_begin(held, seconds, is_absolute, event); \
		(refusal) < 0 ? (refusal) : task_deadline_end(held, operation);       \
	})
TASK_MUST_CHECK int task_deadline_begin(struct task_deadline *deadline, double seconds,
					bool is_absolute, struct task_event *event);
TASK_MUST_CHECK int task_deadline_end(struct task_deadline *deadline, int result);
void task_deadline_check_left(const struct task_deadline *deadline);

static inline void task_deadline_leave(struct task_deadline **deadline)
{
	if ((*deadline)->private_.task)
		task_deadline_check_left(*deadline);
}

/* Threads */

/* A function that blocks. Only `run` is called on the thread. The others are optional, and must not
 * wait. */
struct task_job {
	const char *what;
	int (*run)(void *arg);
	void *arg;
	size_t size; /* of *arg; see task_call() */
	/* Makes `run`, which may be under way or over, return soon. */
	void (*abort)(void *arg);
	/* After `run`, where no task waits for it. */
	void (*release)(void *arg);
	/* For how many milliseconds the end of all tasks waits for it. */
	int64_t grace;
	int result; /* of `run` */

	struct {
		struct task_link in_worker, in_runtime;
		bool has_started;
	} private_;
};

/* Runs the job on that worker, or with NULL on a thread of its own, and returns its result. A
 * cancel withdraws a job that has not started, and otherwise calls `abort`.
 *
 * Without a size, the cancel then waits for `run`, so `arg` may point anywhere. With one, the
 * thread works on a copy of *arg, which is copied back; a cancel returns at once, zeroes *arg, and
 * leaves the copy to `release`. -ENOMEM, -EAGAIN. */
TASK_MUST_CHECK int task_call(struct task_worker *worker, const struct task_job *job);

/* As task_call(), with a copy of the object that `pointer` points to, and the job's other fields. A
 * pointer to void does not compile. */
#define TASK_CALL(worker, pointer, ...)                                                  \
	task_call(worker, &(struct task_job){ .arg = (pointer),                          \
					      .size = sizeof(__typeof__(*(pointer))[1]), \
					      __VA_ARGS__ })

/* One thread, which runs its jobs in order. Give each thing that can get stuck its own. */
TASK_MUST_CHECK int task_worker_new(const char *name, struct task_worker **ret);

/* Does not wait: the worker goes once it has done its jobs. */
void task_worker_free(struct task_worker *worker);

/* Queues the caller's own job, which must last until its `release`. `release` may free the job or
 * queue it again. */
void task_worker_post(struct task_worker *worker, struct task_job *job);

/* Takes a job back, with no `release`. Returns false if it has started. */
bool task_worker_withdraw(struct task_worker *worker, struct task_job *job);

/* For how many milliseconds the worker has had jobs without finishing one; -1 if it has none. */
int64_t task_worker_stuck_for(const struct task_worker *worker);

/* Introspection. Handles and strings are lent until the caller next waits. */

enum task_state {
	TASK_RUNNING,
	TASK_CANCELLING,
	TASK_CANCELLED,
	TASK_FAILED,
	TASK_DONE,
};

struct task_info {
	const char *name;
	const char *parent;		/* NULL for "main", and for a task that has ended */
	const struct task_group *group; /* that it is a member of, or NULL */
	enum task_state state;
	bool shielded;
	const char *waiting_on; /* NULL unless it is waiting */
	int64_t waited;		/* milliseconds */
};

struct task_info task_inspect(const struct task *task);

/* NULL outside any task. */
struct task *task_current(void);

/* The first live task of that name, or NULL. */
struct task *task_find(const char *name);

/* The live task after this one, parents first; after NULL, "main". */
struct task *task_next(const struct task *task);
#define FOR_EACH_TASK(item) \
	for (struct task *item = task_next(NULL); item; (item) = task_next(item))

#pragma GCC visibility pop
