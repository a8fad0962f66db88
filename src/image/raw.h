/* Pictures that are not compressed, and encoding them, which belongs on a worker thread. */
#pragma once

#include "image/image.h"

enum raw_layout {
	RAW_YUYV, /* 4:2:2; a row holds a whole number of pixel pairs */
	RAW_UYVY,
	RAW_NV12, /* 4:2:0, with Cb and Cr interleaved in a second plane */
	RAW_YU12, /* 4:2:0, in three planes */
	RAW_RGB24,
	RAW_BGR24,
	RAW_GREY,
};

/* How YCbCr was made from RGB. */
enum raw_matrix {
	MATRIX_BT601, /* as in JPEG */
	MATRIX_BT709,
	MATRIX_BT2020,
	MATRIX_SMPTE240M,
};

#define RAW_MAX_PLANES 3

struct raw_frame {
	enum raw_layout layout;
	struct resolution size;
	struct raw_plane {
		const uint8_t *pixels;
		size_t stride;
	} planes[RAW_MAX_PLANES];
	bool full_range; /* as JPEG has it; video's range is 16 to 235 */
	enum raw_matrix matrix;
};

/* The part of a plane that holds pixels. */
struct raw_extent {
	size_t row_size;
	size_t rows; /* 0 if the layout has no such plane */
};

struct raw_extent raw_plane_extent(enum raw_layout layout, struct resolution size, size_t plane);

static inline bool raw_is_ycbcr(enum raw_layout layout)
{
	return layout <= RAW_YU12;
}

MUST_CHECK int image_encode(const struct raw_frame *frame, int quality, struct image *ret,
			    struct error *error);
