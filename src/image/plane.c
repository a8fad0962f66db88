#include "image/plane.h"

/* The DC coefficient of a block at the lowest level, before it is quantized. */
#define LOWEST_DC 1024

static JCOEF black_of(j_compress_ptr jpeg, const jpeg_component_info *info)
{
	unsigned quantizer = jpeg->quant_tbl_ptrs[info->quant_tbl_no]->quantval[0];
	bool is_colour = jpeg->jpeg_color_space == JCS_YCbCr && info->component_index > 0;

	return (JCOEF)(is_colour ? 0 : -(int)divide_up(LOWEST_DC, MAX(quantizer, 1)));
}

struct plane plane_describe(const struct layout *picture, const struct recode_options *options,
			    j_compress_ptr jpeg, const jpeg_component_info *info)
{
	struct resolution size = transform_size(options->transform, picture);
	struct resolution unit = transform_unit(options->transform, picture);
	struct resolution blocks = { (unsigned)info->h_samp_factor, (unsigned)info->v_samp_factor };

	return (struct plane){
		.transform = options->transform,
		.size = { divide_up(size.width * blocks.width, unit.width),
			  divide_up(size.height * blocks.height, unit.height) },
		.unit = blocks,
		.left = options->crop.x / unit.width * blocks.width,
		.top = options->crop.y / unit.height * blocks.height,
		.cover = options->cover,
		.black = black_of(jpeg, info),
	};
}

/* Where a block of the upright picture is in the camera's. */
struct place {
	size_t x, y;
};

static struct place place_of(const struct plane *plane, unsigned x, unsigned y)
{
	x = plane->transform.mirror_x ? plane->size.width - 1 - x : x;
	y = plane->transform.mirror_y ? plane->size.height - 1 - y : y;
	return plane->transform.transpose ? (struct place){ y, x } : (struct place){ x, y };
}

static JCOEF source_dc(const struct plane *plane, struct place place)
{
	if (!plane->coded)
		return plane->decoded[place.y][place.x][0];
	return plane->coded->index[place.y * plane->coded->stride + place.x].dc;
}

/* The result may be in `buffer`. */
static const JCOEF *source_block(const struct plane *plane, struct place place, JCOEF *buffer)
{
	const struct scan_component *coded = plane->coded;

	if (!coded)
		return plane->decoded[place.y][place.x];
	struct indexed_block block = coded->index[place.y * coded->stride + place.x];
	huffman_decode_ac(&coded->tables, coded->data, block.ac_start, buffer);
	buffer[0] = block.dc;
	return buffer;
}

static void transpose_block(const JCOEF *restrict in, JCOEF *restrict out)
{
	for (size_t y = 0; y < DCTSIZE; y++)
		for (size_t x = 0; x < DCTSIZE; x++)
			out[y * DCTSIZE + x] = in[x * DCTSIZE + y];
}

/* Mirrors a block, and clamps it because damaged data can hold values for which there is no code.
 * The DC coefficient can be one lower than the others. */
static void mirror_block(const JCOEF *restrict in, const JCOEF *restrict signs, JCOEF *restrict out)
{
	for (size_t i = 0; i < DCTSIZE2; i++) {
		JCOEF value = (JCOEF)MIN(in[i], COEFFICIENT_MAX);

		out[i] = (JCOEF)(MAX(value, -COEFFICIENT_MAX) * signs[i]);
	}
	if (in[0] < -COEFFICIENT_MAX)
		out[0]--;
}

/* The cover's cells for a row of blocks. */
static const uint8_t *cells_of(const struct plane *plane, unsigned y)
{
	return grid_row(&plane->cover->grid, y / plane->unit.height);
}

/* The mean of the whole tile, so that a mask which covers a sliver of it shows no finer detail.
 * What a black mask covers has no part in the mean. */
static JCOEF shade_of_tile(struct plane *plane, unsigned x, unsigned y)
{
	unsigned width = plane->cover->tile.width * plane->unit.width;
	unsigned height = plane->cover->tile.height * plane->unit.height;
	unsigned left = x - x % width;
	unsigned top = y - y % height;
	struct tile *tile = &plane->tiles[x / width];
	int64_t sum = 0;
	int64_t count = 0;

	if (tile->bottom == top + height)
		return tile->shade;
	for (y = top; y < MIN(top + height, plane->size.height); y++)
		for (x = left; x < MIN(left + width, plane->size.width); x++)
			if (!(cells_of(plane, y)[x / plane->unit.width] & COVER_BLACK)) {
				sum += source_dc(plane, place_of(plane, x, y));
				count++;
			}
	int64_t mean = sum / MAX(count, 1);
	*tile = (struct tile){ top + height,
			       (JCOEF)MAX(-COEFFICIENT_MAX, MIN(mean, COEFFICIENT_MAX)) };
	return tile->shade;
}

JCOEF plane_mask_shade(struct plane *plane, unsigned x, unsigned y)
{
	if (cells_of(plane, y)[x / plane->unit.width] & COVER_BLACK)
		return plane->black;
	return shade_of_tile(plane, x, y);
}

void plane_make_row(struct plane *plane, unsigned row, unsigned width, JBLOCKROW out)
{
	struct transform transform = plane->transform;
	unsigned y = plane->top + row;
	const uint8_t *cells = plane->cover ? cells_of(plane, y) : NULL;
	JBLOCK signs;

	/* A mirror negates each coefficient of odd frequency in its direction. */
	for (size_t i = 0; i < DCTSIZE2; i++)
		signs[i] = (transform.mirror_x && i % 2) != (transform.mirror_y && i / DCTSIZE % 2)
				   ? -1
				   : 1;

	for (unsigned i = 0; i < width; i++) {
		unsigned x = plane->left + i;
		JBLOCK buffer, transposed;

		if (cells && cells[x / plane->unit.width]) {
			memset(out[i], 0, sizeof(JBLOCK));
			out[i][0] = plane_mask_shade(plane, x, y);
			continue;
		}
		const JCOEF *block = source_block(plane, place_of(plane, x, y), buffer);
		if (transform.transpose)
			transpose_block(block, transposed);
		mirror_block(transform.transpose ? transposed : block, signs, out[i]);
	}
}
