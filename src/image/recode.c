/* libjpeg reads all of a picture's coefficients into memory, and asks for those of the new picture
 * one row of units at a time. Each row is made as it is asked for, so there is no second copy. */
#include "image/recode.h"

#include "image/compressor.h"
#include "image/paint.h"

#define MIB ((size_t)1024 * 1024)

struct plane {
	const jpeg_component_info *component; /* of the new picture */
	JBLOCKARRAY source;
	JBLOCKARRAY rows;
};

struct recoding {
	const struct layout *picture;
	const struct recode_options *options;
	const struct blob *output;
	struct error *error;

	j_decompress_ptr decoder;
	struct jpeg_progress_mgr progress;
	struct plane planes[MAX_COMPONENTS];
	jvirt_barray_ptr handles[MAX_COMPONENTS];
	JCOEF signs[DCTSIZE2];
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

static void transform_row(const struct recoding *recoding, const struct plane *plane, unsigned row,
			  JBLOCKROW out)
{
	struct transform transform = recoding->options->transform;
	unsigned width = plane->component->width_in_blocks;
	unsigned y = transform.mirror_y ? plane->component->height_in_blocks - 1 - row : row;

	for (unsigned i = 0; i < width; i++) {
		unsigned x = transform.mirror_x ? width - 1 - i : i;
		JBLOCK transposed;

		if (transform.transpose)
			transpose_block(plane->source[x][y], transposed);
		mirror_block(transform.transpose ? transposed : plane->source[y][x],
			     recoding->signs, out[i]);
	}
}

/* Stands in for the memory manager's access_virt_barray(). */
static JBLOCKARRAY provide_rows(j_common_ptr jpeg, jvirt_barray_ptr handle, JDIMENSION first,
				JDIMENSION count, boolean writable)
{
	const struct recoding *recoding = recoding_of(jpeg);
	const struct plane *plane = (const struct plane *)handle;

	(void)writable;
	for (unsigned i = 0; i < count && first + i < plane->component->height_in_blocks; i++) {
		transform_row(recoding, plane, first + i, plane->rows[i]);
		for (size_t layer = 0; layer < recoding->options->overlay->count; layer++)
			paint_row(&recoding->options->overlay->layers[layer],
				  recoding->options->band_top, (j_compress_ptr)jpeg,
				  plane->component, first + i, plane->rows[i]);
	}
	return plane->rows;
}

static void open_planes(struct recoding *recoding, j_compress_ptr jpeg, jvirt_barray_ptr *arrays)
{
	j_common_ptr decoder = (j_common_ptr)recoding->decoder;
	struct transform transform = recoding->options->transform;

	/* A mirror negates each coefficient of odd frequency in its direction. */
	for (size_t i = 0; i < DCTSIZE2; i++)
		recoding->signs[i] =
			(transform.mirror_x && i % 2) != (transform.mirror_y && i / DCTSIZE % 2)
				? -1
				: 1;

	for (int i = 0; i < jpeg->num_components; i++) {
		struct plane *plane = &recoding->planes[i];
		unsigned height = recoding->decoder->comp_info[i].height_in_blocks;

		plane->component = &jpeg->comp_info[i];
		plane->rows = decoder->mem->alloc_barray(
			decoder, JPOOL_IMAGE, plane->component->width_in_blocks,
			(JDIMENSION)plane->component->v_samp_factor);
		plane->source =
			decoder->mem->alloc_large(decoder, JPOOL_IMAGE, height * sizeof(JBLOCKROW));
		/* The rows stay where they are, since check_picture() has left nothing to swap. */
		for (unsigned y = 0; y < height; y++)
			plane->source[y] =
				*decoder->mem->access_virt_barray(decoder, arrays[i], y, 1, FALSE);
		recoding->handles[i] = (jvirt_barray_ptr)plane;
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
	jpeg_copy_critical_parameters(recoding->decoder, jpeg);
	set_size(jpeg, transform_size(recoding->options->transform, recoding->picture));
	jpeg->restart_interval = recoding->decoder->restart_interval;
	jpeg->write_Adobe_marker = FALSE; /* the camera's own is copied */
	if (jpeg->num_components == 1)
		jpeg->comp_info[0].h_samp_factor = jpeg->comp_info[0].v_samp_factor = 1;
	if (recoding->options->transform.transpose)
		transpose_parameters(jpeg);
}

static bool same_table(const JHUFF_TBL *a, const JHUFF_TBL *b)
{
	return a && b && memcmp(a->bits, b->bits, sizeof(a->bits)) == 0 &&
	       memcmp(a->huffval, b->huffval, sizeof(a->huffval)) == 0;
}

/* Tables that were made for one picture may lack codes that the caption needs. */
static bool has_same_tables(j_decompress_ptr decoder, j_compress_ptr jpeg)
{
	for (int i = 0; i < jpeg->num_components; i++) {
		const jpeg_component_info *from = &decoder->comp_info[i];
		const jpeg_component_info *to = &jpeg->comp_info[i];

		if (i >= decoder->comps_in_scan || decoder->cur_comp_info[i] != from ||
		    !same_table(decoder->dc_huff_tbl_ptrs[from->dc_tbl_no],
				jpeg->dc_huff_tbl_ptrs[to->dc_tbl_no]) ||
		    !same_table(decoder->ac_huff_tbl_ptrs[from->ac_tbl_no],
				jpeg->ac_huff_tbl_ptrs[to->ac_tbl_no]))
			return false;
	}
	return true;
}

static int check_picture(const struct recoding *recoding)
{
	const struct jpeg_decompress_struct *decoder = recoding->decoder;
	J_COLOR_SPACE space = decoder->jpeg_color_space;
	size_t allowed = recoding->options->limits.memory;
	uint64_t needed = 0;

	if (recoding->options->overlay->count > 0 && space != JCS_YCbCr && space != JCS_GRAYSCALE &&
	    space != JCS_RGB)
		return FAIL(recoding->error, -ENOTSUP, "its colours are not those of a screen.");
	for (int i = 0; i < decoder->num_components; i++)
		needed += sizeof(JBLOCK) * (uint64_t)decoder->comp_info[i].width_in_blocks *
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
	TRY(check_picture(recoding));
	jvirt_barray_ptr *arrays = jpeg_read_coefficients(decoder);

	set_parameters(recoding, jpeg);
	if (recoding->options->is_band && !has_same_tables(decoder, jpeg))
		return -EAGAIN;
	jpeg_write_coefficients(jpeg, recoding->handles);
	open_planes(recoding, jpeg, arrays);
	copy_metadata(picture, jpeg);
	jpeg_finish_compress(jpeg);
	return 0;
}

int recode(const struct layout *picture, const struct recode_options *options, struct blob *output,
	   struct error *error)
{
	struct recoding recoding = { picture, options, output, error,
				     .progress.progress_monitor = on_progress };

	int r = compressor_run(transcode, &recoding, output, error);
	if (output->size > IMAGE_MAX_BYTES)
		r = FAIL(error, -EFBIG, "it would be larger than 64 MiB.");
	return *options->limits.withdrawn ? -ECANCELED : r;
}
