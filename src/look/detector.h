/* Tells a movement from light, noise and leaves. It is pure logic, for one thread at a time. */
#pragma once

#include "base/clock.h"
#include "image/edit.h"
#include "image/luma.h"
#include "look/zone.h"

struct detector_settings {
	double min_size;     /* as a zone's */
	msec_t min_duration; /* from the first frame that shows a movement to the first that reports
				it */
	size_t zone_count;
	struct zone zones[ZONES_MAX];
};

/* What one frame shows. */
struct sighting {
	bool is_moving;
	double size;	   /* of all that moves */
	struct bounds box; /* around it, in pixels of the upright picture */
	uint32_t zones;	   /* bit N stands for zone N */
	unsigned score;	   /* how well the frame shows it, up to 1,000,000; 0 unless it is moving */
};

struct detector;

/* Copies what it needs of the settings, and of the turn, the masks and the crop. -ENOMEM. */
MUST_CHECK int detector_new(const struct detector_settings *settings,
			    const struct edit_settings *edits, struct detector **ret);
void detector_free(struct detector *detector);
DEFINE_CLEANUP(struct detector *, detector_free)

/* `time` is that of the exposure, on any steady clock. A frame of another size begins anew.
 * -EINVAL if a mask does not fit the frame or the crop leaves nothing of it, -ENOMEM. */
MUST_CHECK int detector_look(struct detector *detector, const struct luma *luma, msec_t time,
			     struct sighting *ret, struct error *error);

/* Says that the next frame differs for a known reason, such as a lamp, and is the new background.
 * What the detector has learnt of restless places stays. */
void detector_rebase(struct detector *detector);

/* What the detector made of each cell of a frame. */
enum cell_kind {
	CELL_KIND_STILL,
	CELL_KIND_UNWATCHED, /* under a mask, outside the crop, or ignored */
	CELL_KIND_CHANGED,   /* by light, or by something that does not move as a thing does */
	CELL_KIND_MOVER,     /* whether or not that is large enough and has lasted */
};

/* It lies as the upright picture does, and may reach past that. */
struct detector_map {
	struct sighting sighting;
	struct vertex corner; /* the top left one, in pixels */
	unsigned cell_side;
	struct resolution count;
	uint8_t cells[]; /* an enum cell_kind for each, row by row */
};

/* Maps the frame of the last detector_look(), which has succeeded and given that sighting. It takes
 * microseconds. The caller frees the map, which is NULL if memory ran out. */
struct detector_map *detector_map(const struct detector *detector, const struct sighting *sighting);
