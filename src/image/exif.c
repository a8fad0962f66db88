#include "image/exif.h"

#include <libexif/exif-utils.h>

#include "base/utf8.h"
#include "image/layout.h"
#include "image/tiff.h"

/* What the segment holds before the TIFF structure. */
#define SIGNATURE "Exif\0"
#define SIGNATURE_SIZE sizeof(SIGNATURE)

/* Of a camera's data that cannot be kept whole, what is saved from each directory. */
#define SALVAGE_TAGS 64
#define SALVAGE_SIZE 256

/* The history reads "camd: trigger=button commit=no note=yes". The last tells a note from a comment
 * of the camera's own. It goes where cameras write nothing, and validators find no fault. */
#define TAG_HISTORY EXIF_TAG_DOCUMENT_NAME
#define HISTORY_BEGINNING "camd: trigger="

#define ENCODING_SIZE 8
#define UNCALIBRATED 0xffff

DEFINE_CLEANUP(ExifData *, exif_data_unref)
DEFINE_CLEANUP(ExifEntry *, exif_entry_unref)
DEFINE_CLEANUP(ExifMem *, exif_mem_unref)

/* The first EXIF segment, which is the one that readers take; its size is 0 if there is none.
 * Returns false if the bytes end before that is known. */
static bool find_segment_in(const uint8_t *at, const uint8_t *end, struct segment *ret)
{
	*ret = (struct segment){ 0 };
	while ((at = marker_find(at, end)) && end - at >= SEGMENT_HEAD) {
		size_t length = (size_t)at[2] << 8 | at[3];

		if (at[1] == SOI || at[1] == TEM) {
			at += MARKER_SIZE;
			continue;
		}
		if (at[1] == SOS || length < 2)
			return true;
		if (length > (size_t)(end - at) - MARKER_SIZE)
			return false;

		struct segment segment = { at[1], at + SEGMENT_HEAD, length - 2 };
		if (segment_is(&segment, APP1, SIGNATURE)) {
			*ret = segment;
			return true;
		}
		at = segment.body + segment.size;
	}
	return false;
}

static struct segment find_segment(const struct layout *picture)
{
	struct segment segment;

	find_segment_in(picture->start, picture->end, &segment);
	return segment;
}

static bool open_tiff(const uint8_t *body, size_t size, struct tiff *ret)
{
	return size > SIGNATURE_SIZE &&
	       tiff_open(body + SIGNATURE_SIZE, size - SIGNATURE_SIZE, ret);
}

unsigned exif_orientation(const struct layout *picture)
{
	struct segment segment = find_segment(picture);
	struct tiff tiff;

	if (!open_tiff(segment.body, segment.size, &tiff))
		return 1;
	uint32_t orientation = tiff_number(&tiff, EXIF_IFD_0, EXIF_TAG_ORIENTATION);
	return orientation >= 1 && orientation <= 8 ? orientation : 1;
}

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

struct time_tag {
	ExifIfd ifd;
	ExifTag tag;
	char text[24];
};

#define TIME_TAGS 9

/* All three of EXIF's times, because programs differ in which they show. */
static void list_times(struct date taken, struct time_tag ret[static TIME_TAGS])
{
	static const struct {
		ExifIfd ifd;
		ExifTag time, fraction, offset;
	} kinds[] = {
		{ EXIF_IFD_0, EXIF_TAG_DATE_TIME, EXIF_TAG_SUB_SEC_TIME, EXIF_TAG_OFFSET_TIME },
		{ EXIF_IFD_EXIF, EXIF_TAG_DATE_TIME_ORIGINAL, EXIF_TAG_SUB_SEC_TIME_ORIGINAL,
		  EXIF_TAG_OFFSET_TIME_ORIGINAL },
		{ EXIF_IFD_EXIF, EXIF_TAG_DATE_TIME_DIGITIZED, EXIF_TAG_SUB_SEC_TIME_DIGITIZED,
		  EXIF_TAG_OFFSET_TIME_DIGITIZED },
	};
	struct tm local = date_local(taken);
	int minutes = abs(taken.utc_offset) / 60;

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++, ret += 3) {
		ret[0] = (struct time_tag){ kinds[i].ifd, kinds[i].time, "" };
		ret[1] = (struct time_tag){ EXIF_IFD_EXIF, kinds[i].fraction, "" };
		ret[2] = (struct time_tag){ EXIF_IFD_EXIF, kinds[i].offset, "" };
		strftime(ret[0].text, sizeof(ret->text), "%Y:%m:%d %H:%M:%S", &local);
		text_format(ret[1].text, sizeof(ret->text), "%03d", (int)(taken.unix_ms % SECOND));
		text_format(ret[2].text, sizeof(ret->text), "%c%02d:%02d",
			    taken.utc_offset < 0 ? '-' : '+', minutes / 60, minutes % 60);
	}
}

static int put_times(ExifData *data, struct date taken)
{
	struct time_tag times[TIME_TAGS];

	list_times(taken, times);
	for (size_t i = 0; i < TIME_TAGS; i++)
		TRY(put_text(data->ifd[times[i].ifd], times[i].tag, times[i].text));
	return 0;
}

void exif_set_time(struct blob *jpeg, struct date taken)
{
	struct time_tag times[TIME_TAGS];
	struct segment segment;
	struct tiff tiff;

	find_segment_in(jpeg->data, jpeg->data + jpeg->size, &segment);
	if (!open_tiff(segment.body, segment.size, &tiff))
		return;
	list_times(taken, times);
	for (size_t i = 0; i < TIME_TAGS; i++) {
		struct field field = tiff_find(&tiff, times[i].ifd, times[i].tag);

		if (field.size == strlen(times[i].text) + 1)
			memcpy(jpeg->data + (field.value - jpeg->data), times[i].text, field.size);
	}

	/* Some cameras date their thumbnail too. */
	struct field second = tiff_find(&tiff, EXIF_IFD_1, times[0].tag);
	if (second.size == strlen(times[0].text) + 1)
		memcpy(jpeg->data + (second.value - jpeg->data), times[0].text, second.size);
}

void exif_set_size(struct blob *jpeg, struct resolution size)
{
	const struct {
		ExifTag tag;
		unsigned pixels;
	} sides[] = { { EXIF_TAG_PIXEL_X_DIMENSION, size.width },
		      { EXIF_TAG_PIXEL_Y_DIMENSION, size.height } };
	struct segment segment;
	struct tiff tiff;

	find_segment_in(jpeg->data, jpeg->data + jpeg->size, &segment);
	if (!open_tiff(segment.body, segment.size, &tiff))
		return;
	for (size_t i = 0; i < ARRAY_SIZE(sides); i++) {
		struct field field = tiff_find(&tiff, EXIF_IFD_EXIF, sides[i].tag);

		if (field.format == EXIF_FORMAT_SHORT && field.size == 2)
			exif_set_short(jpeg->data + (field.value - jpeg->data), tiff.order,
				       (ExifShort)sides[i].pixels);
	}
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

/* A comment begins with the name of its encoding. More programs can show ASCII. */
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
	char text[64];

	if (!label->trigger)
		return 0;
	text_format(text, sizeof(text), HISTORY_BEGINNING "%s commit=%s note=%s", label->trigger,
		    label->is_commit ? "yes" : "no", label->note[0] ? "yes" : "no");
	return put_text(data->ifd[EXIF_IFD_0], TAG_HISTORY, text);
}

static void read_note(const struct tiff *tiff, char note[static LABEL_NOTE_MAX + 1])
{
	struct field comment = tiff_find(tiff, EXIF_IFD_EXIF, EXIF_TAG_USER_COMMENT);
	size_t length = 0;

	if (comment.size <= ENCODING_SIZE)
		return;
	if (memcmp(comment.value, "ASCII\0\0", ENCODING_SIZE) == 0)
		text_format(note, LABEL_NOTE_MAX + 1, "%.*s", (int)(comment.size - ENCODING_SIZE),
			    (const char *)comment.value + ENCODING_SIZE);
	if (memcmp(comment.value, "UNICODE", ENCODING_SIZE) != 0)
		return;
	for (size_t at = ENCODING_SIZE; at + 2 <= comment.size; at += 2) {
		uint32_t code = exif_get_short(comment.value + at, tiff->order);

		if (code >= 0xd800 && code < 0xdc00 && at + 4 <= comment.size) {
			at += 2;
			code = 0x10000 +
			       ((code & 0x3ff) << 10 |
				(exif_get_short(comment.value + at, tiff->order) & 0x3ff));
		}
		if (!utf8_append(note, LABEL_NOTE_MAX, &length, code))
			break;
	}
	note[length] = '\0';
}

bool exif_read_history(const uint8_t *data, size_t size, struct history *ret)
{
	struct segment segment;
	struct tiff tiff;
	char text[64] = "";

	*ret = (struct history){ 0 };
	if (!find_segment_in(data, data + size, &segment))
		return false;
	if (!open_tiff(segment.body, segment.size, &tiff))
		return true;

	struct field history = tiff_find(&tiff, EXIF_IFD_0, TAG_HISTORY);
	if (history.value)
		text_format(text, sizeof(text), "%.*s", (int)history.size,
			    (const char *)history.value);
	sscanf(text, HISTORY_BEGINNING "%15[a-z]", ret->trigger);
	ret->is_commit = strstr(text, " commit=yes");
	/* camd 0.1.0 wrote a note and no history. Cameras fill an unused comment with blanks. */
	if (!strstr(text, " note=no"))
		read_note(&tiff, ret->note);
	if (!ret->trigger[0] && !ret->note[strspn(ret->note, " ")])
		ret->note[0] = '\0';
	return true;
}

static int put_size(ExifData *data, struct resolution size)
{
	TRY(put_short(data->ifd[EXIF_IFD_EXIF], EXIF_TAG_PIXEL_X_DIMENSION, size.width));
	return put_short(data->ifd[EXIF_IFD_EXIF], EXIF_TAG_PIXEL_Y_DIMENSION, size.height);
}

static int put_label(ExifData *data, const struct label *label, struct resolution size, bool turned)
{
	TRY(put_times(data, label->taken));
	TRY(put_text(data->ifd[EXIF_IFD_0], EXIF_TAG_IMAGE_DESCRIPTION, label->camera));
	if (label->note[0])
		TRY(put_note(data, label->note));
	if (turned)
		TRY(put_short(data->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION, 1));
	return put_size(data, size);
}

/* Whether a value means the same wherever it is put. */
static bool can_move(const struct field *field)
{
	return field->size > 0 && field->size <= SALVAGE_SIZE &&
	       exif_format_get_size(field->format) > 0 && field->tag != EXIF_TAG_MAKER_NOTE &&
	       field->tag != EXIF_TAG_EXIF_IFD_POINTER &&
	       field->tag != EXIF_TAG_GPS_INFO_IFD_POINTER &&
	       field->tag != EXIF_TAG_INTEROPERABILITY_IFD_POINTER;
}

static int salvage(ExifData *data, const struct tiff *theirs)
{
	static const ExifIfd ifds[] = { EXIF_IFD_0, EXIF_IFD_EXIF, EXIF_IFD_GPS };

	for (const ExifIfd *ifd = ifds; ifd < ifds + ARRAY_SIZE(ifds); ifd++)
		for (size_t i = 0; i < MIN(theirs->directories[*ifd].count, SALVAGE_TAGS); i++) {
			struct field field = tiff_field(theirs, *ifd, i);

			if (can_move(&field))
				TRY(put(data->ifd[*ifd], field.tag, field.format, field.value,
					field.size));
		}
	return 0;
}

/* The tags that the standard requires. Version 2.31 brought the offsets from UTC. */
static int complete(ExifData *data)
{
	ExifContent *details = data->ifd[EXIF_IFD_EXIF];

	TRY(put(details, EXIF_TAG_EXIF_VERSION, EXIF_FORMAT_UNDEFINED, "0231", 4));
	TRY(put_short(details, EXIF_TAG_COLOR_SPACE, 1)); /* sRGB */
	exif_data_set_data_type(data, EXIF_DATA_TYPE_COMPRESSED);
	exif_data_fix(data);
	return 0;
}

static int copy_tag(ExifData *data, const struct tiff *from, ExifIfd ifd, ExifTag tag)
{
	struct field field = tiff_find(from, ifd, tag);

	return can_move(&field) ? put(data->ifd[ifd], tag, field.format, field.value, field.size)
				: 0;
}

/* rpicam-still puts these into the EXIF directory, where the standard does not have them. */
static int move_misplaced(ExifData *data, const struct tiff *theirs)
{
	static const ExifTag tags[] = { EXIF_TAG_MAKE, EXIF_TAG_MODEL, EXIF_TAG_SOFTWARE };

	for (const ExifTag *tag = tags; tag < tags + ARRAY_SIZE(tags); tag++) {
		struct field field = tiff_find(theirs, EXIF_IFD_EXIF, *tag);

		if (can_move(&field) && !tiff_find(theirs, EXIF_IFD_0, *tag).value)
			TRY(put(data->ifd[EXIF_IFD_0], *tag, field.format, field.value,
				field.size));
	}
	return 0;
}

static bool has_profile(const struct layout *picture)
{
	for (struct segment segment = { 0 }; layout_next_segment(picture, &segment);)
		if (segment_is(&segment, APP2, "ICC_PROFILE"))
			return true;
	return false;
}

/* Adds the required tags that a camera's own data lacks, as rpicam-still's does. */
static int complete_theirs(ExifData *data, const struct tiff *theirs, const struct layout *picture)
{
	static const ExifIfd ifds[] = { EXIF_IFD_0, EXIF_IFD_EXIF };
	CLEANUP(exif_data_unrefp) ExifData *required = exif_data_new();

	if (!required)
		return -ENOMEM;
	exif_data_set_byte_order(required, theirs->order);
	if (has_profile(picture))
		TRY(put_short(required->ifd[EXIF_IFD_EXIF], EXIF_TAG_COLOR_SPACE, UNCALIBRATED));
	TRY(complete(required));
	for (const ExifIfd *ifd = ifds; ifd < ifds + ARRAY_SIZE(ifds); ifd++)
		for (unsigned i = 0; i < required->ifd[*ifd]->count; i++) {
			const ExifEntry *entry = required->ifd[*ifd]->entries[i];

			if (entry->data && !tiff_find(theirs, *ifd, entry->tag).value)
				TRY(put(data->ifd[*ifd], entry->tag, entry->format, entry->data,
					entry->size));
		}
	return move_misplaced(data, theirs);
}

/* Appends the TIFF structure: ours alone, or grafted onto theirs. */
static int append_tiff(ExifData *data, const struct tiff *theirs, bool turned, struct blob *output)
{
	CLEANUP(freep) unsigned char *saved = NULL;
	unsigned size = 0;
	struct tiff ours;

	exif_data_save_data(data, &saved, &size);
	if (!open_tiff(saved, size, &ours))
		return -ENOMEM;
	if (theirs)
		return tiff_graft(theirs, &ours, !turned, SEGMENT_MAX - SIGNATURE_SIZE, output);
	return blob_append(output, ours.data, ours.size);
}

static int append_body(const struct layout *picture, struct segment old, const struct label *label,
		       bool turned, struct blob *output)
{
	CLEANUP(exif_data_unrefp) ExifData *data = exif_data_new();
	struct tiff theirs;
	bool has_theirs = open_tiff(old.body, old.size, &theirs);

	if (!data)
		return -ENOMEM;
	if (has_theirs)
		exif_data_set_byte_order(data, theirs.order);
	TRY(put_label(data, label, picture->size, turned));
	if (has_theirs) {
		TRY(complete_theirs(data, &theirs, picture));
		int r = put_history(data, label) ?: append_tiff(data, &theirs, turned, output);

		if (r != -ENOSPC)
			return r;
		TRY(salvage(data, &theirs));
	}
	/* In this order, since libexif drops the tags that the standard does not list. */
	TRY(complete(data));
	TRY(put_history(data, label));
	return append_tiff(data, NULL, turned, output);
}

/* Returns where the segment's length belongs. */
static int begin_segment(struct blob *output)
{
	int length_at = (int)output->size + MARKER_SIZE;

	TRY(blob_append(output, (uint8_t[SEGMENT_HEAD]){ 0xff, APP1 }, SEGMENT_HEAD));
	return blob_append(output, SIGNATURE, SIGNATURE_SIZE) ?: length_at;
}

static void end_segment(struct blob *output, int length_at)
{
	exif_set_short(output->data + length_at, EXIF_BYTE_ORDER_MOTOROLA,
		       (ExifShort)(output->size - (size_t)length_at));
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

int exif_write(struct blob *jpeg, const struct label *label, bool turned)
{
	CLEANUP(blob_unrefp) struct blob *head = blob_new(IMAGE_SMALL_HEAD);
	struct layout picture;

	TRY(head ? layout_read_head(jpeg->data, jpeg->size, &picture) : -ENOMEM);
	struct segment old = find_segment(&picture);
	const uint8_t *place = old.size ? old.body - SEGMENT_HEAD : place_for_segment(&picture);
	const uint8_t *rest = old.size ? old.body + old.size : place;

	TRY(blob_append(head, picture.start, (size_t)(place - picture.start)));
	int length_at = begin_segment(head);
	TRY(length_at);
	TRY(append_body(&picture, old, label, turned, head));
	end_segment(head, length_at);
	if (old.size)
		exif_set_time(head, label->taken);
	return blob_replace_head(jpeg, (size_t)(rest - picture.start), head);
}

int exif_write_minimal(const struct layout *picture, struct blob *output)
{
	CLEANUP(exif_data_unrefp) ExifData *data = exif_data_new();
	struct segment old = find_segment(picture);
	struct time_tag times[TIME_TAGS];
	struct tiff whole;

	if (!data)
		return -ENOMEM;
	if (!open_tiff(old.body, old.size, &whole))
		return 0;
	exif_data_set_byte_order(data, whole.order);
	list_times((struct date){ 0 }, times);
	for (size_t i = 0; i < TIME_TAGS; i++)
		TRY(copy_tag(data, &whole, times[i].ifd, times[i].tag));
	TRY(copy_tag(data, &whole, EXIF_IFD_0, EXIF_TAG_IMAGE_DESCRIPTION));
	TRY(copy_tag(data, &whole, EXIF_IFD_0, EXIF_TAG_ORIENTATION));
	TRY(copy_tag(data, &whole, EXIF_IFD_EXIF, EXIF_TAG_COLOR_SPACE));
	TRY(put_size(data, picture->size));
	TRY(complete(data));

	int length_at = begin_segment(output);
	TRY(length_at);
	TRY(append_tiff(data, NULL, false, output));
	end_segment(output, length_at);
	return 0;
}
