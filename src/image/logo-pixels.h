/* Decoding and scaling a logo. Configure chooses the file that decodes. */
#pragma once

#include "image/overlay.h"

#define LOGO_SIDE_MAX 16384
#define LOGO_PIXELS_MAX (3000 * 3000)

struct logo_pixels {
	struct resolution size;
	uint8_t *rgba; /* row by row; the alpha is not premultiplied */
};

static inline void logo_pixels_clear(struct logo_pixels *pixels)
{
	free(TAKE(pixels->rgba));
}

/* -ENOTSUP if this build cannot decode. */
MUST_CHECK int logo_check_support(struct error *error);

/* `path` is only for the error. The caller clears *ret, even after a failure. */
MUST_CHECK int logo_decode(const struct blob *file, const char *path, struct logo_pixels *ret,
			   struct error *error);

/* Sets the layer's size and pixels. */
MUST_CHECK int logo_scale(const struct logo_pixels *source, struct resolution size,
			  struct layer *ret);
