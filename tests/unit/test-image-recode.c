/* Turning a picture, and painting on it. No font is needed. */
#include "image/raw.h"
#include "image/recode.h"
#include "support/camera-exif.h"
#include "support/editing.h"
#include "support/jpeg.h"

static const struct recipe recipes[] = {
	{ .size = { 64, 48 } },
	{ .size = { 75, 53 } },
	{ .size = { 75, 53 }, .sampling = { 1, 1 }, .restart_interval = 10 },
	{ .size = { 75, 53 }, .sampling = { 2, 1 }, .restart_interval = 3, .omit_tables = true },
	{ .size = { 75, 53 }, .sampling = { 1, 2 }, .restart_interval = 1 },
	{ .size = { 75, 53 }, .sampling = { 4, 1 }, .restart_interval = 1000 },
	{ .size = { 75, 53 }, .sampling = { 2, 2 }, .restart_interval = 4, .grey = true },
	{ .size = { 75, 53 }, .restart_interval = 5, .own_tables = true },
	{ .size = { 75, 53 }, .restart_interval = 5, .progressive = true },
	{ .size = { 75, 53 }, .restart_interval = 5, .arithmetic = true },
	{ .size = { 75, 53 }, .restart_interval = 5, .scan_each_part = true },
};

static struct blob *turned(struct blob *jpeg, enum rotation rotate, enum flip flip)
{
	struct edit_settings settings = { .rotate = rotate, .flip = flip };

	return edited_copy(jpeg, edit_request_of(settings), NULL);
}

static void assert_same_pixels(const struct blob *a, const struct blob *b)
{
	CLEANUP(pixels_clear) struct pixels first = jpeg_decode(a);
	CLEANUP(pixels_clear) struct pixels second = jpeg_decode(b);

	assert_memory_equal(&first.size, &second.size, sizeof(first.size));
	assert_memory_equal(first.rgb, second.rgb,
			    (size_t)3 * first.size.width * first.size.height);
}

/* Which pixel of the original belongs at that place, found by undoing each step. */
static const uint8_t *origin(const struct pixels *original, struct resolution size, unsigned x,
			     unsigned y, enum rotation rotate, enum flip flip)
{
	x = flip == FLIP_HORIZONTAL ? size.width - 1 - x : x;
	y = flip == FLIP_VERTICAL ? size.height - 1 - y : y;
	for (unsigned i = 0; i < rotate; i++) {
		unsigned from_right = size.width - 1 - x;

		x = y;
		y = from_right;
		size = (struct resolution){ size.height, size.width };
	}
	return pixel_at(original, x, y);
}

TEST(each_pixel_goes_to_its_place)
{
	FOR_EACH_CASE (recipe, recipes) {
		CLEANUP(blob_unrefp) struct blob *jpeg = accepted(*recipe);
		CLEANUP(pixels_clear) struct pixels before = jpeg_decode_blocks(jpeg);

		for (unsigned way = 0; way < 12; way++) {
			CLEANUP(blob_unrefp) struct blob *result = turned(jpeg, way % 4, way / 4);
			CLEANUP(pixels_clear) struct pixels after = jpeg_decode_blocks(result);

			for (unsigned i = 0; i < after.size.width * after.size.height; i++) {
				const uint8_t *was =
					origin(&before, after.size, i % after.size.width,
					       i / after.size.width, way % 4, way / 4);

				/* The decoder rounds rows and columns differently. */
				for (size_t part = 0; part < 3; part++)
					assert_that(abs(after.rgb[(size_t)3 * i + part] -
							was[part]) <= 3,
						    "recipe %td, way %u, pixel %u",
						    recipe - recipes, way, i);
			}
		}
	}
}

TEST(four_quarter_turns_lose_nothing)
{
	FOR_EACH_CASE (c, recipes) {
		struct recipe recipe = *c;

		recipe.size = (struct resolution){ 96, 64 };
		CLEANUP(blob_unrefp) struct blob *original = accepted(recipe);
		CLEANUP(blob_unrefp) struct blob *jpeg = blob_ref(original);
		for (int i = 0; i < 4; i++) {
			CLEANUP(blob_unrefp) struct blob *before = jpeg;

			jpeg = turned(before, ROTATE_90, FLIP_NONE);
		}
		assert_same_pixels(jpeg, original);
	}
}

TEST(only_an_edge_that_moves_to_the_top_or_left_is_trimmed)
{
	static const struct {
		enum rotation rotate;
		enum flip flip;
		struct resolution size;
	} cases[] = {
		{ ROTATE_90, FLIP_NONE, { 48, 75 } },	 { ROTATE_180, FLIP_NONE, { 64, 48 } },
		{ ROTATE_270, FLIP_NONE, { 53, 64 } },	 { ROTATE_0, FLIP_HORIZONTAL, { 64, 53 } },
		{ ROTATE_0, FLIP_VERTICAL, { 75, 48 } }, { ROTATE_90, FLIP_HORIZONTAL, { 53, 75 } },
	};
	CLEANUP(blob_unrefp) struct blob *jpeg = accepted((struct recipe){ .size = { 75, 53 } });

	FOR_EACH_CASE (c, cases) {
		CLEANUP(blob_unrefp) struct blob *result = turned(jpeg, c->rotate, c->flip);
		CLEANUP(pixels_clear) struct pixels pixels = jpeg_decode(result);

		assert_memory_equal(&pixels.size, &c->size, sizeof(c->size));
	}
}

TEST(the_settings_apply_to_the_picture_as_its_orientation_shows_it)
{
	/* What each orientation and then a quarter turn come to. */
	static const struct {
		unsigned orientation;
		enum rotation rotate;
		enum flip flip;
	} cases[] = {
		{ 1, ROTATE_90, FLIP_NONE },	  { 2, ROTATE_90, FLIP_VERTICAL },
		{ 3, ROTATE_270, FLIP_NONE },	  { 4, ROTATE_90, FLIP_HORIZONTAL },
		{ 5, ROTATE_0, FLIP_HORIZONTAL }, { 6, ROTATE_180, FLIP_NONE },
		{ 7, ROTATE_0, FLIP_VERTICAL },	  { 8, ROTATE_0, FLIP_NONE },
		{ 9, ROTATE_90, FLIP_NONE },
	};

	FOR_EACH_CASE (c, cases) {
		CLEANUP(blob_unrefp) struct blob *jpeg = accepted(recipes[0]);
		CLEANUP(blob_unrefp) struct blob *expected = turned(jpeg, c->rotate, c->flip);

		exif_insert(jpeg, (struct exif_recipe){ .orientation = c->orientation });
		CLEANUP(blob_unrefp) struct blob *result = turned(jpeg, ROTATE_90, FLIP_NONE);
		assert_same_pixels(result, expected);
	}
}

TEST(a_picture_that_cannot_be_turned_is_kept_as_it_is)
{
	struct edit_request request =
		edit_request_of((struct edit_settings){ .rotate = ROTATE_180 });
	CLEANUP(blob_unrefp) struct blob *tiny = accepted((struct recipe){ .size = { 40, 15 } });
	CLEANUP(blob_unrefp) struct blob *tiny_result = edited_copy(tiny, request, "too small");
	assert_same_pixels(tiny_result, tiny);

	CLEANUP(blob_unrefp)
	struct blob *jpeg = accepted((struct recipe){ .size = { 64, 48 }, .progressive = true });
	request.limits.memory = 64 * 48 * 3 - 1;
	CLEANUP(blob_unrefp) struct blob *result = edited_copy(jpeg, request, "MiB of memory");
	assert_same_pixels(result, jpeg);
	request.limits.memory++;
	blob_unref(edited_copy(jpeg, request, NULL));

	jpeg->data[jpeg_find(jpeg, SOF2) + 4] = 13;
	blob_unref(edited_copy(jpeg, request, "precision"));
}

TEST(work_that_is_withdrawn_ends)
{
	struct edit_request request =
		edit_request_of((struct edit_settings){ .rotate = ROTATE_180 });
	CLEANUP(image_clear) struct image image = { .jpeg = accepted(recipes[0]) };
	struct error flaw, error;
	atomic_bool withdrawn = true;

	request.limits.withdrawn = &withdrawn;
	assert_fails(image_edit(&image, &request, &flaw, &error), ECANCELED);
}

/* A box of 24 by 10 pixels, whose right half is ink. */
static struct layer box_at(unsigned x, unsigned y)
{
	struct layer caption = { x, y, { 24, 10 }, .ink = malloc(240) };

	for (size_t i = 0; i < 240; i++)
		caption.ink[i] = i % 24 < 12 ? 0 : 255;
	return caption;
}

static int paint(int (*how)(const struct layout *, const struct recode_options *, struct blob *,
			    struct error *),
		 const struct blob *jpeg, const struct layer *caption, struct blob *output)
{
	struct edit_request request = edit_request_of((struct edit_settings){ 0 });
	struct overlay overlay = { 1, { *caption } };
	struct recode_options options = { .overlay = &overlay, .limits = request.limits };
	struct layout layout;
	struct error error;

	assert_ok(layout_read(jpeg->data, jpeg->size, &layout, &error));
	return how(&layout, &options, output, &error);
}

TEST(a_caption_changes_only_the_units_under_it)
{
	CLEANUP(layer_clear) struct layer caption = box_at(35, 19);

	FOR_EACH_CASE (recipe, recipes) {
		CLEANUP(blob_unrefp) struct blob *jpeg = accepted(*recipe);
		CLEANUP(blob_unrefp) struct blob *result = blob_new(0);

		assert_ok(paint(recode, jpeg, &caption, result));
		CLEANUP(pixels_clear) struct pixels before = jpeg_decode_blocks(jpeg);
		CLEANUP(pixels_clear) struct pixels after = jpeg_decode_blocks(result);
		for (unsigned y = 0; y < after.size.height; y++)
			for (unsigned x = 0; x < after.size.width; x++)
				if (x / 32 != 1 || y / 16 != 1)
					assert_memory_equal(pixel_at(&after, x, y),
							    pixel_at(&before, x, y), 3);
		assert_in_range(pixel_at(&after, 53, 24)[1], 215, 255);
	}
}

TEST(ink_stands_out_on_any_scene)
{
	CLEANUP(layer_clear) struct layer caption = box_at(5, 3);

	for (unsigned shade = 0; shade <= 255; shade += 51) {
		struct recipe recipe = { .size = { 48, 32 },
					 .flat = true,
					 .shade = (uint8_t)shade };
		CLEANUP(blob_unrefp) struct blob *jpeg = accepted(recipe);
		CLEANUP(blob_unrefp) struct blob *result = blob_new(0);

		assert_ok(paint(recode, jpeg, &caption, result));
		CLEANUP(pixels_clear) struct pixels pixels = jpeg_decode(result);
		for (size_t part = 0; part < 3; part++) {
			assert_in_range(pixel_at(&pixels, 10, 8)[part], 0, 105);
			assert_in_range(pixel_at(&pixels, 23, 8)[part], 240, 255);
		}
	}
}

TEST(a_splice_gives_the_same_picture_wherever_it_is_possible)
{
	FOR_EACH_CASE (recipe, recipes)
		for (unsigned y = 0; y + 10 <= recipe->size.height; y++) {
			CLEANUP(layer_clear) struct layer caption = box_at(y % 30, y);
			CLEANUP(blob_unrefp) struct blob *jpeg = accepted(*recipe);
			CLEANUP(blob_unrefp) struct blob *spliced = blob_new(0);
			CLEANUP(blob_unrefp) struct blob *whole = blob_new(0);

			if (recipe->progressive || recipe->arithmetic || recipe->scan_each_part) {
				assert_fails(paint(splice_edits, jpeg, &caption, spliced), EAGAIN);
				assert_int_equal(spliced->size, 0);
				break;
			}
			int r = paint(splice_edits, jpeg, &caption, spliced);
			if (r == -EAGAIN && recipe->own_tables && spliced->size == 0)
				continue;
			assert_ok(r);
			assert_ok(paint(recode, jpeg, &caption, whole));
			assert_same_pixels(spliced, whole);
		}
}

TEST(a_splice_of_masks_and_layers_gives_the_same_picture)
{
	static const char *const regions[] = { "10,40 300x200", "0,470 100%,470 50%,100%" };
	struct edit_request request = edit_request_of((struct edit_settings){ 0 });
	CLEANUP(overlay_clear) struct overlay overlay = { 2, { box_at(9, 3), box_at(600, 330) } };

	for (unsigned way = 0; way < 8; way++) {
		struct recipe recipe = { .size = { 630, 500 },
					 .restart_interval =
						 (unsigned[]){ 0, 7, 40, 80 }[way / 2] };
		CLEANUP(blob_unrefp) struct blob *jpeg = accepted(recipe);
		CLEANUP(blob_unrefp) struct blob *spliced = blob_new(0);
		CLEANUP(blob_unrefp) struct blob *whole = blob_new(0);
		CLEANUP(cover_clear) struct cover cover = { 0 };
		struct recode_options options = { .cover = &cover,
						  .overlay = &overlay,
						  .limits = request.limits };
		struct layout layout;
		struct error error;

		assert_ok(layout_read(jpeg->data, jpeg->size, &layout, &error));
		assert_ok(cover_init(&cover, layout.size, layout.unit));
		FOR_EACH_CASE (region, regions) {
			struct mask mask = { .style = region == regions ? way % 2 : MASK_BLACK };

			assert_ok(region_parse(*region, &mask.region, &error));
			cover_add(&cover, &mask, (struct resolution){ 0 });
		}
		assert_ok(splice_edits(&layout, &options, spliced, &error));
		assert_ok(recode(&layout, &options, whole, &error));
		assert_same_pixels(spliced, whole);
	}
}

/* libjpeg reads the progressive picture, and camd the other, which has the same coefficients. */
TEST(camd_reads_the_same_coefficients_as_libjpeg)
{
	CLEANUP(layer_clear) struct layer caption = box_at(35, 19);

	FOR_EACH_CASE (c, recipes) {
		struct recipe recipe = *c;
		CLEANUP(blob_unrefp) struct blob *jpeg = accepted(recipe);
		recipe.progressive = true;
		recipe.scan_each_part = recipe.omit_tables = false;
		CLEANUP(blob_unrefp) struct blob *progressive = accepted(recipe);
		CLEANUP(blob_unrefp) struct blob *ours = blob_new(0);
		CLEANUP(blob_unrefp) struct blob *theirs = blob_new(0);

		assert_ok(paint(recode, jpeg, &caption, ours));
		assert_ok(paint(recode, progressive, &caption, theirs));
		assert_same_pixels(ours, theirs);
	}
}

TEST(a_splice_notices_lost_data)
{
	CLEANUP(layer_clear) struct layer caption = box_at(5, 3);
	CLEANUP(blob_unrefp) struct blob *jpeg = accepted(recipes[2]);
	CLEANUP(blob_unrefp) struct blob *spliced = blob_new(0);

	jpeg_splice(jpeg, jpeg_find(jpeg, MARKER_RST0) - 200, 200, "", 0);
	assert_fails(paint(splice_edits, jpeg, &caption, spliced), EBADMSG);
}

TEST(camds_own_pictures_can_be_spliced)
{
	CLEANUP(layer_clear) struct layer caption = box_at(5, 3);
	CLEANUP(blob_unrefp) struct blob *spliced = blob_new(0);
	CLEANUP(image_clear) struct image image = { 0 };
	static const uint8_t pixels[2 * 48 * 32];
	struct error error;

	assert_ok(image_encode(
		&(struct raw_frame){ RAW_YUYV, { 48, 32 }, .planes = { { pixels, 96 } } }, 85,
		&image, &error));
	assert_ok(paint(splice_edits, image.jpeg, &caption, spliced));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_pixel_goes_to_its_place),
		cmocka_unit_test(four_quarter_turns_lose_nothing),
		cmocka_unit_test(only_an_edge_that_moves_to_the_top_or_left_is_trimmed),
		cmocka_unit_test(the_settings_apply_to_the_picture_as_its_orientation_shows_it),
		cmocka_unit_test(a_picture_that_cannot_be_turned_is_kept_as_it_is),
		cmocka_unit_test(work_that_is_withdrawn_ends),
		cmocka_unit_test(a_caption_changes_only_the_units_under_it),
		cmocka_unit_test(ink_stands_out_on_any_scene),
		cmocka_unit_test(a_splice_gives_the_same_picture_wherever_it_is_possible),
		cmocka_unit_test(a_splice_of_masks_and_layers_gives_the_same_picture),
		cmocka_unit_test(camd_reads_the_same_coefficients_as_libjpeg),
		cmocka_unit_test(a_splice_notices_lost_data),
		cmocka_unit_test(camds_own_pictures_can_be_spliced),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
