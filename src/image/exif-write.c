/* Makes a new EXIF segment. libexif lays out camd's own tags, and tiff.c adds them to the camera's.
 */
#include "image/exif.h"

#include <libexif/exif-utils.h>

#include "base/utf8.h"
#include "image/exif-segment.h"

/* If a camera's EXIF data cannot be kept whole, this many tags of up to this size are saved from
 * each directory. */
#define SALVAGE_TAGS 64
#define SALVAGE_SIZE 256

#define UNCALIBRATED 0xffff

DEFINE_CLEANUP(ExifData *, exif_data_unref)
DEFINE_CLEANUP(ExifEntry *, exif_entry_unref)
DEFINE_CLEANUP(ExifMem *, exif_mem_unref)

/* The first value that a tag is given stays. */
static int put(ExifContent *directory, ExifTag tag, ExifFormat format, const void *value,
	       size_t size)
{
	CLEANUP(exif_mem_unrefp) ExifMem *heap = exif_mem_new_default();
	CLEANUP(exif_entry_unrefp) ExifEntry *entry = exif_entry_new_mem(heap);

	if (!heap || !entry)
		return -ENOMEM;
	entry->data = exif_mem_alloc(heap, (ExifLong)size);
	if (!entry->data)
		return -ENOMEM;
	memcpy(entry->data, value, size);
	entry->tag = tag;
	entry->format = format;
	entry->size = (unsigned)size;
	entry->components = size / exif_format_get_size(format);
	exif_content_add_entry(directory, entry);
	return exif_content_get_entry(directory, tag) ? 0 : -ENOMEM;
}

static int put_text(ExifContent *directory, ExifTag tag, const char *text)
{
	return put(directory, tag, EXIF_FORMAT_ASCII, text, strlen(text) + 1);
}

static int put_short(ExifContent *directory, ExifTag tag, unsigned number)
{
	uint8_t value[2];

	exif_set_short(value, exif_data_get_byte_order(directory->parent), (ExifShort)number);
	return put(directory, tag, EXIF_FORMAT_SHORT, value, sizeof(value));
}

static int append_short(struct blob *blob, ExifByteOrder order, uint32_t number)
{
	uint8_t bytes[2];

	exif_set_short(bytes, order, (ExifShort)number);
	return blob_append(blob, bytes, sizeof(bytes));
}

static int append_utf16(struct blob *blob, ExifByteOrder order, const char *text)
{
	while (*text) {
		uint32_t code = utf8_next(&text);

		if (code > 0xffff) {
			TRY(append_short(blob, order, 0xd800 | (code - 0x10000) >> 10));
			code = 0xdc00 | (code & 0x3ff);
		}
		TRY(append_short(blob, order, code));
	}
	return 0;
}

/* A note that allows it is written as ASCII, which more programs can show. */
static int put_note(ExifData *data, const char *note)
{
	CLEANUP(blob_unrefp) struct blob *comment = blob_new(ENCODING_SIZE + 2 * strlen(note));
	size_t ascii = 0;

	if (!comment)
		return -ENOMEM;
	while (note[ascii] && (uint8_t)note[ascii] < 0x80)
		ascii++;
	TRY(blob_append(comment, note[ascii] ? "UNICODE" : "ASCII\0\0", ENCODING_SIZE));
	TRY(note[ascii] ? append_utf16(comment, exif_data_get_byte_order(data), note)
			: blob_append(comment, note, ascii));
	return put(data->ifd[EXIF_IFD_EXIF], EXIF_TAG_USER_COMMENT, EXIF_FORMAT_UNDEFINED,
		   comment->data, comment->size);
}

static int put_history(ExifData *data, const struct label *label)
{
	char text[HISTORY_SIZE];

	if (!label->trigger)
		return 0;
	history_format(label, text);
	return put_text(data->ifd[EXIF_IFD_0], TAG_HISTORY, text);
}

static int put_size(ExifData *data, struct resolution size)
{
	TRY(put_short(data->ifd[EXIF_IFD_EXIF], EXIF_TAG_PIXEL_X_DIMENSION, size.width));
	return put_short(data->ifd[EXIF_IFD_EXIF], EXIF_TAG_PIXEL_Y_DIMENSION, size.height);
}

static int put_label(ExifData *data, const struct label *label, struct resolution size,
		     bool is_transformed)
{
	struct text_tag times[TIME_TAGS];

	exif_list_times(label->taken, times);
	for (size_t i = 0; i < TIME_TAGS; i++)
		TRY(put_text(data->ifd[times[i].ifd], times[i].tag, times[i].text));
	TRY(put_text(data->ifd[EXIF_IFD_0], EXIF_TAG_IMAGE_DESCRIPTION, label->camera));
	if (label->note[0])
		TRY(put_note(data, label->note));
	if (is_transformed)
		TRY(put_short(data->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION, 1));
	return put_size(data, size);
}

/* Copies a camera's tag, if its value means the same wherever it is put. */
static int put_field(ExifContent *directory, struct tiff_field field)
{
	if (field.size == 0 || field.size > SALVAGE_SIZE ||
	    exif_format_get_size(field.format) == 0 || field.tag == EXIF_TAG_MAKER_NOTE ||
	    field.tag == EXIF_TAG_EXIF_IFD_POINTER || field.tag == EXIF_TAG_GPS_INFO_IFD_POINTER ||
	    field.tag == EXIF_TAG_INTEROPERABILITY_IFD_POINTER)
		return 0;
	return put(directory, field.tag, field.format, field.value, field.size);
}

static int salvage(ExifData *data, const struct tiff *theirs)
{
	static const ExifIfd ifds[] = { EXIF_IFD_0, EXIF_IFD_EXIF, EXIF_IFD_GPS };

	for (const ExifIfd *ifd = ifds; ifd < ifds + ARRAY_SIZE(ifds); ifd++)
		for (size_t i = 0; i < MIN(theirs->directories[*ifd].count, SALVAGE_TAGS); i++)
			TRY(put_field(data->ifd[*ifd], tiff_field(theirs, *ifd, i)));
	return 0;
}

/* Adds the tags that the standard requires, unless `theirs` has them. exif_data_fix() would too,
 * but takes longer than all other work on a passed-on picture. */
static int put_required(ExifData *data, const struct tiff *theirs)
{
	static const struct required {
		ExifIfd ifd;
		ExifTag tag;
		ExifFormat format;
		uint8_t size;
		uint8_t value[8]; /* big-endian */
	} tags[] = {
		{ EXIF_IFD_0,
		  EXIF_TAG_X_RESOLUTION,
		  EXIF_FORMAT_RATIONAL,
		  8,
		  { [3] = 72, [7] = 1 } },
		{ EXIF_IFD_0,
		  EXIF_TAG_Y_RESOLUTION,
		  EXIF_FORMAT_RATIONAL,
		  8,
		  { [3] = 72, [7] = 1 } },
		{ EXIF_IFD_0, EXIF_TAG_RESOLUTION_UNIT, EXIF_FORMAT_SHORT, 2, { 0, 2 } }, /* inch */
		{ EXIF_IFD_0, EXIF_TAG_YCBCR_POSITIONING, EXIF_FORMAT_SHORT, 2, { 0, 1 } },
		/* Version 2.31 brought the offsets from UTC. */
		{ EXIF_IFD_EXIF, EXIF_TAG_EXIF_VERSION, EXIF_FORMAT_UNDEFINED, 4, "0231" },
		{ EXIF_IFD_EXIF, EXIF_TAG_COMPONENTS_CONFIGURATION, EXIF_FORMAT_UNDEFINED, 4,
		  "\1\2\3" },
		{ EXIF_IFD_EXIF, EXIF_TAG_FLASH_PIX_VERSION, EXIF_FORMAT_UNDEFINED, 4, "0100" },
		{ EXIF_IFD_EXIF, EXIF_TAG_COLOR_SPACE, EXIF_FORMAT_SHORT, 2, { 0, 1 } }, /* sRGB */
	};

	for (size_t i = 0; i < ARRAY_SIZE(tags); i++) {
		struct required tag = tags[i];

		exif_array_set_byte_order(tag.format, tag.value, 1, EXIF_BYTE_ORDER_MOTOROLA,
					  exif_data_get_byte_order(data));
		if (!theirs || !tiff_find(theirs, tag.ifd, tag.tag).value)
			TRY(put(data->ifd[tag.ifd], tag.tag, tag.format, tag.value, tag.size));
	}
	return 0;
}

/* Corrects the tags that were copied from a camera, and drops those that the standard does not
 * list. */
static void fix_copied_tags(ExifData *data)
{
	exif_data_set_data_type(data, EXIF_DATA_TYPE_COMPRESSED);
	exif_data_fix(data);
}

static bool has_profile(const struct layout *picture)
{
	for (struct segment segment = { 0 }; layout_next_segment(picture, &segment);)
		if (segment_is(&segment, APP2, "ICC_PROFILE"))
			return true;
	return false;
}

/* Adds the required tags that a camera's own data lacks, as rpicam-still's does. That program also
 * puts three tags into the EXIF directory, where the standard does not have them. */
static int complete_theirs(ExifData *data, const struct tiff *theirs, const struct layout *picture)
{
	static const ExifTag misplaced[] = { EXIF_TAG_MAKE, EXIF_TAG_MODEL, EXIF_TAG_SOFTWARE };

	if (has_profile(picture) && !tiff_find(theirs, EXIF_IFD_EXIF, EXIF_TAG_COLOR_SPACE).value)
		TRY(put_short(data->ifd[EXIF_IFD_EXIF], EXIF_TAG_COLOR_SPACE, UNCALIBRATED));
	TRY(put_required(data, theirs));
	for (const ExifTag *tag = misplaced; tag < misplaced + ARRAY_SIZE(misplaced); tag++)
		if (!tiff_find(theirs, EXIF_IFD_0, *tag).value)
			TRY(put_field(data->ifd[EXIF_IFD_0],
				      tiff_find(theirs, EXIF_IFD_EXIF, *tag)));
	return 0;
}

/* Appends a segment with our tags: alone, or added to theirs. After -ENOSPC, nothing is appended.
 */
static int append_segment(ExifData *data, const struct tiff *theirs, bool is_transformed,
			  struct blob *output)
{
	CLEANUP(freep) unsigned char *saved = NULL;
	CLEANUP(blob_unrefp) struct blob *body = blob_new(IMAGE_SMALL_HEAD);
	unsigned size = 0;
	struct tiff ours;

	exif_data_save_data(data, &saved, &size);
	if (!body || !exif_open_tiff(saved, size, &ours))
		return -ENOMEM;
	TRY(blob_append(body, saved, theirs ? SIGNATURE_SIZE : size));
	if (theirs)
		TRY(tiff_merge(theirs, &ours, !is_transformed, SEGMENT_MAX - SIGNATURE_SIZE, body));
	return segment_append(output, APP1, body->data, body->size);
}

static int append_label(const struct layout *picture, struct segment old, const struct label *label,
			bool is_transformed, struct blob *output)
{
	CLEANUP(exif_data_unrefp) ExifData *data = exif_data_new();
	struct tiff theirs;
	bool has_theirs = exif_open_tiff(old.body, old.size, &theirs);

	if (!data)
		return -ENOMEM;
	if (has_theirs)
		exif_data_set_byte_order(data, theirs.order);
	TRY(put_label(data, label, picture->size, is_transformed));
	if (has_theirs) {
		TRY(complete_theirs(data, &theirs, picture));
		int r = put_history(data, label)
				?: append_segment(data, &theirs, is_transformed, output);

		if (r != -ENOSPC)
			return r;
		TRY(salvage(data, &theirs));
	}
	TRY(put_required(data, NULL));
	if (has_theirs)
		fix_copied_tags(data);
	/* The history comes last, because the standard does not list its tag. */
	TRY(put_history(data, label));
	return append_segment(data, NULL, is_transformed, output);
}

/* JFIF and EXIF both want to be first. Readers are used to finding them in this order. */
static const uint8_t *place_for_segment(const struct layout *picture)
{
	const uint8_t *place = picture->start + MARKER_SIZE;
	struct segment segment = { 0 };

	while (layout_next_segment(picture, &segment) && segment.marker == APP0)
		place = segment.body + segment.size;
	return place;
}

int exif_write(struct blob *jpeg, const struct label *label, bool is_transformed)
{
	CLEANUP(blob_unrefp) struct blob *head = blob_new(IMAGE_SMALL_HEAD);
	struct layout picture;
	struct segment old;

	TRY(head ? layout_read_head(jpeg->data, jpeg->size, &picture) : -ENOMEM);
	exif_find_segment(picture.start, picture.end, &old);
	const uint8_t *place = old.size ? old.body - SEGMENT_HEAD : place_for_segment(&picture);
	const uint8_t *rest = old.size ? old.body + old.size : place;

	TRY(blob_append(head, picture.start, (size_t)(place - picture.start)));
	TRY(append_label(&picture, old, label, is_transformed, head));
	if (old.size)
		exif_set_time(head, label->taken);
	return blob_replace_head(jpeg, (size_t)(rest - picture.start), head);
}

int exif_write_minimal(const struct layout *picture, struct blob *output)
{
	CLEANUP(exif_data_unrefp) ExifData *data = exif_data_new();
	struct tiff whole = exif_tiff_of(picture->start, layout_size(picture));
	struct text_tag tags[TIME_TAGS + 3] = {
		[TIME_TAGS] = { EXIF_IFD_0, EXIF_TAG_IMAGE_DESCRIPTION, "" },
		{ EXIF_IFD_0, EXIF_TAG_ORIENTATION, "" },
		{ EXIF_IFD_EXIF, EXIF_TAG_COLOR_SPACE, "" },
	};

	if (!data)
		return -ENOMEM;
	if (!whole.data)
		return 0;
	exif_data_set_byte_order(data, whole.order);
	exif_list_times((struct date){ 0 }, tags);
	for (size_t i = 0; i < ARRAY_SIZE(tags); i++)
		TRY(put_field(data->ifd[tags[i].ifd], tiff_find(&whole, tags[i].ifd, tags[i].tag)));
	TRY(put_size(data, picture->size));
	TRY(put_required(data, NULL));
	fix_copied_tags(data);
	return append_segment(data, NULL, false, output);
}

static int copy_tags(ExifData *data, const struct tiff *theirs, ExifIfd ifd, const ExifTag *tags,
		     size_t count)
{
	for (size_t i = 0; i < count; i++)
		TRY(put_field(data->ifd[ifd], tiff_find(theirs, ifd, tags[i])));
	return 0;
}

int exif_write_camera(const struct layout *picture, struct blob *output)
{
	static const ExifTag maker[] = { EXIF_TAG_MAKE, EXIF_TAG_MODEL, EXIF_TAG_SOFTWARE,
					 EXIF_TAG_ARTIST, EXIF_TAG_COPYRIGHT };
	static const ExifTag exposure[] = {
		EXIF_TAG_EXPOSURE_TIME,
		EXIF_TAG_FNUMBER,
		EXIF_TAG_EXPOSURE_PROGRAM,
		EXIF_TAG_ISO_SPEED_RATINGS,
		EXIF_TAG_SHUTTER_SPEED_VALUE,
		EXIF_TAG_APERTURE_VALUE,
		EXIF_TAG_EXPOSURE_BIAS_VALUE,
		EXIF_TAG_METERING_MODE,
		EXIF_TAG_FLASH,
		EXIF_TAG_FOCAL_LENGTH,
		EXIF_TAG_COLOR_SPACE,
		EXIF_TAG_EXPOSURE_MODE,
		EXIF_TAG_WHITE_BALANCE,
		EXIF_TAG_BODY_SERIAL_NUMBER,
		EXIF_TAG_LENS_MAKE,
		EXIF_TAG_LENS_MODEL,
	};
	static const ExifTag place[] = {
		EXIF_TAG_GPS_VERSION_ID,    EXIF_TAG_GPS_LATITUDE_REF, EXIF_TAG_GPS_LATITUDE,
		EXIF_TAG_GPS_LONGITUDE_REF, EXIF_TAG_GPS_LONGITUDE,    EXIF_TAG_GPS_ALTITUDE_REF,
		EXIF_TAG_GPS_ALTITUDE,
	};
	CLEANUP(exif_data_unrefp) ExifData *data = exif_data_new();
	struct tiff theirs = exif_tiff_of(picture->start, layout_size(picture));

	if (!data)
		return -ENOMEM;
	if (!theirs.data)
		return 0;
	exif_data_set_byte_order(data, theirs.order);
	TRY(copy_tags(data, &theirs, EXIF_IFD_0, maker, ARRAY_SIZE(maker)));
	TRY(copy_tags(data, &theirs, EXIF_IFD_EXIF, exposure, ARRAY_SIZE(exposure)));
	TRY(copy_tags(data, &theirs, EXIF_IFD_GPS, place, ARRAY_SIZE(place)));
	TRY(complete_theirs(data, &theirs, picture));
	return append_segment(data, NULL, false, output);
}
