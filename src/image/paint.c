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

static void decode_block(const JCOEF *block, const UINT16 *quantizers, float values[DCTSIZE2])
{
	for (size_t i = 0; i < DCTSIZE2; i++)
		values[i] = (float)block[i] * (float)quantizers[i];
	dct(values, true);
}

static void encode_block(float values[DCTSIZE2], const UINT16 *quantizers, JCOEF *block)
{
	dct(values, false);
	for (size_t i = 0; i < DCTSIZE2; i++) {
		float value = values[i] / (float)MAX(quantizers[i], 1);

		value = MAX(-COEFFICIENT_MAX, MIN(value, COEFFICIENT_MAX));
		block[i] = (JCOEF)(value + (value < 0 ? -0.5F : 0.5F));
	}
}

/* Where one side of a block lies in the layer. Sample i stands for the layer's pixels from
 * edges[i] up to edges[i + 1], which may lie outside it. */
struct span {
	bool touches;
	int edges[DCTSIZE + 1];
};

static struct span span_of(unsigned block, int sampling, int max_sampling, int start, unsigned size)
{
	struct span span;

	for (int i = 0; i <= DCTSIZE; i++)
		span.edges[i] = ((int)block * DCTSIZE + i) * max_sampling / sampling - start;
	span.touches = span.edges[DCTSIZE] > 0 && span.edges[0] < (int)size;
	return span;
}

static void paint_text(const struct layer *caption, const struct span *across,
		       const struct span *down, bool is_colour, const UINT16 *quantizers,
		       JCOEF *block)
{
	float values[DCTSIZE2];
	bool is_changed = false;

	decode_block(block, quantizers, values);
	for (size_t i = 0; i < DCTSIZE2; i++) {
		int x = across->edges[i % DCTSIZE];
		int y = down->edges[i / DCTSIZE];

		if (x < 0 || y < 0 || x >= (int)caption->size.width ||
		    y >= (int)caption->size.height)
			continue;
		float ink = (float)caption->ink[(size_t)y * caption->size.width + (size_t)x] / 255;
		float background = values[i] * BOX_TRANSPARENCY +
				   (is_colour ? 0 : BLACK * (1 - BOX_TRANSPARENCY));

		values[i] = background * (1 - ink) + (is_colour ? 0 : WHITE * ink);
		is_changed = true;
	}
	if (is_changed)
		encode_block(values, quantizers, block);
}

/* What red, green, blue and alpha each add to a component's sample (JFIF, section 7). */
static const float *weights_of(j_compress_ptr jpeg, const jpeg_component_info *component)
{
	static const float ycbcr[3][4] = {
		{ 0.299F, 0.587F, 0.114F, BLACK / 255 },
		{ -0.168736F, -0.331264F, 0.5F, 0 },
		{ 0.5F, -0.418688F, -0.081312F, 0 },
	};
	static const float rgb[3][4] = {
		{ 1, 0, 0, BLACK / 255 },
		{ 0, 1, 0, BLACK / 255 },
		{ 0, 0, 1, BLACK / 255 },
	};

	return (jpeg->jpeg_color_space == JCS_RGB ? rgb : ycbcr)[component->component_index];
}

/* The mean of the pixels that a sample stands for. Those outside the logo are transparent. */
static void mean_of(const struct layer *logo, const int across[2], const int down[2], float ret[4])
{
	float share = 1 / (float)((across[1] - across[0]) * (down[1] - down[0]));

	for (int y = MAX(down[0], 0); y < MIN(down[1], (int)logo->size.height); y++)
		for (int x = MAX(across[0], 0); x < MIN(across[1], (int)logo->size.width); x++) {
			size_t at = 4 * ((size_t)y * logo->size.width + (size_t)x);

			for (size_t channel = 0; channel < 4; channel++)
				ret[channel] += share * (float)logo->rgba->data[at + channel];
		}
}

static void paint_logo(const struct layer *logo, const struct span *across, const struct span *down,
		       const float weights[4], const UINT16 *quantizers, JCOEF *block)
{
	float means[DCTSIZE2][4] = { 0 };
	float values[DCTSIZE2];
	bool is_visible = false;

	for (size_t i = 0; i < DCTSIZE2; i++) {
		mean_of(logo, &across->edges[i % DCTSIZE], &down->edges[i / DCTSIZE], means[i]);
		is_visible |= means[i][3] > 0;
	}
	if (!is_visible)
		return;

	decode_block(block, quantizers, values);
	for (size_t i = 0; i < DCTSIZE2; i++) {
		values[i] *= 1 - means[i][3] / 255;
		for (size_t channel = 0; channel < 4; channel++)
			values[i] += weights[channel] * means[i][channel];
	}
	encode_block(values, quantizers, block);
}

void paint_row(const struct layer *layer, j_compress_ptr jpeg, const jpeg_component_info *component,
	       unsigned row, JBLOCKROW blocks)
{
	bool is_colour = jpeg->jpeg_color_space == JCS_YCbCr && component->component_index > 0;
	const UINT16 *quantizers = jpeg->quant_tbl_ptrs[component->quant_tbl_no]->quantval;
	struct span down = span_of(row, component->v_samp_factor, jpeg->max_v_samp_factor,
				   (int)layer->y, layer->size.height);

	for (unsigned i = 0; down.touches && i < component->width_in_blocks; i++) {
		struct span across = span_of(i, component->h_samp_factor, jpeg->max_h_samp_factor,
					     (int)layer->x, layer->size.width);

		if (across.touches && layer->rgba)
			paint_logo(layer, &across, &down, weights_of(jpeg, component), quantizers,
				   blocks[i]);
		else if (across.touches)
			paint_text(layer, &across, &down, is_colour, quantizers, blocks[i]);
	}
}
