/* Smaller copies of a picture. */
#include "image/exif.h"
#include "image/layout.h"
#include "image/scale.h"
#include "support/check.h"
#include "support/jpeg.h"

#define MARKER_APP1 0xe1

static const atomic_bool wanted = false;
static struct error error;

/* Gives it an EXIF segment of that many bytes. */
static void add_exif(struct blob *jpeg, size_t size)
{
	uint8_t segment[8192] = {
		0xff, MARKER_APP1, (uint8_t)((size - 2) >> 8), (uint8_t)(size - 2), 'E', 'x',
		'i',  'f'
	};

	jpeg_splice(jpeg, 2, 0, segment, size);
}

static bool has_exif(const struct image *image)
{
	return memmem(image->jpeg->data, image->jpeg->size, "Exif\0", 6) != NULL;
}

TEST(each_kind_of_jpeg_is_scaled_by_each_eighth_and_keeps_its_shade)
{
	static const struct recipe recipes[] = {
		{ .sampling = { 2, 1 }, .restart_interval = 3 },
		{ .grey = true },
		{ .progressive = true },
		{ .scan_each_part = true },
	};

	FOR_EACH_CASE (each, recipes)
		for (unsigned eighths = 1; eighths <= 8; eighths++) {
			struct recipe recipe = *each;

			recipe.size = (struct resolution){ 80, 41 };
			recipe.flat = true;
			recipe.shade = 200;
			CLEANUP(blob_unrefp) struct blob *jpeg = jpeg_make(recipe);
			CLEANUP(image_clear) struct image copy = { 0 };
			assert_ok(image_scale(jpeg, (struct scaling){ eighths, 85, &wanted }, &copy,
					      &error));

			CLEANUP(pixels_clear) struct pixels pixels = jpeg_decode(copy.jpeg);
			assert_int_equal(pixels.size.width, 10 * eighths);
			assert_int_equal(pixels.size.height, 5 * eighths + 1);
			assert_memory_equal(&copy.size, &pixels.size, sizeof(copy.size));
			assert_in_range(pixel_at(&pixels, 9, 5)[1], 198, 202);
		}
}

TEST(a_shrunk_copy_fits_and_is_not_needlessly_small)
{
	CLEANUP(blob_unrefp) struct blob *jpeg = jpeg_make((struct recipe){ .size = { 640, 480 } });

	/* The last ones need less than an eighth. */
	for (size_t limit = jpeg->size - 1; limit > 700; limit = limit * 2 / 3) {
		CLEANUP(image_clear) struct image copy = { 0 };

		assert_ok(image_shrink(jpeg, limit, &wanted, &copy, &error));
		assert_in_range(copy.jpeg->size, limit / 10, limit);

		CLEANUP(pixels_clear) struct pixels pixels = jpeg_decode(copy.jpeg);
		assert_memory_equal(&copy.size, &pixels.size, sizeof(copy.size));
	}
}

TEST(exif_stays_unless_it_would_crowd_the_picture_out)
{
	CLEANUP(blob_unrefp) struct blob *jpeg = jpeg_make((struct recipe){ .size = { 320, 240 } });
	CLEANUP(image_clear) struct image roomy = { 0 };
	CLEANUP(image_clear) struct image tight = { 0 };

	add_exif(jpeg, 4000);
	assert_ok(image_shrink(jpeg, 20000, &wanted, &roomy, &error));
	assert_true(has_exif(&roomy));
	assert_ok(image_shrink(jpeg, 5000, &wanted, &tight, &error));
	assert_false(has_exif(&tight));
}

/* It has Orientation 6, a time, a colour profile, and more XMP than a small copy can carry. */
static struct blob *make_turned_picture(void)
{
	static const char exif[] = "\xff\xe1\0\x22"
				   "Exif\0\0MM\0*\0\0\0\x08\0\1\1\x12\0\3\0\0\0\1\0\6\0\0\0\0\0";
	static const char profile[] = "\xff\xe2\0\x14ICC_PROFILE\0\1\1wide";
	static const uint8_t xmp[4000] = { 0xff, MARKER_APP1, 0x0f, 0x9e };
	struct blob *frame = jpeg_make((struct recipe){ .size = { 320, 240 } });

	jpeg_splice(frame, 2, 0, profile, sizeof(profile) - 1);
	jpeg_splice(frame, 2, 0, xmp, sizeof(xmp));
	jpeg_splice(frame, 2, 0, exif, sizeof(exif));
	assert_ok(exif_write(frame, &(struct label){ { 1798200000000, 0 }, "roof", .note = "" },
			     false));
	return frame;
}

TEST(any_copy_stands_upright_and_keeps_its_time_and_colours)
{
	CLEANUP(blob_unrefp) struct blob *jpeg = make_turned_picture();

	for (size_t limit = 0; limit <= 25000; limit += 5000) {
		CLEANUP(image_clear) struct image copy = { 0 };
		struct layout layout;

		assert_ok(limit ? image_shrink(jpeg, limit, &wanted, &copy, &error)
				: image_scale(jpeg, (struct scaling){ 2, 85, &wanted }, &copy,
					      &error));
		assert_ok(layout_read(copy.jpeg->data, copy.jpeg->size, &layout, &error));
		assert_int_equal(exif_orientation(&layout), 6);
		assert_non_null(memmem(copy.jpeg->data, copy.jpeg->size, "2026:12:25 12:00", 16));
		assert_non_null(memmem(copy.jpeg->data, copy.jpeg->size, "\1\1wide", 6));
	}
}

TEST(lost_data_is_not_made_into_a_copy_that_looks_sound)
{
	CLEANUP(blob_unrefp) struct blob *jpeg = jpeg_make((struct recipe){ .size = { 320, 240 } });

	jpeg_splice(jpeg, jpeg->size - 502, 500, "", 0);
	assert_fails(image_shrink(jpeg, 5000, &wanted, &(struct image){ 0 }, &error), EBADMSG);
}

TEST(what_cannot_be_done_gives_no_copy)
{
	static const atomic_bool withdrawn = true;
	CLEANUP(blob_unrefp) struct blob *jpeg = jpeg_make((struct recipe){ .size = { 320, 240 } });
	struct image copy = { 0 };

	assert_fails(image_shrink(jpeg, 100, &wanted, &copy, &error), EFBIG);
	assert_fails(image_shrink(jpeg, 5000, &withdrawn, &copy, &error), ECANCELED);
	jpeg_drop(jpeg, MARKER_SOF0);
	assert_fails(image_shrink(jpeg, 5000, &wanted, &copy, &error), EINVAL);
	assert_fails(image_scale(jpeg, (struct scaling){ 4, 85, &wanted }, &copy, &error), EINVAL);
	assert_null(copy.jpeg);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_kind_of_jpeg_is_scaled_by_each_eighth_and_keeps_its_shade),
		cmocka_unit_test(a_shrunk_copy_fits_and_is_not_needlessly_small),
		cmocka_unit_test(exif_stays_unless_it_would_crowd_the_picture_out),
		cmocka_unit_test(what_cannot_be_done_gives_no_copy),
		cmocka_unit_test(any_copy_stands_upright_and_keeps_its_time_and_colours),
		cmocka_unit_test(lost_data_is_not_made_into_a_copy_that_looks_sound),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
