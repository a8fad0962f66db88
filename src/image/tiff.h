/* A camera's EXIF data, which is a TIFF structure, read where it lies and extended at its end.
 *
 * libexif can load and save it, but moves every value in doing so. Most maker notes hold offsets
 * of their own, and do not survive that. */
#pragma once

#include "base/blob.h" /* before libexif, which defines MIN and MAX anew */

#include <libexif/exif-data.h>
#include <stdbool.h>

struct tiff_directory {
	const uint8_t *entries;
	size_t count;
};

struct tiff {
	const uint8_t *data;
	size_t size;
	ExifByteOrder order;
	struct tiff_directory directories[EXIF_IFD_COUNT]; /* a broken one is empty */
};

struct tiff_field {
	ExifTag tag;
	ExifFormat format;
	uint32_t count;
	const uint8_t *value; /* NULL if the entry is broken */
	size_t size;
};

/* Returns false unless the first directory can be read. */
bool tiff_open(const uint8_t *data, size_t size, struct tiff *ret);

struct tiff_field tiff_field(const struct tiff *tiff, ExifIfd ifd, size_t index);

/* The field's value is NULL if there is no such tag. */
struct tiff_field tiff_find(const struct tiff *tiff, ExifIfd ifd, ExifTag tag);

/* A tag's one whole number, or 0. */
uint32_t tiff_number(const struct tiff *tiff, ExifIfd ifd, ExifTag tag);

/* Appends to `output` all of `base`, with the tags of `extra` in place of its own. Both must have
 * the same byte order. To stay within `limit` bytes, padding goes and then the thumbnail. -ENOSPC
 * if that is not enough, and then nothing is appended. */
MUST_CHECK int tiff_merge(const struct tiff *base, const struct tiff *extra, bool keep_thumbnail,
			  size_t limit, struct blob *output);
