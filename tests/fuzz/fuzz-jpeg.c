/* A libFuzzer target for all that reads a camera's JPEG. The last bytes, which camd takes for
 * padding, choose the settings. */
#include "image/compressor.h"
#include "image/dating.h"
#include "image/edit.h"
#include "image/strip.h"
#include "look/detector.h"
#include "look/lens.h"
#include "target.h"

/* What camd has made passes its own check as it is, and is of the size that camd says. */
static struct layout require_sound(const struct image *image)
{
	CLEANUP(image_clear) struct image again = { 0 };
	struct layout layout;
	struct error error;

	REQUIRE(image_accept(image->jpeg->data, image->jpeg->size, &again, &error) == 0);
	REQUIRE(again.jpeg->size == image->jpeg->size);
	REQUIRE(again.size.width == image->size.width && again.size.height == image->size.height);
	REQUIRE(layout_read(image->jpeg->data, image->jpeg->size, &layout, &error) == 0);
	return layout;
}

static void require_label(const struct image *image, const struct label *label)
{
	CLEANUP(image_clear) struct image copy = { .size = image->size };
	struct history history;

	REQUIRE(exif_read_history(image->jpeg->data, image->jpeg->size, &history));
	REQUIRE(text_equal(history.trigger, label->trigger) &&
		text_equal(history.note, label->note));
	REQUIRE(image_strip(image->jpeg, &copy.jpeg, &(struct error){ 0 }) == 0);
	require_sound(&copy);
	REQUIRE(exif_read_history(copy.jpeg->data, copy.jpeg->size, &history));
	REQUIRE(!history.trigger[0] && !history.note[0]);
	exif_set_time(copy.jpeg, label->taken);
}

/* It is upright, and has no segment that could show the scene. */
static void require_bare(const struct layout *picture)
{
	REQUIRE(exif_orientation(picture) == 1);
	for (struct segment segment = { 0 }; layout_next_segment(picture, &segment);)
		REQUIRE(segment.marker < APP0 || segment_is(&segment, APP1, "Exif") ||
			segment_is(&segment, APP2, "ICC_PROFILE") || segment.size <= 14);
}

struct decoding {
	const struct image *image;
	uint8_t *pixels;
};

static int decode_rows(j_compress_ptr jpeg, void *arg)
{
	const struct decoding *decoding = arg;
	const struct blob *file = decoding->image->jpeg;
	j_decompress_ptr decoder = decoder_open(jpeg, file->data, file->size);

	decoder->out_color_space = JCS_GRAYSCALE;
	decoder->do_fancy_upsampling = FALSE;
	jpeg_start_decompress(decoder);
	for (JSAMPROW row = decoding->pixels; decoder->output_scanline < decoder->output_height;
	     row += decoder->output_width)
		jpeg_read_scanlines(decoder, &row, 1);
	return 0;
}

/* The brightness as libjpeg reads it, or NULL. */
static uint8_t *decode(const struct image *image)
{
	CLEANUP(freep) uint8_t *pixels = calloc(image->size.height, image->size.width);

	int r = compressor_run(decode_rows, &(struct decoding){ image, pixels }, NULL,
			       &(struct error){ 0 });
	return r < 0 ? NULL : TAKE(pixels);
}

/* Whatever the codes were, a black rectangle has one shade throughout. */
static void require_masked(const struct image *original, const struct image *result,
			   const struct edit_settings *settings)
{
	CLEANUP(freep) uint8_t *pixels = decode(result);
	struct framing framing = image_framing(original, settings);
	int black = -1;

	for (size_t i = 0; pixels && i < settings->mask_count; i++) {
		const struct mask *mask = &settings->masks[i];
		struct bounds bounds = region_bounds(&mask->region, framing.upright);

		if (mask->style != MASK_BLACK || !mask->region.is_rectangle)
			continue;
		for (size_t y = 0; y < result->size.height; y++)
			for (size_t x = 0; x < result->size.width; x++) {
				double across = framing.shown.left + (double)x;
				double down = framing.shown.top + (double)y;

				if (across < bounds.left || across >= bounds.right ||
				    down < bounds.top || down >= bounds.bottom)
					continue;
				REQUIRE(black < 0 || pixels[y * result->size.width + x] == black);
				black = pixels[y * result->size.width + x];
			}
	}
}

static void choose_regions(unsigned choice, struct edit_settings *settings)
{
	static const char *const regions[] = { "0,0 50%x30%", "3,20 100%,50% 9,100%", "8,16 9x17" };
	struct error error;

	for (size_t i = 0; i < ARRAY_SIZE(regions); i++, choice /= 3) {
		if (choice % 3 == 0)
			continue;
		struct mask *mask = &settings->masks[settings->mask_count++];
		mask->style = choice % 3 - 1;
		REQUIRE(region_parse(regions[i], &mask->region, &error) == 0);
	}
	if (choice % 4 > 0)
		REQUIRE(region_parse(regions[choice % 2 ? 2 : 0], &settings->crop, &error) == 0);
}

static void edit(const struct image *image, struct edit_settings settings, bool is_plain)
{
	static const atomic_bool never;
	struct edit_request request = {
		.settings = &settings,
		.label = { { 1798199463042, 3600 }, "roof", "Snow \u2744", .trigger = "button" },
		.limits = { (size_t)256 * 1024, &never },
	};
	CLEANUP(image_clear) struct image result = { 0 };
	struct error flaw = { 0 };
	struct error error = { 0 };

	REQUIRE(image_accept(image->jpeg->data, image->jpeg->size, &result, &error) == 0);
	int r = image_edit(&result, &request, &flaw, &error);
	REQUIRE(r == 0 || (r == -EBADMSG && !is_plain) || (edit_hides(&settings) && error.text[0]));
	if (r < 0)
		return;
	struct layout before = require_sound(image);
	struct layout after = require_sound(&result);
	require_label(&result, &request.label);
	if (edit_hides(&settings)) {
		require_bare(&after);
		if (!settings.overlay.text)
			require_masked(image, &result, &settings);
	} else if (is_plain || flaw.text[0]) {
		size_t size = (size_t)(before.end - before.first_scan);

		REQUIRE((size_t)(after.end - after.first_scan) == size);
		REQUIRE(memcmp(before.first_scan, after.first_scan, size) == 0);
	} else {
		REQUIRE(exif_orientation(&after) == 1);
	}
}

/* A picture is refused with a reason, or its luma is one that the lens and the detector take. */
static void look(const struct image *image, const struct edit_settings *settings)
{
	CLEANUP(luma_clear) struct luma luma = { 0 };
	CLEANUP(detector_freep) struct detector *detector = NULL;
	struct sighting sighting;
	struct error error = { 0 };

	int r = luma_from_jpeg(image->jpeg, &luma, &error);
	REQUIRE(r == 0 || ((r == -EBADMSG || r == -ENOTSUP) && error.text[0]));
	if (r < 0)
		return;
	REQUIRE(luma.picture.width == image->size.width &&
		luma.picture.height == image->size.height);
	r = MIN(lens_judge(&luma, settings, &error), 0);
	REQUIRE(r == 0 || (r == -EINVAL && error.text[0]));

	struct detector_settings zones = { .zone_count = settings->crop.point_count > 0,
					   .zones[0].region = settings->crop };
	REQUIRE(detector_new(&zones, settings, &detector) == 0);
	for (msec_t time = 0; time < 600; time += 200) {
		REQUIRE(detector_look(detector, &luma, time, &sighting, &error) == r);
		REQUIRE(sighting.size <= 1 && sighting.is_moving == (sighting.score > 0));
		memmove(luma.cells, luma.cells + 1,
			(size_t)luma.count.width * luma.count.height / 2);
	}
}

static void date(const uint8_t *data, size_t size)
{
	const msec_t latest = 1798199463042;
	const struct blob file = { .data = (uint8_t *)data, .size = size };
	struct dating dating;

	if (dating_find(&file, (struct old_file){ "", 0 }, latest, &dating))
		REQUIRE(dating.taken.unix_ms > 0 && dating.taken.unix_ms < latest + 2 * DAY);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	CLEANUP(image_clear) struct image image = { 0 };
	struct error error = { 0 };
	char text[] = "%T";

	exif_read_history(data, size, &(struct history){ 0 });
	date(data, size);
	if (image_accept(data, size, &image, &error) < 0) {
		REQUIRE(error.text[0]);
		return 0;
	}

	unsigned turn = data[size - 1];
	unsigned caption = data[size - 2];
	struct edit_settings settings = {
		.rotate = turn % 4,
		.flip = turn / 4 % 3,
		.overlay = { caption ? text : NULL, caption % 6, .size.pixels = caption / 6 },
	};
	choose_regions(data[size - 3], &settings);
	look(&image, &settings);
	edit(&image, settings, turn % 12 == 0 && !caption && !edit_hides(&settings));
	return 0;
}
