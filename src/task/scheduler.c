/* The runtime's part in the loop. Each time before the loop polls, the timers that are due fire and
 * the tasks that are ready run. */
#include <time.h>

#include "task/internal.h"

/* Stacks beyond STACKS_KEPT are unmapped in batches, once unused for TRIM_PERIOD seconds. */
#define TRIM_PERIOD 1.0
#define TRIM_PAUSE 0.001
#define TRIM_BATCH 128

struct watchers {
	ev_prepare before_poll;
	ev_check after_poll;
	ev_cleanup destroyed;
	ev_idle no_block; /* keeps the poll from blocking */
	ev_timer alarm;	  /* for the first of our timers */
	ev_timer trim;	  /* of the stacks */
	bool holds_loop;  /* as long as a task or a job is alive */
	bool has_polled;  /* and found nothing, since the last step */
	size_t surplus;	  /* stacks that are yet to be unmapped */
};

__thread struct runtime runtime __attribute__((tls_model("initial-exec")));

int64_t task_now_ns(void)
{
	struct timespec now;

	if (runtime.options.virtual_clock)
		return runtime.tick;
	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * NSEC_PER_SEC + now.tv_nsec;
}

struct ev_loop *task_loop(void)
{
	return runtime.loop;
}

int task_wait_idle(void)
{
	struct wait wait = { .what = "everything else" };

	TRY(wait_permitted());
	list_append(&runtime.idlers, &wait.link);
	return wait_suspend(&wait);
}

void scheduler_wake(void)
{
	if (runtime.loop)
		ev_idle_start(runtime.loop, &runtime.watchers->no_block);
}

static void on_no_block(struct ev_loop *loop, ev_idle *watcher, int events)
{
	(void)loop;
	(void)watcher;
	(void)events;
}

static void on_alarm(struct ev_loop *loop, ev_timer *watcher, int events)
{
	(void)loop;
	(void)watcher;
	(void)events;
}

/* Watchers may cancel tasks, so the time is read as soon as the kernel returns. */
static void after_poll(struct ev_loop *loop, ev_check *watcher, int events)
{
	(void)loop;
	(void)watcher;
	(void)events;
	runtime.tick = task_now_ns();
}

/* The trim timer does not keep the loop alive. */
static void trim_in(double seconds)
{
	ev_timer *trim = &runtime.watchers->trim;

	runtime.stacks.unused = runtime.stacks.count;
	ev_timer_set(trim, seconds, 0);
	ev_timer_start(runtime.loop, trim);
	ev_unref(runtime.loop);
}

/* libev has stopped the watcher, and so counted it off a second time. */
static void on_trim(struct ev_loop *loop, ev_timer *watcher, int events)
{
	struct watchers *watchers = CONTAINER_OF(watcher, struct watchers, trim);
	struct stack_pool *pool = &runtime.stacks;
	size_t unused = pool->unused > STACKS_KEPT ? pool->unused - STACKS_KEPT : 0;

	(void)events;
	ev_ref(loop);
	watchers->surplus = MIN(watchers->surplus ?: unused, unused);

	size_t batch = MIN(watchers->surplus, TRIM_BATCH);
	stack_pool_shrink(pool, batch);
	spares_trim();
	watchers->surplus -= batch;
	if (pool->count > STACKS_KEPT)
		trim_in(watchers->surplus > 0 ? TRIM_PAUSE : TRIM_PERIOD);
}

static bool is_trimming(void)
{
	return ev_is_active(&runtime.watchers->trim) || ev_is_pending(&runtime.watchers->trim);
}

static void hold_loop(bool is_wanted)
{
	if (is_wanted && !runtime.watchers->holds_loop)
		ev_ref(runtime.loop);
	if (!is_wanted && runtime.watchers->holds_loop)
		ev_unref(runtime.loop);
	runtime.watchers->holds_loop = is_wanted;
}

static void set_alarm(int64_t due)
{
	ev_timer *alarm = &runtime.watchers->alarm;

	ev_timer_stop(runtime.loop, alarm);
	if (due == FOREVER)
		return;
	ev_now_update(runtime.loop);
	ev_timer_set(alarm, (double)(due - task_now_ns()) / (double)NSEC_PER_SEC, 0);
	ev_timer_start(runtime.loop, alarm);
}

/* Whether only the virtual clock's jump, or the end of a task_wait_idle(), can make anything
 * happen. */
static bool is_at_standstill(void)
{
	if (!list_is_empty(&runtime.ready) || !list_is_empty(&runtime.jobs))
		return false;
	return timers_next() == FOREVER ? !list_is_empty(&runtime.idlers)
					: runtime.options.virtual_clock;
}

static void end_standstill(void)
{
	if (timers_next() == FOREVER)
		wait_finish(CONTAINER_OF(list_shift(&runtime.idlers), struct wait, link));
	else
		runtime.tick = MIN(timers_next(), lingering_next());
}

static void run_steps(void)
{
	struct step *step;

	runtime.steps = 0;
	while ((step = step_peek())) {
		step_take(step);
		step->run(step);
	}
}

/* The caller of an attached loop may be waiting for what a task has just done, so the poll after
 * that does not block. */
static void plan_poll(struct watchers *watchers, bool has_worked)
{
	bool is_ready = !list_is_empty(&runtime.ready);

	/* A descriptor that is ready comes before the end of a standstill. */
	watchers->has_polled = is_at_standstill();
	if (is_ready || watchers->has_polled || runtime.root->ended ||
	    (has_worked && runtime.is_attached))
		ev_idle_start(runtime.loop, &watchers->no_block);
	else
		ev_idle_stop(runtime.loop, &watchers->no_block);
	if (!is_ready)
		set_alarm(runtime.options.virtual_clock ? FOREVER
							: MIN(timers_next(), lingering_next()));
	hold_loop(!list_is_empty(&runtime.root->children) || !list_is_empty(&runtime.jobs));
	if (runtime.stacks.count > STACKS_KEPT && !is_trimming())
		trim_in(TRIM_PERIOD);
}

static void before_poll(struct ev_loop *loop, ev_prepare *watcher, int events)
{
	struct watchers *watchers = CONTAINER_OF(watcher, struct watchers, before_poll);

	(void)loop;
	(void)events;
	if (watchers != runtime.watchers)
		misuse("ev_run", "the loop's tasks belong to another thread");
	/* A task has run the loop itself. */
	if (runtime.is_running)
		return;
	runtime.is_running = true;
	if (watchers->has_polled && is_at_standstill())
		end_standstill();
	/* The caller's loop may have paused since it last polled. */
	if (runtime.is_attached)
		runtime.tick = task_now_ns();

	bool has_timers = timers_next() <= runtime.tick;
	timers_fire(runtime.tick);
	lingering_report(runtime.tick);
	run_steps();
	plan_poll(watchers, has_timers || runtime.steps > 0);
	runtime.is_running = false;
}

static void on_destroyed(struct ev_loop *loop, ev_cleanup *watcher, int events)
{
	(void)loop;
	(void)watcher;
	(void)events;
	misuse("ev_loop_destroy", "the loop still has tasks; call task_detach() first");
}

int scheduler_open(const struct task_options *options, struct ev_loop *loop)
{
	struct watchers *watchers = calloc(1, sizeof(*watchers));

	if (!watchers)
		return -ENOMEM;
	runtime = (struct runtime){
		.scheduler = context_of_thread(),
		.stacks.has_valgrind = valgrind_is_there(),
		.options = options ? *options : (struct task_options){ 0 },
		.loop = loop,
		.watchers = watchers,
	};
	runtime.tick = task_now_ns();
	ev_prepare_init(&watchers->before_poll, before_poll);
	ev_check_init(&watchers->after_poll, after_poll);
	ev_idle_init(&watchers->no_block, on_no_block);
	ev_init(&watchers->alarm, on_alarm);
	ev_init(&watchers->trim, on_trim);
	ev_cleanup_init(&watchers->destroyed, on_destroyed);
	/* The caller's own prepare and check watchers then see what the tasks have done. */
	ev_set_priority(&watchers->before_poll, EV_MAXPRI);
	ev_set_priority(&watchers->after_poll, EV_MAXPRI);
	ev_cleanup_start(loop, &watchers->destroyed);

	/* These two watchers do not keep the loop alive. */
	ev_prepare_start(loop, &watchers->before_poll);
	ev_unref(loop);
	ev_check_start(loop, &watchers->after_poll);
	ev_unref(loop);
	return 0;
}

void scheduler_close(void)
{
	struct watchers *watchers = runtime.watchers;
	struct ev_loop *loop = runtime.loop;

	timers_forget();
	hold_loop(false);
	ev_ref(loop);
	ev_prepare_stop(loop, &watchers->before_poll);
	ev_ref(loop);
	ev_check_stop(loop, &watchers->after_poll);
	if (is_trimming())
		ev_ref(loop);
	ev_timer_stop(loop, &watchers->trim);
	ev_timer_stop(loop, &watchers->alarm);
	ev_idle_stop(loop, &watchers->no_block);
	ev_cleanup_stop(loop, &watchers->destroyed);
	free(watchers);

	context_destroy(&runtime.spent, &runtime.stacks);
	stack_pool_clear(&runtime.stacks);
	spares_trim();
	runtime = (struct runtime){ 0 };
}
