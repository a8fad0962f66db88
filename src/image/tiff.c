#include "image/tiff.h"

#include <errno.h>
#include <libexif/exif-utils.h>
#include <string.h>

/* The header holds the byte order, the number 42 and the first directory's offset. A directory
 * holds a count, the entries and the next one's offset. An entry holds a tag, a format, a count,
 * and either the value or its offset. */
#define HEADER_SIZE 8
#define HEADER_LINK 4
#define COUNT_SIZE 2
#define LINK_SIZE 4
#define ENTRY_SIZE 12
#define ENTRY_VALUE 8

static const uint8_t *part(const struct tiff *tiff, uint64_t offset, uint64_t size)
{
	return offset >= HEADER_SIZE && offset + size <= tiff->size ? tiff->data + offset : NULL;
}

static size_t end_of(const struct tiff *tiff, const uint8_t *start, size_t size)
{
	return start ? (size_t)(start - tiff->data) + size : 0;
}

static size_t directory_size(size_t count)
{
	return COUNT_SIZE + count * ENTRY_SIZE + LINK_SIZE;
}

static void open_directory(struct tiff *tiff, ExifIfd ifd, uint32_t offset)
{
	const uint8_t *start = part(tiff, offset, COUNT_SIZE);
	size_t count = start ? exif_get_short(start, tiff->order) : 0;

	if (count > 0 && part(tiff, offset, directory_size(count)))
		tiff->directories[ifd] = (struct tiff_directory){ start + COUNT_SIZE, count };
}

static const uint8_t *entry_at(const struct tiff *tiff, ExifIfd ifd, size_t index)
{
	return tiff->directories[ifd].entries + index * ENTRY_SIZE;
}

struct tiff_field tiff_field(const struct tiff *tiff, ExifIfd ifd, size_t index)
{
	const uint8_t *entry = entry_at(tiff, ifd, index);
	struct tiff_field field = {
		.tag = exif_get_short(entry, tiff->order),
		.format = exif_get_short(entry + 2, tiff->order),
		.count = exif_get_long(entry + 4, tiff->order),
		.value = entry + ENTRY_VALUE,
	};
	/* libexif does not know the newer formats, in which only the count says anything. */
	uint64_t size = (uint64_t)field.count * (exif_format_get_size(field.format) ?: 1);

	if (size > LINK_SIZE)
		field.value = part(tiff, exif_get_long(field.value, tiff->order), size);
	field.size = field.value ? (size_t)size : 0;
	return field;
}

struct tiff_field tiff_find(const struct tiff *tiff, ExifIfd ifd, ExifTag tag)
{
	for (size_t i = 0; i < tiff->directories[ifd].count; i++)
		if (exif_get_short(entry_at(tiff, ifd, i), tiff->order) == tag)
			return tiff_field(tiff, ifd, i);
	return (struct tiff_field){ 0 };
}

uint32_t tiff_number(const struct tiff *tiff, ExifIfd ifd, ExifTag tag)
{
	struct tiff_field field = tiff_find(tiff, ifd, tag);

	if (!field.value || field.count != 1)
		return 0;
	if (field.format == EXIF_FORMAT_SHORT)
		return exif_get_short(field.value, tiff->order);
	return exif_get_long(field.value, tiff->order);
}

bool tiff_open(const uint8_t *data, size_t size, struct tiff *ret)
{
	*ret = (struct tiff){ .data = data, .size = size, .order = EXIF_BYTE_ORDER_MOTOROLA };
	if (size < HEADER_SIZE)
		return false;
	if (memcmp(data, "II*\0", 4) == 0)
		ret->order = EXIF_BYTE_ORDER_INTEL;
	else if (memcmp(data, "MM\0*", 4) != 0)
		return false;

	open_directory(ret, EXIF_IFD_0, exif_get_long(data + HEADER_LINK, ret->order));
	size_t count = ret->directories[EXIF_IFD_0].count;
	if (count == 0)
		return false;
	open_directory(ret, EXIF_IFD_1,
		       exif_get_long(entry_at(ret, EXIF_IFD_0, count), ret->order));
	open_directory(ret, EXIF_IFD_EXIF, tiff_number(ret, EXIF_IFD_0, EXIF_TAG_EXIF_IFD_POINTER));
	open_directory(ret, EXIF_IFD_GPS,
		       tiff_number(ret, EXIF_IFD_0, EXIF_TAG_GPS_INFO_IFD_POINTER));
	open_directory(ret, EXIF_IFD_INTEROPERABILITY,
		       tiff_number(ret, EXIF_IFD_EXIF, EXIF_TAG_INTEROPERABILITY_IFD_POINTER));
	return true;
}

/* Where the last directory or value ends. */
static size_t end_of_tags(const struct tiff *tiff)
{
	size_t end = HEADER_SIZE;

	for (ExifIfd ifd = 0; ifd < EXIF_IFD_COUNT; ifd++) {
		const struct tiff_directory *directory = &tiff->directories[ifd];
		size_t size = directory_size(directory->count) - COUNT_SIZE;

		end = MAX(end, end_of(tiff, directory->entries, size));
		for (size_t i = 0; i < directory->count; i++) {
			struct tiff_field field = tiff_field(tiff, ifd, i);

			end = MAX(end, end_of(tiff, field.value, field.size));
		}
	}
	return end;
}

/* Whether the base can be cut to `room` bytes. Some cameras pad it to the segment's limit. */
static bool can_cut(const struct tiff *base, size_t room, bool *keep_thumbnail)
{
	size_t start = tiff_number(base, EXIF_IFD_1, EXIF_TAG_JPEG_INTERCHANGE_FORMAT);
	size_t size = tiff_number(base, EXIF_IFD_1, EXIF_TAG_JPEG_INTERCHANGE_FORMAT_LENGTH);
	size_t end = end_of(base, part(base, start, size), size);

	if (end > room)
		*keep_thumbnail = false;
	for (size_t i = room; i < base->size; i++)
		if (base->data[i] != 0x00 && base->data[i] != 0xff && (i < start || i >= end))
			return false;
	return end_of_tags(base) <= room;
}

static int by_tag(const void *a, const void *b, void *order)
{
	return exif_get_short(a, *(ExifByteOrder *)order) -
	       exif_get_short(b, *(ExifByteOrder *)order);
}

struct merge {
	const struct tiff *base;
	const struct tiff *extra;
	uint8_t *data;
	uint32_t extra_at;
	uint32_t exif_at;
};

/* Writes a directory with the entries of `base` and `extra`, and returns where its link to the next
 * belongs. */
static uint8_t *merge_directory(const struct merge *merge, ExifIfd ifd, uint32_t offset)
{
	ExifByteOrder order = merge->base->order;
	uint8_t *entries = merge->data + offset + COUNT_SIZE;
	size_t count = 0;

	for (size_t i = 0; i < merge->extra->directories[ifd].count; i++) {
		struct tiff_field field = tiff_field(merge->extra, ifd, i);
		uint8_t *entry = entries + count++ * ENTRY_SIZE;

		memcpy(entry, entry_at(merge->extra, ifd, i), ENTRY_SIZE);
		if (field.tag == EXIF_TAG_EXIF_IFD_POINTER)
			exif_set_long(entry + ENTRY_VALUE, order, merge->exif_at);
		else if (field.size > LINK_SIZE)
			exif_set_long(entry + ENTRY_VALUE, order,
				      merge->extra_at + exif_get_long(entry + ENTRY_VALUE, order));
	}
	for (size_t i = 0; i < merge->base->directories[ifd].count; i++) {
		struct tiff_field field = tiff_field(merge->base, ifd, i);

		/* A tag that the camera has put into the wrong directory is replaced too. */
		if (field.value && !tiff_find(merge->extra, EXIF_IFD_0, field.tag).value &&
		    !tiff_find(merge->extra, EXIF_IFD_EXIF, field.tag).value)
			memcpy(entries + count++ * ENTRY_SIZE, entry_at(merge->base, ifd, i),
			       ENTRY_SIZE);
	}
	qsort_r(entries, count, ENTRY_SIZE, by_tag, &order);
	exif_set_short(merge->data + offset, order, (ExifShort)count);
	return entries + count * ENTRY_SIZE;
}

static size_t merged_size(const struct tiff *base, const struct tiff *extra, ExifIfd ifd)
{
	return directory_size(base->directories[ifd].count + extra->directories[ifd].count);
}

/* TIFF wants each part at an even offset. */
static size_t even(size_t size)
{
	return size + size % 2;
}

int tiff_merge(const struct tiff *base, const struct tiff *extra, bool keep_thumbnail, size_t limit,
	       struct blob *output)
{
	const uint8_t *thumbnail = base->directories[EXIF_IFD_1].entries;
	size_t first_size = merged_size(base, extra, EXIF_IFD_0);
	size_t added = even(extra->size) + merged_size(base, extra, EXIF_IFD_EXIF) + first_size;

	if (added > limit)
		return -ENOSPC;
	size_t kept = MIN(base->size, (limit - added) / 2 * 2);
	if (kept < base->size && !can_cut(base, kept, &keep_thumbnail))
		return -ENOSPC;

	size_t size = even(kept) + added;
	TRY(blob_reserve(output, size));
	struct merge merge = {
		.base = base,
		.extra = extra,
		.data = memset(output->data + output->size, 0, size),
		.extra_at = (uint32_t)even(kept),
		.exif_at = (uint32_t)(even(kept) + even(extra->size)),
	};
	memcpy(merge.data, base->data, kept);
	memcpy(merge.data + merge.extra_at, extra->data, extra->size);
	merge_directory(&merge, EXIF_IFD_EXIF, merge.exif_at);

	uint32_t first_at = (uint32_t)(size - first_size);
	uint8_t *link = merge_directory(&merge, EXIF_IFD_0, first_at);
	if (thumbnail && keep_thumbnail)
		exif_set_long(link, base->order, (uint32_t)(thumbnail - COUNT_SIZE - base->data));
	exif_set_long(merge.data + HEADER_LINK, base->order, first_at);
	output->size += size;
	return 0;
}
