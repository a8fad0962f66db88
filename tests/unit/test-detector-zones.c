/* Where the detector looks: zones, masks and the crop, however the picture is turned. */
#include "support/detecting.h"
#include "support/random.h"

static struct zone zone_of(const char *region, bool ignore, double min_size)
{
	return (struct zone){ .region = region_of(region), .ignore = ignore, .min_size = min_size };
}

/* A box of 0.5% of the picture, whose left edge is at 12.5% of the width for each second. */
static const struct outcome *cross_zones(const struct zone *zones, size_t count, double min_size)
{
	struct detector_settings settings = { min_size, defaults.min_duration,
					      .zone_count = count };

	memcpy(settings.zones, zones, count * sizeof(*zones));
	return watch((struct film){ .draw = wall,
				    { 0, 27, 4, 6, 220, 10, .appears = 0.1 },
				    .seconds = 8,
				    .settings = &settings });
}

TEST(zones_name_where_a_movement_is)
{
	const struct zone zones[] = {
		zone_of("0,0 25%x100%", false, 0),    zone_of("0,0 100%x20%", false, 0),
		zone_of("960,0 5000x5000", false, 0), zone_of("3000,3000 10x10", false, 0),
		zone_of("660,470 4x4", false, 0),
	};
	const struct outcome *outcome = cross_zones(zones, ARRAY_SIZE(zones), defaults.min_size);

	assert_moving(outcome, 0.8, 7.6);
	assert_int_equal(sighting_at(outcome, 1)->zones, 1 << 0);
	assert_int_equal(sighting_at(outcome, 3)->zones, 0);
	assert_int_equal(sighting_at(outcome, 4)->zones, 1 << 4);
	assert_int_equal(sighting_at(outcome, 7)->zones, 1 << 2);
}

TEST(a_zone_may_have_a_larger_or_a_smaller_min_size)
{
	struct zone zone = zone_of("50%,0 50%x100%", false, 0.02);
	const struct outcome *outcome = cross_zones(&zone, 1, defaults.min_size);

	assert_moving(outcome, 0.8, 3.6);
	assert_quiet(outcome, 4.2, 8);

	zone.min_size = 0.002;
	outcome = cross_zones(&zone, 1, 0.02);
	assert_quiet(outcome, 0, 3.6);
	assert_moving(outcome, 4.6, 7.6);
}

TEST(ignore_wins_except_over_a_zone_that_lies_within_it)
{
	struct zone zones[] = { zone_of("25%,0 50%x100%", false, 0),
				zone_of("50%,0 50%x100%", true, 0), zone_of("0,0 1x1", true, 0) };
	const struct outcome *outcome = cross_zones(zones, 2, defaults.min_size);

	assert_moving(outcome, 0.8, 3.6);
	assert_quiet(outcome, 4.2, 8);

	zones[1] = zone_of("0,0 100%x100%", true, 0);
	outcome = cross_zones(zones, 2, defaults.min_size);
	assert_quiet(outcome, 0, 1.8);
	assert_moving(outcome, 2.6, 5.6);
	assert_quiet(outcome, 6.2, 8);
	assert_int_equal(sighting_at(outcome, 4)->zones, 1 << 0);

	zones[2] = zone_of("50%,25% 25%x50%", true, 0);
	outcome = cross_zones(zones, 3, defaults.min_size);
	assert_moving(outcome, 2.6, 3.6);
	assert_quiet(outcome, 4.2, 8);

	zones[0].region = zones[1].region;
	assert_quiet(cross_zones(zones, 2, defaults.min_size), 0, 8);
}

/* Where the middle of a cell is in the upright picture. The orientation is 1, or 6 for a turn. */
static void place_cell(const struct edit_settings *edits, unsigned orientation, int x, int y,
		       double *ret_x, double *ret_y)
{
	double width = SCENE_WIDTH, height = SCENE_HEIGHT;
	double at_x = x + 0.5, at_y = y + 0.5;

	for (unsigned turn = 0; turn < edits->rotate + (orientation == 6); turn++) {
		double old_x = at_x, old_width = width;

		at_x = height - at_y;
		at_y = old_x;
		width = height;
		height = old_width;
	}
	*ret_x = (edits->flip == FLIP_HORIZONTAL ? width - at_x : at_x) * SCENE_CELL;
	*ret_y = (edits->flip == FLIP_VERTICAL ? height - at_y : at_y) * SCENE_CELL;
}

/* Whether a cell with that middle touches what the test below hides. */
static bool is_hidden(double x, double y)
{
	double half = SCENE_CELL / 2.;

	return (x - half < 205 && y - half < 330) || (x + half > 700 && y - half < 250) ||
	       y + half > 900;
}

static void look_at(struct detector *detector, const struct scene *scene, unsigned orientation,
		    int frame, struct sighting *ret)
{
	struct luma *luma = scene_luma(scene);
	struct error error;

	luma->orientation = orientation;
	assert_ok(detector_look(detector, luma, (msec_t)frame * 200, ret, &error));
}

static void watch_with_and_without_secrets(const struct edit_settings *edits, unsigned orientation)
{
	static struct scene scene;
	struct detector_settings settings = { defaults.min_size, .zone_count = 1,
					      .zones = { zone_of("700,0 900x250", true, 0) } };
	CLEANUP(detector_freep) struct detector *plain = NULL;
	CLEANUP(detector_freep) struct detector *tempted = NULL;
	struct sighting seen, also;
	uint64_t seed = 1;
	double x, y;

	assert_ok(detector_new(&settings, edits, &plain));
	assert_ok(detector_new(&settings, edits, &tempted));
	for (int frame = 0; frame < 8; frame++) {
		scene_ground(&scene);
		if (frame > 0)
			scene_rectangle(&scene, 11 + 4 * frame, 24, 3, 9, 255);
		scene_noise(&scene, 1, &seed);
		look_at(plain, &scene, orientation, frame, &seen);
		FOR_EACH_CELL (column, row) {
			place_cell(edits, orientation, column, row, &x, &y);
			if (is_hidden(x, y))
				scene.shades[row][column] = (double)random_below(&seed, 256);
		}
		look_at(tempted, &scene, orientation, frame, &also);
		assert_true(seen.is_moving == also.is_moving && seen.size == also.size &&
			    seen.score == also.score);
		assert_memory_equal(&seen.box, &also.box, sizeof(seen.box));
	}
	place_cell(edits, orientation, 40, 28, &x, &y);
	assert_true(seen.is_moving);
	assert_float_equal((seen.box.left + seen.box.right) / 2, x, 0.5);
	assert_float_equal((seen.box.top + seen.box.bottom) / 2, y, 0.5);
}

TEST(nothing_that_is_masked_cropped_or_ignored_counts_however_the_picture_is_turned)
{
	struct edit_settings edits = { .crop = region_of("0,0 100%x900"),
				       .mask_count = 1,
				       .masks = {
					       { "door", .region = region_of("0,0 205x330") } } };

	for (edits.rotate = ROTATE_0; edits.rotate <= ROTATE_270; edits.rotate++)
		for (edits.flip = FLIP_NONE; edits.flip <= FLIP_VERTICAL; edits.flip++)
			watch_with_and_without_secrets(&edits, 1);
	edits.rotate = ROTATE_90;
	edits.flip = FLIP_VERTICAL;
	watch_with_and_without_secrets(&edits, 6);
}

TEST(a_mask_that_does_not_fit_is_refused_in_every_frame)
{
	static struct scene scene;
	struct edit_settings edits = {
		.mask_count = 1, .masks = { { "door", .region = region_of("1200,0 200x100") } }
	};
	CLEANUP(detector_freep) struct detector *detector = NULL;
	struct sighting sighting;

	assert_ok(detector_new(&defaults, &edits, &detector));
	for (int i = 0; i < 2; i++) {
		struct error error = { 0 };

		assert_fails(detector_look(detector, scene_luma(&scene), i, &sighting, &error),
			     EINVAL);
		assert_contains(error.text, "[mask door] reaches to 1400,100");
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(zones_name_where_a_movement_is),
		cmocka_unit_test(a_zone_may_have_a_larger_or_a_smaller_min_size),
		cmocka_unit_test(ignore_wins_except_over_a_zone_that_lies_within_it),
		cmocka_unit_test(
			nothing_that_is_masked_cropped_or_ignored_counts_however_the_picture_is_turned),
		cmocka_unit_test(a_mask_that_does_not_fit_is_refused_in_every_frame),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
