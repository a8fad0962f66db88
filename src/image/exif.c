/* Reads a picture's EXIF data where it lies, and overwrites values there. Nothing is allocated. */
#include "image/exif.h"

#include <ctype.h>
#include <libexif/exif-utils.h>

#include "base/utf8.h"
#include "image/exif-segment.h"

bool exif_find_segment(const uint8_t *at, const uint8_t *end, struct segment *ret)
{
	*ret = (struct segment){ 0 };
	while ((at = marker_find(at, end)) && end - at >= SEGMENT_HEAD) {
		size_t length = read_u16(at + MARKER_SIZE);

		if (at[1] == SOI || at[1] == TEM) {
			at += MARKER_SIZE;
			continue;
		}
		if (at[1] == SOS || length < 2)
			return true;
		if (length > (size_t)(end - at) - MARKER_SIZE)
			return false;

		struct segment segment = segment_at(at);
		if (segment_is(&segment, APP1, SIGNATURE)) {
			*ret = segment;
			return true;
		}
		at = segment.body + segment.size;
	}
	return false;
}

bool exif_open_tiff(const uint8_t *body, size_t size, struct tiff *ret)
{
	return size > SIGNATURE_SIZE &&
	       tiff_open(body + SIGNATURE_SIZE, size - SIGNATURE_SIZE, ret);
}

struct tiff exif_tiff_of(const uint8_t *jpeg, size_t size)
{
	struct segment segment;
	struct tiff tiff;

	exif_find_segment(jpeg, jpeg + size, &segment);
	return exif_open_tiff(segment.body, segment.size, &tiff) ? tiff : (struct tiff){ 0 };
}

unsigned exif_orientation(const struct layout *picture)
{
	struct tiff tiff = exif_tiff_of(picture->start, layout_size(picture));
	uint32_t orientation = tiff_number(&tiff, EXIF_IFD_0, EXIF_TAG_ORIENTATION);

	return orientation >= 1 && orientation <= 8 ? orientation : 1;
}

/* In the order of exif_read_time(). */
static const struct time_kind {
	ExifIfd ifd;
	ExifTag time, fraction, offset;
} time_kinds[EXIF_TIMES] = {
	{ EXIF_IFD_EXIF, EXIF_TAG_DATE_TIME_ORIGINAL, EXIF_TAG_SUB_SEC_TIME_ORIGINAL,
	  EXIF_TAG_OFFSET_TIME_ORIGINAL },
	{ EXIF_IFD_EXIF, EXIF_TAG_DATE_TIME_DIGITIZED, EXIF_TAG_SUB_SEC_TIME_DIGITIZED,
	  EXIF_TAG_OFFSET_TIME_DIGITIZED },
	{ EXIF_IFD_0, EXIF_TAG_DATE_TIME, EXIF_TAG_SUB_SEC_TIME, EXIF_TAG_OFFSET_TIME },
};

static struct text_tag read_text(const struct tiff *tiff, ExifIfd ifd, ExifTag tag)
{
	struct tiff_field field = tiff_find(tiff, ifd, tag);
	struct text_tag read = { ifd, tag, "" };

	if (field.value)
		memcpy(read.text, field.value, MIN(field.size, sizeof(read.text) - 1));
	return read;
}

/* No zone is further from UTC, or off the quarter hours. */
static bool parse_offset(const char *text, int32_t *ret)
{
	struct tm zone = { 0 };

	if (!strptime(text, "%z", &zone) || labs(zone.tm_gmtoff) > 14 * HOUR / SECOND ||
	    zone.tm_gmtoff % (15 * MINUTE / SECOND) != 0)
		return false;
	*ret = (int32_t)zone.tm_gmtoff;
	return true;
}

bool exif_read_time(const struct blob *jpeg, unsigned which, struct shown_time *ret)
{
	const struct time_kind *kind = &time_kinds[which];
	struct tiff tiff = exif_tiff_of(jpeg->data, jpeg->size);
	struct text_tag time = read_text(&tiff, kind->ifd, kind->time);
	struct text_tag fraction = read_text(&tiff, EXIF_IFD_EXIF, kind->fraction);
	struct tm local = { 0 };

	if (!strptime(time.text, "%Y:%m:%d %T", &local) && !strptime(time.text, "%F %T", &local))
		return false;
	/* timegm() would take 30 February for 2 March. */
	int day = local.tm_mday;
	*ret = (struct shown_time){ .shown = timegm(&local) * SECOND };
	const char *digit = fraction.text;
	for (msec_t scale = 100; isdigit((unsigned char)*digit); scale /= 10)
		ret->shown += (*digit++ - '0') * scale;
	ret->has_offset =
		parse_offset(read_text(&tiff, EXIF_IFD_EXIF, kind->offset).text, &ret->utc_offset);
	return local.tm_mday == day;
}

void exif_list_times(struct date taken, struct text_tag ret[static TIME_TAGS])
{
	struct tm local = date_local(taken);
	int minutes = abs(taken.utc_offset) / 60;

	for (size_t i = 0; i < EXIF_TIMES; i++, ret += 3) {
		ret[0] = (struct text_tag){ time_kinds[i].ifd, time_kinds[i].time, "" };
		ret[1] = (struct text_tag){ EXIF_IFD_EXIF, time_kinds[i].fraction, "" };
		ret[2] = (struct text_tag){ EXIF_IFD_EXIF, time_kinds[i].offset, "" };
		strftime(ret[0].text, sizeof(ret->text), "%Y:%m:%d %H:%M:%S", &local);
		text_format(ret[1].text, sizeof(ret->text), "%03d", (int)(taken.unix_ms % SECOND));
		text_format(ret[2].text, sizeof(ret->text), "%c%02d:%02d",
			    taken.utc_offset < 0 ? '-' : '+', minutes / 60, minutes % 60);
	}
}

/* Overwrites a tag's value, if that has just this size. */
static void overwrite(struct blob *jpeg, struct tiff_field field, const void *value, size_t size)
{
	if (field.size == size)
		memcpy(jpeg->data + (field.value - jpeg->data), value, size);
}

void exif_set_time(struct blob *jpeg, struct date taken)
{
	struct tiff tiff = exif_tiff_of(jpeg->data, jpeg->size);
	struct text_tag times[TIME_TAGS + 1];

	exif_list_times(taken, times);
	/* Some cameras date their thumbnail too. */
	times[TIME_TAGS] = times[0];
	times[TIME_TAGS].ifd = EXIF_IFD_1;
	times[TIME_TAGS].tag = EXIF_TAG_DATE_TIME;
	for (size_t i = 0; i < ARRAY_SIZE(times); i++)
		overwrite(jpeg, tiff_find(&tiff, times[i].ifd, times[i].tag), times[i].text,
			  strlen(times[i].text) + 1);
}

void exif_set_size(struct blob *jpeg, struct resolution size)
{
	static const ExifTag tags[] = { EXIF_TAG_PIXEL_X_DIMENSION, EXIF_TAG_PIXEL_Y_DIMENSION };
	struct tiff tiff = exif_tiff_of(jpeg->data, jpeg->size);

	for (size_t i = 0; i < ARRAY_SIZE(tags); i++) {
		struct tiff_field field = tiff_find(&tiff, EXIF_IFD_EXIF, tags[i]);
		uint8_t value[2];

		exif_set_short(value, tiff.order, (ExifShort)(i == 0 ? size.width : size.height));
		if (field.format == EXIF_FORMAT_SHORT)
			overwrite(jpeg, field, value, sizeof(value));
	}
}

static void read_note(const struct tiff *tiff, char note[static LABEL_NOTE_MAX + 1])
{
	struct tiff_field comment = tiff_find(tiff, EXIF_IFD_EXIF, EXIF_TAG_USER_COMMENT);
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
	char text[HISTORY_SIZE] = "";

	*ret = (struct history){ 0 };
	if (!exif_find_segment(data, data + size, &segment))
		return false;
	if (!exif_open_tiff(segment.body, segment.size, &tiff))
		return true;

	struct tiff_field history = tiff_find(&tiff, EXIF_IFD_0, TAG_HISTORY);
	if (history.value)
		text_format(text, sizeof(text), "%.*s", (int)history.size,
			    (const char *)history.value);
	bool may_have_note = history_parse(text, ret);
	/* camd 0.1.0 wrote a note and no history. Cameras fill an unused comment with blanks. */
	if (may_have_note)
		read_note(&tiff, ret->note);
	if (!ret->trigger[0] && !ret->note[strspn(ret->note, " ")])
		ret->note[0] = '\0';
	return true;
}
