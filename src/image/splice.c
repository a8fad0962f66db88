/* Masks and layers at the cost of their own blocks. The codes of all other blocks are copied. Rows
 * that lie between restart markers are coded by themselves, so those without edits are not read. */
#include "image/paint.h"
#include "image/plane.h"

#define RESTART_NUMBERS 8

struct component {
	struct plane plane;
	JBLOCKARRAY rows; /* one row of units; only those under a layer are filled in */
	JCOEF dc;	  /* of the last block that was written */
};

struct splicing {
	const struct recode_options *options;
	struct scan scan;
	struct bit_writer writer;
	j_compress_ptr jpeg; /* only describes the picture to paint_row() */
	struct component components[MAX_COMPONENTS];
	bool *is_painted; /* for each unit of the present row */
};

/* Sets is_painted, and returns whether it is true of any unit. */
static bool find_painted(const struct splicing *splicing, unsigned row)
{
	const struct overlay *overlay = splicing->options->overlay;
	struct resolution unit = splicing->scan.picture->unit;
	unsigned across = splicing->scan.units.width;
	bool is_any = false;

	memset(splicing->is_painted, false, across);
	for (size_t i = 0; i < overlay->count; i++) {
		const struct layer *layer = &overlay->layers[i];
		unsigned end = MIN(divide_up(layer->x + layer->size.width, unit.width), across);

		if (layer->y >= (row + 1) * unit.height ||
		    layer->y + layer->size.height <= row * unit.height)
			continue;
		for (unsigned column = layer->x / unit.width; column < end; column++)
			is_any = splicing->is_painted[column] = true;
	}
	return is_any;
}

static bool is_masked(const struct splicing *splicing, unsigned row, unsigned column)
{
	return splicing->options->cover && grid_row(&splicing->options->cover->grid, row)[column];
}

static JCOEF mask_shade(struct splicing *splicing, const struct scan_block *block, unsigned row)
{
	struct plane *plane = &splicing->components[block->component].plane;

	return plane_mask_shade(plane, block->x, row * plane->unit.height + block->y);
}

static void decode_unit(struct splicing *splicing, unsigned row, unsigned column)
{
	const struct scan *scan = &splicing->scan;
	const struct scan_block *block = scan->blocks + (size_t)column * scan->blocks_per_unit;

	for (unsigned i = 0; i < scan->blocks_per_unit; i++, block++) {
		JCOEF *values = splicing->components[block->component].rows[block->y][block->x];

		if (is_masked(splicing, row, column)) {
			memset(values, 0, sizeof(JBLOCK));
			values[0] = mask_shade(splicing, block, row);
		} else {
			huffman_decode_ac(&scan->components[block->component].tables, scan->data,
					  block->coded.ac_start, values);
			values[0] = block->dc;
		}
	}
}

static void paint_layers(struct splicing *splicing, unsigned row)
{
	const struct overlay *overlay = splicing->options->overlay;
	j_compress_ptr jpeg = splicing->jpeg;

	for (unsigned column = 0; column < splicing->scan.units.width; column++)
		if (splicing->is_painted[column])
			decode_unit(splicing, row, column);
	for (int i = 0; i < jpeg->num_components; i++) {
		const struct component *component = &splicing->components[i];
		unsigned top = row * component->plane.unit.height;
		unsigned end =
			MIN(top + component->plane.unit.height, component->plane.size.height);

		for (unsigned y = top; y < end; y++)
			for (size_t layer = 0; layer < overlay->count; layer++)
				paint_row(&overlay->layers[layer], jpeg, &jpeg->comp_info[i], y,
					  component->rows[y - top]);
	}
}

static void write_unit(struct splicing *splicing, unsigned row, unsigned column)
{
	const struct scan *scan = &splicing->scan;
	const struct scan_block *block = scan->blocks + (size_t)column * scan->blocks_per_unit;
	struct bit_writer *writer = &splicing->writer;
	bool is_painted = splicing->is_painted[column];
	bool is_new = is_painted || is_masked(splicing, row, column);

	for (unsigned i = 0; i < scan->blocks_per_unit; i++, block++) {
		const struct block_tables *tables = &scan->components[block->component].tables;
		struct component *component = &splicing->components[block->component];
		const JCOEF *values = is_painted ? component->rows[block->y][block->x] : NULL;
		int dc = values ? values[0] : is_new ? mask_shade(splicing, block, row) : block->dc;
		int difference = dc - component->dc;

		component->dc = (JCOEF)dc;
		if (!is_new && difference == block->coded.difference) {
			bit_writer_copy(writer, block->coded.start, block->coded.end);
			continue;
		}
		huffman_write_dc(writer, tables, difference);
		if (is_new)
			huffman_write_ac(writer, tables, values);
		else
			bit_writer_copy(writer, block->coded.ac_start, block->coded.end);
	}
}

/* Ends the interval before that unit with a restart marker, or the picture with its end marker. */
static int end_interval(struct splicing *splicing, unsigned unit)
{
	const struct scan *scan = &splicing->scan;
	bool is_last = unit == scan->units.width * scan->units.height;
	unsigned marker = is_last ? EOI : RST0 + (unit / scan->interval - 1) % RESTART_NUMBERS;

	for (int i = 0; i < splicing->jpeg->num_components; i++)
		splicing->components[i].dc = 0;
	TRY(bit_writer_finish(&splicing->writer));
	return blob_append(splicing->writer.output, (uint8_t[]){ 0xff, (uint8_t)marker },
			   MARKER_SIZE);
}

static int copy_intervals(struct splicing *splicing, unsigned first_unit, unsigned end_unit)
{
	for (unsigned unit = first_unit; unit < end_unit;) {
		const uint8_t *start, *end;

		TRY(scan_take_interval(&splicing->scan, &start, &end));
		TRY(blob_append(splicing->writer.output, start, (size_t)(end - start)));
		unit = MIN(unit + splicing->scan.interval, end_unit);
		TRY(end_interval(splicing, unit));
	}
	return 0;
}

static int splice_row(struct splicing *splicing, unsigned row)
{
	const struct cover *cover = splicing->options->cover;
	struct scan *scan = &splicing->scan;
	unsigned first = row * scan->units.width;
	unsigned end = first + scan->units.width;
	bool is_painted = find_painted(splicing, row);

	if (!is_painted && !(cover && cover_touches_row(cover, row)) &&
	    scan_restarts_at(scan, first) && scan_restarts_at(scan, end))
		return copy_intervals(splicing, first, end);
	TRY(scan_read_row(scan, row));
	if (is_painted)
		paint_layers(splicing, row);
	for (unsigned unit = first; unit < end; unit++) {
		write_unit(splicing, row, unit - first);
		if (scan_restarts_at(scan, unit + 1))
			TRY(end_interval(splicing, unit + 1));
	}
	return splicing->writer.result;
}

static void open_components(struct splicing *splicing, j_compress_ptr jpeg)
{
	const struct scan *scan = &splicing->scan;

	copy_parameters(scan->decoder, jpeg);
	/* This works out the components' sizes. It asks for no coefficients yet. */
	jpeg_write_coefficients(jpeg, NULL);
	for (int i = 0; i < jpeg->num_components; i++) {
		struct component *component = &splicing->components[i];

		component->plane =
			plane_describe(scan->picture, splicing->options, jpeg, &jpeg->comp_info[i]);
		component->plane.coded = &scan->components[i];
		component->rows = jpeg->mem->alloc_barray((j_common_ptr)jpeg, JPOOL_IMAGE,
							  (JDIMENSION)scan->components[i].stride,
							  component->plane.unit.height);
	}
	splicing->jpeg = jpeg;
	splicing->is_painted = pool_allocate(jpeg, scan->units.width);
	splicing->writer.data = scan->data;
}

static int splice_rows(j_compress_ptr jpeg, void *arg)
{
	struct splicing *splicing = arg;
	const struct layout *picture = splicing->scan.picture;
	j_decompress_ptr decoder = decoder_open(jpeg, picture->start, layout_size(picture));

	TRY(has_screen_colours(decoder) ? scan_open(&splicing->scan, decoder) : -EAGAIN);
	open_components(splicing, jpeg);
	/* A tile's shade depends on rows that come later. */
	if (splicing->options->cover && splicing->options->cover->has_tiles)
		TRY(scan_index(&splicing->scan));
	TRY(blob_append(splicing->writer.output, picture->start,
			(size_t)(picture->coded - picture->start)));
	for (unsigned row = 0; row < splicing->scan.units.height; row++)
		TRY(splice_row(splicing, row));
	return 0;
}

int splice_edits(const struct layout *picture, const struct recode_options *options,
		 struct blob *output, struct error *error)
{
	struct splicing splicing = {
		options,
		.scan = { picture, options->limits.withdrawn, error,
			  .refuses_surplus = options->cover },
		.writer.output = output,
	};
	size_t size = output->size;

	if (!transform_is_identity(options->transform) || options->crop.size.width)
		return -EAGAIN;
	CLEANUP(blob_unrefp) struct blob *unused_head = blob_new(0);
	int r = unused_head ? compressor_run(splice_rows, &splicing, unused_head, error) : -ENOMEM;
	if (r == -EAGAIN)
		output->size = size;
	return r;
}
