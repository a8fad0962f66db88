/* libpng's simplified API would be shorter, but in Debian 12 it garbles a file that is interlaced
 * and has 16 bits. */
#include <png.h>

#include "image/logo-pixels.h"

struct decoder {
	png_structp png;
	png_infop info;
	FILE *input;
	const char *path;
	struct error *error;
};

static void decoder_clear(struct decoder *decoder)
{
	png_destroy_read_struct(&decoder->png, &decoder->info, NULL);
	fclosep(&decoder->input);
}

static void on_error(png_structp png, const char *message)
{
	const struct decoder *decoder = png_get_error_ptr(png);

	FAIL(decoder->error, 0, "%s is damaged (%s); export it again", decoder->path, message);
	png_longjmp(png, 1);
}

static void on_warning(png_structp png, const char *message)
{
	(void)png;
	(void)message;
}

/* An error of libpng's leaves this function by longjmp. */
static int read_pixels(const struct decoder *decoder, struct logo_pixels *ret)
{
	png_structp png = decoder->png;

	png_init_io(png, decoder->input);
	/* libpng would unpack and keep these texts, at up to a thousand times their size. */
	png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, (png_const_bytep) "zTXt\0iTXt", 2);
	/* Otherwise it calls a picture damaged that is only too large. */
	png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
	png_read_info(png, decoder->info);

	struct resolution size = { png_get_image_width(png, decoder->info),
				   png_get_image_height(png, decoder->info) };
	if (MAX(size.width, size.height) > LOGO_SIDE_MAX ||
	    size.width * size.height > LOGO_PIXELS_MAX)
		return FAIL(decoder->error, -EFBIG,
			    "%s has %ux%u pixels; scale it to within 3000x3000", decoder->path,
			    size.width, size.height);

	png_set_alpha_mode(png, PNG_ALPHA_PNG, PNG_DEFAULT_sRGB);
	png_set_expand(png);
	png_set_scale_16(png);
	png_set_gray_to_rgb(png);
	png_set_add_alpha(png, 0xffff, PNG_FILLER_AFTER);
	int passes = png_set_interlace_handling(png);
	png_read_update_info(png, decoder->info);

	size_t row_size = png_get_rowbytes(png, decoder->info);
	*ret = (struct logo_pixels){ size, calloc(size.height, row_size) };
	if (!ret->rgba)
		return -ENOMEM;
	while (passes-- > 0)
		for (size_t y = 0; y < size.height; y++)
			png_read_row(png, ret->rgba + y * row_size, NULL);
	return 0;
}

static int try_read_pixels(const struct decoder *decoder, struct logo_pixels *ret)
{
	if (setjmp(png_jmpbuf(decoder->png)))
		return -EBADMSG;
	return read_pixels(decoder, ret);
}

int logo_decode(const struct blob *file, const char *path, struct logo_pixels *ret,
		struct error *error)
{
	CLEANUP(decoder_clear) struct decoder decoder = { .path = path, .error = error };

	if (png_sig_cmp(file->data, 0, file->size) != 0)
		return FAIL(error, -EBADMSG, "%s is no PNG; export the logo in that format", path);
	decoder.png = png_create_read_struct(PNG_LIBPNG_VER_STRING, &decoder, on_error, on_warning);
	decoder.info = png_create_info_struct(decoder.png);
	decoder.input = fmemopen(file->data, file->size, "r");
	return decoder.info && decoder.input ? try_read_pixels(&decoder, ret) : -ENOMEM;
}

int logo_check_support(struct error *error)
{
	(void)error;
	return 0;
}
