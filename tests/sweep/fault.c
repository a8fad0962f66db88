#include "fault.h"

#include <stdatomic.h>

#include "../unit/support/wrap.h"
#include "base/tasks.h"
#include "base/text.h"
#include "caller.h"
#include "run.h"
#include "verdict.h"

/* On the virtual clock, which stands still while any work is being done. */
#define CLEANUP_LIMIT (SECOND / 2)

static struct point point;
static atomic_bool armed;
static atomic_uint sites[SITE_COUNT];
static atomic_uint refusals;
static unsigned waits_since;
static struct strikes strikes;
static struct task *victim;

static void on_cleanup_limit(struct task_timer *timer)
{
	(void)timer;
	REQUIRE(task_has_ended(victim), "%s has not ended after its cancel",
		task_inspect(victim).name);
}

static struct task_timer cleanup_limit = { .fire = on_cleanup_limit };

static void stop(void)
{
	narrate("FAULT: SIGTERM");
	run_signal(false);
}

static bool stop_again(void)
{
	narrate("FAULT: a second SIGTERM");
	strikes.ended_grace = true;
	run_signal(true);
	return true;
}

/* Nothing ever cancels the main task: a signal is how it is asked to end. */
static void cancel(void)
{
	if (task_current() == tasks_main()) {
		stop();
		return;
	}
	victim = task_ref(task_current());

	struct task_info info = task_inspect(victim);
	narrate("FAULT: %s is cancelled", info.name);
	strikes.hit_control = text_equal(info.name, "control");
	strikes.hit_shielded = info.shielded;
	task_cancel(victim);
	task_timer_set(&cleanup_limit, CLEANUP_LIMIT);
}

static bool cancel_again(void)
{
	if (!victim)
		return stop_again();
	narrate("FAULT: it is cancelled again");
	return task_cancel(victim);
}

static void hang_up(void)
{
	narrate("FAULT: the clients hang up");
	callers_hang_up();
}

static void run_dry(void)
{
	narrate("FAULT: an allocation fails");
}

const struct fault faults[] = {
	{ "cancel", SITE_WAIT, .strike = cancel, .strike_again = cancel_again },
	{ "cancel-on-waking", SITE_WAKE, .strike = cancel, .strike_again = cancel_again },
	{ "hang-up", SITE_WAIT, .strike = hang_up },
	{ "stop", SITE_WAIT, .strike = stop, .strike_again = stop_again },
	{ "no-memory-once", SITE_ALLOCATION, run_dry, .lasts = LASTS_ONCE },
	{ "no-memory-awhile", SITE_ALLOCATION, run_dry, .lasts = LASTS_SCRIPT, .stride = 7 },
	{ "no-memory-for-good", SITE_ALLOCATION, run_dry, .lasts = LASTS_FOREVER },
	{ 0 },
};

static bool has_struck(void)
{
	return point.nth > 0 && sites[point.fault->site] >= point.nth;
}

bool fault_reach(enum site site)
{
	if (!armed || run_is_script())
		return false;
	if (site == SITE_WAIT && point.second && has_struck() && ++waits_since == point.second)
		strikes.second = point.fault->strike_again();

	unsigned nth = ++sites[site];
	if (site != point.fault->site || point.nth == 0 || nth < point.nth ||
	    (nth > point.nth && point.fault->lasts == LASTS_ONCE))
		return false;
	refusals += site == SITE_ALLOCATION;
	if (nth == point.nth)
		point.fault->strike();
	return true;
}

/* The two ways in which a task is suspended. Of the runtime's insides, this knows only the first
 * one's name. */
struct wait;
int task_internal_wait_suspend(struct wait *wait);

WRAP(task_internal_wait_suspend);
WRAP(task_yield);

/* The yield delivers a cancel, so that the wait fails although the thing has come. */
static int after_waking(int result)
{
	return result == 0 && fault_reach(SITE_WAKE) ? real_task_yield() : result;
}

int wrap_task_internal_wait_suspend(struct wait *wait)
{
	fault_reach(SITE_WAIT);
	return after_waking(real_task_internal_wait_suspend(wait));
}

int wrap_task_yield(void)
{
	fault_reach(SITE_WAIT);
	return after_waking(real_task_yield());
}

void fault_prepare(struct point next)
{
	point = next;
	for (enum site site = 0; site < SITE_COUNT; site++)
		sites[site] = 0;
	waits_since = 0;
	strikes = (struct strikes){ 0 };
}

void fault_arm(void)
{
	armed = true;
}

bool fault_lift(void)
{
	armed = armed && has_struck() && point.fault->lasts == LASTS_FOREVER;
	return !armed;
}

void fault_end(void)
{
	armed = false;
	task_timer_set(&cleanup_limit, FOREVER);
	task_unref(TAKE(victim));
}

unsigned fault_refusals(void)
{
	return refusals;
}

struct strikes fault_strikes(void)
{
	struct strikes now = strikes;

	for (enum site site = 0; site < SITE_COUNT; site++)
		now.sites[site] = sites[site];
	now.first = has_struck();
	now.hit_memory = now.first && point.fault->site == SITE_ALLOCATION;
	return now;
}
