/* JPEG work. It takes milliseconds, so it belongs on a worker thread. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/blob.h"
#include "base/error.h"

#define IMAGE_MAX_BYTES ((size_t)64 * 1024 * 1024)
#define IMAGE_MAX_PIXELS 128000000

struct resolution {
	unsigned width;
	unsigned height;
};

/* A JPEG that any program can show. */
struct image {
	struct blob *jpeg;
	struct resolution size;
};

static inline void image_clear(struct image *image)
{
	blob_unref(TAKE(image->jpeg));
}

/* Checks a camera's JPEG and copies it without re-encoding: all after its end is trimmed, and
 * missing Huffman tables are added. -ENOMSG not a JPEG, -EBADMSG damaged, -EFBIG past a limit. */
MUST_CHECK int image_accept(const uint8_t *data, size_t size, struct image *ret,
			    struct error *error);

/* The same for the bytes from `offset` on, but where it can it trims `frame` and shares that. */
MUST_CHECK int image_adopt(struct blob *frame, size_t offset, struct image *ret,
			   struct error *error);
