/* Raw frames to JPEG. YCbCr goes to libjpeg as it is subsampled, in strips one block high: that
 * takes half the time of going by way of RGB, and no second copy of the frame. */
#include "image/compressor.h"
#include "image/raw.h"

#define BLOCK_WIDTH ((size_t)2 * DCTSIZE)

/* The colour matrix is in fixed point, where this is 1. */
#define ONE 65536

/* Where one component's samples lie. */
struct component {
	uint8_t plane;
	uint8_t offset;
	uint8_t step;
};

static const struct sample_layout {
	struct component components[3]; /* Y, Cb and Cr, or just the whole pixel */
	unsigned rows_per_chroma;
	J_COLOR_SPACE colour_space;
} layouts[] = {
	[RAW_YUYV] = { { { 0, 0, 2 }, { 0, 1, 4 }, { 0, 3, 4 } }, 1, JCS_YCbCr },
	[RAW_UYVY] = { { { 0, 1, 2 }, { 0, 0, 4 }, { 0, 2, 4 } }, 1, JCS_YCbCr },
	[RAW_NV12] = { { { 0, 0, 1 }, { 1, 0, 2 }, { 1, 1, 2 } }, 2, JCS_YCbCr },
	[RAW_YU12] = { { { 0, 0, 1 }, { 1, 0, 1 }, { 2, 0, 1 } }, 2, JCS_YCbCr },
	[RAW_RGB24] = { { { 0, 0, 3 } }, 1, JCS_EXT_RGB },
	[RAW_BGR24] = { { { 0, 0, 3 } }, 1, JCS_EXT_BGR },
	[RAW_GREY] = { { { 0, 0, 1 } }, 1, JCS_GRAYSCALE },
};

/* The shares of red and blue in luma. */
static const struct weights {
	double red, blue;
} weights[] = {
	[MATRIX_BT601] = { 0.299, 0.114 },
	[MATRIX_BT709] = { 0.2126, 0.0722 },
	[MATRIX_BT2020] = { 0.2627, 0.0593 },
	[MATRIX_SMPTE240M] = { 0.212, 0.087 },
};

/* What one step of the frame's Cb or Cr is worth in JPEG's terms. */
struct column {
	int y, cb, cr;
};

/* Samples from `low` to `high` are stretched to JPEG's full range, by sums that fit 16 bits. */
struct range {
	uint8_t low, high;
	uint16_t gain, bias; /* in 256ths */
};

static const struct range full_range = { 0, 255, 256, 0 };
static const struct range video_luma = { 16, 235, 298, 136 };
static const struct range video_chroma = { 16, 240, 291, 249 };

struct encoding {
	const struct raw_frame *frame;
	const struct sample_layout *layout;
	int quality;
	struct range luma; /* also for red, green and blue */
	struct range chroma;
	struct column from_cb, from_cr;
};

/* How many samples component `index` has in each direction. */
static struct resolution samples_of(const struct sample_layout *layout, struct resolution size,
				    size_t index)
{
	unsigned rows = layout->rows_per_chroma;

	if (index == 0)
		return size;
	return (struct resolution){ (size.width + 1) / 2, (size.height + rows - 1) / rows };
}

struct raw_extent raw_plane_extent(enum raw_layout layout, struct resolution size, size_t plane)
{
	struct raw_extent extent = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(layouts[layout].components); i++) {
		const struct component *component = &layouts[layout].components[i];
		struct resolution samples = samples_of(&layouts[layout], size, i);

		if (component->step > 0 && component->plane == plane)
			extent = (struct raw_extent){ (size_t)samples.width * component->step,
						      samples.height };
	}
	return extent;
}

static uint8_t clamp(int value)
{
	return (uint8_t)MAX(0, MIN(value, 255));
}

static inline void stretch(uint8_t *restrict out, const uint8_t *restrict in, size_t count,
			   size_t step, struct range range)
{
	for (size_t i = 0; i < count; i++) {
		uint8_t sample =
			(uint8_t)(MIN(MAX(in[i * step], range.low), range.high) - range.low);

		out[i] = (uint8_t)((uint16_t)(sample * range.gain + range.bias) >> 8);
	}
}

/* Takes a colour without luma to RGB by the frame's matrix, and back by JPEG's. */
static struct column column_for(struct weights from, double cb, double cr)
{
	struct weights to = weights[MATRIX_BT601];
	double red = 2 * (1 - from.red) * cr;
	double blue = 2 * (1 - from.blue) * cb;
	double green = -(from.red * red + from.blue * blue) / (1 - from.red - from.blue);
	double y = to.red * red + (1 - to.red - to.blue) * green + to.blue * blue;

	return (struct column){
		.y = (int)y,
		.cb = (int)((blue - y) / (2 * (1 - to.blue))),
		.cr = (int)((red - y) / (2 * (1 - to.red))),
	};
}

static int rounded(int fixed)
{
	return (fixed + ONE / 2) >> 16;
}

static void change_matrix(const struct encoding *encoding, JSAMPARRAY *strip, size_t pairs)
{
	struct column from_cb = encoding->from_cb;
	struct column from_cr = encoding->from_cr;
	size_t rows = encoding->layout->rows_per_chroma;

	for (size_t row = 0; row < DCTSIZE; row++)
		for (size_t i = 0; i < pairs; i++) {
			int cb = strip[1][row][i] - 128;
			int cr = strip[2][row][i] - 128;
			int brighter = rounded(cb * from_cb.y + cr * from_cr.y);

			strip[1][row][i] = clamp(128 + rounded(cb * from_cb.cb + cr * from_cr.cb));
			strip[2][row][i] = clamp(128 + rounded(cb * from_cb.cr + cr * from_cr.cr));
			for (size_t j = 0; j < rows; j++) {
				uint8_t *pair = strip[0][row * rows + j] + 2 * i;

				pair[0] = clamp(pair[0] + brighter);
				pair[1] = clamp(pair[1] + brighter);
			}
		}
}

/* Repeats the last column and row up to a whole block, which keeps the picture's edge clean. */
static void copy_row(const struct encoding *encoding, size_t index, size_t row,
		     uint8_t *restrict out, size_t padded)
{
	struct component component = encoding->layout->components[index];
	struct resolution samples = samples_of(encoding->layout, encoding->frame->size, index);
	const struct raw_plane *plane = &encoding->frame->planes[component.plane];
	struct range range = index == 0 ? encoding->luma : encoding->chroma;
	const uint8_t *in =
		plane->pixels + MIN(row, samples.height - 1) * plane->stride + component.offset;

	/* With a constant step, the compiler takes many samples at once. */
	if (component.step == 1)
		stretch(out, in, samples.width, 1, range);
	else if (component.step == 2)
		stretch(out, in, samples.width, 2, range);
	else
		stretch(out, in, samples.width, 4, range);
	memset(out + samples.width, out[samples.width - 1], padded - samples.width);
}

static void write_strips(j_compress_ptr jpeg, const struct encoding *encoding)
{
	size_t padded = (jpeg->image_width + BLOCK_WIDTH - 1) / BLOCK_WIDTH * BLOCK_WIDTH;
	const size_t widths[] = { padded, padded / 2, padded / 2 };
	const unsigned heights[] = { DCTSIZE * encoding->layout->rows_per_chroma, DCTSIZE,
				     DCTSIZE };
	JSAMPARRAY strip[3];

	jpeg->raw_data_in = TRUE;
	jpeg->comp_info[0].h_samp_factor = 2;
	jpeg->comp_info[0].v_samp_factor = (int)encoding->layout->rows_per_chroma;
	jpeg_start_compress(jpeg, TRUE);
	for (size_t i = 0; i < ARRAY_SIZE(strip); i++)
		strip[i] = rows_new(jpeg, widths[i], heights[i]);

	for (size_t done = 0; jpeg->next_scanline < jpeg->image_height; done++) {
		for (size_t i = 0; i < ARRAY_SIZE(strip); i++)
			for (size_t row = 0; row < heights[i]; row++)
				copy_row(encoding, i, done * heights[i] + row, strip[i][row],
					 widths[i]);
		if (encoding->frame->matrix != MATRIX_BT601)
			change_matrix(encoding, strip, padded / 2);
		jpeg_write_raw_data(jpeg, strip, heights[0]);
	}
}

static void write_rows(j_compress_ptr jpeg, const struct encoding *encoding)
{
	const struct raw_plane *plane = &encoding->frame->planes[0];
	size_t size = (size_t)jpeg->image_width * encoding->layout->components[0].step;

	jpeg->in_color_space = encoding->layout->colour_space;
	jpeg->input_components = encoding->layout->components[0].step;
	jpeg_default_colorspace(jpeg);
	jpeg_start_compress(jpeg, TRUE);

	JSAMPARRAY row = rows_new(jpeg, size, 1);
	while (jpeg->next_scanline < jpeg->image_height) {
		stretch(row[0], plane->pixels + jpeg->next_scanline * plane->stride, size, 1,
			encoding->luma);
		jpeg_write_scanlines(jpeg, row, 1);
	}
}

static int encode(j_compress_ptr jpeg, void *arg)
{
	const struct encoding *encoding = arg;

	jpeg->image_width = encoding->frame->size.width;
	jpeg->image_height = encoding->frame->size.height;
	jpeg_set_quality(jpeg, encoding->quality, TRUE);
	if (raw_is_ycbcr(encoding->frame->layout))
		write_strips(jpeg, encoding);
	else
		write_rows(jpeg, encoding);
	jpeg_finish_compress(jpeg);
	return 0;
}

int image_encode(const struct raw_frame *frame, int quality, struct image *ret, struct error *error)
{
	uint64_t pixels = (uint64_t)frame->size.width * frame->size.height;
	struct encoding encoding = {
		.frame = frame,
		.layout = &layouts[frame->layout],
		.quality = quality,
		.luma = frame->full_range ? full_range : video_luma,
		.chroma = frame->full_range ? full_range : video_chroma,
		.from_cb = column_for(weights[frame->matrix], ONE, 0),
		.from_cr = column_for(weights[frame->matrix], 0, ONE),
	};

	if (pixels > IMAGE_MAX_PIXELS)
		return FAIL(error, -EFBIG, "the picture has more than 128 megapixels.");

	CLEANUP(blob_unrefp) struct blob *jpeg = image_blob_new((size_t)pixels / 4);
	if (!jpeg)
		return -ENOMEM;
	TRY(compressor_run(encode, &encoding, jpeg, error));
	TRY(image_check_size(jpeg, error));
	*ret = (struct image){ .jpeg = TAKE(jpeg), .size = frame->size };
	return 0;
}
