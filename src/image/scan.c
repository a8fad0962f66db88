#include "image/scan.h"

static void *allocate(const struct scan *scan, size_t size)
{
	return scan->decoder->mem->alloc_large((j_common_ptr)scan->decoder, JPOOL_IMAGE, size);
}

static bool open_component(struct scan *scan, int number)
{
	j_decompress_ptr decoder = scan->decoder;
	const jpeg_component_info *info = &decoder->comp_info[number];
	struct scan_component *component = &scan->components[number];

	/* The unit of a grey picture is one block, whatever its header says. */
	component->unit = (struct resolution){ 1, 1 };
	if (decoder->num_components > 1)
		component->unit = (struct resolution){ (unsigned)info->h_samp_factor,
						       (unsigned)info->v_samp_factor };
	component->index = NULL;
	component->stride = (size_t)scan->units.width * component->unit.width;
	scan->blocks_per_unit += component->unit.width * component->unit.height;

	return number < decoder->comps_in_scan && decoder->cur_comp_info[number] == info &&
	       MAX(info->dc_tbl_no, info->ac_tbl_no) < NUM_HUFF_TBLS &&
	       huffman_prepare(decoder->dc_huff_tbl_ptrs[info->dc_tbl_no],
			       decoder->ac_huff_tbl_ptrs[info->ac_tbl_no], &component->tables);
}

static void list_blocks(struct scan *scan)
{
	struct scan_block *block =
		allocate(scan, sizeof(*block) * scan->units.width * scan->blocks_per_unit);

	scan->blocks = block;
	for (unsigned column = 0; column < scan->units.width; column++)
		for (unsigned i = 0; i < (unsigned)scan->decoder->num_components; i++) {
			struct resolution unit = scan->components[i].unit;

			for (unsigned y = 0; y < unit.height; y++)
				for (unsigned x = 0; x < unit.width; x++)
					*block++ = (struct scan_block){ i, column * unit.width + x,
									.y = y };
		}
}

int scan_open(struct scan *scan, j_decompress_ptr decoder)
{
	const struct layout *picture = scan->picture;

	if (picture->frame_marker >= SOF2 || picture->scans > 1)
		return -EAGAIN;
	scan->decoder = decoder;
	scan->units = (struct resolution){ divide_up(picture->size.width, picture->unit.width),
					   divide_up(picture->size.height, picture->unit.height) };
	scan->interval = picture->restart_interval ?: scan->units.width * scan->units.height;
	scan->next_interval = picture->coded;
	scan->components =
		allocate(scan, sizeof(struct scan_component) * (size_t)decoder->num_components);
	for (int i = 0; i < decoder->num_components; i++)
		if (!open_component(scan, i))
			return -EAGAIN;
	list_blocks(scan);
	scan->data = allocate(scan, (size_t)(picture->coded_end - picture->coded) + HUFFMAN_SLACK);
	return 0;
}

/* Webcams leave a few stray bytes before a marker, or any number of the same byte. */
#define STRAY_BYTES_MAX 64

int scan_check_surplus(const uint8_t *start, const uint8_t *end, struct error *error)
{
	unsigned changes = 0;

	for (const uint8_t *at = start + 1; at < end; at++)
		if (at[0] != at[-1] && ++changes > STRAY_BYTES_MAX)
			return fail_surplus(error);
	return 0;
}

int scan_check_rest(const struct scan *scan)
{
	return scan_check_surplus(scan->data + scan->at / 8, scan->data + scan->end / 8,
				  scan->error);
}

int scan_take_interval(struct scan *scan, const uint8_t **start, const uint8_t **end)
{
	const uint8_t *last = scan->picture->coded_end;

	*start = *end = scan->next_interval;
	if (*start > last)
		return fail_lost_data(scan->error);
	*end = scan->picture->has_restarts ? marker_find(*start, last) ?: last : last;
	scan->next_interval = *end + MARKER_SIZE;
	return 0;
}

/* Puts the interval's codes after those that `data` holds. */
static void append_interval(struct scan *scan, const uint8_t *start, const uint8_t *end)
{
	scan->at = scan->end;
	scan->end += 8 * (uint32_t)huffman_unstuff(start, end, scan->data + scan->at / 8);
	for (int i = 0; i < scan->decoder->num_components; i++)
		scan->components[i].dc = 0;
}

void scan_load_interval(struct scan *scan, const uint8_t *start, const uint8_t *end)
{
	scan->end = 0;
	append_interval(scan, start, end);
}

static int open_interval(struct scan *scan)
{
	const uint8_t *start, *end;

	TRY(scan_take_interval(scan, &start, &end));
	append_interval(scan, start, end);
	return 0;
}

/* Keeps the codes of earlier rows. */
static int read_on(struct scan *scan, unsigned row)
{
	struct scan_block *block = scan->blocks;

	if (*scan->withdrawn)
		return -ECANCELED;
	for (unsigned column = 0; column < scan->units.width; column++) {
		if (scan_restarts_at(scan, row * scan->units.width + column))
			TRY(open_interval(scan));
		for (unsigned i = 0; i < scan->blocks_per_unit; i++, block++) {
			struct scan_component *component = &scan->components[block->component];

			if (!huffman_scan_block(&component->tables, scan->data, scan->at,
						&block->coded) ||
			    block->coded.end > scan->end)
				return fail_lost_data(scan->error);
			scan->at = block->coded.end;
			block->dc = component->dc =
				(JCOEF)(component->dc + block->coded.difference);
		}
		if (scan->refuses_surplus &&
		    scan_restarts_at(scan, row * scan->units.width + column + 1))
			TRY(scan_check_rest(scan));
	}
	return 0;
}

int scan_read_row(struct scan *scan, unsigned row)
{
	if (scan_restarts_at(scan, row * scan->units.width))
		scan->end = 0;
	return read_on(scan, row);
}

int scan_index(struct scan *scan)
{
	const struct scan_block *end =
		scan->blocks + (size_t)scan->units.width * scan->blocks_per_unit;

	for (int i = 0; i < scan->decoder->num_components; i++) {
		struct scan_component *component = &scan->components[i];

		component->data = scan->data;
		component->index =
			allocate(scan, sizeof(struct indexed_block) * component->stride *
					       scan->units.height * component->unit.height);
	}
	for (unsigned row = 0; row < scan->units.height; row++) {
		TRY(read_on(scan, row));
		for (const struct scan_block *block = scan->blocks; block < end; block++) {
			const struct scan_component *component =
				&scan->components[block->component];
			size_t y = (size_t)row * component->unit.height + block->y;

			component->index[y * component->stride + block->x] =
				(struct indexed_block){ block->coded.ac_start, block->dc };
		}
	}
	scan->next_interval = scan->picture->coded;
	return 0;
}
