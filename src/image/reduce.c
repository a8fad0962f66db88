#include "image/reduce.h"

#include <math.h>

#define SIDE 4 /* the largest */
#define COMPONENTS_MAX 3

/* The place of each coefficient in the order of the codes, for the top left of a block. */
#define CODES_MAX 25
static const uint8_t places[SIDE][SIDE] = {
	{ 0, 1, 5, 6 },
	{ 2, 4, 7, 13 },
	{ 3, 8, 12, 17 },
	{ 9, 11, 18, 24 },
};

/* A row of units is kept by coefficient and not by block, so that each step of the transform is a
 * plain loop over many blocks, which compilers turn into vector code. */
struct reduced_component {
	struct skip_table skips;
	const JQUANT_TBL *steps;
	size_t side;
	unsigned code_count; /* how many of a block's are needed */
	float waves[SIDE]
		   [SIDE]; /* what each frequency adds to a pixel along a side; 0 past `side` */

	size_t width, blocks; /* in a row of blocks, and in a row of units */
	JCOEF *codes;	      /* the Nth of block B is at N * blocks + B */
	float *columns;	      /* for one row of pixels: `width` of each frequency across */
	JSAMPLE *samples;     /* the same row: `width` of each pixel of a block */
};

struct reducer {
	struct scan scan;
	unsigned next_unit;
	struct reduced_component components[COMPONENTS_MAX];
};

/* The waves are those of T.81, A.3.3, at the centres of fewer pixels. */
static void prepare(j_compress_ptr jpeg, struct reduced_component *component,
		    const struct scan_component *coded)
{
	size_t side = component->side;

	for (size_t x = 0; x < side; x++)
		for (size_t u = 0; u < side; u++) {
			double angle = ((double)x + 0.5) * (double)u * M_PI / (double)side;

			component->waves[x][u] = (float)(u == 0 ? sqrt(0.125) : cos(angle) / 2);
			component->code_count = MAX(component->code_count, places[x][u] + 1U);
		}
	huffman_prepare_skip(&coded->tables, &component->skips);
	component->width = coded->stride;
	component->blocks = coded->stride * coded->unit.height;
	component->codes =
		pool_allocate_zeroed(jpeg, sizeof(JCOEF) * (CODES_MAX + 1) * component->blocks);
	component->columns = pool_allocate_zeroed(jpeg, sizeof(float) * SIDE * component->width);
	component->samples = pool_allocate(jpeg, SIDE * component->width);
}

/* With these, no sum can leave the range of an int. Baseline JPEG allows no others. */
static bool has_small_steps(const JQUANT_TBL *steps)
{
	for (size_t i = 0; steps && i < DCTSIZE2; i++)
		if (steps->quantval[i] > UINT8_MAX)
			return false;
	return steps != NULL;
}

struct reducer *reducer_new(j_compress_ptr jpeg, j_decompress_ptr decoder,
			    const struct layout *picture, const unsigned *sides,
			    struct error *error)
{
	for (int i = 0; i < decoder->num_components; i++) {
		int table = decoder->comp_info[i].quant_tbl_no;

		if (sides[i] > SIDE || table >= NUM_QUANT_TBLS ||
		    !has_small_steps(decoder->quant_tbl_ptrs[table]))
			return NULL;
	}

	struct reducer *reducer = pool_allocate(jpeg, sizeof(*reducer));
	*reducer = (struct reducer){ .scan = { picture, .error = error } };
	if (scan_open(&reducer->scan, decoder) < 0)
		return NULL;
	for (int i = 0; i < decoder->num_components; i++) {
		struct reduced_component *component = &reducer->components[i];

		component->side = sides[i];
		component->steps = decoder->quant_tbl_ptrs[decoder->comp_info[i].quant_tbl_no];
		prepare(jpeg, component, &reducer->scan.components[i]);
	}
	return reducer;
}

/* Sums the frequencies down, for frequency `u` across and row `y` of each block. */
static void transform_down(const struct reduced_component *component, const JCOEF *codes, size_t u,
			   size_t y)
{
	float *restrict column = component->columns + u * component->width;
	const JCOEF *in[SIDE];
	float weights[SIDE];

	for (size_t v = 0; v < SIDE; v++) {
		in[v] = codes + places[v][u] * component->blocks;
		weights[v] =
			component->waves[y][v] * (float)component->steps->quantval[v * DCTSIZE + u];
	}
	for (size_t i = 0, width = component->width; i < width; i++)
		column[i] = weights[0] * (float)in[0][i] + weights[1] * (float)in[1][i] +
			    weights[2] * (float)in[2][i] + weights[3] * (float)in[3][i];
}

/* Sums the frequencies across, for pixel `x` of each block. Only damaged data wraps. */
static void transform_across(const struct reduced_component *component, size_t x)
{
	size_t width = component->width;
	const float *restrict in = component->columns;
	const float *restrict weights = component->waves[x];
	JSAMPLE *restrict samples = component->samples + x * width;

	for (size_t i = 0; i < width; i++) {
		int16_t shade =
			(int16_t)(int)(CENTERJSAMPLE + 0.5f + weights[0] * in[i] +
				       weights[1] * in[width + i] + weights[2] * in[2 * width + i] +
				       weights[3] * in[3 * width + i]);

		shade = (int16_t)MAX(shade, 0);
		samples[i] = (JSAMPLE)MIN(shade, MAXJSAMPLE);
	}
}

static inline void interleave(JSAMPLE *restrict row, const JSAMPLE *restrict samples, size_t width,
			      size_t side)
{
	for (size_t i = 0; i < width; i++)
		for (size_t x = 0; x < side; x++)
			row[i * side + x] = samples[x * width + i];
}

/* With a constant side, the loop is several times as fast. */
static void write_row(const struct reduced_component *component, JSAMPROW row)
{
	if (component->side == 3)
		interleave(row, component->samples, component->width, 3);
	else if (component->side == SIDE)
		interleave(row, component->samples, component->width, SIDE);
	else
		interleave(row, component->samples, component->width, component->side);
}

/* Leaves the codes zeroed for the next row of units. */
static void draw(const struct reduced_component *component, JSAMPARRAY rows)
{
	for (size_t first = 0; first < component->blocks; first += component->width)
		for (size_t y = 0; y < component->side; y++, rows++) {
			for (size_t u = 0; u < component->side; u++)
				transform_down(component, component->codes + first, u, y);
			for (size_t x = 0; x < component->side; x++)
				transform_across(component, x);
			write_row(component, *rows);
		}
	memset(component->codes, 0, sizeof(JCOEF) * component->code_count * component->blocks);
}

static int open_interval(struct scan *scan)
{
	const uint8_t *start, *end;

	TRY(scan_take_interval(scan, &start, &end));
	scan_load_interval(scan, start, end);
	return 0;
}

static int read_block(struct reducer *reducer, const struct scan_block *block)
{
	const struct reduced_component *component = &reducer->components[block->component];
	struct scan *scan = &reducer->scan;
	JCOEF *dc = &scan->components[block->component].dc;
	JCOEF *codes = component->codes + block->y * component->width + block->x;

	scan->at = huffman_read_first(&component->skips, scan->data, scan->at,
				      component->code_count, codes, component->blocks);
	if (scan->at > scan->end)
		return fail_lost_data(scan->error);
	*codes = *dc = (JCOEF)(*dc + *codes);
	return 0;
}

int reducer_read(struct reducer *reducer, const JSAMPARRAY *rows)
{
	struct scan *scan = &reducer->scan;
	const struct scan_block *block = scan->blocks;

	for (unsigned column = 0; column < scan->units.width; column++) {
		if (scan_restarts_at(scan, reducer->next_unit))
			TRY(open_interval(scan));
		for (unsigned i = 0; i < scan->blocks_per_unit; i++, block++)
			TRY(read_block(reducer, block));
		if (scan_restarts_at(scan, ++reducer->next_unit))
			TRY(scan_check_rest(scan));
	}
	for (int i = 0; i < scan->decoder->num_components; i++)
		draw(&reducer->components[i], rows[i]);
	return 0;
}
