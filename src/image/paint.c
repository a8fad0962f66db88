#include "image/paint.h"

/* How much of the scene shows through the box. On pure white, the text's contrast is 7 to 1. */
#define BOX_TRANSPARENCY 0.35F

/* JPEG's samples are centred on zero, which in a colour difference is grey. */
#define BLACK (-128.F)
#define WHITE 127.F

/* Cn is half the cosine of n sixteenths of pi. */
#define C1 0.49039264F
#define C2 0.46193977F
#define C3 0.41573481F
#define C4 0.35355339F
#define C5 0.27778512F
#define C6 0.19134172F
#define C7 0.09754516F

/* The basis functions of the discrete cosine transform, one to a row (ITU-T T.81, A.3.3). */
/* clang-format off */
static const float dct_basis[DCTSIZE2] = {
	C4,  C4,  C4,  C4,  C4,  C4,  C4,  C4,
	C1,  C3,  C5,  C7, -C7, -C5, -C3, -C1,
	C2,  C6, -C6, -C2, -C2, -C6,  C6,  C2,
	C3, -C7, -C1, -C5,  C5,  C1,  C7, -C3,
	C4, -C4, -C4,  C4,  C4, -C4, -C4,  C4,
	C5, -C1,  C7,  C3, -C3, -C7,  C1, -C5,
	C6, -C2,  C2, -C6, -C6,  C2, -C2,  C6,
	C7, -C5,  C3, -C1,  C1, -C3,  C5, -C7,
};
/* clang-format on */

/* Transforms each column and leaves it as a row, so that two passes do a block. */
static void dct_columns(const float *restrict in, float *restrict out, bool inverse)
{
	for (size_t to = 0; to < DCTSIZE; to++) {
		float sums[DCTSIZE] = { 0 };

		for (size_t from = 0; from < DCTSIZE; from++) {
			float weight =
				dct_basis[inverse ? from * DCTSIZE + to : to * DCTSIZE + from];

			for (size_t column = 0; column < DCTSIZE; column++)
				sums[column] += weight * in[from * DCTSIZE + column];
		}
		for (size_t column = 0; column < DCTSIZE; column++)
			out[column * DCTSIZE + to] = sums[column];
	}
}

static void dct(float values[DCTSIZE2], bool inverse)
{
	float half_done[DCTSIZE2];

	dct_columns(values, half_done, inverse);
	dct_columns(half_done, values, inverse);
}

/* Where one side of a block lies in the caption's box. */
struct span {
	bool touches;
	int at[DCTSIZE]; /* for each sample, or -1 if it is outside the box */
};

static struct span span_of(unsigned block, int sampling, int max_sampling, int start, unsigned size)
{
	struct span span = { 0 };

	for (int i = 0; i < DCTSIZE; i++) {
		int at = ((int)block * DCTSIZE + i) * max_sampling / sampling - start;

		span.at[i] = at >= 0 && at < (int)size ? at : -1;
		span.touches |= span.at[i] >= 0;
	}
	return span;
}

static void paint_block(const struct caption *caption, const struct span *across,
			const struct span *down, bool is_colour, const UINT16 *quantizers,
			JCOEF *block)
{
	float values[DCTSIZE2];

	for (size_t i = 0; i < DCTSIZE2; i++)
		values[i] = (float)block[i] * (float)quantizers[i];
	dct(values, true);

	for (size_t i = 0; i < DCTSIZE2; i++) {
		int x = across->at[i % DCTSIZE];
		int y = down->at[i / DCTSIZE];

		if (x < 0 || y < 0)
			continue;
		float ink = (float)caption->ink[(size_t)y * caption->size.width + (size_t)x] / 255;
		float background = values[i] * BOX_TRANSPARENCY +
				   (is_colour ? 0 : BLACK * (1 - BOX_TRANSPARENCY));

		values[i] = background * (1 - ink) + (is_colour ? 0 : WHITE * ink);
	}

	dct(values, false);
	for (size_t i = 0; i < DCTSIZE2; i++) {
		float value = values[i] / (float)MAX(quantizers[i], 1);

		value = MAX(-COEFFICIENT_MAX, MIN(value, COEFFICIENT_MAX));
		block[i] = (JCOEF)(value + (value < 0 ? -0.5F : 0.5F));
	}
}

void paint_row(const struct caption *caption, unsigned top, j_compress_ptr jpeg,
	       const jpeg_component_info *component, unsigned row, JBLOCKROW blocks)
{
	bool is_colour = jpeg->jpeg_color_space == JCS_YCbCr && component->component_index > 0;
	const UINT16 *quantizers = jpeg->quant_tbl_ptrs[component->quant_tbl_no]->quantval;
	struct span down = span_of(row, component->v_samp_factor, jpeg->max_v_samp_factor,
				   (int)caption->y - (int)top, caption->size.height);

	for (unsigned i = 0; down.touches && i < component->width_in_blocks; i++) {
		struct span across = span_of(i, component->h_samp_factor, jpeg->max_h_samp_factor,
					     (int)caption->x, caption->size.width);

		if (across.touches)
			paint_block(caption, &across, &down, is_colour, quantizers, blocks[i]);
	}
}
