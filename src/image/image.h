/* Checking a camera's JPEG. All JPEG work takes milliseconds and belongs on a worker thread, unless
 * a function says otherwise. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/blob.h"
#include "base/error.h"

#define IMAGE_MAX_BYTES ((size_t)64 * 1024 * 1024)
#define IMAGE_MAX_PIXELS 128000000

/* A JPEG's head is all before its coded data. Work on no more than a head of this size takes
 * microseconds, which is less than a call to a thread, and so may be done on the loop. */
#define IMAGE_SMALL_HEAD 4096

/* Lets a small head take camd's EXIF data, with the longest note, while the coded data stays put.
 */
#define IMAGE_HEADROOM 8192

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

/* Moves the picture out of `image`, as TAKE() does. */
static inline struct image image_take(struct image *image)
{
	return (struct image){ TAKE(image->jpeg), image->size };
}

static inline int image_check_size(const struct blob *jpeg, struct error *error)
{
	return jpeg->size > IMAGE_MAX_BYTES
		       ? FAIL(error, -EFBIG, "the picture is larger than 64 MiB.")
		       : 0;
}

/* As blob_new(), with IMAGE_HEADROOM. */
struct blob *image_blob_new(size_t capacity);

/* Checks a camera's JPEG and copies it without re-encoding: all after its end is trimmed, and
 * missing Huffman tables are added. -ENOMSG not a JPEG, -EBADMSG damaged, -EFBIG past a limit. */
MUST_CHECK int image_accept(const uint8_t *data, size_t size, struct image *ret,
			    struct error *error);

/* The same without a copy, for the bytes of `image` from `offset` on. They must not be shared. */
MUST_CHECK int image_accept_in_place(struct image *image, size_t offset, struct error *error);
