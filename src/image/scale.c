/* libjpeg scales as it decodes, by using only some of each block's coefficients. */
#include "image/scale.h"

#include <math.h>

#include "image/compressor.h"
#include "image/exif.h"
#include "image/layout.h"

#define SHRUNK_QUALITY 85

struct scaler {
	const struct blob *input;
	struct scaling scaling;
	const struct blob *metadata; /* whole segments */
	struct resolution size;	     /* of the copy */
};

static void write_segments(j_compress_ptr jpeg, const struct blob *segments)
{
	for (size_t at = 0; at < segments->size;) {
		struct segment segment = segment_at(segments->data + at);

		jpeg_write_marker(jpeg, segment.marker, segment.body, (unsigned)segment.size);
		at += SEGMENT_HEAD + segment.size;
	}
}

static int copy_rows(j_compress_ptr jpeg, void *arg)
{
	struct scaler *scaler = arg;
	j_decompress_ptr decoder = decoder_open(jpeg, scaler->input->data, scaler->input->size);

	decoder->scale_num = scaler->scaling.eighths;
	decoder->scale_denom = 8;
	if (decoder->jpeg_color_space == JCS_YCbCr)
		decoder->out_color_space = JCS_YCbCr;
	jpeg_start_decompress(decoder);

	jpeg->image_width = scaler->size.width = decoder->output_width;
	jpeg->image_height = scaler->size.height = decoder->output_height;
	jpeg->input_components = decoder->output_components;
	jpeg->in_color_space = decoder->out_color_space;
	jpeg_set_defaults(jpeg);
	jpeg_set_quality(jpeg, scaler->scaling.quality, TRUE);
	jpeg_start_compress(jpeg, TRUE);
	write_segments(jpeg, scaler->metadata);

	JSAMPARRAY row =
		rows_new(jpeg, (size_t)scaler->size.width * (size_t)jpeg->input_components, 1);
	while (decoder->output_scanline < decoder->output_height) {
		if (*scaler->scaling.withdrawn)
			return -ECANCELED;
		jpeg_write_scanlines(jpeg, row, jpeg_read_scanlines(decoder, row, 1));
	}
	jpeg_finish_compress(jpeg);
	return 0;
}

static int scale(struct scaler *scaler, struct image *ret, struct error *error)
{
	CLEANUP(blob_unrefp) struct blob *output = blob_new(0);

	if (!output)
		return -ENOMEM;
	TRY(compressor_run(copy_rows, scaler, output, error));
	exif_set_size(output, scaler->size);
	*ret = (struct image){ TAKE(output), scaler->size };
	return 0;
}

/* Appends all segments with that marker, and that name unless it is NULL. Returns 1, or 0 and
 * appends nothing if they would take `output` past `room`. */
static int append_if_room(const struct layout *picture, enum marker marker, const char *name,
			  size_t room, struct blob *output)
{
	size_t before = output->size;

	for (struct segment segment = { 0 }; layout_next_segment(picture, &segment);)
		if (name ? segment_is(&segment, marker, name) : segment.marker == marker)
			TRY(segment_append(output, segment.marker, segment.body, segment.size));
	if (output->size <= room)
		return 1;
	output->size = before;
	return 0;
}

/* The caller owns *ret, even after a failure. */
static int collect_metadata(const struct blob *jpeg, size_t exif_room, size_t room,
			    struct blob **ret, struct error *error)
{
	struct layout picture;

	if (layout_read(jpeg->data, jpeg->size, &picture, error) < 0)
		return -EINVAL;
	*ret = blob_new(0);
	if (!*ret)
		return -ENOMEM;

	/* APP1 holds EXIF and XMP. */
	int has_all = append_if_room(&picture, APP1, NULL, exif_room, *ret);
	TRY(has_all ?: exif_write_minimal(&picture, *ret));
	int has_profile = append_if_room(&picture, APP2, "ICC_PROFILE", room, *ret);
	return MIN(has_profile, 0);
}

int image_scale(const struct blob *jpeg, struct scaling scaling, struct image *ret,
		struct error *error)
{
	CLEANUP(blob_unrefp) struct blob *metadata = NULL;

	TRY(collect_metadata(jpeg, 0, SEGMENT_MAX, &metadata, error));
	return scale(&(struct scaler){ jpeg, scaling, .metadata = metadata }, ret, error);
}

/* The next scale to try, where `eighths` gave `size`. Bytes go roughly by area. */
static unsigned guess_eighths(unsigned eighths, size_t size, size_t limit)
{
	unsigned guess = (unsigned)(eighths * sqrt((double)limit / (double)size));

	return MAX(MIN(guess, eighths - 1), 1);
}

/* Gives the first copy that fits, or else the copy at an eighth of the size. */
static int scale_to_fit(struct scaler *scaler, size_t limit, struct image *ret, struct error *error)
{
	size_t size = scaler->input->size;

	scaler->scaling.eighths = 8;
	do {
		scaler->scaling.eighths = guess_eighths(scaler->scaling.eighths, size, limit);
		image_clear(ret);
		TRY(scale(scaler, ret, error));
		size = ret->jpeg->size;
	} while (size > limit && scaler->scaling.eighths > 1);
	return 0;
}

int image_shrink(const struct blob *jpeg, size_t limit, const atomic_bool *withdrawn,
		 struct image *ret, struct error *error)
{
	struct scaler scaler = { jpeg, .scaling = { 8, SHRUNK_QUALITY, withdrawn } };
	CLEANUP(image_clear) struct image copy = { 0 };
	CLEANUP(blob_unrefp) struct blob *metadata = NULL;

	TRY(collect_metadata(jpeg, limit / 4, limit - limit / 8, &metadata, error));
	scaler.metadata = metadata;
	TRY(scale_to_fit(&scaler, limit, &copy, error));
	while (copy.jpeg->size > limit) {
		CLEANUP(blob_unrefp) struct blob *larger = TAKE(copy.jpeg);

		if (MAX(copy.size.width, copy.size.height) <= DCTSIZE)
			return FAIL(error, -EFBIG, "no picture is as small as %zu bytes.", limit);
		scaler.input = larger;
		TRY(scale_to_fit(&scaler, limit, &copy, error));
	}
	*ret = image_take(&copy);
	return 0;
}
