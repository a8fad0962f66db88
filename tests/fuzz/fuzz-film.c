/* A libFuzzer target for scaling a picture, which may be any file that was imported, to a film's
 * frame and to a thumbnail. The last two bytes choose the size. An input that begins with a letter
 * is the file of a stored film's facts instead. */
#include <ctype.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "image/planar.h"
#include "image/scale.h"
#include "store/files/film-files.h"
#include "target.h"

static const atomic_bool never;
static int root;

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	(void)argc;
	(void)argv;
	root = open(scratch_make(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	REQUIRE(mkdirat(root, "films", 0700) == 0 && mkdirat(root, "films/a", 0700) == 0);
	return 0;
}

/* Whatever its facts say, a film stays where it is, and can be named for an uplink. */
static void read_facts(const uint8_t *data, size_t size)
{
	static const char path[] = "films/a/000000042_20261225_roof.mp4";
	struct film film;

	scratch_put("films/a/.000000042_20261225_roof.mp4.facts", data, size);
	REQUIRE(film_from_path(path, &film) && film_files_read_facts(root, &film) >= 0);
	REQUIRE(film.id == 42 && text_equal(film.path, path));
	film_name(&film);
	REQUIRE(text_starts_with(film.path, "films/a/") &&
		!strchr(film.path + strlen("films/a/"), '/'));
}

/* The sanitizer cannot see a write that leaves the picture but stays within the frame. */
static void require_bars(const uint8_t *pixels, struct resolution frame,
			 const struct raw_frame *shown)
{
	for (size_t plane = 0; plane < RAW_MAX_PLANES; plane++) {
		const uint8_t *start = pixels + planar_offset(frame, plane);
		size_t side = plane == 0 ? 1 : 2;
		size_t width = frame.width / side;
		size_t corner = (size_t)(shown->planes[plane].pixels - start);

		for (size_t i = 0; i < width * frame.height / side; i++)
			REQUIRE(start[i] == (plane == 0 ? 0 : 128) ||
				(i % width - corner % width < shown->size.width / side &&
				 i / width - corner / width < shown->size.height / side));
	}
}

static void make_thumbnail(const struct blob *jpeg, unsigned width)
{
	CLEANUP(image_clear) struct image small = { 0 };
	struct resolution shown;

	if (image_fit(jpeg, width, 0, &never, &small, &(struct error){ 0 }) <= 0)
		return;
	REQUIRE(planar_measure(small.jpeg->data, small.jpeg->size, &shown) == 0);
	REQUIRE(shown.width == width);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct resolution upright;
	struct raw_frame shown;
	struct error error = { 0 };

	if (size > 0 && isalpha(data[0])) {
		read_facts(data, size);
		return 0;
	}
	/* A huge picture takes no other way, only longer. */
	if (planar_measure(data, size, &upright) < 0 || upright.width * upright.height > 4000000)
		return 0;

	struct resolution frame = { 2 + data[size - 1] % 64U * 2, 2 + data[size - 2] % 64U * 2 };
	CLEANUP(blob_unrefp) struct blob *jpeg = blob_new(size);
	CLEANUP(freep) uint8_t *pixels = malloc(planar_size(frame));

	REQUIRE(jpeg && pixels && blob_append(jpeg, data, size) == 0);
	if (planar_decode(jpeg, frame, pixels, &never, &shown, &error) < 0) {
		REQUIRE(error.text[0]);
		return 0;
	}
	REQUIRE(shown.size.width <= frame.width && shown.size.height <= frame.height);
	REQUIRE(shown.size.width == frame.width || shown.size.height == frame.height);
	require_bars(pixels, frame, &shown);
	if (data[size - 1] & 1)
		make_thumbnail(jpeg, frame.width);
	return 0;
}
