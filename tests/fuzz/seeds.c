/* Writes the fuzzer's first inputs into the current folder. */
#include <fcntl.h>

#include "../unit/support/camera-exif.h"
#include "../unit/support/check.h"
#include "../unit/support/jpeg.h"
#include "base/io.h"
#include "image/exif.h"

static const struct recipe recipes[] = {
	{ .size = { 19, 35 } },
	{ .size = { 19, 35 }, .sampling = { 2, 1 }, .restart_interval = 2, .omit_tables = true },
	{ .size = { 19, 35 }, .sampling = { 1, 1 }, .restart_interval = 2, .flat = true },
	{ .size = { 19, 35 }, .grey = true, .restart_interval = 1 },
	{ .size = { 19, 35 }, .own_tables = true, .restart_interval = 1 },
	{ .size = { 19, 35 }, .progressive = true },
	{ .size = { 19, 35 }, .arithmetic = true },
	{ .size = { 19, 35 }, .is_rgb = true },
	{ .size = { 19, 35 }, .scan_each_part = true, .restart_interval = 3 },
	/* Luma has a reader of its own for pictures of these sizes. */
	{ .size = { 483, 370 }, .flat = true, .shade = 90 },
	{ .size = { 963, 725 }, .sampling = { 2, 1 }, .restart_interval = 50, .flat = true },
};

/* The first stands for none, and the last three fill the segment. */
static const struct exif_recipe exifs[] = {
	{ 0 },
	{ false, 1, 20, 20, 0 },
	{ true, 6, 20, 0, 0 },
	{ true, 1, 20, 20, 65200 },
	{ false, 1, 20, 65200, 0 },
	{ true, 3, 65200, 20, 0 },
};

/* As the target reads them: the masks and the crop, the caption, then the turn. */
static const uint8_t settings[][3] = { { 0, 0, 0 },  { 0, 63, 0 },  { 0, 0, 1 },  { 0, 62, 6 },
				       { 7, 63, 0 }, { 59, 62, 1 }, { 27, 0, 0 }, { 10, 0, 0 } };

/* A picture of camd's own has all that an import and a rebuild read. */
static const struct label label = {
	.taken = { 1706704496789, 3600 },
	.camera = "roof",
	.note = "Snow \u2744",
	.trigger = "motion",
	.motion = { .event = 40, .score = 1200 },
	.series = { 38, "left wing" },
	.source = { 0xabc, 17 },
};

int main(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(recipes) * ARRAY_SIZE(settings); i++) {
		CLEANUP(blob_unrefp)
		struct blob *jpeg = jpeg_make(recipes[i / ARRAY_SIZE(settings)]);
		size_t exif = i < ARRAY_SIZE(exifs) ? i : i % 3;
		char name[32];

		if (exif > 0)
			exif_insert(jpeg, exifs[exif]);
		if (i % 10 == 9)
			assert_ok(exif_write(jpeg, &label, false));
		assert_ok(blob_append(jpeg, settings[i % ARRAY_SIZE(settings)], 3));
		text_format(name, sizeof(name), "seed-%zu.jpg", i);
		assert_ok(file_write_synced(AT_FDCWD, name, jpeg->data, jpeg->size, NULL));
	}
	return 0;
}
