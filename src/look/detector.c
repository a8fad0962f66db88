/* Each frame is compared with the background, cell by cell. Cells that differ form patches, a patch
 * that changes as a moving thing does is a mover, and a mover that is large enough and has lasted
 * is reported. The background then learns from all but the movers. */
#include "look/detector.h"

#include <math.h>

#include "look/track.h"

/* A smaller patch is followed only if a min_size asks for it. */
#define FOLLOWED_CELLS_MIN 3

#define SCORE_MAX 1000000

/* A subject that is cut by the edge scores as a whole one of this share of its size. */
#define CUT_SCORE 0.25

struct detector {
	struct detector_settings settings;
	struct edit_settings edits;
	struct tracker tracker;

	/* These are for frames of one size. Without a background, there are none. */
	struct field field;
	struct background *background;
	struct patch patch;
	bool *is_taken;
	const uint8_t *marks; /* of the last frame; they are the background's */
};

int detector_new(const struct detector_settings *settings, const struct edit_settings *edits,
		 struct detector **ret)
{
	struct detector *detector = calloc(1, sizeof(*detector));

	if (!detector)
		return -ENOMEM;
	detector->settings = *settings;
	detector->edits = *edits;
	detector->edits.overlay = (struct overlay_settings){ 0 };
	*ret = detector;
	return 0;
}

static void forget_scene(struct detector *detector)
{
	background_free(TAKE(detector->background));
	field_clear(&detector->field);
	free(TAKE(detector->patch.cells));
	free(TAKE(detector->is_taken));
	detector->tracker = (struct tracker){ 0 };
}

void detector_free(struct detector *detector)
{
	if (detector)
		forget_scene(detector);
	free(detector);
}

static int begin_scene(struct detector *detector, const struct luma *luma, struct error *error)
{
	struct field *field = &detector->field;

	forget_scene(detector);
	TRY(field_init(field, luma, &detector->edits, detector->settings.zones,
		       detector->settings.zone_count, error));
	detector->patch.cells = calloc(field_size(field), sizeof(*detector->patch.cells));
	detector->is_taken = calloc(field_size(field), sizeof(*detector->is_taken));
	if (!detector->patch.cells || !detector->is_taken)
		return -ENOMEM;
	return background_new(field, &detector->background);
}

void detector_rebase(struct detector *detector)
{
	if (detector->background)
		background_rebase(detector->background);
	detector->tracker = (struct tracker){ 0 };
}

/* The least that any of those zones sets, or else the detector's. */
static double min_size_in(const struct detector_settings *settings, uint32_t zones)
{
	double least = INFINITY;

	for (size_t i = 0; zones >> i; i++)
		if (zones >> i & 1 && settings->zones[i].min_size > 0)
			least = MIN(least, settings->zones[i].min_size);
	return isinf(least) ? settings->min_size : least;
}

/* Each cell counts towards the min_size of its own place, so a thing that is too small for a zone
 * is not reported for a corner that sticks out of it. Gives the zones that the patch is in, too. */
static bool is_large_enough(const struct detector *detector, const uint8_t *marks, uint32_t *zones)
{
	const struct patch *patch = &detector->patch;
	double share = field_cell_share(&detector->field);
	double reached = 0;

	for (size_t i = 0; i < patch->count; i++) {
		uint32_t here = detector->field.zones[patch->cells[i]];

		if (!(marks[patch->cells[i]] & CELL_COVERED))
			continue;
		reached += share / fmax(min_size_in(&detector->settings, here), share);
		*zones |= here;
	}
	return reached > 0.999;
}

static void report_patch(const struct detector *detector, uint32_t zones, struct sighting *sighting)
{
	const struct patch *patch = &detector->patch;
	double size = (double)patch->covered * field_cell_share(&detector->field);
	double score = SCORE_MAX * fmin(size, 1) * (patch->is_cut ? CUT_SCORE : 1);
	struct bounds box = field_bounds(&detector->field, patch->box);
	struct bounds others = sighting->is_moving ? sighting->box : box;

	for (size_t i = 0; i < detector->settings.zone_count; i++)
		if (size >= detector->settings.zones[i].min_size)
			sighting->zones |= zones & 1U << i;
	sighting->is_moving = true;
	sighting->size = fmin(sighting->size + size, 1);
	sighting->box =
		(struct bounds){ fmin(box.left, others.left), fmin(box.top, others.top),
				 fmax(box.right, others.right), fmax(box.bottom, others.bottom) };
	sighting->score = MAX(sighting->score, (unsigned)ceil(score));
}

static void look_at_patch(struct detector *detector, const struct comparison *comparison,
			  struct sighting *sighting)
{
	const struct patch *patch = &detector->patch;
	uint32_t zones = 0;
	bool is_large = is_large_enough(detector, comparison->marks, &zones);

	if (!is_large && patch->covered < FOLLOWED_CELLS_MIN)
		return;
	uint8_t kind = patch_judge(patch, &detector->field, comparison);
	for (size_t i = 0; i < patch->count; i++)
		comparison->marks[patch->cells[i]] |= kind;
	if (kind != CELL_OF_MOVER)
		return;
	msec_t lasted = tracker_add(&detector->tracker, patch);
	if (is_large && lasted >= detector->settings.min_duration)
		report_patch(detector, zones, sighting);
}

int detector_look(struct detector *detector, const struct luma *luma, msec_t time,
		  struct sighting *ret, struct error *error)
{
	const struct field *field = &detector->field;

	*ret = (struct sighting){ 0 };
	if (!detector->background || !field_fits(field, luma))
		TRY(begin_scene(detector, luma, error));

	const struct comparison *comparison =
		background_compare(detector->background, luma->cells, time);
	detector->marks = comparison->marks;
	tracker_begin_frame(&detector->tracker, time, comparison, field->shape.count);
	memset(detector->is_taken, false, field_size(field) * sizeof(*detector->is_taken));
	for (size_t i = 0; i < field_size(field); i++)
		if (comparison->marks[i] && !detector->is_taken[i]) {
			patch_gather(&detector->patch, field, comparison->marks, i,
				     detector->is_taken);
			look_at_patch(detector, comparison, ret);
		}
	background_learn(detector->background);
	return 0;
}

static enum cell_kind kind_of(const struct detector *detector, size_t cell)
{
	uint8_t marks = detector->marks[cell];

	if (!detector->field.is_watched[cell])
		return CELL_KIND_UNWATCHED;
	if (!(marks & CELL_COVERED))
		return CELL_KIND_STILL;
	return marks & CELL_OF_MOVER ? CELL_KIND_MOVER : CELL_KIND_CHANGED;
}

struct detector_map *detector_map(const struct detector *detector, const struct sighting *sighting)
{
	const struct field *field = &detector->field;
	struct transform turn = field->transform;
	struct resolution count = field->shape.count;
	double side = field->shape.cell_side;
	struct detector_map *map = malloc(sizeof(*map) + field_size(field));

	if (!map)
		return NULL;
	if (turn.transpose)
		count = (struct resolution){ count.height, count.width };
	struct vertex corner = { turn.mirror_x ? field->upright.width - count.width * side : 0,
				 turn.mirror_y ? field->upright.height - count.height * side : 0 };
	*map = (struct detector_map){ *sighting, corner, field->shape.cell_side, count };

	for (size_t i = 0; i < field_size(field); i++) {
		size_t across = i % field->shape.count.width;
		size_t down = i / field->shape.count.width;
		size_t x = turn.transpose ? down : across;
		size_t y = turn.transpose ? across : down;

		x = turn.mirror_x ? count.width - 1 - x : x;
		y = turn.mirror_y ? count.height - 1 - y : y;
		map->cells[y * count.width + x] = (uint8_t)kind_of(detector, i);
	}
	return map;
}
