/* Makes a camera's frame a file that any program can show. */
#include "image/compressor.h"
#include "image/inspect.h"

static int write_huffman_tables(j_compress_ptr jpeg, void *arg)
{
	(void)arg;
	for (size_t i = 0; i < NUM_QUANT_TBLS; i++)
		if (jpeg->quant_tbl_ptrs[i])
			jpeg->quant_tbl_ptrs[i]->sent_table = TRUE;
	jpeg_write_tables(jpeg);
	return 0;
}

/* Motion JPEG implies the standard's example tables, which are libjpeg's defaults. */
static int append_huffman_tables(struct blob *jpeg, struct error *error)
{
	CLEANUP(blob_unrefp) struct blob *tables = blob_new(0);

	if (!tables)
		return -ENOMEM;
	TRY(compressor_run(write_huffman_tables, NULL, tables, error));
	/* They come between a start and an end marker of their own. */
	return blob_append(jpeg, tables->data + MARKER_SIZE,
			   tables->size - (size_t)2 * MARKER_SIZE);
}

static bool needs_tables(const struct layout *layout)
{
	return !layout->has_huffman && layout->frame_marker < SOF9;
}

static int hand_over(struct blob *jpeg, const struct layout *layout, struct image *ret,
		     struct error *error)
{
	if (jpeg->size > IMAGE_MAX_BYTES)
		return FAIL(error, -EFBIG, "the picture is larger than 64 MiB.");
	*ret = (struct image){ .jpeg = blob_ref(jpeg), .size = layout->size };
	return 0;
}

/* Phones and 3D cameras put further images after the end, which are trimmed like any padding. So
 * the two indexes that point to those must go too: a segment of its own, and an element of the XMP.
 */
static bool is_image_index(const struct segment *segment)
{
	return segment_is(segment, APP2, "MPF");
}

static const uint8_t *find_in(const struct segment *segment, const char *text)
{
	return memmem(segment->body, segment->size, text, strlen(text));
}

/* Returns its size, or 0. */
static size_t find_xmp_index(const struct segment *segment, const uint8_t **start)
{
	static const char closing[] = "</Container:Directory>";

	if (!segment_is(segment, APP1, "http://ns.adobe.com/xap/1.0/"))
		return 0;
	*start = find_in(segment, "<Container:Directory");
	const uint8_t *end = find_in(segment, closing);
	return *start && end && end > *start ? (size_t)(end - *start) + strlen(closing) : 0;
}

static bool has_index(const struct layout *layout)
{
	const uint8_t *start;

	for (struct segment segment = { 0 }; layout_next_segment(layout, &segment);)
		if (is_image_index(&segment) || find_xmp_index(&segment, &start) > 0)
			return true;
	return false;
}

static int append_head(const struct layout *layout, struct blob *jpeg)
{
	const uint8_t *copied = layout->start;

	for (struct segment segment = { 0 }; layout_next_segment(layout, &segment);) {
		const uint8_t *end = segment.body + segment.size;
		const uint8_t *index = NULL;
		size_t size = find_xmp_index(&segment, &index);

		const uint8_t *kept = is_image_index(&segment) ? segment.body - SEGMENT_HEAD : end;
		TRY(blob_append(jpeg, copied, (size_t)(kept - copied)));
		if (size > 0)
			memset(jpeg->data + jpeg->size - (end - index), ' ', size);
		copied = end;
	}
	return blob_append(jpeg, copied, (size_t)(layout->first_scan - copied));
}

static int copy(const struct layout *layout, struct image *ret, struct error *error)
{
	size_t head = (size_t)(layout->first_scan - layout->start);
	size_t tail = (size_t)(layout->end - layout->first_scan);
	CLEANUP(blob_unrefp) struct blob *jpeg = blob_new(head + tail + 512);

	if (!jpeg)
		return -ENOMEM;
	TRY(append_head(layout, jpeg));
	if (needs_tables(layout))
		TRY(append_huffman_tables(jpeg, error));
	TRY(blob_append(jpeg, layout->first_scan, tail));
	return hand_over(jpeg, layout, ret, error);
}

int image_accept(const uint8_t *data, size_t size, struct image *ret, struct error *error)
{
	struct layout layout;

	TRY(layout_read(data, size, &layout, error));
	return inspect_coded_data(&layout, error) ?: copy(&layout, ret, error);
}

int image_adopt(struct blob *frame, size_t offset, struct image *ret, struct error *error)
{
	struct layout layout;

	TRY(layout_read(frame->data + offset, frame->size - offset, &layout, error));
	TRY(inspect_coded_data(&layout, error));
	if (offset > 0 || needs_tables(&layout) || has_index(&layout))
		return copy(&layout, ret, error);
	frame->size = (size_t)(layout.end - layout.start);
	return hand_over(frame, &layout, ret, error);
}
