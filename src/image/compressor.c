#include "image/compressor.h"

#include <jerror.h>
#include <setjmp.h>

#include "image/layout.h"

#define OUTPUT_STEP 4096

struct compressor {
	struct jpeg_compress_struct jpeg;
	struct jpeg_decompress_struct decoder;
	struct jpeg_error_mgr errors;
	struct jpeg_destination_mgr destination;
	struct blob *output;
	jmp_buf on_failure;
};

static void fail(j_common_ptr jpeg)
{
	longjmp(((struct compressor *)jpeg->client_data)->on_failure, 1);
}

/* After these warnings libjpeg would go on, and put grey where the data is missing. */
static bool means_lost_data(int message)
{
	return message == JWRN_HIT_MARKER || message == JWRN_HUFF_BAD_CODE ||
	       message == JWRN_JPEG_EOF || message == JWRN_MUST_RESYNC ||
	       message == JWRN_BOGUS_PROGRESSION;
}

/* Other warnings are about quirks, such as the stray bytes that webcams leave before a marker. */
static void on_message(j_common_ptr jpeg, int level)
{
	if (level < 0 && means_lost_data(jpeg->err->msg_code))
		fail(jpeg);
}

static void grow_output(j_compress_ptr jpeg)
{
	struct blob *output = ((struct compressor *)jpeg->client_data)->output;

	if (blob_reserve(output, OUTPUT_STEP) < 0)
		ERREXIT1(jpeg, JERR_OUT_OF_MEMORY, 0);
	jpeg->dest->next_output_byte = output->data + output->size;
	jpeg->dest->free_in_buffer = output->capacity - output->size;
}

static boolean on_full(j_compress_ptr jpeg)
{
	struct blob *output = ((struct compressor *)jpeg->client_data)->output;

	output->size = output->capacity;
	grow_output(jpeg);
	return TRUE;
}

static void on_finished(j_compress_ptr jpeg)
{
	struct blob *output = ((struct compressor *)jpeg->client_data)->output;

	output->size = output->capacity - jpeg->dest->free_in_buffer;
}

static int describe_failure(struct compressor *compressor, struct error *error)
{
	int code = compressor->errors.msg_code;
	char message[JMSG_LENGTH_MAX];

	if (means_lost_data(code))
		return fail_lost_data(error);
	compressor->errors.format_message((j_common_ptr)&compressor->jpeg, message);
	return FAIL(error, code == JERR_OUT_OF_MEMORY ? -ENOMEM : -EINVAL,
		    "cannot write a JPEG: %s.", message);
}

/* A function of its own, so that nothing which changes after setjmp is local to it. */
static int attempt(struct compressor *compressor, int (*work)(j_compress_ptr, void *), void *arg,
		   struct error *error)
{
	if (setjmp(compressor->on_failure))
		return describe_failure(compressor, error);
	jpeg_create_compress(&compressor->jpeg);
	compressor->jpeg.dest = &compressor->destination;
	compressor->jpeg.in_color_space = JCS_YCbCr;
	compressor->jpeg.input_components = 3;
	jpeg_set_defaults(&compressor->jpeg);
	/* Restart markers cost two bytes a row, and let splice.c skip unedited rows. */
	compressor->jpeg.restart_in_rows = 1;
	return work(&compressor->jpeg, arg);
}

int compressor_run(int (*work)(j_compress_ptr jpeg, void *arg), void *arg, struct blob *output,
		   struct error *error)
{
	struct compressor compressor = {
		.destination.init_destination = grow_output,
		.destination.empty_output_buffer = on_full,
		.destination.term_destination = on_finished,
		.output = output,
	};

	compressor.jpeg.client_data = &compressor;
	compressor.jpeg.err = jpeg_std_error(&compressor.errors);
	compressor.errors.error_exit = fail;
	compressor.errors.emit_message = on_message;

	int r = attempt(&compressor, work, arg, error);
	jpeg_destroy_decompress(&compressor.decoder);
	jpeg_destroy_compress(&compressor.jpeg);
	return r;
}

j_decompress_ptr decoder_open(j_compress_ptr jpeg, const uint8_t *data, size_t size)
{
	j_decompress_ptr decoder = &((struct compressor *)jpeg->client_data)->decoder;

	decoder->err = jpeg->err;
	decoder->client_data = jpeg->client_data;
	jpeg_create_decompress(decoder);
	jpeg_mem_src(decoder, data, size);
	jpeg_read_header(decoder, TRUE);
	return decoder;
}
