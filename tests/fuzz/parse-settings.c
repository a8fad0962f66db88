/* The values of keys that are put to work later, and the files that they name. fuzz-config reads
 * them too, but does nothing with them. */
#include <endian.h>

#include "base/utf8.h"
#include "image/caption-text.h"
#include "image/logo-pixels.h"
#include "image/mask.h"
#include "parsers.h"
#include "schedule/parse.h"
#include "schedule/period.h"

#define NEW_YEAR_2027 (1798761600 * SECOND)

/* The lines are hours, days, a latitude and a longitude. */
void parse_calendar(char *text, size_t size)
{
	msec_t time = NEW_YEAR_2027 + checksum_add(0, text, size) % (365 * DAY / MINUTE) * MINUTE;
	struct calendar calendar = { 0 };
	struct error error = { 0 };

	if (hours_parse(next_line(&text), &calendar.hours, &error) < 0 ||
	    days_off_parse(next_line(&text), &calendar.days_off, &error) < 0 ||
	    latitude_parse(next_line(&text), &calendar.location.latitude, &error) < 0 ||
	    longitude_parse(next_line(&text), &calendar.location.longitude, &error) < 0) {
		REQUIRE(error.text[0]);
		return;
	}

	struct window window = calendar_window(&calendar, time);
	REQUIRE(window.closes > time);
	REQUIRE(calendar_is_open(&calendar, time) == (window.opens <= time));
	if (window.closes != FOREVER)
		REQUIRE(calendar_is_open(&calendar, window.opens) &&
			calendar_is_open(&calendar, window.closes - 1));

	REQUIRE((calendar_last_open(&calendar, time, time + DAY) > time) ==
		(window.opens < time + DAY));

	struct period day = period_around(PERIOD_DAY, &calendar, time);
	REQUIRE(day.since <= time && time < day.until && day.complete_at <= day.until);
}

static unsigned count_lines(const char *text)
{
	unsigned count = 1;

	for (; (text = strchr(text, '\n')); text++)
		count++;
	return count;
}

/* Whether it is UTF-8 that has no control character but line ends. */
static bool is_printable(const char *text)
{
	while (*text) {
		bool is_replacement = text_starts_with(text, "\ufffd");
		uint32_t code = utf8_next(&text);

		if (code == UTF8_INVALID ? !is_replacement : code < ' ' && code != '\n')
			return false;
	}
	return true;
}

/* The first line is the caption, the second a note, and the rest the file "f". */
void parse_caption(char *text, size_t size)
{
	const char *end = text + size;
	const char *caption = next_line(&text);
	const struct label label = { { NEW_YEAR_2027, 3600 },
				     "roof",
				     next_line(&text),
				     .is_time_wrong = size % 4 == 0,
				     .series = { 1, "left\twing" } };
	struct caption_text fixed;
	struct caption_text whole;
	struct error error = { 0 };

	/* A slash leads out of the scratch folder, and camd would wait for an empty file to fill.
	 */
	if (strchr(caption, '/') || text == end || strlen(caption) > CAPTION_TEXT_MAX)
		return;
	scratch_put("f", text, (size_t)(end - text));
	int r = caption_text_fixed(caption, &label, &fixed, &error);
	REQUIRE(r == 0 || error.text[0]);
	REQUIRE(caption_text_whole(caption, &label, &whole, &error) == r);
	if (r < 0)
		return;
	REQUIRE(count_lines(whole.text) <= MAX(count_lines(fixed.text), CAPTION_LINES_MAX));
	if (is_printable(caption) && is_printable(fixed.text))
		REQUIRE(is_printable(whole.text));
}

/* Gives each chunk its right checksum, without which libpng would read no changed one. */
static void mend_checksums(uint8_t *png, size_t size)
{
	for (size_t at = 8; at + 12 <= size;) {
		uint32_t length;
		uint32_t sum = UINT32_MAX;

		memcpy(&length, png + at, sizeof(length));
		if (be32toh(length) > size - at - 12)
			return;
		size_t end = at + 8 + be32toh(length);
		for (at += 4; at < end; at++) {
			sum ^= png[at];
			for (int bit = 0; bit < 8; bit++)
				sum = sum >> 1 ^ (sum & 1 ? 0xedb88320 : 0);
		}
		memcpy(png + at, &(uint32_t){ htobe32(~sum) }, sizeof(sum));
		at += sizeof(sum);
	}
}

/* Painting relies on no colour exceeding its alpha. */
void parse_logo(char *text, size_t size)
{
	const struct blob file = { .data = (uint8_t *)text, .size = size };
	const struct resolution fit = { 1 + size % 13, 1 + size % 7 };
	CLEANUP(logo_pixels_clear) struct logo_pixels pixels = { 0 };
	CLEANUP(layer_clear) struct layer layer = { 0 };
	struct error error = { 0 };

	mend_checksums(file.data, size);
	if (logo_decode(&file, "logo", &pixels, &error) < 0) {
		REQUIRE(error.text[0]);
		return;
	}
	REQUIRE((uint64_t)pixels.size.width * pixels.size.height <= (uint64_t)LOGO_PIXELS_MAX);
	REQUIRE(logo_scale(&pixels, fit, &layer) == 0);
	REQUIRE(layer.rgba->size == (size_t)4 * fit.width * fit.height);
	for (size_t i = 0; i < layer.rgba->size; i++)
		REQUIRE(layer.rgba->data[i] <= layer.rgba->data[i | 3]);
}

/* Whether a ray upwards from the point crosses the outline an odd number of times. */
static bool is_inside(const struct region *region, struct resolution picture, struct vertex point)
{
	bool is_odd = false;

	for (size_t i = 0; i < region->point_count; i++) {
		struct vertex a = region_point_at(region, i, picture);
		struct vertex b = region_point_at(region, (i + 1) % region->point_count, picture);

		is_odd ^= (a.x < point.x) != (b.x < point.x) &&
			  a.y + (b.y - a.y) * (point.x - a.x) / (b.x - a.x) < point.y;
	}
	return is_odd;
}

/* A mask covers each pixel in its region, and no unit that is clear of its bounds. */
void parse_region(char *text, size_t size)
{
	const struct resolution picture = { 17 + size % 31, 17 + size % 23 };
	const struct resolution unit = { size % 2 ? 8 : 16, size % 3 ? 8 : 16 };
	CLEANUP(cover_clear) struct cover cover = { 0 };
	struct mask mask = { 0 };
	struct error error = { 0 };

	if (region_parse(next_line(&text), &mask.region, &error) < 0) {
		REQUIRE(error.text[0]);
		return;
	}
	REQUIRE(mask.region.point_count >= 3 && cover_init(&cover, picture, unit) == 0);
	cover_add(&cover, &mask, (struct resolution){ 0 });

	struct bounds bounds = region_bounds(&mask.region, picture);
	for (unsigned y = 0; y < picture.height; y++)
		for (unsigned x = 0; x < picture.width; x++) {
			if (grid_row(&cover.grid, y / unit.height)[x / unit.width])
				REQUIRE(x > bounds.left - 18 && x < bounds.right + 17 &&
					y > bounds.top - 18 && y < bounds.bottom + 17);
			else
				REQUIRE(!is_inside(&mask.region, picture,
						   (struct vertex){ x + 0.5, y + 0.5 }));
		}
}
