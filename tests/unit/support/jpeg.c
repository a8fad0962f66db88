#include "jpeg.h"

#include <jpeglib.h>

#include "check.h"
#include "random.h"

static void on_error(j_common_ptr jpeg)
{
	char message[JMSG_LENGTH_MAX];

	jpeg->err->format_message(jpeg, message);
	FAIL_TEST("libjpeg: %s", message);
}

static struct jpeg_error_mgr *strict(struct jpeg_error_mgr *errors)
{
	jpeg_std_error(errors);
	errors->error_exit = on_error;
	errors->output_message = on_error;
	return errors;
}

static void follow(j_compress_ptr jpeg, const struct recipe *recipe)
{
	static const jpeg_scan_info one_each[] = {
		{ 1, { 0 }, .Se = 63 },
		{ 1, { 1 }, .Se = 63 },
		{ 1, { 2 }, .Se = 63 },
	};

	jpeg->image_width = recipe->size.width;
	jpeg->image_height = recipe->size.height;
	jpeg->input_components = recipe->is_cmyk ? 4 : 3;
	jpeg->in_color_space = recipe->is_cmyk ? JCS_CMYK : JCS_RGB;
	jpeg_set_defaults(jpeg);
	if (recipe->grey || recipe->is_rgb)
		jpeg_set_colorspace(jpeg, recipe->grey ? JCS_GRAYSCALE : JCS_RGB);
	jpeg->restart_interval = recipe->restart_interval;
	jpeg->arith_code = recipe->arithmetic;
	jpeg->optimize_coding = recipe->own_tables;
	if (recipe->sampling.width) {
		jpeg->comp_info[0].h_samp_factor = (int)recipe->sampling.width;
		jpeg->comp_info[0].v_samp_factor = (int)recipe->sampling.height;
	}
	if (recipe->colour_sampling.width) {
		jpeg->comp_info[1].h_samp_factor = (int)recipe->colour_sampling.width;
		jpeg->comp_info[1].v_samp_factor = (int)recipe->colour_sampling.height;
	}
	if (recipe->progressive)
		jpeg_simple_progression(jpeg);
	if (recipe->scan_each_part) {
		jpeg->scan_info = one_each;
		jpeg->num_scans = ARRAY_SIZE(one_each);
	}
}

struct blob *jpeg_make(struct recipe recipe)
{
	struct jpeg_error_mgr errors;
	struct jpeg_compress_struct jpeg = { .err = strict(&errors) };
	size_t row_size = (size_t)(recipe.is_cmyk ? 4 : 3) * recipe.size.width;
	CLEANUP(freep) uint8_t *row = malloc(row_size);
	CLEANUP(freep) unsigned char *data = NULL;
	unsigned long size = 0;
	uint64_t seed = 1;

	jpeg_create_compress(&jpeg);
	jpeg_mem_dest(&jpeg, &data, &size);
	follow(&jpeg, &recipe);
	jpeg_start_compress(&jpeg, TRUE);
	while (jpeg.next_scanline < jpeg.image_height) {
		for (size_t i = 0; i < row_size; i++)
			row[i] = recipe.flat ? recipe.shade : (uint8_t)random_next(&seed);
		if (recipe.rgb)
			memcpy(row, recipe.rgb + jpeg.next_scanline * row_size, row_size);
		jpeg_write_scanlines(&jpeg, &row, 1);
	}
	jpeg_finish_compress(&jpeg);
	jpeg_destroy_compress(&jpeg);

	struct blob *picture = blob_new(size);
	assert_ok(blob_append(picture, data, size));
	while (recipe.omit_tables && jpeg_drop(picture, MARKER_DHT))
		continue;
	return picture;
}

size_t jpeg_find(const struct blob *jpeg, uint8_t marker)
{
	const uint8_t *at = memmem(jpeg->data, jpeg->size, (uint8_t[]){ 0xff, marker }, 2);

	return at ? (size_t)(at - jpeg->data) : jpeg->size;
}

void jpeg_splice(struct blob *jpeg, size_t offset, size_t removed, const void *data, size_t size)
{
	assert_that(offset + removed <= jpeg->size, "the picture has no such part");
	assert_ok(blob_reserve(jpeg, size));
	memmove(jpeg->data + offset + size, jpeg->data + offset + removed,
		jpeg->size - offset - removed);
	memcpy(jpeg->data + offset, data, size);
	jpeg->size += size - removed;
}

bool jpeg_drop(struct blob *jpeg, uint8_t marker)
{
	size_t at = jpeg_find(jpeg, marker);

	if (at == jpeg->size)
		return false;
	jpeg_splice(jpeg, at, 2 + ((size_t)jpeg->data[at + 2] << 8 | jpeg->data[at + 3]), "", 0);
	return true;
}

static struct pixels decode(const struct blob *jpeg, bool blend)
{
	struct jpeg_error_mgr errors;
	struct jpeg_decompress_struct decoder = { .err = strict(&errors) };

	jpeg_create_decompress(&decoder);
	jpeg_mem_src(&decoder, jpeg->data, jpeg->size);
	jpeg_read_header(&decoder, TRUE);
	decoder.out_color_space = JCS_RGB;
	decoder.do_fancy_upsampling = blend;
	jpeg_start_decompress(&decoder);

	size_t row_size = (size_t)3 * decoder.output_width;
	struct pixels pixels = {
		.size = { decoder.output_width, decoder.output_height },
		.rgb = calloc(decoder.output_height, row_size),
	};
	while (decoder.output_scanline < decoder.output_height)
		jpeg_read_scanlines(&decoder,
				    &(JSAMPROW){ pixels.rgb + decoder.output_scanline * row_size },
				    1);
	jpeg_finish_decompress(&decoder);
	jpeg_destroy_decompress(&decoder);
	return pixels;
}

struct pixels jpeg_decode(const struct blob *jpeg)
{
	return decode(jpeg, true);
}

struct pixels jpeg_decode_blocks(const struct blob *jpeg)
{
	return decode(jpeg, false);
}
