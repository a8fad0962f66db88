#include "image/inspect.h"

#include "image/compressor.h"

/* libjpeg holds all of a picture that has several scans, at up to 6 bytes a pixel. */
#define MULTISCAN_PIXELS_MAX 16000000

/* Each is a pass over the whole picture. Encoders write about ten. */
#define SCANS_MAX 64

#define SHADES 256
#define FLAT_SHADES 16
#define DARK_SHADES 32
#define FLAT_PERCENT 98

struct inspection {
	const struct layout *picture;
	unsigned eighths;
	struct jpeg_decompress_struct decoder;
	uint64_t pixels[SHADES]; /* of each brightness */
};

static bool can_decode(const struct layout *picture)
{
	unsigned precision = picture->frame[0];
	unsigned components = picture->frame[5];
	struct resolution size = picture->size;

	return picture->frame_marker <= SOF2 && precision == 8 && picture->scans <= SCANS_MAX &&
	       (components == 1 || components == 3) &&
	       MAX(size.width, size.height) <= JPEG_MAX_DIMENSION &&
	       (picture->scans == 1 || size.width * size.height <= MULTISCAN_PIXELS_MAX);
}

static void count_shades(j_compress_ptr jpeg, const void *arg)
{
	struct inspection *work = *(struct inspection *const *)arg;
	const struct layout *picture = work->picture;
	j_decompress_ptr decoder = &work->decoder;

	decoder_open(decoder, jpeg, picture->start, (size_t)(picture->end - picture->start));
	decoder->scale_num = work->eighths;
	decoder->scale_denom = 8;
	decoder->out_color_space = JCS_GRAYSCALE;
	jpeg_start_decompress(decoder);

	JSAMPARRAY row = decoder->mem->alloc_sarray((j_common_ptr)decoder, JPOOL_IMAGE,
						    decoder->output_width, 1);
	while (decoder->output_scanline < decoder->output_height) {
		jpeg_read_scanlines(decoder, row, 1);
		for (size_t x = 0; x < decoder->output_width; x++)
			work->pixels[row[0][x]]++;
	}
}

static int inspect(struct inspection *work, struct error *error)
{
	int r = compressor_run(count_shades, &work, NULL, error);

	jpeg_destroy_decompress(&work->decoder);
	return r == -EINVAL ? FAIL(error, -EBADMSG, "the picture has a broken header.") : r;
}

/* At an eighth of the size, libjpeg reads every code and does next to nothing else. */
int inspect_coded_data(const struct layout *picture, struct error *error)
{
	if (picture->has_restarts || !can_decode(picture))
		return 0;
	return inspect(&(struct inspection){ picture, .eighths = 1 }, error);
}

static uint64_t count_pixels(const struct inspection *work, size_t first, size_t shades)
{
	uint64_t count = 0;

	for (size_t i = first; i < first + shades; i++)
		count += work->pixels[i];
	return count;
}

int inspect_is_flat(const struct blob *jpeg)
{
	struct error ignored;
	struct layout picture;
	struct inspection work = { &picture, .eighths = 8 };

	TRY(layout_read(jpeg->data, jpeg->size, &picture, &ignored));
	if (!can_decode(&picture))
		return 0;
	TRY(inspect(&work, &ignored));

	uint64_t most = count_pixels(&work, 0, DARK_SHADES);
	for (size_t first = 0; first + FLAT_SHADES <= SHADES; first++)
		most = MAX(most, count_pixels(&work, first, FLAT_SHADES));
	return 100 * most >= FLAT_PERCENT * count_pixels(&work, 0, SHADES);
}
