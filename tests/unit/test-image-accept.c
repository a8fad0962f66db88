#include "image/layout.h"
#include "support/check.h"
#include "support/jpeg.h"
#include "support/random.h"

#define SIZE .size = { 70, 50 }
#define PICTURE(...) jpeg_make((struct recipe){ SIZE, __VA_ARGS__ })

static const struct recipe kinds[] = {
	{ SIZE },
	{ SIZE, .grey = true },
	{ SIZE, .own_tables = true },
	{ SIZE, .progressive = true },
	{ SIZE, .arithmetic = true },
	{ SIZE, .restart_interval = 1 },
	{ SIZE, .restart_interval = 3, .grey = true },
	{ SIZE, .restart_interval = 3, .progressive = true },
	{ SIZE, .restart_interval = 3, .scan_each_part = true },
};

/* From a copy of the exact size, so that a sanitizer sees any read past the end. */
static int accept_part(const struct blob *frame, size_t size, struct image *ret,
		       struct error *error)
{
	CLEANUP(freep) uint8_t *copy = malloc(MAX(size, 1));

	return image_accept(memcpy(copy, frame->data, size), size, ret, error);
}

static void assert_becomes(const struct blob *frame, const struct blob *expected)
{
	CLEANUP(image_clear) struct image image = { 0 };
	struct error error = { 0 };

	assert_that(accept_part(frame, frame->size, &image, &error) == 0, "%s", error.text);
	assert_int_equal(image.jpeg->size, expected->size);
	assert_memory_equal(image.jpeg->data, expected->data, expected->size);
}

static void assert_refused(const struct blob *frame, int code, const char *complaint)
{
	struct image image = { 0 };
	struct error error;

	assert_fails(accept_part(frame, frame->size, &image, &error), code);
	assert_contains(error.text, complaint);
	assert_null(image.jpeg);
}

/* An EXIF segment with a whole JPEG inside. */
static void add_thumbnail(struct blob *jpeg)
{
	CLEANUP(blob_unrefp)
	struct blob *thumbnail = jpeg_make((struct recipe){ .size = { 8, 8 } });
	size_t length = 8 + thumbnail->size;
	const uint8_t header[] = {
		0xff, 0xe1, (uint8_t)(length >> 8), (uint8_t)length, 'E', 'x', 'i', 'f', 0, 0,
	};

	jpeg_splice(jpeg, 2, 0, thumbnail->data, thumbnail->size);
	jpeg_splice(jpeg, 2, 0, header, sizeof(header));
}

static void claim_size(struct blob *jpeg, unsigned width, unsigned height)
{
	const uint8_t size[] = { (uint8_t)(height >> 8), (uint8_t)height, (uint8_t)(width >> 8),
				 (uint8_t)width };

	jpeg_splice(jpeg, jpeg_find(jpeg, MARKER_SOF0) + 5, sizeof(size), size, sizeof(size));
}

TEST(a_whole_picture_of_any_kind_passes_byte_for_byte)
{
	FOR_EACH_CASE (kind, kinds) {
		CLEANUP(blob_unrefp) struct blob *frame = jpeg_make(*kind);

		assert_becomes(frame, frame);
	}
}

TEST(the_plainest_picture_is_not_taken_for_one_with_a_gap)
{
	FOR_EACH_CASE (kind, kinds) {
		struct recipe night = *kind;

		night.size = (struct resolution){ 320, 240 };
		night.flat = true;
		night.own_tables = !night.arithmetic;
		CLEANUP(blob_unrefp) struct blob *frame = jpeg_make(night);
		assert_becomes(frame, frame);
	}
}

TEST(a_picture_cut_short_at_any_length_is_refused)
{
	FOR_EACH_CASE (kind, kinds) {
		CLEANUP(blob_unrefp) struct blob *frame = jpeg_make(*kind);
		struct image image;
		struct error error;

		for (size_t size = 0; size < frame->size; size++)
			assert_fails(accept_part(frame, size, &image, &error),
				     size < 2 ? ENOMSG : EBADMSG);
	}
}

TEST(a_picture_cut_short_is_refused_although_its_buffer_is_padded)
{
	CLEANUP(blob_unrefp) struct blob *frame = PICTURE();

	memset(frame->data + frame->size - 100, 0, 100);
	assert_refused(frame, EBADMSG, "cut short");
}

TEST(padding_after_the_end_is_trimmed)
{
	static const char *const paddings[] = { "\0\0\0\0", "\xff\xff\xff\xff",
						"\xff\xd9\xff\xd8" };
	CLEANUP(blob_unrefp) struct blob *whole = PICTURE();

	FOR_EACH_CASE (padding, paddings) {
		CLEANUP(blob_unrefp) struct blob *frame = PICTURE();

		assert_ok(blob_append(frame, *padding, 4));
		assert_becomes(frame, whole);
	}
}

TEST(a_thumbnail_is_kept_and_lends_neither_its_size_nor_its_tables)
{
	CLEANUP(blob_unrefp) struct blob *frame = PICTURE(.omit_tables = true);
	CLEANUP(image_clear) struct image image = { 0 };
	struct error error;

	add_thumbnail(frame);
	assert_ok(accept_part(frame, frame->size, &image, &error));
	assert_int_equal(image.size.width, 70);
	assert_int_equal(image.size.height, 50);
	assert_true(image.jpeg->size > frame->size);
	assert_memory_equal(image.jpeg->data, frame->data, jpeg_find(frame, 0xd9) + 2);
}

TEST(a_thumbnails_end_marker_does_not_end_the_picture)
{
	CLEANUP(blob_unrefp) struct blob *frame = PICTURE();

	add_thumbnail(frame);
	assert_becomes(frame, frame);
	frame->size = jpeg_find(frame, 0xd9) + 2;
	assert_refused(frame, EBADMSG, "cut short");
}

/* libjpeg would supply missing tables itself, so decoding alone shows nothing. */
static void assert_has_tables_of(const struct blob *jpeg, struct blob *original)
{
	for (size_t at; (at = jpeg_find(original, MARKER_DHT)) < original->size;) {
		size_t size = (size_t)original->data[at + 2] << 8 | original->data[at + 3];

		assert_non_null(memmem(jpeg->data, jpeg_find(jpeg, MARKER_SOS),
				       original->data + at + 4, size - 2));
		jpeg_drop(original, MARKER_DHT);
	}
}

TEST(missing_huffman_tables_are_added_and_give_the_same_pixels)
{
	CLEANUP(blob_unrefp) struct blob *original = PICTURE();
	CLEANUP(blob_unrefp) struct blob *frame = PICTURE(.omit_tables = true);
	CLEANUP(image_clear) struct image image = { 0 };
	struct error error;

	assert_int_equal(jpeg_find(frame, MARKER_DHT), frame->size);
	assert_ok(accept_part(frame, frame->size, &image, &error));

	CLEANUP(pixels_clear) struct pixels expected = jpeg_decode(original);
	CLEANUP(pixels_clear) struct pixels pixels = jpeg_decode(image.jpeg);
	assert_memory_equal(pixels.rgb, expected.rgb, (size_t)3 * 70 * 50);
	assert_has_tables_of(image.jpeg, original);
}

TEST(an_arithmetic_coded_picture_gets_no_huffman_tables)
{
	CLEANUP(blob_unrefp) struct blob *frame = PICTURE(.arithmetic = true, .progressive = true);

	assert_int_equal(jpeg_find(frame, MARKER_DHT), frame->size);
	assert_becomes(frame, frame);
}

/* The picture has twenty units, and a marker between each two. */
static size_t find_restart(const struct blob *jpeg, unsigned number)
{
	struct blob rest = { .data = jpeg->data, .size = jpeg->size };

	for (unsigned i = 0; i <= number; i++) {
		size_t at = jpeg_find(&rest, (uint8_t)(MARKER_RST0 + i % 8));

		rest.data += at;
		rest.size -= at;
	}
	return jpeg->size - rest.size;
}

TEST(a_stretch_lost_between_restart_markers_is_a_gap)
{
	/* Losing eight leaves the markers' numbers in order. */
	for (unsigned lost = 1; lost <= 16; lost++) {
		CLEANUP(blob_unrefp) struct blob *frame = PICTURE(.restart_interval = 1);
		size_t from = find_restart(frame, 1);

		jpeg_splice(frame, from, find_restart(frame, 1 + lost) - from, "", 0);
		assert_refused(frame, EBADMSG, "gap");
	}
}

TEST(restart_markers_out_of_order_are_a_gap)
{
	CLEANUP(blob_unrefp) struct blob *frame = PICTURE(.restart_interval = 1);

	frame->data[find_restart(frame, 3) + 1]++;
	assert_refused(frame, EBADMSG, "gap");
}

TEST(an_end_marker_that_comes_far_too_early_is_a_gap)
{
	CLEANUP(blob_unrefp) struct blob *frame = PICTURE();

	claim_size(frame, 4000, 3000);
	assert_refused(frame, EBADMSG, "gap");
}

TEST(lost_data_is_found_without_restart_markers_too)
{
	static const struct recipe unmarked[] = {
		{ SIZE },
		{ SIZE, .omit_tables = true },
		{ SIZE, .grey = true },
		{ SIZE, .progressive = true },
		{ SIZE, .scan_each_part = true },
		{ SIZE, .restart_interval = 1000 },
	};

	FOR_EACH_CASE (kind, unmarked) {
		CLEANUP(blob_unrefp) struct blob *frame = jpeg_make(*kind);

		jpeg_splice(frame, frame->size - 42, 40, "", 0);
		assert_refused(frame, EBADMSG, "lost");
	}
}

TEST(stray_bytes_before_the_end_and_a_strange_version_are_harmless)
{
	CLEANUP(blob_unrefp) struct blob *frame = PICTURE();

	jpeg_splice(frame, frame->size - 2, 0, "\0\0\0\0\0\0\0\0\0\0\0\0\x12\x34", 14);
	frame->data[11] = 7;
	assert_becomes(frame, frame);
}

static void add_segment(struct blob *jpeg, uint8_t marker, const char *body, size_t size)
{
	jpeg_splice(jpeg, 2, 0, body, size);
	jpeg_splice(jpeg, 2, 0, (uint8_t[]){ 0xff, marker, 0, (uint8_t)(size + 2) }, 4);
}

TEST(a_second_image_goes_with_the_indexes_that_point_to_it)
{
	static const char xmp[] =
		"http://ns.adobe.com/xap/1.0/\0<a><Container:Directory></Container:Directory></a>";
	static const char blanked[] =
		"http://ns.adobe.com/xap/1.0/\0<a>                                           </a>";
	CLEANUP(blob_unrefp) struct blob *frame = PICTURE();
	CLEANUP(blob_unrefp) struct blob *expected = PICTURE();

	add_segment(frame, 0xe2, "MPF\0index", 9);
	add_segment(frame, 0xe1, xmp, sizeof(xmp));
	assert_ok(blob_append(frame, expected->data, expected->size));
	add_segment(expected, 0xe1, blanked, sizeof(blanked));
	assert_becomes(frame, expected);
}

TEST(stray_bytes_before_a_restart_marker_are_accepted)
{
	CLEANUP(blob_unrefp) struct blob *frame = PICTURE(.restart_interval = 1);

	jpeg_splice(frame, find_restart(frame, 9), 0, "\xff\xff\xff", 3);
	jpeg_splice(frame, find_restart(frame, 2), 0, "\0\x12\x34", 3);
	assert_becomes(frame, frame);
}

TEST(a_frame_that_runs_into_the_next_is_refused)
{
	CLEANUP(blob_unrefp) struct blob *frame = PICTURE();
	CLEANUP(blob_unrefp) struct blob *next = PICTURE();

	jpeg_splice(frame, frame->size - 100, 100, next->data, next->size);
	assert_refused(frame, EBADMSG, "runs into the next");
}

TEST(a_picture_that_lacks_a_part_of_its_header_is_refused)
{
	static const uint8_t needed[] = { MARKER_SOF0, MARKER_DQT };

	FOR_EACH_CASE (marker, needed) {
		CLEANUP(blob_unrefp) struct blob *frame = PICTURE();

		while (jpeg_drop(frame, *marker))
			continue;
		assert_refused(frame, EBADMSG, "broken header");
	}
}

TEST(what_holds_no_picture_is_refused)
{
	assert_refused(&(struct blob){ .data = (uint8_t[]){ "<html>" }, .size = 6 }, ENOMSG,
		       "not a JPEG");
	assert_refused(&(struct blob){ .data = (uint8_t[]){ 0xff, 0xd8, 0xff, 0xd9 }, .size = 4 },
		       EBADMSG, "empty");
}

TEST(a_picture_has_at_least_one_pixel_and_at_most_128_million)
{
	CLEANUP(blob_unrefp) struct blob *frame = PICTURE();

	claim_size(frame, 70, 0);
	assert_refused(frame, EBADMSG, "no size");
	claim_size(frame, 16000, 8000);
	assert_refused(frame, EBADMSG, "gap");
	claim_size(frame, 16000, 8001);
	assert_refused(frame, EFBIG, "128 megapixels");
	claim_size(frame, 65535, 65535);
	assert_refused(frame, EFBIG, "128 megapixels");
}

TEST(a_picture_has_at_most_64_scans)
{
	/* libjpeg's own script for a grey picture has six. */
	static const uint8_t scan[] = { 0xff, MARKER_SOS, 0, 8, 1, 1, 0, 1, 1, 0, 0 };
	CLEANUP(blob_unrefp)
	struct blob *frame =
		jpeg_make((struct recipe){ .size = { 8, 8 }, .grey = true, .progressive = true });
	struct layout layout;
	struct error error;

	for (int scans = 6; scans < 64; scans++)
		jpeg_splice(frame, frame->size - 2, 0, scan, sizeof(scan));
	assert_ok(layout_read(frame->data, frame->size, &layout, &error));
	jpeg_splice(frame, frame->size - 2, 0, scan, sizeof(scan));
	assert_refused(frame, EFBIG, "more than 64 scans");
}

static int accept_stretched(struct blob *frame, size_t size)
{
	CLEANUP(image_clear) struct image image = { 0 };
	struct error error;

	assert_ok(blob_reserve(frame, size - frame->size));
	memset(frame->data + frame->size - 2, 0, size - frame->size);
	memcpy(frame->data + size - 2, (uint8_t[]){ 0xff, 0xd9 }, 2);
	frame->size = size;
	return image_accept(frame->data, size, &image, &error);
}

TEST(a_picture_has_at_most_64_mebibytes)
{
	CLEANUP(blob_unrefp) struct blob *frame = PICTURE();

	assert_ok(blob_reserve(frame, IMAGE_MAX_BYTES));
	assert_ok(accept_stretched(frame, IMAGE_MAX_BYTES));
	assert_fails(accept_stretched(frame, IMAGE_MAX_BYTES + 1), EFBIG);
}

static void mutate(struct blob *frame, uint64_t *seed)
{
	/* Most of the logic is in the header. */
	size_t at = random_below(seed, random_below(seed, 2) ? frame->size : MIN(frame->size, 200));
	uint8_t marker[] = { 0xff, (uint8_t)(0xc0 + random_below(seed, 0x30)) };

	switch (random_below(seed, 4)) {
	case 0:
		frame->data[at] = (uint8_t)random_next(seed);
		break;
	case 1:
		frame->data[at] = (uint8_t)random_below(seed, 3);
		break;
	case 2:
		jpeg_splice(frame, at, 0, marker, sizeof(marker));
		break;
	default:
		jpeg_splice(frame, at, random_below(seed, MIN(frame->size - at, 64)), "", 0);
	}
}

/* Returns whether it was accepted. */
static bool check_mutant(const struct blob *original, uint64_t seed)
{
	CLEANUP(blob_unrefp) struct blob *frame = blob_new(0);
	CLEANUP(image_clear) struct image image = { 0 };
	struct error error = { 0 };

	assert_ok(blob_append(frame, original->data, original->size));
	for (size_t i = random_below(&seed, 3); i < 3; i++)
		mutate(frame, &seed);

	int r = accept_part(frame, frame->size, &image, &error);
	if (r < 0) {
		assert_true(r == -EBADMSG || r == -ENOMSG || r == -EFBIG);
		assert_true(error.text[0]);
		return false;
	}
	assert_in_range((uint64_t)image.size.width * image.size.height, 1, IMAGE_MAX_PIXELS);
	assert_memory_equal(image.jpeg->data + image.jpeg->size - 2, "\xff\xd9", 2);
	assert_becomes(image.jpeg, image.jpeg);
	return true;
}

TEST(a_mutated_picture_is_refused_with_words_or_made_one_that_passes_unchanged)
{
	FOR_EACH_CASE (kind, kinds) {
		CLEANUP(blob_unrefp) struct blob *original = jpeg_make(*kind);
		unsigned accepted = 0;

		for (uint64_t seed = 0; seed < 1000; seed++)
			accepted += check_mutant(original, seed);
		assert_in_range(accepted, 50, 950);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_whole_picture_of_any_kind_passes_byte_for_byte),
		cmocka_unit_test(the_plainest_picture_is_not_taken_for_one_with_a_gap),
		cmocka_unit_test(a_picture_cut_short_at_any_length_is_refused),
		cmocka_unit_test(a_picture_cut_short_is_refused_although_its_buffer_is_padded),
		cmocka_unit_test(padding_after_the_end_is_trimmed),
		cmocka_unit_test(a_thumbnail_is_kept_and_lends_neither_its_size_nor_its_tables),
		cmocka_unit_test(a_thumbnails_end_marker_does_not_end_the_picture),
		cmocka_unit_test(missing_huffman_tables_are_added_and_give_the_same_pixels),
		cmocka_unit_test(an_arithmetic_coded_picture_gets_no_huffman_tables),
		cmocka_unit_test(a_stretch_lost_between_restart_markers_is_a_gap),
		cmocka_unit_test(restart_markers_out_of_order_are_a_gap),
		cmocka_unit_test(an_end_marker_that_comes_far_too_early_is_a_gap),
		cmocka_unit_test(stray_bytes_before_a_restart_marker_are_accepted),
		cmocka_unit_test(a_frame_that_runs_into_the_next_is_refused),
		cmocka_unit_test(a_picture_that_lacks_a_part_of_its_header_is_refused),
		cmocka_unit_test(what_holds_no_picture_is_refused),
		cmocka_unit_test(a_picture_has_at_least_one_pixel_and_at_most_128_million),
		cmocka_unit_test(a_picture_has_at_most_64_scans),
		cmocka_unit_test(a_picture_has_at_most_64_mebibytes),
		cmocka_unit_test(
			a_mutated_picture_is_refused_with_words_or_made_one_that_passes_unchanged),
		cmocka_unit_test(lost_data_is_found_without_restart_markers_too),
		cmocka_unit_test(stray_bytes_before_the_end_and_a_strange_version_are_harmless),
		cmocka_unit_test(a_second_image_goes_with_the_indexes_that_point_to_it),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
