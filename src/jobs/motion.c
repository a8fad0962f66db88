#include "jobs/motion.h"

#include <inttypes.h>

#include "base/clock-watch.h"
#include "base/units.h"
#include "jobs/recorder.h"

/* A stream that is back within this time is no problem. */
#define BLIND_LIMIT (3 * SECOND)

/* For how long past a frame's usual time a trigger waits for it, and an event that should have
 * ended. */
#define TRIGGER_PATIENCE (10 * SECOND)
#define FRAME_PATIENCE (2 * SECOND)

/* The detector, with all that it works on. A cancel leaves it to the worker. */
struct look {
	struct detector *detector;
	struct luma luma;
	struct exposure *exposure;
	bool rebases;
	struct sighting sighting;
	struct error error;
};

struct watcher {
	const struct motion_handles *handles;
	struct job *job;
	struct task_worker *worker;
	int clock_watch;

	/* The detector begins afresh when these change. */
	struct motion_settings settings;
	uint64_t view_number;

	struct look look;
	uint64_t run; /* of the last frame */
	msec_t last_frame;
	msec_t frame_gap; /* before the last frame; longer than the period if the camera is slow */
	struct recorder recorder;
};

static bool should_watch(const struct watcher *watcher);
static int await_hours(struct watcher *watcher);
static bool adopt_settings(struct watcher *watcher);
static int next_frame(struct watcher *watcher, struct watch *watch, struct exposure **ret);
static int look_at(struct watcher *watcher, struct exposure *exposure, struct sighting *ret);
static int stop_watching(struct watcher *watcher);

/* An event is a shielded task of its own. So the disk never keeps this loop from the next frame,
 * and a cancel of this task loses no picture. */
static int watch_loop(struct watcher *watcher, struct watch *watch)
{
	while (should_watch(watcher)) {
		CLEANUP(exposure_unrefp) struct exposure *exposure = NULL;
		struct sighting sighting = { 0 };

		int r = next_frame(watcher, watch, &exposure)
				?: look_at(watcher, exposure, &sighting);
		if (task_is_unwinding())
			return -ECANCELED;
		/* A failure is reported, and no reason to stop. A reload may have masked what was
		 * seen. */
		if (r >= 0 && should_watch(watcher))
			TRY(recorder_follow(&watcher->recorder, exposure, &sighting));
	}
	return 0;
}

static int watch_with_settings(struct watcher *watcher)
{
	struct capture *capture = watcher->handles->pipeline->capture;
	struct light *light = capture_light(capture);
	const struct motion_settings *settings = &watcher->settings;
	CLEANUP(watch_freep) struct watch *watch = NULL;
	CLEANUP(light_releasep)
	struct light *held = settings->light == MOTION_LIGHT_ALWAYS ? light_hold(light) : NULL;
	CLEANUP(light_end_calmp)
	struct light *calm = settings->is_enabled ? light_begin_calm(light) : NULL;

	detector_free(TAKE(watcher->look.detector));
	if (settings->is_enabled)
		TRY(detector_new(&settings->detector, watcher->handles->edits,
				 &watcher->look.detector));
	TRY(capture_watch(capture, settings->rules.period, &watch));
	return watch_loop(watcher, watch);
}

static int watch_through_reloads(struct watcher *watcher)
{
	do
		TRY(watch_with_settings(watcher));
	while (adopt_settings(watcher));
	return 0;
}

static void look_clear(void *arg)
{
	struct look *look = arg;

	detector_free(TAKE(look->detector));
	luma_clear(&look->luma);
	exposure_unref(TAKE(look->exposure));
}

static void watcher_free(struct watcher *watcher)
{
	look_clear(&watcher->look);
	closep(&watcher->clock_watch);
	free(watcher);
}
DEFINE_CLEANUP(struct watcher *, watcher_free)

static int run_motion(struct job *job, void *handles, struct error *error)
{
	CLEANUP(watcher_freep) struct watcher *watcher = calloc(1, sizeof(*watcher));

	if (!watcher)
		return -ENOMEM;
	watcher->handles = handles;
	watcher->job = job;
	watcher->recorder = (struct recorder){ &watcher->settings, watcher->handles->motion,
					       .pipeline = watcher->handles->pipeline };
	watcher->clock_watch = clock_watch_open();
	TRY(error_about(error, watcher->clock_watch, "Motion cannot watch the clock"));
	TRY(job_worker(job, "camd-motion", &watcher->worker));
	job_ready(job);
	for (;;) {
		TRY(await_hours(watcher));
		TRY(FINALLY(watch_through_reloads(watcher), stop_watching(watcher)));
	}
}

/* The hours, and the settings */

static struct motion_figures *figures_of(const struct watcher *watcher)
{
	return &watcher->handles->motion->figures;
}

static void announce(const struct watcher *watcher)
{
	task_event_pulse(&watcher->handles->pipeline->figures->changed);
}

/* Whether watching is wanted now, and the settings and the view are still those that it began with.
 */
static bool should_watch(const struct watcher *watcher)
{
	const struct motion_handles *handles = watcher->handles;
	const struct motion_settings *settings = &watcher->settings;

	/* NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): settings start zeroed */
	return memcmp(settings, handles->settings, sizeof(*settings)) == 0 &&
	       watcher->view_number == capture_view_number(handles->pipeline->capture) &&
	       (settings->is_enabled || handles->has_trigger) &&
	       calendar_is_open(&settings->calendar, clock_wall());
}

static void take_settings(struct watcher *watcher)
{
	memcpy(&watcher->settings, watcher->handles->settings, sizeof(watcher->settings));
	watcher->view_number = capture_view_number(watcher->handles->pipeline->capture);
}

/* Returns whether watching goes on under the new settings, with its event and the frames from
 * before. It does not if the view or the zones have changed. */
static bool adopt_settings(struct watcher *watcher)
{
	const struct detector_settings *old = &watcher->settings.detector;
	const struct detector_settings *new = &watcher->handles->settings->detector;

	if (watcher->view_number != capture_view_number(watcher->handles->pipeline->capture) ||
	    /* NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): settings start zeroed */
	    memcmp(old->zones, new->zones, sizeof(old->zones)) != 0)
		return false;
	take_settings(watcher);
	event_plan_prolong(&watcher->recorder.plan, task_now_ms());
	return should_watch(watcher);
}

static int await_hours(struct watcher *watcher)
{
	for (;;) {
		take_settings(watcher);
		clock_watch_clear(watcher->clock_watch);
		if (should_watch(watcher))
			break;

		msec_t opens = calendar_window(&watcher->settings.calendar, clock_wall()).opens;
		bool is_wanted = watcher->settings.is_enabled || watcher->handles->has_trigger;
		ignore_result(WAIT_UNLESS(
			job_reloaded(watcher->job),
			WAIT_FOR_MS(is_wanted ? MIN(opens - clock_wall(), DAY) : FOREVER,
				    task_wait_fd(watcher->clock_watch, TASK_READABLE,
						 is_wanted ? "its hours"
							   : "a profile that enables it"))));
		if (task_is_unwinding())
			return -ECANCELED;
	}
	watcher->last_frame = task_now_ms();
	watcher->handles->motion->triggered_at = 0;
	figures_of(watcher)->state = MOTION_WATCHING;
	announce(watcher);
	return 0;
}

void motion_trigger(struct motion *motion)
{
	motion->triggered_at = task_now_ms();
}

int motion_await_map(struct motion *motion, map_fn *use, void *arg)
{
	motion->map_waiters++;
	int r = task_event_wait(&motion->looked, "the detector's next frame");
	if (r >= 0)
		r = motion->map ? use(motion->map, arg) : -EAGAIN;
	if (--motion->map_waiters == 0)
		free(TAKE(motion->map));
	return r;
}

/* `look` is NULL if there is nothing to show. */
static void publish_map(struct motion *motion, const struct look *look)
{
	free(TAKE(motion->map));
	if (look && look->detector && motion->map_waiters > 0)
		motion->map = detector_map(look->detector, &look->sighting);
	task_event_pulse(&motion->looked);
}

static int stop_watching(struct watcher *watcher)
{
	recorder_stop(&watcher->recorder);
	look_clear(&watcher->look);
	publish_map(watcher->handles->motion, NULL);
	figures_of(watcher)->state = MOTION_IDLE;
	figures_of(watcher)->blindness = figures_of(watcher)->no_room = (struct problem){ 0 };
	announce(watcher);
	return 0;
}

/* Frames */

static msec_t time_for_frame(const struct watcher *watcher)
{
	return MAX(watcher->settings.rules.period, watcher->frame_gap);
}

/* Returns `code`. */
static int report_blindness(struct watcher *watcher, int code, struct error *cause)
{
	if (code == -ECANCELED ||
	    task_now_ms() - watcher->last_frame < watcher->settings.rules.period + BLIND_LIMIT)
		return code;
	error_about(cause, code, "Cannot watch for motion");
	problem_raise(&figures_of(watcher)->blindness, cause);
	announce(watcher);
	return code;
}

/* -EINTR after a reload. An event that should have ended does not wait for a silent camera. */
static int next_frame(struct watcher *watcher, struct watch *watch, struct exposure **ret)
{
	const struct event_rules *rules = &watcher->settings.rules;
	msec_t ends_at = event_plan_ends_at(&watcher->recorder.plan, rules);
	msec_t limit = ends_at == FOREVER
			       ? FOREVER
			       : ends_at + time_for_frame(watcher) + FRAME_PATIENCE - task_now_ms();
	struct error cause = { 0 };

	int r = WAIT_UNLESS(job_reloaded(watcher->job),
			    WAIT_FOR_MS(limit, watch_next(watch, ret, &cause)));
	if (r == -ETIME)
		recorder_stop(&watcher->recorder);
	return r >= 0 || r == -ETIME || r == -EINTR ? r : report_blindness(watcher, r, &cause);
}

static int look_run(void *arg)
{
	struct look *look = arg;

	if (look->rebases)
		detector_rebase(look->detector);
	TRY(exposure_luma(look->exposure, &look->luma, &look->error));
	return detector_look(look->detector, &look->luma, exposure_time(look->exposure),
			     &look->sighting, &look->error);
}

/* Returns whether a trigger has come since the last frame, and not too long ago. */
static bool take_trigger(struct watcher *watcher)
{
	struct motion *motion = watcher->handles->motion;
	msec_t time = motion->triggered_at;

	motion->triggered_at = 0;
	return time && task_now_ms() < time + time_for_frame(watcher) + TRIGGER_PATIENCE;
}

static int look_at(struct watcher *watcher, struct exposure *exposure, struct sighting *ret)
{
	struct capture *capture = watcher->handles->pipeline->capture;
	bool is_new_run = exposure_run(exposure) != watcher->run;
	struct motion *motion = watcher->handles->motion;
	struct look *look = &watcher->look;
	int r = 0;

	TRY(capture_check_lens(capture, exposure));
	/* It is no movement if camd starts the camera anew, or switches its light. */
	look->rebases =
		is_new_run || !light_was_steady(capture_light(capture), exposure_time(exposure));
	watcher->run = exposure_run(exposure);
	if (look->rebases)
		event_plan_prolong(&watcher->recorder.plan, exposure_time(exposure));
	if (look->detector) {
		look->error.text[0] = '\0';
		look->exposure = exposure_ref(exposure);
		r = TASK_CALL(watcher->worker, look, .what = "the detector", .run = look_run,
			      .release = look_clear);
		exposure_unref(TAKE(look->exposure));
	}
	if (r < 0)
		return report_blindness(watcher, r, &look->error);

	if (look->detector && look->sighting.is_moving)
		*ret = look->sighting;
	ret->is_moving |= take_trigger(watcher);
	if (!is_new_run)
		watcher->frame_gap = task_now_ms() - watcher->last_frame;
	watcher->last_frame = task_now_ms();
	motion->figures.frames++;
	publish_map(motion, should_watch(watcher) ? look : NULL);
	if (problem_is_present(&motion->figures.blindness)) {
		problem_resolve(&motion->figures.blindness, "Watching for motion again.");
		announce(watcher);
	}
	return 0;
}

static int check_motion(const void *arg, struct error *words)
{
	const struct motion_handles *handles = arg;
	const struct motion_figures *figures = &handles->motion->figures;
	const char *problem = problem_text(&figures->blindness) ?: problem_text(&figures->no_room);

	if (problem)
		return FAIL(words, -EIO, "%s", problem);
	if (figures->state == MOTION_IDLE)
		return FAIL(words, 0, "It is outside its hours, or not enabled just now.");
	return FAIL(words, 0, "It has looked at %" PRIu64 " frame%s, and seen %" PRIu64 " event%s.",
		    figures->frames, plural((int64_t)figures->frames), figures->events,
		    plural((int64_t)figures->events));
}

/* A switch of profile does not restart it, which would lose the frames from before. */
const struct job_type motion_job = { run_motion, check_motion, .follows_reloads = true };
