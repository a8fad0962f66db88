/* A JPEG block's first coefficient is its mean brightness, so the cells need no pixels: only the
 * Huffman codes are read, and of those only as many as restart markers make necessary. */
#include "image/luma.h"

#include <math.h>

#include "image/exif.h"
#include "image/inspect.h"
#include "image/scan.h"

/* A person at the far end of a garden is still a few cells, and a cell averages most noise away. */
#define CELLS_WANTED 4800

/* How many of a raw cell's rows are looked at, at least. */
#define RAW_ROWS 4

static unsigned choose_cell_side(struct resolution picture)
{
	double side = sqrt((double)picture.width * picture.height / CELLS_WANTED);

	if (side >= 6)
		return DCTSIZE * (unsigned)lround(side / DCTSIZE);
	return side >= 3 ? 4 : side >= 1.5 ? 2 : 1;
}

static int shape(struct luma *luma, struct resolution picture, struct resolution unit,
		 unsigned orientation)
{
	unsigned side = choose_cell_side(picture);
	struct resolution count = { divide_up(picture.width, side),
				    divide_up(picture.height, side) };
	uint8_t *cells = realloc(luma->cells, (size_t)count.width * count.height);

	if (!cells)
		return -ENOMEM;
	*luma = (struct luma){ picture, unit, orientation, side, count, cells };
	return 0;
}

static uint8_t to_shade(float value)
{
	return (uint8_t)MAX(0, MIN(value + 0.5f, UINT8_MAX));
}

/* JPEG */

/* A sample is a block or, where cells are smaller than blocks, a cell. */
struct reading {
	struct layout picture;
	struct luma *luma;
	struct error *error;

	struct resolution samples;
	unsigned samples_per_side;
	struct sum {
		int total;
		int count;
	} * sums; /* for each cell */
};

/* Adds the samples from `first` to before `end` of a row to their cells. */
static void add_samples(const struct reading *reading, unsigned y, const int *row, unsigned first,
			unsigned end)
{
	unsigned side = reading->samples_per_side;
	size_t cell = (size_t)(y / side) * reading->luma->count.width + first / side;

	if (y >= reading->samples.height)
		return;
	end = MIN(end, reading->samples.width);
	for (unsigned x = first, stop = first - first % side + side; x < end; stop += side) {
		struct sum sum = reading->sums[cell];

		for (; x < MIN(stop, end); x++, sum.count++)
			sum.total += row[x];
		reading->sums[cell++] = sum;
	}
}

static void average(const struct reading *reading, float scale, float offset)
{
	const struct luma *luma = reading->luma;

	for (size_t i = 0; i < (size_t)luma->count.width * luma->count.height; i++) {
		struct sum sum = reading->sums[i];

		luma->cells[i] = to_shade(scale * (float)sum.total / (float)sum.count + offset);
	}
}

static int read_with_libjpeg(j_compress_ptr jpeg, j_decompress_ptr decoder, struct reading *reading)
{
	decoder->scale_num = reading->samples_per_side * DCTSIZE / reading->luma->cell_side;
	decoder->scale_denom = DCTSIZE;
	decoder->out_color_space = JCS_GRAYSCALE;
	decoder->do_block_smoothing = FALSE;
	jpeg_start_decompress(decoder);

	JSAMPARRAY shades = rows_new(jpeg, decoder->output_width, 1);
	int *row = pool_allocate_zeroed(jpeg, sizeof(*row) * decoder->output_width);
	for (unsigned y = 0; y < decoder->output_height; y++) {
		jpeg_read_scanlines(decoder, shades, 1);
		for (unsigned x = 0; x < decoder->output_width; x++)
			row[x] = shades[0][x];
		add_samples(reading, y, row, 0, decoder->output_width);
	}
	average(reading, 1, 0);
	return 0;
}

struct block_reader {
	struct reading *reading;
	struct scan scan;
	struct skip_table *skips; /* for each component */
	int *rows;		  /* the brightness of the blocks in a row of units */
	int dc_max;
	unsigned row_step; /* a row of units in this many is needed */
};

/* The last row is needed too, since its cells may be less high than a step. */
static bool is_needed(const struct block_reader *reader, unsigned first, unsigned end)
{
	struct resolution units = reader->scan.units;
	unsigned top = first / units.width;
	unsigned bottom = (end - 1) / units.width;

	return bottom - bottom % reader->row_step >= top || bottom == units.height - 1;
}

/* Reads the units from `first` to before `end` of a row. Returns false if they are damaged. */
static bool read_units(struct block_reader *reader, unsigned first, unsigned end)
{
	struct scan *scan = &reader->scan;
	const struct scan_block *block = scan->blocks + (size_t)first * scan->blocks_per_unit;
	const struct scan_block *stop = scan->blocks + (size_t)end * scan->blocks_per_unit;
	struct scan_component *brightness = &scan->components[0];
	uint32_t at = scan->at;
	int dc = brightness->dc;

	for (int difference; block < stop; block++) {
		at = huffman_skip_block(&reader->skips[block->component], scan->data, at,
					&difference);
		if (at > scan->end)
			return false;
		if (block->component > 0)
			continue;
		dc += difference;
		if (abs(dc) > reader->dc_max)
			return false;
		reader->rows[block->y * brightness->stride + block->x] = dc;
	}
	scan->at = at;
	brightness->dc = (JCOEF)dc;
	return true;
}

/* An interval is read to its end even if only its start is needed: lost data shows only there. */
static int read_interval(struct block_reader *reader, unsigned first, unsigned end)
{
	struct scan *scan = &reader->scan;
	const struct scan_component *brightness = &scan->components[0];
	struct resolution unit = brightness->unit;

	for (unsigned at = first; at < end;) {
		unsigned row = at / scan->units.width;
		unsigned left = at % scan->units.width;
		unsigned right = MIN(left + (end - at), scan->units.width);

		if (!read_units(reader, left, right))
			return fail_lost_data(scan->error);
		for (unsigned y = 0; y < unit.height; y++)
			add_samples(reader->reading, row * unit.height + y,
				    reader->rows + y * brightness->stride, left * unit.width,
				    right * unit.width);
		at += right - left;
	}
	return scan_check_rest(scan);
}

static int read_intervals(struct block_reader *reader)
{
	struct scan *scan = &reader->scan;
	unsigned units = scan->units.width * scan->units.height;

	for (unsigned first = 0; first < units; first += scan->interval) {
		unsigned end = MIN(first + scan->interval, units);
		const uint8_t *start, *stop;

		TRY(scan_take_interval(scan, &start, &stop));
		if (!is_needed(reader, first, end))
			continue;
		scan_load_interval(scan, start, stop);
		TRY(read_interval(reader, first, end));
	}
	return 0;
}

/* The step of the first coefficient of brightness; 0 unless its blocks are 8 by 8 pixels. */
static int brightness_step(j_decompress_ptr decoder)
{
	const jpeg_component_info *info = &decoder->comp_info[0];

	if ((decoder->jpeg_color_space != JCS_YCbCr &&
	     decoder->jpeg_color_space != JCS_GRAYSCALE) ||
	    info->h_samp_factor != decoder->max_h_samp_factor ||
	    info->v_samp_factor != decoder->max_v_samp_factor ||
	    info->quant_tbl_no >= NUM_QUANT_TBLS || !decoder->quant_tbl_ptrs[info->quant_tbl_no])
		return 0;
	return decoder->quant_tbl_ptrs[info->quant_tbl_no]->quantval[0];
}

/* -EAGAIN for a picture that only libjpeg can read. */
static int read_blocks(j_compress_ptr jpeg, j_decompress_ptr decoder, struct reading *reading)
{
	struct block_reader reader = { reading,
				       .scan = { &reading->picture, .error = reading->error } };
	unsigned side = reading->luma->cell_side;
	int step = brightness_step(decoder);

	if (step == 0 || side < DCTSIZE)
		return -EAGAIN;
	TRY(scan_open(&reader.scan, decoder));

	const struct scan_component *components = reader.scan.components;
	reader.skips =
		pool_allocate_zeroed(jpeg, sizeof(*reader.skips) * (size_t)decoder->num_components);
	for (int i = 0; i < decoder->num_components; i++)
		huffman_prepare_skip(&components[i].tables, &reader.skips[i]);
	reader.rows = pool_allocate_zeroed(jpeg, sizeof(int) * components->stride *
							 components->unit.height);
	/* Damage that leaves the codes valid soon leads far beyond black or white. */
	reader.dc_max = COEFFICIENT_MAX * 5 / 4 / step + 1;
	/* The rows between two needed ones are less high than a cell. */
	reader.row_step = (side - DCTSIZE) / reading->picture.unit.height + 1;

	TRY(read_intervals(&reader));
	average(reading, (float)step / DCTSIZE, CENTERJSAMPLE);
	return 0;
}

static int read_jpeg(j_compress_ptr jpeg, void *arg)
{
	struct reading *reading = arg;
	const struct luma *luma = reading->luma;
	unsigned sample = MIN(luma->cell_side, DCTSIZE);
	j_decompress_ptr decoder =
		decoder_open(jpeg, reading->picture.start, layout_size(&reading->picture));

	reading->samples = (struct resolution){ divide_up(luma->picture.width, sample),
						divide_up(luma->picture.height, sample) };
	reading->samples_per_side = luma->cell_side / sample;
	reading->sums = pool_allocate_zeroed(jpeg, sizeof(struct sum) * luma->count.width *
							   luma->count.height);

	int r = read_blocks(jpeg, decoder, reading);
	return r == -EAGAIN ? read_with_libjpeg(jpeg, decoder, reading) : r;
}

int luma_from_jpeg(const struct blob *jpeg, struct luma *ret, struct error *error)
{
	struct reading reading = { .luma = ret, .error = error };
	const struct layout *picture = &reading.picture;

	TRY(layout_read(jpeg->data, jpeg->size, &reading.picture, error));
	if (picture->has_surplus)
		return fail_surplus(error);
	if (!inspect_is_decodable(picture))
		return FAIL(error, -ENOTSUP,
			    "camd cannot look into this kind of JPEG. Set the camera to another "
			    "format or resolution.");
	TRY(shape(ret, picture->size, picture->unit, exif_orientation(picture)));

	int r = compressor_run(read_jpeg, &reading, NULL, error);
	return r == -EINVAL ? fail_broken_header(error) : r;
}

/* Raw frames */

/* A frame's own matrix is left aside: it moves the brightness of only vivid colours, and by the
 * same amount in every frame. */
static const struct raw_format {
	unsigned size;
	float weights[3];	/* of each byte */
	struct resolution unit; /* as image_encode() makes it */
} raw_formats[] = {
	[RAW_YUYV] = { 2, { 1 }, { 16, 8 } },
	[RAW_UYVY] = { 2, { 0, 1 }, { 16, 8 } },
	[RAW_NV12] = { 1, { 1 }, { 16, 16 } },
	[RAW_YU12] = { 1, { 1 }, { 16, 16 } },
	[RAW_RGB24] = { 3, { 0.299f, 0.587f, 0.114f }, { 16, 16 } },
	[RAW_BGR24] = { 3, { 0.114f, 0.587f, 0.299f }, { 16, 16 } },
	[RAW_GREY] = { 1, { 1 }, { 8, 8 } },
};

/* Adding whole rows, whatever their bytes mean, lets the compiler take many at once. */
static void add_bytes(uint16_t *restrict sums, const uint8_t *restrict row, size_t size)
{
	for (size_t i = 0; i < size; i++)
		sums[i] = (uint16_t)(sums[i] + row[i]);
}

static float weigh_pixels(const struct raw_format *format, const uint16_t *sums, unsigned count)
{
	float total = 0;

	for (unsigned byte = 0; byte < format->size; byte++) {
		unsigned sum = 0;

		for (size_t i = 0; format->weights[byte] > 0 && i < count; i++)
			sum += sums[i * format->size + byte];
		total += format->weights[byte] * (float)sum;
	}
	return total;
}

int luma_from_raw(const struct raw_frame *frame, struct luma *ret)
{
	const struct raw_format *format = &raw_formats[frame->layout];
	size_t row_size = (size_t)frame->size.width * format->size;
	CLEANUP(freep) uint16_t *sums = malloc(row_size * sizeof(*sums));

	TRY(sums ? shape(ret, frame->size, format->unit, 1) : -ENOMEM);

	unsigned side = ret->cell_side;
	uint8_t *cell = ret->cells;
	for (unsigned top = 0; top < frame->size.height; top += side) {
		unsigned height = MIN(side, frame->size.height - top);
		unsigned step = MAX(height / RAW_ROWS, 1);
		unsigned rows = 0;

		memset(sums, 0, row_size * sizeof(*sums));
		for (unsigned y = top + step / 2; y < top + height; y += step, rows++)
			add_bytes(sums, frame->planes[0].pixels + y * frame->planes[0].stride,
				  row_size);
		for (unsigned left = 0; left < frame->size.width; left += side) {
			unsigned width = MIN(side, frame->size.width - left);
			float mean =
				weigh_pixels(format, sums + (size_t)left * format->size, width) /
				(float)(width * rows);

			*cell++ = to_shade(frame->full_range ? mean : (mean - 16) * 255 / 219);
		}
	}
	return 0;
}
