#include "jobs/recorder.h"

#include <inttypes.h>

#include "base/log.h"

/* Frames that wait for a slow disk. Past either limit, an event leaves pictures out. */
#define WAITING_MAX ((size_t)2 * RECENT_FRAMES_MAX)
#define WAITING_BYTES_MAX (RECENT_BYTES_MAX + RECENT_BYTES_MAX / 2)

/* A sensor's trigger has no size. It comes before the lamp is on, so any lit frame is better. */
#define TRIGGER_SCORE 1
#define LIT_SCORE 2

/* A frame that is to become a picture. */
struct kept_frame {
	struct list link;
	struct motion *motion;
	struct new_picture *picture;
	struct exposure *exposure;
};

/* The recorder and the event's task each hold a reference. */
struct motion_event {
	unsigned references;
	struct motion *motion;
	struct pipeline *pipeline;
	int64_t id; /* that of its earliest picture */
	struct zone_list zones;
	struct list frames;
	bool is_over;
	struct task_event changed;
};

static int store_next_frame(struct motion_event *event);
static int mark_best(struct motion_event *event);
static void kept_frame_free(struct kept_frame *frame);
DEFINE_CLEANUP(struct kept_frame *, kept_frame_free)

/* The task "event:ID". It is shielded, so at a stop it gets the grace to store what was kept.
 * Events take turns, so that each has all of its pictures, and has ended, before the next is told.
 */
static int run_event(void *arg)
{
	struct motion_event *event = arg;
	CLEANUP(task_lock_releasep) struct task_lock *turn = NULL;

	TRY(task_lock_acquire(&event->motion->turn, "the event before", &turn));
	events_post_motion(event->pipeline->events, EVENT_MOTION, event->id, event->zones.text,
			   NULL);
	while (!event->is_over || !list_is_empty(&event->frames)) {
		/* A failure is the store's problem, and no reason to give up the other frames. */
		ignore_result(list_is_empty(&event->frames)
				      ? task_event_wait(&event->changed, "the event's next frame")
				      : store_next_frame(event));
		if (task_is_unwinding())
			return -ECANCELED;
	}
	return mark_best(event);
}

/* A disk that is stuck keeps its calls, and makes them in their order when it is back. */
static msec_t patience_for(const struct store *store)
{
	return store_is_stuck(store) ? 0 : STORE_STUCK_AFTER;
}

static int store_next_frame(struct motion_event *event)
{
	CLEANUP(kept_frame_freep)
	struct kept_frame *frame =
		CONTAINER_OF(list_shift(&event->frames), struct kept_frame, link);
	struct store *store = event->pipeline->store;
	struct new_picture *picture = frame->picture;
	CLEANUP(task_unrefp) struct task *write = NULL;

	/* Early in a rebuild, the store does not yet know its ids. */
	if (!event->id)
		ignore_result(WAIT_FOR_MS(patience_for(store),
					  store_await_ledger(store, &(struct error){ 0 })));
	pipeline_give_ids(event->pipeline);
	event->id = event->id ?: picture->item.picture.id;
	picture->item.picture.motion.event = event->id;

	int r = new_picture_develop(picture, frame->exposure);
	event->motion->figures.skipped += r == -ESTALE;
	TRY(r);
	TRY(new_picture_spawn_write(picture, &write));
	return WAIT_FOR_MS(patience_for(store), task_shield(write));
}

static int mark_best(struct motion_event *event)
{
	struct store *store = event->pipeline->store;
	struct picture best;

	int r = event->id
			? WAIT_FOR_MS(patience_for(store), store_end_event(store, event->id, &best,
									   &(struct error){ 0 }))
			: -ENODATA;
	events_post_motion(event->pipeline->events, EVENT_MOTION_END, event->id, event->zones.text,
			   r >= 0 ? &best : NULL);
	return r;
}

static void kept_frame_free(struct kept_frame *frame)
{
	frame->motion->waiting--;
	frame->motion->waiting_bytes -= exposure_bytes(frame->exposure);
	exposure_unref(frame->exposure);
	new_picture_unref(frame->picture);
	free(frame);
}

static void event_unref(void *arg)
{
	struct motion_event *event = arg;

	if (--event->references > 0)
		return;
	for (struct list *link; (link = list_shift(&event->frames));)
		kept_frame_free(CONTAINER_OF(link, struct kept_frame, link));
	free(event);
}

/* The recorder */

static void announce(const struct recorder *recorder)
{
	task_event_pulse(&recorder->pipeline->figures->changed);
}

/* The last of the store's room is for the schedule and for requests. Returns whether there is more,
 * and keeps the problem up to date. */
static bool review_room(struct recorder *recorder)
{
	const struct store *store = recorder->pipeline->store;
	struct problem *problem = &recorder->motion->figures.no_room;
	bool has_room = !store_is_open(store) || store_has_room_to_spare(store);
	struct error cause;

	if (has_room == !problem_is_present(problem))
		return has_room;
	FAIL(&cause, 0,
	     "Store %s: no pictures of motion are kept, since its last room is saved for the "
	     "schedule. Add an archive uplink, set max_age in [store], or use a larger disk.",
	     store_directory(store));
	if (has_room)
		problem_resolve(problem, "The store has room for pictures of motion again.");
	else
		problem_raise(problem, &cause);
	announce(recorder);
	return has_room;
}

static int queue_frame(struct recorder *recorder, struct exposure *exposure,
		       struct event_facts facts)
{
	struct motion *motion = recorder->motion;
	struct motion_event *event = recorder->event;
	CLEANUP(freep) struct kept_frame *frame = calloc(1, sizeof(*frame));

	if (!frame)
		return -ENOMEM;
	TRY(new_picture_begin(recorder->pipeline, TRIGGER_MOTION, event->zones.text,
			      &frame->picture, &(struct error){ 0 }));
	frame->picture->item.picture.motion = facts;
	new_picture_set_promised(frame->picture, true);
	event->id = event->id ?: frame->picture->item.picture.id;

	frame->motion = motion;
	frame->exposure = exposure_ref(exposure);
	motion->waiting++;
	motion->waiting_bytes += exposure_bytes(exposure);
	list_append(&event->frames, &TAKE(frame)->link);
	task_event_pulse(&event->changed);
	return 0;
}

/* Queues the frame for the event, or counts it as left out. */
static void keep(struct recorder *recorder, struct exposure *exposure, struct event_facts facts)
{
	struct motion *motion = recorder->motion;

	if (review_room(recorder) && motion->waiting < WAITING_MAX &&
	    motion->waiting_bytes < WAITING_BYTES_MAX &&
	    queue_frame(recorder, exposure, facts) >= 0)
		hour_count_add(&motion->hour, task_now_ms());
	else
		motion->figures.skipped++;
}

/* A movement is seen only once it has lasted, and `before` counts from when it began. */
static msec_t reach_back(const struct recorder *recorder)
{
	const struct motion_settings *settings = recorder->settings;

	return settings->rules.before > 0 && settings->is_enabled
		       ? settings->rules.before + settings->detector.min_duration
		       : settings->rules.before;
}

/* A frame just before the first with movement would show the same. */
static void keep_recent(struct recorder *recorder, const struct exposure *first, int allowed)
{
	const struct event_rules *rules = &recorder->settings->rules;
	struct recent_frames *recent = &recorder->recent;
	msec_t time = exposure_time(first);

	recent_frames_expire(recent, first, reach_back(recorder));
	recorder->motion->figures.skipped += recent->count - MIN(recent->count, (size_t)allowed);
	recent_frames_trim(recent, (size_t)allowed);
	for (size_t i = 0; i < recent->count; i++)
		if (i == 0 || time - exposure_time(recent->frames[i]) >= rules->spacing / 2)
			keep(recorder, recent->frames[i], (struct event_facts){ 0 });
	recent_frames_clear(recent);
}

static void add_zones(struct recorder *recorder, uint32_t zones)
{
	const struct detector_settings *settings = &recorder->settings->detector;
	struct zone_list *list = &recorder->event->zones;

	zones &= ~recorder->zones;
	if (!zones)
		return;
	recorder->zones |= zones;
	for (size_t i = 0; i < settings->zone_count; i++)
		if (zones >> i & 1)
			text_append(list->text, sizeof(list->text), "%s%s",
				    list->text[0] ? "," : "", settings->zones[i].name);
	recorder->motion->figures.zones = *list;
	announce(recorder);
}

static int open_event(struct recorder *recorder)
{
	struct motion_event *event = recorder->event = calloc(1, sizeof(*event));

	if (!event)
		return -ENOMEM;
	*event = (struct motion_event){ 1, recorder->motion, .pipeline = recorder->pipeline };
	list_init(&event->frames);
	recorder->zones = 0;
	if (recorder->settings->light == MOTION_LIGHT_EVENTS)
		recorder->light = light_hold(capture_light(recorder->pipeline->capture));
	return 0;
}

/* It comes after the first pictures, from which the event has its id. */
static int launch_event(struct recorder *recorder)
{
	struct pipeline *pipeline = recorder->pipeline;
	struct motion_figures *figures = &recorder->motion->figures;
	struct motion_event *event = recorder->event;
	char name[TASK_NAME_SIZE];

	if (!event->id)
		ignore_result(store_take_id(pipeline->store, &event->id, &(struct error){ 0 }));
	text_format(name, sizeof(name), "event:%" PRId64, event->id);
	event->references++;
	TRY(task_group_spawn(
		pipeline->promised,
		&(struct task_spec){ name, run_event, event, event_unref, .shielded = true },
		NULL));

	log_debug("Motion: event %" PRId64 " begins.", event->id);
	figures->state = MOTION_EVENT;
	figures->events++;
	figures->last_event = clock_wall();
	figures->zones = event->zones;
	announce(recorder);
	return 0;
}

static void settle_held_frame(struct recorder *recorder, struct event_step step)
{
	if (step.keeps)
		keep(recorder, recorder->held,
		     (struct event_facts){ .score = recorder->held_score,
					   .is_first = step.begins });
	if (step.keeps || step.ends)
		exposure_unref(TAKE(recorder->held));
	recorder->motion->figures.skipped += step.is_skipped;
}

static void close_event(struct recorder *recorder)
{
	recorder->event->is_over = true;
	task_event_pulse(&recorder->event->changed);
	event_unref(TAKE(recorder->event));
	if (recorder->light)
		light_release(TAKE(recorder->light));
	recorder->motion->figures.state = MOTION_WATCHING;
	announce(recorder);
}

static struct event_frame judge_frame(const struct recorder *recorder,
				      const struct exposure *exposure,
				      const struct sighting *sighting)
{
	msec_t time = exposure_time(exposure);
	bool is_lit = light_was_on(capture_light(recorder->pipeline->capture), time);
	unsigned score = sighting->is_moving ? MAX(sighting->score, TRIGGER_SCORE) : 0;

	return (struct event_frame){ time, sighting->is_moving,
				     is_lit ? MAX(score, LIT_SCORE) : score };
}

int recorder_follow(struct recorder *recorder, struct exposure *exposure,
		    const struct sighting *sighting)
{
	const struct event_rules *rules = &recorder->settings->rules;
	struct event_frame frame = judge_frame(recorder, exposure, sighting);
	struct event_step step =
		event_plan_step(&recorder->plan, rules, &recorder->motion->hour, frame);

	review_room(recorder);
	if (step.begins)
		TRY(open_event(recorder));
	if (!recorder->event) {
		recent_frames_offer(&recorder->recent, exposure, reach_back(recorder),
				    rules->spacing - rules->period / 2);
		return 0;
	}
	add_zones(recorder, sighting->zones);
	if (step.begins)
		keep_recent(recorder, exposure, step.before);
	if (step.holds) {
		exposure_unref(recorder->held);
		recorder->held = exposure_ref(exposure);
		recorder->held_score = frame.score;
	}
	settle_held_frame(recorder, step);
	if (step.begins)
		TRY(launch_event(recorder));
	if (step.ends)
		close_event(recorder);
	return 0;
}

void recorder_stop(struct recorder *recorder)
{
	struct event_step step = event_plan_end(&recorder->plan, &recorder->settings->rules,
						&recorder->motion->hour, task_now_ms());

	settle_held_frame(recorder, step);
	if (step.ends && recorder->event)
		close_event(recorder);
	recent_frames_clear(&recorder->recent);
}
