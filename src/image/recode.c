/* libjpeg asks for the new picture's coefficients one row of units at a time, and each row is made
 * as it is asked for. The camera's blocks stay coded until then, unless the picture is of a kind
 * that only libjpeg can read. TurboJPEG's tjTransform() would hold all coefficients twice. */
#include "image/recode.h"

#include "image/compressor.h"
#include "image/paint.h"
#include "image/plane.h"

#include <jerror.h>

#define MIB ((size_t)1024 * 1024)

struct component {
	const jpeg_component_info *info; /* of the new picture */
	struct plane plane;
	JBLOCKARRAY rows;
};

struct recoding {
	const struct layout *picture;
	const struct recode_options *options;
	const struct blob *output;
	struct error *error;

	j_decompress_ptr decoder;
	struct scan scan;
	struct jpeg_progress_mgr progress;
	void (*emit_message)(j_common_ptr jpeg, int level); /* the compressor's own */
	int surplus; /* what scan_check_surplus() has said of what libjpeg skipped */
	struct component components[MAX_COMPONENTS];
	jvirt_barray_ptr handles[MAX_COMPONENTS];
};

static struct recoding *recoding_of(j_common_ptr jpeg)
{
	return CONTAINER_OF(jpeg->progress, struct recoding, progress);
}

static void on_progress(j_common_ptr jpeg)
{
	const struct recoding *recoding = recoding_of(jpeg);

	if (*recoding->options->limits.withdrawn || recoding->output->size > IMAGE_MAX_BYTES)
		jpeg->err->error_exit(jpeg);
}

static void on_message(j_common_ptr jpeg, int level)
{
	struct recoding *recoding = recoding_of(jpeg);

	if (jpeg->err->msg_code == JWRN_EXTRANEOUS_DATA && recoding->scan.refuses_surplus &&
	    recoding->surplus == 0) {
		const uint8_t *end = recoding->decoder->src->next_input_byte;
		ptrdiff_t skipped =
			MIN((ptrdiff_t)jpeg->err->msg_parm.i[0], end - recoding->picture->start);

		recoding->surplus = scan_check_surplus(end - skipped, end, recoding->error);
	}
	recoding->emit_message(jpeg, level);
}

/* Stands in for the memory manager's access_virt_barray(). */
static JBLOCKARRAY provide_rows(j_common_ptr jpeg, jvirt_barray_ptr handle, JDIMENSION first,
				JDIMENSION count, boolean writable)
{
	const struct recode_options *options = recoding_of(jpeg)->options;
	struct component *component = (struct component *)handle;
	const jpeg_component_info *info = component->info;

	(void)writable;
	for (unsigned i = 0; i < count && first + i < info->height_in_blocks; i++) {
		plane_make_row(&component->plane, first + i, info->width_in_blocks,
			       component->rows[i]);
		for (size_t layer = 0; layer < options->overlay->count; layer++)
			paint_row(&options->overlay->layers[layer], (j_compress_ptr)jpeg, info,
				  first + i, component->rows[i]);
	}
	return component->rows;
}

/* The rows stay where they are, since check_picture() has left nothing to swap. */
static JBLOCKARRAY list_rows(j_decompress_ptr decoder, jvirt_barray_ptr array, unsigned height)
{
	j_common_ptr common = (j_common_ptr)decoder;
	JBLOCKARRAY rows =
		common->mem->alloc_large(common, JPOOL_IMAGE, height * sizeof(JBLOCKROW));

	for (unsigned y = 0; y < height; y++)
		rows[y] = *common->mem->access_virt_barray(common, array, y, 1, FALSE);
	return rows;
}

/* `arrays` is NULL if the scan has an index. */
static void open_components(struct recoding *recoding, j_compress_ptr jpeg,
			    jvirt_barray_ptr *arrays)
{
	j_decompress_ptr decoder = recoding->decoder;

	for (int i = 0; i < jpeg->num_components; i++) {
		const jpeg_component_info *info = &jpeg->comp_info[i];
		struct component *component = &recoding->components[i];

		component->info = info;
		component->rows = jpeg->mem->alloc_barray((j_common_ptr)jpeg, JPOOL_IMAGE,
							  info->width_in_blocks,
							  (JDIMENSION)info->v_samp_factor);
		component->plane = plane_describe(recoding->picture, recoding->options, jpeg, info);
		if (arrays)
			component->plane.decoded = list_rows(
				decoder, arrays[i], decoder->comp_info[i].height_in_blocks);
		else
			component->plane.coded = &recoding->scan.components[i];
		recoding->handles[i] = (jvirt_barray_ptr)component;
	}
	jpeg->mem->access_virt_barray = provide_rows;
}

#define SWAP(a, b)                      \
	({                              \
		__typeof__(a) a_ = (a); \
		(a) = (b);              \
		(b) = a_;               \
	})

static void transpose_parameters(j_compress_ptr jpeg)
{
	SWAP(jpeg->X_density, jpeg->Y_density);
	for (int i = 0; i < jpeg->num_components; i++)
		SWAP(jpeg->comp_info[i].h_samp_factor, jpeg->comp_info[i].v_samp_factor);
	for (size_t i = 0; i < NUM_QUANT_TBLS; i++)
		for (size_t y = 0; jpeg->quant_tbl_ptrs[i] && y < DCTSIZE; y++)
			for (size_t x = 0; x < y; x++)
				SWAP(jpeg->quant_tbl_ptrs[i]->quantval[y * DCTSIZE + x],
				     jpeg->quant_tbl_ptrs[i]->quantval[x * DCTSIZE + y]);
}

/* The later interfaces of libjpeg, which Ubuntu has, keep the size twice, and take the second for
 * a picture that comes as coefficients. */
#if JPEG_LIB_VERSION >= 70
static void set_size(j_compress_ptr jpeg, struct resolution size)
{
	jpeg->jpeg_width = jpeg->image_width = size.width;
	jpeg->jpeg_height = jpeg->image_height = size.height;
}
#else
static void set_size(j_compress_ptr jpeg, struct resolution size)
{
	jpeg->image_width = size.width;
	jpeg->image_height = size.height;
}
#endif

static void set_parameters(struct recoding *recoding, j_compress_ptr jpeg)
{
	copy_parameters(recoding->decoder, jpeg);
	set_size(jpeg, recode_size(recoding->picture, recoding->options));
	jpeg->restart_interval = recoding->decoder->restart_interval;
	jpeg->write_Adobe_marker = FALSE; /* the camera's own is copied */
	if (recoding->options->transform.transpose)
		transpose_parameters(jpeg);
}

static int check_picture(const struct recoding *recoding, bool is_indexed)
{
	const struct jpeg_decompress_struct *decoder = recoding->decoder;
	size_t allowed = recoding->options->limits.memory;
	bool paints = recoding->options->overlay->count > 0 || recoding->options->cover;
	uint64_t block_size = is_indexed ? sizeof(struct indexed_block) : sizeof(JBLOCK);
	uint64_t needed = is_indexed ? layout_size(recoding->picture) : 0;

	if (paints && !has_screen_colours(decoder))
		return FAIL(recoding->error, -ENOTSUP, "its colours are not those of a screen.");
	for (int i = 0; i < decoder->num_components; i++)
		needed += block_size * decoder->comp_info[i].width_in_blocks *
			  decoder->comp_info[i].height_in_blocks;
	if (needed > allowed)
		return FAIL(
			recoding->error, -EFBIG,
			"that would take %u MiB of memory, and %zu MiB can be spared. Lower the "
			"resolution.",
			(unsigned)(needed / MIB) + 1, allowed / MIB);
	return 0;
}

/* libjpeg writes the JFIF segment anew. */
static void copy_metadata(const struct layout *picture, j_compress_ptr jpeg)
{
	for (struct segment segment = { 0 }; layout_next_segment(picture, &segment);)
		if ((segment.marker > APP0 && segment.marker <= APP15) || segment.marker == COM)
			jpeg_write_marker(jpeg, segment.marker, segment.body,
					  (unsigned)segment.size);
}

static int transcode(j_compress_ptr jpeg, void *arg)
{
	struct recoding *recoding = arg;
	const struct layout *picture = recoding->picture;
	j_decompress_ptr decoder = decoder_open(jpeg, picture->start, layout_size(picture));

	recoding->decoder = decoder;
	decoder->progress = jpeg->progress = &recoding->progress;
	bool is_indexed = scan_open(&recoding->scan, decoder) == 0;
	TRY(check_picture(recoding, is_indexed));
	if (is_indexed)
		TRY(scan_index(&recoding->scan));
	recoding->emit_message = jpeg->err->emit_message;
	jpeg->err->emit_message = on_message;
	jvirt_barray_ptr *arrays = is_indexed ? NULL : jpeg_read_coefficients(decoder);
	jpeg->err->emit_message = recoding->emit_message;
	TRY(recoding->surplus);

	set_parameters(recoding, jpeg);
	jpeg_write_coefficients(jpeg, recoding->handles);
	open_components(recoding, jpeg, arrays);
	copy_metadata(picture, jpeg);
	jpeg_finish_compress(jpeg);
	return 0;
}

int recode(const struct layout *picture, const struct recode_options *options, struct blob *output,
	   struct error *error)
{
	struct recoding recoding = { picture,
				     options,
				     output,
				     error,
				     .scan = { picture, options->limits.withdrawn, error,
					       .refuses_surplus = options->cover },
				     .progress.progress_monitor = on_progress };

	int r = compressor_run(transcode, &recoding, output, error);
	if (output->size > IMAGE_MAX_BYTES)
		r = FAIL(error, -EFBIG, "it would be larger than 64 MiB.");
	return *options->limits.withdrawn ? -ECANCELED : r;
}
