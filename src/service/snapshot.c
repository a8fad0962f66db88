/* The snapshot loop: sleep until due, take a picture.
 *
 * What is due goes by the wall clock, which may jump. Sleeps and the spacing of pictures go by the
 * runtime's, which cannot. */
#include "base/clock-watch.h"
#include "base/log.h"
#include "base/tasks.h"
#include "base/units.h"
#include "service/shot.h"

/* After a jump, at most this is kept clear behind the last picture. */
#define SPACING_MAX MINUTE

struct pace {
	struct service *service;
	struct schedule_settings schedule; /* as the plan takes it to be */
	int clock_watch;
	msec_t due;	   /* by the wall clock */
	msec_t skew;	   /* between the two clocks, as the plan takes it to be */
	msec_t last_began; /* by the runtime's clock */
};

static msec_t present_skew(void)
{
	return clock_wall() - task_now_ms();
}

/* Plans as if camd had just started, but for a picture that was taken a short while ago. */
static void plan_afresh(struct pace *pace)
{
	const struct schedule_settings *schedule = &pace->schedule;
	msec_t now = clock_wall();
	msec_t since_last = task_now_ms() - pace->last_began;
	msec_t spacing = MIN(schedule->interval / 2, SPACING_MAX);

	pace->skew = present_skew();
	if (since_last >= schedule->interval && calendar_is_open(&schedule->calendar, now))
		pace->due = now;
	else
		pace->due = schedule_next(schedule, now + MAX(spacing - since_last, 0), 0);
}

/* A small step only moves the picture that is due, so that it is neither lost nor taken twice. */
static void follow_clock(struct pace *pace)
{
	const struct schedule_settings *schedule = &pace->schedule;
	msec_t step = present_skew() - pace->skew;
	msec_t now = clock_wall();
	bool is_too_late = now > pace->due && !calendar_is_open(&schedule->calendar, now);

	if (llabs(step) < schedule->interval / 2 && !is_too_late)
		return;
	plan_afresh(pace);
	log_info("The clock has moved %s by %s; the schedule follows it.",
		 step < 0 ? "back" : "forward", duration_format(llabs(step)).text);
}

/* Returns whether it was cut short because the clock was set. */
static int sleep_watching_clock(struct pace *pace, msec_t duration)
{
	int r = WAIT_FOR_MS(duration, task_wait_fd(pace->clock_watch, TASK_READABLE,
						   "the next picture's time"));

	if (r < 0)
		return r == -ETIME ? false : r;
	clock_watch_clear(pace->clock_watch);
	return true;
}

static void announce(struct service *service, msec_t next_due)
{
	service->timetable.next_due = next_due;
	capture_expect(service->capture, next_due);
	task_event_pulse(store_changed(service->store));
}

/* As above, up to the picture that is planned, with the camera warmed up in time. */
static int sleep_as_planned(struct pace *pace)
{
	struct service *service = pace->service;
	msec_t remaining = pace->due - clock_wall();

	announce(service, remaining > 0 && pace->due != FOREVER ? pace->due : 0);
	return sleep_watching_clock(pace, remaining);
}

static int sleep_through_jumps(struct pace *pace)
{
	int r;

	if (pace->schedule.interval == INTERVAL_OFF)
		return task_sleep_ms(FOREVER, "nothing: the interval is off");
	while ((r = sleep_as_planned(pace)) > 0)
		follow_clock(pace);
	return r;
}

static void forget_plan(struct service *service)
{
	service->timetable.overdue_since = FOREVER;
	announce(service, 0);
}

static void adopt_schedule(struct pace *pace)
{
	forget_plan(pace->service);
	pace->service->timetable.has_new_schedule = false;
	pace->schedule = pace->service->settings->schedule;
	if (pace->schedule.interval != INTERVAL_OFF)
		plan_afresh(pace);
}

void snapshot_follow_reload(struct timetable *timetable, bool has_new_schedule)
{
	timetable->has_new_schedule |= has_new_schedule;
	task_event_pulse(&timetable->reloaded);
}

/* A reload does not restart this task, which would lose a picture that is being taken. */
static int sleep_until_due(struct pace *pace)
{
	struct service *service = pace->service;
	int r;

	do {
		if (service->timetable.has_new_schedule)
			adopt_schedule(pace);
		r = WAIT_UNLESS(&service->timetable.reloaded, sleep_through_jumps(pace));
	} while (r == -EINTR);
	return r;
}

static int take_picture(struct service *service)
{
	CLEANUP(shot_unrefp) struct shot *shot = NULL;
	struct error error = { 0 };

	TRY(shot_new(service, TRIGGER_SCHEDULE, NULL, &shot, &error));
	/* A request with an earlier id may not have reached the camera yet, and goes first. */
	TRY(task_yield());
	return shot_take(shot);
}

/* Times that passed during a picture are skipped rather than made up for in a burst. */
static void plan_next(struct pace *pace)
{
	const struct schedule_settings *schedule = &pace->schedule;
	msec_t busy = calendar_open_time(&schedule->calendar, pace->last_began + pace->skew,
					 task_now_ms() + pace->skew);

	pace->service->timetable.missed += (uint64_t)(busy / schedule->interval);
	pace->due = schedule_next(schedule, clock_wall(), pace->due);
}

static int run_schedule(struct pace *pace)
{
	struct service *service = pace->service;

	adopt_schedule(pace);
	for (;;) {
		TRY(sleep_until_due(pace));
		pace->last_began = task_now_ms();
		pace->skew = present_skew();
		service->timetable.overdue_since =
			MIN(service->timetable.overdue_since, pace->last_began);

		/* A failure is the camera's or the store's problem, and no reason to stop. */
		int r = take_picture(service);
		if (task_is_unwinding())
			return -ECANCELED;
		service->timetable.missed += r < 0 && r != -EINPROGRESS;
		if (r >= 0)
			service->timetable.overdue_since = FOREVER;
		plan_next(pace);
	}
}

int snapshot_loop(void *arg, struct error *error)
{
	struct service *service = arg;
	CLEANUP(closep) int clock_watch = clock_watch_open();

	if (clock_watch < 0)
		return FAIL(error, clock_watch, "The schedule cannot watch the clock: %s.",
			    strerror(-clock_watch));

	int r = run_schedule(&(struct pace){
		.service = service,
		.clock_watch = clock_watch,
		.last_began = -DURATION_MAX,
	});
	forget_plan(service);
	return r;
}
