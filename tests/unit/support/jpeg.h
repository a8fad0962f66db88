/* Making, taking apart and decoding JPEG pictures, with libjpeg and nothing of camd's. */
#pragma once

#include "image/image.h"

enum {
	MARKER_SOF0 = 0xc0,
	MARKER_DHT = 0xc4,
	MARKER_RST0 = 0xd0,
	MARKER_SOS = 0xda,
	MARKER_DQT = 0xdb,
};

struct recipe {
	struct resolution size;
	unsigned restart_interval;	   /* in minimum coded units */
	struct resolution sampling;	   /* of the brightness; by default 2x2, or 1x1 if grey */
	struct resolution colour_sampling; /* of the second component; by default 1x1 */
	bool grey;
	bool is_rgb; /* is coded so, and not as YCbCr */
	bool is_cmyk;
	bool progressive;
	bool arithmetic;
	bool own_tables;     /* Huffman tables made for this picture */
	bool omit_tables;    /* as in Motion JPEG */
	bool scan_each_part; /* one scan for each component */
	bool flat;	     /* all of one shade, and otherwise noise */
	uint8_t shade;
	const uint8_t *rgb; /* the pixels, in place of noise or a shade */
};

/* The caller owns the picture. */
struct blob *jpeg_make(struct recipe recipe);

/* Where the first such marker begins, or the picture's size if there is none. */
size_t jpeg_find(const struct blob *jpeg, uint8_t marker);

/* Replaces `removed` bytes at `offset` with `size` others. */
void jpeg_splice(struct blob *jpeg, size_t offset, size_t removed, const void *data, size_t size);

/* Removes the first such segment, and says whether there was one. */
bool jpeg_drop(struct blob *jpeg, uint8_t marker);

struct pixels {
	struct resolution size;
	uint8_t *rgb;
};

/* Fails the test unless the picture decodes without a warning. */
struct pixels jpeg_decode(const struct blob *jpeg);

/* The same, but no block's colour is blended into its neighbour's. */
struct pixels jpeg_decode_blocks(const struct blob *jpeg);

static inline const uint8_t *pixel_at(const struct pixels *pixels, size_t x, size_t y)
{
	return pixels->rgb + 3 * (y * pixels->size.width + x);
}

static inline void pixels_clear(struct pixels *pixels)
{
	free(pixels->rgb);
}
