#include "camera/mjpeg.h"
#include "image/layout.h"
#include "support/check.h"
#include "support/jpeg.h"
#include "support/random.h"

#define HEADER "--frame\r\nContent-Type: image/jpeg\r\n\r\n"

/* Feeds the stream in pieces, each time in a buffer of just that size. Returns how much it took. */
static size_t scan_in_pieces(struct mjpeg_scan *scan, const struct blob *stream, size_t piece)
{
	for (size_t size = 0; size < stream->size;) {
		size = MIN(size + piece, stream->size);
		CLEANUP(freep) uint8_t *copy = memcpy(malloc(size), stream->data, size);

		if (mjpeg_find_frame(scan, copy, size))
			return size;
	}
	return 0;
}

TEST(a_frame_ends_with_its_own_last_byte_however_it_arrives)
{
	static const char thumbnail[] = "\xff\xe1\x00\x07\n\xff\xd8\xff\xd9";
	static const char *const preambles[] = { "", HEADER, ("tail\xff\xd8\xff\xd9\r\n" HEADER) };
	static const size_t pieces[] = { 1, 2, 3, 500 };

	FOR_EACH_CASE (preamble, preambles)
		FOR_EACH_CASE (piece, pieces) {
			CLEANUP(blob_unrefp)
			struct blob *stream = jpeg_make(
				(struct recipe){ .size = { 40, 24 }, .restart_interval = 1 });
			struct mjpeg_scan scan = { 0 };

			jpeg_splice(stream, 2, 0, thumbnail, sizeof(thumbnail) - 1);
			jpeg_splice(stream, 0, 0, *preamble, strlen(*preamble));
			assert_int_equal(scan_in_pieces(&scan, stream, *piece), stream->size);
			assert_int_equal(scan.start, strlen(*preamble));
		}
}

TEST(a_frame_that_is_cut_short_ends_where_the_next_begins)
{
	CLEANUP(blob_unrefp) struct blob *stream = jpeg_make((struct recipe){ .size = { 40, 24 } });
	struct mjpeg_scan scan = { 0 };

	jpeg_splice(stream, stream->size - 20, 20, HEADER "\xff\xd8", strlen(HEADER) + 2);
	assert_int_equal(scan_in_pieces(&scan, stream, 1), stream->size);
}

TEST(noise_gives_the_same_answer_in_any_pieces)
{
	static const uint8_t alphabet[] = {
		0xff, 0xff, 0xff, 0xd8, 0xd9, 0xe0, 0xd0, 0, 0, 3, '\n'
	};
	uint64_t seed = 1;

	for (unsigned round = 0; round < 2000; round++) {
		uint8_t noise[100];
		const struct blob stream = { .data = noise, .size = sizeof(noise) };
		struct mjpeg_scan whole = { 0 };
		struct mjpeg_scan bytewise = { 0 };

		for (size_t i = 0; i < sizeof(noise); i++)
			noise[i] = alphabet[random_next(&seed) % sizeof(alphabet)];
		assert_int_equal(scan_in_pieces(&whole, &stream, sizeof(noise)) > 0,
				 scan_in_pieces(&bytewise, &stream, 1) > 0);
		assert_int_equal(whole.start, bytewise.start);
	}
}

/* As an HTTP camera's answer: the frame behind a part's header, with the search for its end done.
 */
static struct image receive(const struct blob *frame, struct mjpeg_scan *scan)
{
	struct image answer = { .jpeg = image_blob_new(0) };

	assert_ok(blob_append(answer.jpeg, HEADER, strlen(HEADER)));
	assert_ok(blob_append(answer.jpeg, frame->data, frame->size));
	scan_in_pieces(scan, answer.jpeg, 97);
	return answer;
}

static bool is_checked_quickly(struct recipe recipe, size_t comment_size)
{
	static const uint8_t comment[2 + IMAGE_SMALL_HEAD] = { 0xff, COM, IMAGE_SMALL_HEAD >> 8 };
	struct mjpeg_scan scan = { 0 };

	recipe.size = (struct resolution){ 70, 50 };
	CLEANUP(blob_unrefp) struct blob *frame = jpeg_make(recipe);
	jpeg_splice(frame, 2, 0, comment, comment_size);
	CLEANUP(image_clear) struct image answer = receive(frame, &scan);
	return image_accept_is_quick(&answer, scan.start, scan.known);
}

TEST(only_a_frame_with_restart_markers_one_scan_and_a_small_head_is_checked_on_the_loop)
{
	assert_true(is_checked_quickly((struct recipe){ .restart_interval = 1 }, 0));
	assert_false(is_checked_quickly((struct recipe){ 0 }, 0));
	assert_false(is_checked_quickly(
		(struct recipe){ .restart_interval = 1, .progressive = true }, 0));
	assert_false(
		is_checked_quickly((struct recipe){ .restart_interval = 1 }, 2 + IMAGE_SMALL_HEAD));
}

/* Returns whether the frame was accepted. */
static bool assert_checked_alike(const struct blob *frame)
{
	struct mjpeg_scan scan = { 0 };
	CLEANUP(image_clear) struct image answer = receive(frame, &scan);
	CLEANUP(image_clear) struct image copy = { 0 };
	struct error expected = { 0 };
	struct error error = { 0 };

	int r = image_accept(frame->data, frame->size, &copy, &expected);
	assert_int_equal(image_accept_in_place(&answer, scan.start, scan.known, &error), r);
	assert_string_equal(error.text, expected.text);
	if (r < 0)
		return false;
	assert_int_equal(answer.jpeg->size, copy.jpeg->size);
	assert_memory_equal(answer.jpeg->data, copy.jpeg->data, copy.jpeg->size);
	return true;
}

TEST(a_check_that_skips_what_the_search_has_seen_finds_the_same_damage)
{
	uint64_t seed = 1;
	unsigned accepted = 0;

	for (unsigned round = 0; round < 3000; round++) {
		CLEANUP(blob_unrefp)
		struct blob *frame = jpeg_make((struct recipe){ { 70, 50 },
								round % 3,
								.omit_tables = round % 5 == 0,
								.progressive = round % 7 == 0 });
		size_t at = 3 + random_below(&seed, frame->size - 3);
		size_t lost = random_below(&seed, MIN(frame->size - at, round % 2 ? 2000 : 2));
		uint8_t marker[] = { 0xff, (uint8_t)(SOF0 + random_below(&seed, 0x40)) };

		jpeg_splice(frame, at, lost, marker, random_below(&seed, 3));
		accepted += assert_checked_alike(frame);
	}
	assert_in_range(accepted, 300, 2700);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_frame_ends_with_its_own_last_byte_however_it_arrives),
		cmocka_unit_test(a_frame_that_is_cut_short_ends_where_the_next_begins),
		cmocka_unit_test(noise_gives_the_same_answer_in_any_pieces),
		cmocka_unit_test(
			only_a_frame_with_restart_markers_one_scan_and_a_small_head_is_checked_on_the_loop),
		cmocka_unit_test(a_check_that_skips_what_the_search_has_seen_finds_the_same_damage),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
