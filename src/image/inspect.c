#include "image/inspect.h"

#include "image/compressor.h"

/* libjpeg holds all of a picture that has several scans, at up to 6 bytes a pixel. */
#define MULTISCAN_PIXELS_MAX 16000000

#define SHADES 256
#define FLAT_SHADES 16
#define DARK_SHADES 32
#define FLAT_PERCENT 98

struct histogram {
	struct layout picture;
	uint64_t pixels[SHADES]; /* of each brightness */
};

bool inspect_is_decodable(const struct layout *picture)
{
	unsigned precision = picture->frame[0];
	unsigned components = picture->frame[5];
	struct resolution size = picture->size;

	return precision == 8 && (components == 1 || components == 3) &&
	       MAX(size.width, size.height) <= JPEG_MAX_DIMENSION &&
	       (picture->scans == 1 || size.width * size.height <= MULTISCAN_PIXELS_MAX);
}

static bool can_decode(const struct layout *picture)
{
	return picture->frame_marker <= SOF2 && inspect_is_decodable(picture);
}

static j_decompress_ptr decode_grey(j_compress_ptr jpeg, const struct layout *picture,
				    unsigned eighths)
{
	j_decompress_ptr decoder = decoder_open(jpeg, picture->start, layout_size(picture));

	decoder->scale_num = eighths;
	decoder->scale_denom = 8;
	decoder->out_color_space = JCS_GRAYSCALE;
	jpeg_start_decompress(decoder);
	return decoder;
}

/* To reach the last row, libjpeg reads every code and does next to nothing else. If it were told to
 * skip that row too, it would read none. */
static int read_codes(j_compress_ptr jpeg, void *picture)
{
	j_decompress_ptr decoder = decode_grey(jpeg, picture, 1);

	jpeg_skip_scanlines(decoder, decoder->output_height - 1);
	jpeg_read_scanlines(decoder, rows_new(jpeg, decoder->output_width, 1), 1);
	return 0;
}

int inspect_coded_data(struct layout *picture, struct error *error)
{
	if (picture->has_restarts || !can_decode(picture))
		return 0;
	int r = compressor_run(read_codes, picture, NULL, error);
	return r == -EINVAL ? fail_broken_header(error) : r;
}

static int count_shades(j_compress_ptr jpeg, void *arg)
{
	struct histogram *histogram = arg;
	j_decompress_ptr decoder = decode_grey(jpeg, &histogram->picture, 8);
	JSAMPARRAY row = rows_new(jpeg, decoder->output_width, 1);

	while (decoder->output_scanline < decoder->output_height) {
		jpeg_read_scanlines(decoder, row, 1);
		for (size_t x = 0; x < decoder->output_width; x++)
			histogram->pixels[row[0][x]]++;
	}
	return 0;
}

static uint64_t count_pixels(const struct histogram *histogram, size_t first, size_t shades)
{
	uint64_t count = 0;

	for (size_t i = first; i < first + shades; i++)
		count += histogram->pixels[i];
	return count;
}

int inspect_is_flat(const struct blob *jpeg)
{
	struct error ignored;
	struct histogram histogram = { 0 };

	TRY(layout_read(jpeg->data, jpeg->size, &histogram.picture, &ignored));
	if (!can_decode(&histogram.picture))
		return 0;
	int r = compressor_run(count_shades, &histogram, NULL, &ignored);
	TRY(r == -EINVAL ? -EBADMSG : r);

	uint64_t most = count_pixels(&histogram, 0, DARK_SHADES);
	for (size_t first = 0; first + FLAT_SHADES <= SHADES; first++)
		most = MAX(most, count_pixels(&histogram, first, FLAT_SHADES));
	return 100 * most >= FLAT_PERCENT * count_pixels(&histogram, 0, SHADES);
}
