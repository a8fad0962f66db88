#include "detecting.h"

#include <math.h>

const struct detector_settings defaults = { .min_size = 0.001, .min_duration = 300 };

static double mover_left(const struct mover *mover, double time)
{
	double gone = (mover->stops > 0 ? MIN(time, mover->stops) : time) - mover->appears;

	if (mover->turns > 0)
		gone = fabs(remainder(gone, 2 * mover->turns));
	return mover->left + mover->speed * gone;
}

const struct outcome *watch(struct film film)
{
	static const struct edit_settings no_edits;
	static struct outcome outcome;
	static struct scene scene;
	const struct mover *mover = &film.mover;
	CLEANUP(detector_freep) struct detector *detector = NULL;
	struct error error;
	uint64_t seed = 1;

	outcome.name = film.name ?: "the film";
	outcome.rate = film.rate ?: 5;
	outcome.count = (int)(film.seconds * outcome.rate);
	assert_in_range(outcome.count, 1, FRAMES_MAX);
	assert_ok(detector_new(film.settings ?: &defaults, film.edits ?: &no_edits, &detector));
	for (int i = 0; i < outcome.count; i++) {
		double time = (double)i / outcome.rate;

		if (film.draw)
			film.draw(&scene, time);
		else
			scene_ground(&scene);
		if (time >= mover->appears && (mover->vanishes == 0 || time < mover->vanishes))
			scene_rectangle(&scene, mover_left(mover, time), mover->top, mover->width,
					mover->height, mover->shade);
		scene_noise(&scene, film.noise, &seed);
		assert_ok(detector_look(detector, scene_luma(&scene),
					5000 + i * 1000 / outcome.rate, &outcome.sightings[i],
					&error));
	}
	return &outcome;
}

const struct sighting *sighting_at(const struct outcome *outcome, double time)
{
	return &outcome->sightings[lround(time * outcome->rate)];
}

void assert_share(const struct outcome *outcome, double from, double to, bool is_moving,
		  double share)
{
	int first = (int)ceil(from * outcome->rate - 0.01);
	int end = MIN((int)ceil(to * outcome->rate - 0.01), outcome->count);
	int right = 0;

	for (int i = first; i < end; i++) {
		const struct sighting *sighting = &outcome->sightings[i];

		right += sighting->is_moving == is_moving;
		assert_int_equal(sighting->score > 0, sighting->is_moving);
	}
	assert_that(end > first && right >= share * (end - first),
		    "%s at %d a second: from %.1f to %.1f s, %d of %d frames are %s", outcome->name,
		    outcome->rate, from, to, right, end - first, is_moving ? "moving" : "quiet");
}

void assert_moving(const struct outcome *outcome, double from, double to)
{
	assert_share(outcome, from, to, true, 1);
}

void assert_quiet(const struct outcome *outcome, double from, double to)
{
	assert_share(outcome, from, to, false, 1);
}

void wall(struct scene *scene, double time)
{
	(void)time;
	scene_fill(scene, 100);
}
