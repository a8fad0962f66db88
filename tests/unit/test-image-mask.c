/* Masks and the crop, on real JPEGs. No font is needed. */
#include "support/camera-exif.h"
#include "support/editing.h"
#include "support/jpeg.h"
#include "support/random.h"

#define ROUNDS 400

static struct region region_of(const char *text)
{
	struct region region;
	struct error error;

	assert_that(region_parse(text, &region, &error) == 0, "%s: %s", text, error.text);
	return region;
}

static struct edit_settings masking(const char *region, enum mask_style style)
{
	return (struct edit_settings){ .mask_count = 1,
				       .masks = { { "garden", region_of(region), style } } };
}

static struct pixels edited_pixels(struct blob *jpeg, struct edit_settings settings)
{
	CLEANUP(blob_unrefp)
	struct blob *result = edited_copy(jpeg, edit_request_of(settings), NULL);

	return jpeg_decode(result);
}

static struct pixels edited_blocks(struct blob *jpeg, struct edit_settings settings)
{
	CLEANUP(blob_unrefp)
	struct blob *result = edited_copy(jpeg, edit_request_of(settings), NULL);

	return jpeg_decode_blocks(result);
}

static void assert_refused(struct blob *jpeg, struct edit_request request, int code,
			   const char *words)
{
	CLEANUP(image_clear) struct image image = { .jpeg = blob_new(0) };
	struct error flaw = { 0 };
	struct error error = { 0 };

	assert_ok(blob_append(image.jpeg, jpeg->data, jpeg->size));
	assert_fails(image_edit(&image, &request, &flaw, &error), code);
	assert_contains(error.text, words);
}

/* A random camera, with random settings. The first mask is black, and lies at `corners`. */
struct trial {
	uint64_t seed;
	struct recipe recipe;
	unsigned orientation;
	struct edit_settings settings;
	struct resolution upright;
	struct resolution corners[6];
	size_t corner_count;
};

static unsigned below(struct trial *trial, unsigned limit)
{
	return (unsigned)random_below(&trial->seed, limit);
}

static struct blob *source_of(const struct trial *trial, const uint8_t *rgb)
{
	struct recipe recipe = trial->recipe;

	recipe.rgb = rgb;
	struct blob *jpeg = accepted(recipe);
	exif_insert(jpeg, (struct exif_recipe){ .orientation = trial->orientation });
	return jpeg;
}

static void choose_camera(struct trial *trial)
{
	static const struct resolution samplings[][2] = {
		{ { 1, 1 } },		{ { 2, 1 } },		{ { 2, 2 } }, { { 1, 2 } },
		{ { 4, 1 } },		{ { 3, 1 } },		{ { 4, 2 } }, { { 1, 3 } },
		{ { 2, 2 }, { 2, 1 } }, { { 1, 1 }, { 2, 2 } },
	};
	const struct resolution *sampling = samplings[below(trial, ARRAY_SIZE(samplings))];
	unsigned kind = below(trial, 14);

	trial->recipe.size.width = 40 + below(trial, 120);
	trial->recipe.size.height = 40 + below(trial, 120);
	trial->recipe.restart_interval = below(trial, 3) ? 1 + below(trial, 9) : 0;
	trial->recipe.sampling = sampling[0];
	trial->recipe.colour_sampling = sampling[1];
	trial->recipe.grey = kind == 0;
	trial->recipe.progressive = kind == 1;
	trial->recipe.arithmetic = kind == 2;
	trial->recipe.own_tables = kind == 3;
	trial->recipe.scan_each_part = kind == 4;
	trial->recipe.is_rgb = kind == 5;
	/* Half stay unturned, which is where splice.c does the work. */
	trial->orientation = 1;
	if (below(trial, 2)) {
		trial->orientation += below(trial, 8);
		trial->settings.rotate = below(trial, 4);
		trial->settings.flip = below(trial, 3);
	}
}

static bool choose_region(struct trial *trial, struct region *ret)
{
	struct resolution *corners = trial->corners;
	char text[128] = "";

	trial->corner_count = 3 + below(trial, 4);
	for (size_t i = 0; i < trial->corner_count; i++) {
		corners[i].width = below(trial, trial->upright.width + 1);
		corners[i].height = below(trial, trial->upright.height + 1);
		text_append(text, sizeof(text), "%u,%u ", corners[i].width, corners[i].height);
	}
	if (below(trial, 2)) {
		struct resolution first = corners[0];
		struct resolution last = corners[2];

		corners[1] = (struct resolution){ last.width, first.height };
		corners[3] = (struct resolution){ first.width, last.height };
		trial->corner_count = 4;
		text_format(text, sizeof(text), "%u,%u %dx%d", first.width, first.height,
			    (int)last.width - (int)first.width,
			    (int)last.height - (int)first.height);
	}
	return region_parse(text, ret, &(struct error){ 0 }) == 0;
}

/* By counting the edges to the left of the pixel's middle. */
static bool is_inside(const struct trial *trial, unsigned x, unsigned y)
{
	bool inside = false;

	for (size_t i = 0; i < trial->corner_count; i++) {
		struct resolution a = trial->corners[i];
		struct resolution b = trial->corners[(i + 1) % trial->corner_count];

		if ((a.height > y) != (b.height > y))
			inside ^= a.width + ((double)b.width - a.width) * (y + 0.5 - a.height) /
						    ((double)b.height - a.height) <
				  x + 0.5;
	}
	return inside;
}

/* Which of the camera's pixels is at that place of the upright picture, by undoing each step. */
static size_t source_index(const struct trial *trial, unsigned x, unsigned y)
{
	/* Each orientation as quarter turns, and whether a horizontal flip follows them. */
	static const unsigned turns[] = { [3] = 2, [4] = 2, [5] = 1, [6] = 1, [7] = 3, [8] = 3 };
	static const bool flips[9] = { [2] = true, [4] = true, [5] = true, [7] = true };
	struct resolution size = trial->upright;

	x = trial->settings.flip == FLIP_HORIZONTAL ? size.width - 1 - x : x;
	y = trial->settings.flip == FLIP_VERTICAL ? size.height - 1 - y : y;
	for (unsigned i = 0;; i++) {
		if (i == trial->settings.rotate && flips[trial->orientation])
			x = size.width - 1 - x;
		if (i == trial->settings.rotate + turns[trial->orientation])
			return (size_t)y * trial->recipe.size.width + x;

		unsigned from_right = size.width - 1 - x;
		x = y;
		y = from_right;
		size = (struct resolution){ size.height, size.width };
	}
}

/* The caller owns the picture that is upright, and has no other edit. */
static struct pixels begin_trial(struct trial *trial, uint8_t **rgb)
{
	choose_camera(trial);
	size_t size = (size_t)3 * trial->recipe.size.width * trial->recipe.size.height;
	*rgb = malloc(size);
	for (size_t i = 0; i < size; i++)
		(*rgb)[i] = (uint8_t)random_next(&trial->seed);

	CLEANUP(blob_unrefp) struct blob *source = source_of(trial, *rgb);
	trial->settings.crop = region_of("0,0 100%x100%");
	struct pixels upright = edited_blocks(source, trial->settings);
	trial->settings.crop = (struct region){ 0 };
	trial->upright = upright.size;
	trial->settings.mask_count = 1;
	while (!choose_region(trial, &trial->settings.masks[0].region))
		continue;
	return upright;
}

TEST(sources_that_differ_only_inside_a_black_mask_give_identical_files)
{
	for (unsigned round = 0; round < ROUNDS; round++) {
		struct trial trial = { .seed = round };
		CLEANUP(freep) uint8_t *rgb = NULL;
		CLEANUP(pixels_clear) struct pixels upright = begin_trial(&trial, &rgb);
		CLEANUP(blob_unrefp) struct blob *first = source_of(&trial, rgb);

		for (unsigned y = 0; y < upright.size.height; y++)
			for (unsigned x = 0; x < upright.size.width; x++)
				if (is_inside(&trial, x, y))
					memset(rgb + 3 * source_index(&trial, x, y), 255, 2);
		CLEANUP(blob_unrefp) struct blob *second = source_of(&trial, rgb);

		if (below(&trial, 2))
			trial.settings.masks[trial.settings.mask_count++] =
				masking("20%,30% 60%x50%", MASK_PIXELATE).masks[0];
		if (below(&trial, 4) == 0)
			trial.settings.crop = region_of("0,0 90%x70%");
		struct edit_request request = edit_request_of(trial.settings);
		CLEANUP(blob_unrefp) struct blob *one = edited_copy(first, request, NULL);
		CLEANUP(blob_unrefp) struct blob *other = edited_copy(second, request, NULL);
		assert_that(one->size == other->size &&
				    memcmp(one->data, other->data, one->size) == 0,
			    "round %u", round);
	}
}

static double distance_to_corners(const struct trial *trial, unsigned x, unsigned y)
{
	struct bounds bounds = region_bounds(&trial->settings.masks[0].region, trial->upright);

	return MAX(MAX(bounds.left - x, x + 1 - bounds.right),
		   MAX(bounds.top - y, y + 1 - bounds.bottom));
}

TEST(all_of_a_region_is_black_and_what_is_away_from_it_stays)
{
	for (unsigned round = 0; round < ROUNDS; round++) {
		struct trial trial = { .seed = ROUNDS + round };
		CLEANUP(freep) uint8_t *rgb = NULL;
		CLEANUP(pixels_clear) struct pixels before = begin_trial(&trial, &rgb);
		CLEANUP(blob_unrefp) struct blob *source = source_of(&trial, rgb);
		CLEANUP(pixels_clear) struct pixels blended = edited_pixels(source, trial.settings);
		CLEANUP(pixels_clear) struct pixels after = edited_blocks(source, trial.settings);
		struct recipe recipe = trial.recipe;
		unsigned factor = MAX(MAX(recipe.sampling.width, recipe.sampling.height),
				      recipe.colour_sampling.width);
		bool may_be_trimmed = trial.orientation != 1 && trial.settings.rotate == ROTATE_0 &&
				      trial.settings.flip == FLIP_NONE;
		double reach = (may_be_trimmed ? 16.5 : 8.5) * factor;

		for (unsigned y = 0; y < before.size.height; y++)
			for (unsigned x = 0; x < before.size.width; x++) {
				bool is_same = memcmp(pixel_at(&after, x, y),
						      pixel_at(&before, x, y), 3) == 0;
				bool is_black = memcmp(pixel_at(&after, x, y), "\0\0", 3) == 0;

				if (is_inside(&trial, x, y))
					is_same = memcmp(pixel_at(&blended, x, y), "\0\0", 3) == 0;
				else if (distance_to_corners(&trial, x, y) <= reach)
					is_same |= is_black;
				assert_that(is_same, "round %u, at %u,%u", round, x, y);
			}
	}
}

TEST(a_polygon_leaves_what_is_outside_it)
{
	CLEANUP(blob_unrefp)
	struct blob *jpeg =
		accepted((struct recipe){ .size = { 160, 160 }, .flat = true, .shade = 200 });
	CLEANUP(pixels_clear)
	struct pixels pixels = edited_pixels(
		jpeg, masking("0,0 100%,0 100%,100% 140,160 140,20 20,20 0,100%", MASK_BLACK));

	assert_int_equal(pixel_at(&pixels, 80, 10)[1], 0);
	assert_int_equal(pixel_at(&pixels, 150, 150)[1], 0);
	assert_int_equal(pixel_at(&pixels, 80, 40)[1], 200);
	assert_int_equal(pixel_at(&pixels, 20, 150)[1], 200);
}

TEST(pixelating_leaves_twelve_squares_across_in_the_shades_of_the_scene)
{
	static const struct recipe recipes[] = {
		{ .size = { 384, 200 } },
		{ .size = { 768, 400 }, .sampling = { 2, 1 }, .restart_interval = 48 },
	};

	FOR_EACH_CASE (c, recipes) {
		struct recipe recipe = *c;
		unsigned width = recipe.size.width;
		unsigned tile = width / 12;
		size_t count = (size_t)width * recipe.size.height;
		CLEANUP(freep) uint8_t *rgb = malloc(3 * count);

		/* Each tile is darker in its upper half, and brighter than the one before it. */
		for (size_t i = 0; i < count; i++)
			memset(rgb + 3 * i,
			       (int)(10 * (i % width / tile + i / width / tile) +
				     (i / width % tile < tile / 2 ? 0 : 60)),
			       3);
		recipe.rgb = rgb;
		CLEANUP(blob_unrefp) struct blob *jpeg = accepted(recipe);
		CLEANUP(pixels_clear)
		struct pixels pixels = edited_blocks(jpeg, masking("0,0 100%x100%", MASK_PIXELATE));
		for (unsigned y = 0; y < 6 * tile; y++)
			for (unsigned x = 0; x < width; x++) {
				assert_memory_equal(pixel_at(&pixels, x, y),
						    pixel_at(&pixels, x - x % tile, y - y % tile),
						    3);
				assert_in_range(pixel_at(&pixels, x, y)[1] -
							10 * (x / tile + y / tile),
						28, 32);
			}
	}
}

TEST(a_region_outside_the_picture_is_refused)
{
	static const char *const regions[] = { "0,0 76x10", "0,50 10x4", "100,100 10x10",
					       "0,0 75,0 0,54", "10,0 90%x10" };
	CLEANUP(blob_unrefp) struct blob *jpeg = accepted((struct recipe){ .size = { 75, 53 } });

	FOR_EACH_CASE (region, regions) {
		struct edit_settings settings = masking("0,0 75x53", MASK_BLACK);

		settings.masks[settings.mask_count++] =
			(struct mask){ "road", region_of(*region), 0 };
		assert_refused(jpeg, edit_request_of(settings), ERANGE, "[mask road] reaches to");
	}

	/* A half turn leaves 64x48. */
	struct edit_settings settings = masking("0,0 75x53", MASK_BLACK);
	settings.rotate = ROTATE_180;
	blob_unref(edited_copy(jpeg, edit_request_of(settings), NULL));
	settings.rotate = ROTATE_90;
	assert_refused(jpeg, edit_request_of(settings), ERANGE, "outside the picture of 48x75");
}

TEST(a_picture_that_cannot_be_masked_or_cropped_is_refused)
{
	CLEANUP(blob_unrefp)
	struct blob *jpeg = accepted((struct recipe){ .size = { 40, 15 }, .progressive = true });
	CLEANUP(blob_unrefp)
	struct blob *print = accepted((struct recipe){ .size = { 40, 15 }, .is_cmyk = true });
	struct edit_settings both[] = { masking("0,0 50%x100%", MASK_BLACK),
					{ .crop = region_of("0,0 50%x100%") } };

	assert_refused(print, edit_request_of(both[0]), ENOTSUP,
		       "Set the camera to another format");
	FOR_EACH_CASE (settings, both) {
		const char *words =
			settings == both ? "[mask garden] cannot be" : "cannot be cropped";
		struct edit_request request = edit_request_of(*settings);

		request.limits.memory = 100;
		assert_refused(jpeg, request, EFBIG, words);
		jpeg->data[jpeg_find(jpeg, SOF2) + 4] = 13;
		assert_refused(jpeg, edit_request_of(*settings), EINVAL, words);
		jpeg->data[jpeg_find(jpeg, SOF2) + 4] = 8;
		settings->rotate = ROTATE_180;
		assert_refused(jpeg, edit_request_of(*settings), EINVAL, words);
	}
}

TEST(a_frame_that_runs_into_the_next_is_damaged)
{
	static const struct recipe recipes[] = {
		{ .size = { 32, 192 }, .restart_interval = 2 },
		{ .size = { 32, 192 } },
		{ .size = { 32, 192 }, .own_tables = true },
		{ .size = { 32, 192 }, .progressive = true },
	};
	struct edit_settings settings = masking("0,0 8x8", MASK_BLACK);

	FOR_EACH_CASE (recipe, recipes)
		for (settings.flip = FLIP_NONE; settings.flip <= FLIP_HORIZONTAL; settings.flip++) {
			CLEANUP(blob_unrefp) struct blob *jpeg = accepted(*recipe);
			size_t header = jpeg_find(jpeg, recipe->progressive ? 0xc2 : MARKER_SOF0);

			/* With the height of four rows, the picture has eight rows too many. */
			jpeg->data[header + 6] = 64;
			assert_refused(jpeg, edit_request_of(settings), EBADMSG, "runs into");
		}
}

TEST(a_sampling_that_cannot_be_shown_is_refused_before_any_edit)
{
	CLEANUP(blob_unrefp)
	struct blob *jpeg = jpeg_make((struct recipe){ .size = { 32, 32 }, .arithmetic = true });
	struct image image;

	jpeg->data[jpeg_find(jpeg, 0xc9) + 14] = 0x13;
	assert_fails(image_accept(jpeg->data, jpeg->size, &image, &(struct error){ 0 }), EBADMSG);
}

TEST(padding_before_the_end_is_no_damage)
{
	for (int is_progressive = 0; is_progressive < 2; is_progressive++) {
		static const uint8_t zeros[4096];
		CLEANUP(blob_unrefp)
		struct blob *jpeg = accepted(
			(struct recipe){ .size = { 32, 32 }, .progressive = is_progressive });

		jpeg_splice(jpeg, jpeg->size - 2, 0, zeros, sizeof(zeros));
		CLEANUP(pixels_clear)
		struct pixels pixels = edited_pixels(jpeg, masking("0,0 8x8", MASK_BLACK));
		assert_memory_equal(pixel_at(&pixels, 0, 0), "\0\0", 3);
	}
}

TEST(a_region_that_was_read_off_the_unedited_picture_is_covered)
{
	CLEANUP(blob_unrefp) struct blob *jpeg = accepted((struct recipe){ .size = { 64, 72 } });

	/* Turning it upright trims eight rows from the top, so what was at 34 is at 26. */
	exif_insert(jpeg, (struct exif_recipe){ .orientation = 3 });
	CLEANUP(pixels_clear)
	struct pixels pixels = edited_pixels(jpeg, masking("20,34 8x8", MASK_BLACK));
	assert_int_equal(pixels.size.height, 64);
	assert_memory_equal(pixel_at(&pixels, 20, 26), "\0\0", 3);
}

TEST(a_caption_that_cannot_be_made_costs_no_picture)
{
	CLEANUP(blob_unrefp) struct blob *jpeg = accepted((struct recipe){ .size = { 64, 48 } });
	struct edit_settings settings = masking("0,0 100%x100%", MASK_BLACK);

	settings.overlay.text = (char[]){ "roof" };
	settings.overlay.font = (char[]){ "/nonexistent/font.ttf" };
	CLEANUP(blob_unrefp)
	struct blob *result = edited_copy(jpeg, edit_request_of(settings), "caption");
	CLEANUP(pixels_clear) struct pixels pixels = jpeg_decode(result);
	assert_memory_equal(pixel_at(&pixels, 30, 20), "\0\0", 3);
}

#define SECRET "the neighbour's window"

static void insert_segment(struct blob *jpeg, size_t at, uint8_t marker, const char *name)
{
	uint8_t segment[100] = { 0xff, marker, 0, sizeof(segment) - 2 };

	memcpy(segment + 4, name, strlen(name) + 1);
	if (text_equal(name, "JFIF"))
		segment[9] = 1;
	memcpy(segment + 50, SECRET, sizeof(SECRET));
	jpeg_splice(jpeg, at, 0, segment, sizeof(segment));
}

static bool holds(const struct blob *jpeg, const char *text)
{
	return memmem(jpeg->data, jpeg->size, text, strlen(text));
}

TEST(no_metadata_that_could_show_the_scene_is_left)
{
	struct edit_settings both[] = { masking("0,0 8x8", MASK_BLACK),
					{ .crop = region_of("0,0 50%x100%") } };

	for (unsigned way = 0; way < 4; way++) {
		CLEANUP(blob_unrefp)
		struct blob *jpeg = accepted(
			(struct recipe){ .size = { 64, 48 }, .restart_interval = way / 2 * 4 });

		jpeg_splice(jpeg, jpeg_find(jpeg, MARKER_DQT), 0, SECRET, strlen(SECRET));
		for (unsigned marker = 0xe0; marker <= 0xef; marker++)
			insert_segment(jpeg, 2, (uint8_t)marker, "maker");
		insert_segment(jpeg, 2, 0xe0, "JFXX");
		insert_segment(jpeg, 2, 0xe0, "JFIF");
		insert_segment(jpeg, 2, 0xe1, "Exif");
		insert_segment(jpeg, 2, 0xe1, "http://ns.adobe.com/xap/1.0/");
		insert_segment(jpeg, 2, 0xe2, "MPF");
		insert_segment(jpeg, 2, 0xfe, "comment");
		insert_segment(jpeg, jpeg->size - 2, 0xfe, "after the scan");
		assert_ok(blob_append(jpeg, SECRET, sizeof(SECRET)));
		exif_insert(jpeg, (struct exif_recipe){ .maker_note = 100, .thumbnail = 100 });
		uint8_t *tiff = (uint8_t *)memmem(jpeg->data, jpeg->size, "Exif", 5) + 6;
		memcpy(tiff + MAKER_NOTE_AT + 10, SECRET, sizeof(SECRET));
		memcpy(tiff + MAKER_NOTE_AT + 110, SECRET, sizeof(SECRET));

		CLEANUP(blob_unrefp)
		struct blob *result = edited_copy(jpeg, edit_request_of(both[way % 2]), NULL);
		assert_false(holds(result, SECRET));
		assert_true(holds(result, CAMERA_MAKE));
		assert_true(holds(result, "roof"));
	}
}

TEST(a_crop_is_the_same_pixels_and_shows_no_more_than_its_rectangle)
{
	for (unsigned round = 0; round < ROUNDS / 2; round++) {
		struct trial trial = { .seed = 2 * ROUNDS + round };
		CLEANUP(freep) uint8_t *rgb = NULL;
		CLEANUP(pixels_clear) struct pixels upright = begin_trial(&trial, &rgb);
		CLEANUP(blob_unrefp) struct blob *source = source_of(&trial, rgb);
		CLEANUP(pixels_clear) struct pixels whole = edited_blocks(source, trial.settings);
		unsigned left = below(&trial, (upright.size.width - 1) / 32 * 32 / 2 + 1);
		unsigned top = below(&trial, (upright.size.height - 1) / 32 * 32 / 2 + 1);
		unsigned right = upright.size.width - below(&trial, 2);
		unsigned bottom = upright.size.height - below(&trial, 2);
		char text[64];

		text_format(text, sizeof(text), "%u,%u %ux%u", left, top, right - left,
			    bottom - top);
		trial.settings.crop = region_of(text);
		CLEANUP(pixels_clear) struct pixels part = edited_blocks(source, trial.settings);
		assert_in_range(right - part.size.width, left, left + 31);
		assert_in_range(bottom - part.size.height, top, top + 31);
		for (unsigned y = 0; y < part.size.height; y++)
			assert_memory_equal(pixel_at(&part, 0, y),
					    pixel_at(&whole, right - part.size.width,
						     bottom - part.size.height + y),
					    (size_t)3 * part.size.width);
	}
}

TEST(a_crop_past_the_edge_gives_what_there_is)
{
	CLEANUP(blob_unrefp) struct blob *jpeg = accepted((struct recipe){ .size = { 75, 53 } });
	struct edit_settings settings = { .crop = region_of("16,1 100x100") };
	CLEANUP(blob_unrefp)
	struct blob *result =
		edited_copy(jpeg, edit_request_of(settings), "smaller than their crop");
	CLEANUP(pixels_clear) struct pixels pixels = jpeg_decode(result);

	assert_int_equal(pixels.size.width, 59);
	assert_int_equal(pixels.size.height, 37);
	settings.crop = region_of("75,0 10x10");
	assert_refused(jpeg, edit_request_of(settings), ERANGE, "crop leaves nothing");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(sources_that_differ_only_inside_a_black_mask_give_identical_files),
		cmocka_unit_test(all_of_a_region_is_black_and_what_is_away_from_it_stays),
		cmocka_unit_test(a_polygon_leaves_what_is_outside_it),
		cmocka_unit_test(
			pixelating_leaves_twelve_squares_across_in_the_shades_of_the_scene),
		cmocka_unit_test(a_region_outside_the_picture_is_refused),
		cmocka_unit_test(a_picture_that_cannot_be_masked_or_cropped_is_refused),
		cmocka_unit_test(a_frame_that_runs_into_the_next_is_damaged),
		cmocka_unit_test(a_caption_that_cannot_be_made_costs_no_picture),
		cmocka_unit_test(no_metadata_that_could_show_the_scene_is_left),
		cmocka_unit_test(a_crop_is_the_same_pixels_and_shows_no_more_than_its_rectangle),
		cmocka_unit_test(a_crop_past_the_edge_gives_what_there_is),
		cmocka_unit_test(padding_before_the_end_is_no_damage),
		cmocka_unit_test(a_region_that_was_read_off_the_unedited_picture_is_covered),
		cmocka_unit_test(a_sampling_that_cannot_be_shown_is_refused_before_any_edit),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
