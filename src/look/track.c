#include "look/track.h"

#include "look/frame-history.h"

/* A mover may go unseen for this many milliseconds, as behind a post or between two steps. */
#define PAUSE_MAX 500

/* A bird in flight is farther on in each frame: by up to this many cells. */
#define LEAP_MAX 25

/* A bird hops and rests, and so does all that moves before a camera which renews its picture only
 * now and then. A hop is up to this many times the mover's side, after a rest of up to REST_MAX, of
 * which HOP_TIME_MAX at most counts as movement. */
#define HOP_MAX 4
#define REST_MAX (5 * SECOND)
#define HOP_TIME_MAX SECOND

/* When the list is full, the smallest mover gives way. */
static void keep(struct tracks *tracks, struct track track)
{
	struct track *smallest = tracks->list;

	if (tracks->count < TRACKS_MAX) {
		tracks->list[tracks->count++] = track;
		return;
	}
	for (size_t i = 1; i < TRACKS_MAX; i++)
		if (tracks->list[i].covered < smallest->covered)
			smallest = &tracks->list[i];
	if (smallest->covered < track.covered)
		*smallest = track;
}

/* What a frame has in a box. */
struct contents {
	size_t covered, moved;
	float level, offset;
};

static struct contents contents_of(struct box box, const struct comparison *comparison,
				   struct resolution size)
{
	struct contents sum = { 0 };

	for (int y = box.top; y < box.bottom; y++)
		for (int x = box.left; x < box.right; x++) {
			size_t i = (size_t)y * size.width + (size_t)x;

			sum.covered += (comparison->marks[i] & CELL_COVERED) != 0;
			sum.moved += (comparison->marks[i] & CELL_MOVED) != 0;
			sum.level += comparison->usual[i] + comparison->offsets[i];
			sum.offset += comparison->offsets[i];
		}
	return sum;
}

/* The background takes in a mover that rests, so only the level tells that its place is as it was.
 * Lamps and rain change much more than that place and one other. */
static bool is_left(const struct track *stop, struct contents now,
		    const struct comparison *comparison, struct resolution size)
{
	struct box all = { 0, 0, (int)size.width, (int)size.height };

	return fabsf(now.level - (stop->level - stop->offset)) < fabsf(stop->offset) / 2 &&
	       contents_of(all, comparison, size).covered <= 3 * stop->covered;
}

/* Returns false if no hop can begin there any more. */
static bool update_stop(struct track *stop, msec_t time, const struct comparison *comparison,
			struct resolution size)
{
	if (stop->stop == STOP_JUST_LEFT || time - stop->seen > REST_MAX)
		return false;

	struct contents now = contents_of(stop->box, comparison, size);
	if (stop->stop == STOP_RESTING) {
		if (is_left(stop, now, comparison, size))
			stop->stop = STOP_JUST_LEFT;
		stop->level = now.level;
		return true;
	}

	/* Of a large and plain thing, only the outline counts as moved. */
	if ((float)now.moved < sqrtf((float)stop->covered))
		stop->stop = STOP_RESTING;
	stop->level = now.level;
	stop->offset = now.offset;
	return 2 * now.covered >= stop->covered &&
	       (stop->stop == STOP_RESTING || time - stop->seen < HISTORY_SPAN);
}

void tracker_begin_frame(struct tracker *tracker, msec_t time, const struct comparison *comparison,
			 struct resolution size)
{
	const struct tracker last = *tracker;
	struct tracks *before = &tracker->before;

	*tracker = (struct tracker){ time, .time_before = last.time };
	if (time < last.time)
		return;
	*before = last.now;
	for (size_t i = 0; i < last.before.count && before->count < TRACKS_MAX; i++)
		if (last.time - last.before.list[i].seen < PAUSE_MAX)
			before->list[before->count++] = last.before.list[i];

	for (size_t i = 0; i < last.stops.count + last.now.count; i++) {
		struct track stop = i < last.stops.count ? last.stops.list[i]
							 : last.now.list[i - last.stops.count];

		if (update_stop(&stop, time, comparison, size))
			keep(&tracker->stops, stop);
	}
}

/* The cells between a box and where a track is after `time` at its speed. */
static float gap_after(const struct track *track, msec_t time, struct box box)
{
	float x = track->speed_x * (float)time;
	float y = track->speed_y * (float)time;
	struct box from = track->box;

	return fmaxf(fmaxf((float)(from.left - box.right) + x, (float)(box.left - from.right) - x),
		     fmaxf((float)(from.top - box.bottom) + y, (float)(box.top - from.bottom) - y));
}

/* Within its own side of where it was. */
static bool is_near(const struct track *old, const struct track *new)
{
	return gap_after(old, 0, new->box) <= sqrtf((float)MIN(old->covered, new->covered));
}

static bool is_on_course(const struct track *old, const struct track *new)
{
	return gap_after(old, new->seen - old->seen, new->box) <= 0;
}

static bool is_alike(const struct track *old, const struct track *new)
{
	return MAX(old->covered, new->covered) <= 2 * MIN(old->covered, new->covered);
}

/* Two specks of rain look like one leap, so a leap is only a guess, until a third frame has the
 * mover where its speed leads. */
static bool may_have_leapt(const struct tracker *tracker, const struct track *old,
			   const struct track *new)
{
	return old->seen == tracker->time_before && old->lasted == 0 && is_alike(old, new) &&
	       gap_after(old, 0, new->box) <= LEAP_MAX;
}

/* Rain never rests, and a lamp comes back in the same place. */
static bool has_hopped(const struct track *stop, const struct track *new)
{
	float gap = gap_after(stop, 0, new->box);

	return stop->stop == STOP_JUST_LEFT && is_alike(stop, new) && gap > 0 &&
	       gap <= HOP_MAX * sqrtf((float)new->covered);
}

static void set_speed(struct track *new, const struct track *old)
{
	float time = (float)MAX(new->seen - old->seen, 1);

	new->speed_x =
		(float)(new->box.left + new->box.right - old->box.left - old->box.right) / 2 / time;
	new->speed_y =
		(float)(new->box.top + new->box.bottom - old->box.top - old->box.bottom) / 2 / time;
}

msec_t tracker_add(struct tracker *tracker, const struct patch *patch)
{
	struct track new = { patch->box, patch->covered, .seen = tracker->time };
	const struct track *guess = NULL;

	for (size_t i = 0; i < tracker->before.count; i++) {
		const struct track *old = &tracker->before.list[i];
		/* A pause takes from the time, or a leaf that twitches would add up to a mover. */
		msec_t pause = tracker->time_before - old->seen;
		msec_t lasted = old->lasted + (tracker->time - tracker->time_before) - pause / 2;
		bool goes_on = is_on_course(old, &new);

		lasted += goes_on ? old->leap_time : 0;
		if (!goes_on && !is_near(old, &new)) {
			guess = may_have_leapt(tracker, old, &new) ? old : guess;
		} else if (lasted > new.lasted) {
			new.lasted = lasted;
			set_speed(&new, old);
		}
	}
	for (size_t i = 0; i < tracker->stops.count; i++) {
		const struct track *stop = &tracker->stops.list[i];
		msec_t lasted = stop->lasted + MIN(new.seen - stop->seen, HOP_TIME_MAX);

		if (has_hopped(stop, &new))
			new.lasted = MAX(new.lasted, lasted);
	}
	if (guess && new.lasted == 0) {
		set_speed(&new, guess);
		new.leap_time = new.seen - guess->seen;
	}
	keep(&tracker->now, new);
	return new.lasted;
}
