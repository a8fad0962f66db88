/* Shows the detector a scene that is drawn as a function of time, and checks what it saw. */
#pragma once

#include "look/detector.h"
#include "scene.h"

#define FRAMES_MAX 600

/* Those of [motion]. */
extern const struct detector_settings defaults;

/* A rectangle, in cells and seconds. It is there from `appears`, and moves until `stops`. */
struct mover {
	double left, top, width, height, shade;
	double speed;			 /* to the right */
	double appears, stops, vanishes; /* the last two are never if 0 */
	double turns;			 /* it goes back and forth, this long each way */
};

struct film {
	const char *name;
	void (*draw)(struct scene *scene, double time); /* by default, the ground */
	struct mover mover;
	double noise;
	double seconds;
	int rate; /* by default 5 */
	const struct detector_settings *settings;
	const struct edit_settings *edits;
};

struct outcome {
	const char *name;
	int rate, count;
	struct sighting sightings[FRAMES_MAX];
};

/* A plain background, for a film's `draw`. */
void wall(struct scene *scene, double time);

/* The outcome lasts until the next call. */
const struct outcome *watch(struct film film);

const struct sighting *sighting_at(const struct outcome *outcome, double time);

/* At least that share of the frames from `from` to before `to` is as wanted. */
void assert_share(const struct outcome *outcome, double from, double to, bool is_moving,
		  double share);
void assert_moving(const struct outcome *outcome, double from, double to);
void assert_quiet(const struct outcome *outcome, double from, double to);
