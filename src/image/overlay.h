/* The overlay. Its caption is white text in a darkened box, which can be read on any scene. Its
 * logo is a PNG. */
#pragma once

#include "image/image.h"
#include "image/label.h"

#define CAPTION_TEXT_MAX 512
#define CAPTION_LINES_MAX 16
#define CAPTION_PIXELS_MIN 6
#define CAPTION_PIXELS_MAX 1000

enum position {
	POSITION_TOP_LEFT,
	POSITION_TOP,
	POSITION_TOP_RIGHT,
	POSITION_BOTTOM_LEFT,
	POSITION_BOTTOM,
	POSITION_BOTTOM_RIGHT,
};

/* Only one field is set, or neither for a size that suits the picture. */
struct text_size {
	unsigned pixels;
	double share; /* of the picture's height */
};

struct overlay_settings {
	char *text; /* NULL for no caption */
	enum position position;
	struct text_size size;
	char *font; /* NULL for the default */
	char *logo; /* NULL for none */
	enum position logo_position;
	struct text_size logo_size;
};

/* A caption's box or a logo, which lies within the picture. */
struct layer {
	unsigned x, y;
	struct resolution size;
	uint8_t *ink;	   /* row by row, how much of each pixel the text covers */
	struct blob *rgba; /* a logo has this in place of ink; its alpha is premultiplied */
};

static inline void layer_clear(struct layer *caption)
{
	free(TAKE(caption->ink));
	blob_unref(TAKE(caption->rgba));
}

/* Whether the text is sound and the font has all its characters. It reads only the font's file. The
 * error is the end of a sentence, without its full stop. */
MUST_CHECK int caption_check(const struct overlay_settings *overlay, const struct label *label,
			     struct error *error);

/* Fills in the text and draws it for a picture of that size. It blocks. A text of only empty fields
 * gives no ink. `error` must start empty; after a success, it names any file that was left out. */
MUST_CHECK int caption_make(const struct overlay_settings *overlay, const struct label *label,
			    struct resolution picture, struct layer *ret, struct error *error);

/* All that is painted over a picture, in this order. Zero it first. */
struct overlay {
	size_t count;
	struct layer layers[2];
};

static inline void overlay_clear(struct overlay *overlay)
{
	while (overlay->count > 0)
		layer_clear(&overlay->layers[--overlay->count]);
}

bool overlay_is_on(const struct overlay_settings *settings);

/* Makes the layers for a picture of that size. It blocks. What cannot be made is left out, and
 * `flaw` then says why. */
void overlay_make(const struct overlay_settings *settings, const struct label *label,
		  struct resolution picture, struct overlay *ret, struct error *flaw);
