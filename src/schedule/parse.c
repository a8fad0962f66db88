#include "schedule/parse.h"

#include <ctype.h>
#include <strings.h>

#include "base/units.h"

#define NOON (12 * HOUR)
#define OFFSET_MAX (12 * HOUR)
#define EVERY_DAY 0x7f

/* Text that was pasted has a word processor's spaces and dashes. */
#define BLANKS " ", "\t", "\u00a0", "\u202f"
#define DASHES "-", "\u2013", "\u2014", "\u2212"
#define RANGE_WORDS "...", "..", "\u2026", "to", DASHES

/* If the text begins with one of the words, skips that word and gives true. */
#define MATCH(text, ...) match_any(text, (const char *const[]){ __VA_ARGS__, NULL })

/* As MATCH(), after skipping blanks. */
#define ACCEPT(text, ...) (skip_blanks(text), MATCH(text, __VA_ARGS__))

static bool match_any(const char **text, const char *const *words)
{
	for (; *words; words++)
		if (strncasecmp(*text, *words, strlen(*words)) == 0) {
			*text += strlen(*words);
			return true;
		}
	return false;
}

static void skip_blanks(const char **text)
{
	while (MATCH(text, BLANKS))
		continue;
}

static bool is_at_end(const char *text)
{
	skip_blanks(&text);
	return !*text;
}

static bool means_always(const char *text)
{
	return ACCEPT(&text, "always", "all", "daily") && is_at_end(text);
}

/* Hours */

enum notation {
	NOTATION_OTHER,
	NOTATION_AM_PM,
	NOTATION_BARE, /* 7 or 7:30, which some would write for the evening */
};

struct written {
	struct mark mark;
	enum notation notation;
};

/* Reads up to two digits, and returns how many. */
static int read_digits(const char **text, int *ret)
{
	int count = 0;

	for (*ret = 0; count < 2 && isdigit((unsigned char)**text); count++)
		*ret = *ret * 10 + *(*text)++ - '0';
	return count;
}

static bool read_clock(const char *text, struct written *ret)
{
	int hour;
	int minute = 0;
	int second = 0;

	bool is_padded = *text == '0';
	int digits = read_digits(&text, &hour);
	if (digits == 0 || ((MATCH(&text, ":", ".") || isdigit((unsigned char)*text)) &&
			    read_digits(&text, &minute) != 2))
		return false;
	if (MATCH(&text, ":") && read_digits(&text, &second) != 2)
		return false;

	bool is_pm = ACCEPT(&text, "pm", "p.m.");
	if (is_pm || ACCEPT(&text, "am", "a.m.")) {
		if (hour < 1 || hour > 12)
			return false;
		hour = hour % 12 + (is_pm ? 12 : 0);
		ret->notation = NOTATION_AM_PM;
	} else if (!is_padded && hour <= 12) {
		ret->notation = NOTATION_BARE;
	}
	ret->mark.offset = hour * HOUR + minute * MINUTE + second * SECOND;
	return is_at_end(text) && minute < 60 && second < 60 && ret->mark.offset <= DAY;
}

static bool read_offset(const char *text, msec_t *ret)
{
	if (is_at_end(text))
		return true;

	bool is_before = ACCEPT(&text, DASHES);
	/* A bare number would be seconds, which nobody means here. */
	if ((!is_before && !ACCEPT(&text, "+")) || !text[strspn(text, "0123456789. \t")] ||
	    duration_parse(text, ret) < 0 || *ret > OFFSET_MAX)
		return false;
	*ret = is_before ? -*ret : *ret;
	return true;
}

static bool read_mark(const char *text, struct written *ret)
{
	*ret = (struct written){ 0 };
	if (ACCEPT(&text, "midnight"))
		return is_at_end(text);
	if (ACCEPT(&text, "noon")) {
		ret->mark.offset = NOON;
		return is_at_end(text);
	}
	if (ACCEPT(&text, "sunrise"))
		ret->mark.anchor = ANCHOR_SUNRISE;
	else if (ACCEPT(&text, "sunset"))
		ret->mark.anchor = ANCHOR_SUNSET;
	else
		return read_clock(text, ret);
	return read_offset(text, &ret->mark.offset);
}

/* A dash may part the two ends or begin an offset, so each place is tried. */
static bool read_ends(const char *text, struct written *from, struct written *until)
{
	char left[64];

	for (int length = 0; text[length] && length < (int)sizeof(left); length++) {
		const char *right = text + length;

		text_format(left, sizeof(left), "%.*s", length, text);
		if (MATCH(&right, RANGE_WORDS) && read_mark(left, from) && read_mark(right, until))
			return true;
	}
	return false;
}

/* Whether a span ends on the next day is settled by its words and not by each day's sun, so that
 * sunset..22:00 is empty when the sun sets later than that, and does not last until the next
 * evening. */
static bool ends_next_day(struct mark from, struct mark until)
{
	if (from.anchor == until.anchor)
		return until.offset < from.offset;
	if (until.anchor == ANCHOR_SUNSET)
		return false;
	if (until.anchor == ANCHOR_SUNRISE)
		return from.anchor == ANCHOR_SUNSET || from.offset >= NOON;
	return until.offset <= (from.anchor == ANCHOR_SUNSET ? NOON : 3 * HOUR);
}

/* Whether a time could be morning or evening, as in 9-5, 1-5pm, 7pm-11 and sunset-11. */
static bool is_ambiguous(struct written from, struct written until)
{
	if (until.notation != NOTATION_BARE)
		return from.notation == NOTATION_BARE && until.notation == NOTATION_AM_PM;
	if (from.mark.anchor == ANCHOR_SUNSET)
		return until.mark.offset >= 8 * HOUR;
	return from.notation == NOTATION_AM_PM ||
	       (from.mark.offset < 13 * HOUR && ends_next_day(from.mark, until.mark));
}

static int parse_span(const char *text, struct span *ret, struct error *error)
{
	struct written from;
	struct written until;

	if (!read_ends(text, &from, &until))
		return FAIL(
			error, -EINVAL,
			"\"%.64s\" is not a span such as 07:00..19:00 or sunrise-30m..sunset+1h; "
			"an offset needs a unit, and may be 12h at most",
			text);
	if (is_ambiguous(from, until))
		return FAIL(
			error, -EINVAL,
			"\"%.64s\" could mean morning or evening; write it as in 09:00..17:00, or give each time am or pm",
			text);
	if (from.mark.anchor == until.mark.anchor && from.mark.offset == until.mark.offset)
		return FAIL(error, -EINVAL,
			    "\"%.64s\" ends as it begins; give it a length, or write always", text);
	*ret = (struct span){ from.mark, until.mark, ends_next_day(from.mark, until.mark) };
	return 0;
}

int hours_parse(const char *text, struct hours *ret, struct error *error)
{
	struct hours hours = { 0 };

	for (bool more = !means_always(text); more; more = !is_at_end(text)) {
		char span[256];

		skip_blanks(&text);
		size_t length = strcspn(text, ",;");
		if (hours.count == SPANS_MAX || length >= sizeof(span))
			return FAIL(error, -EINVAL,
				    "there may be %d spans at most, with commas between them",
				    SPANS_MAX);
		text_format(span, sizeof(span), "%.*s", (int)length, text);
		TRY(parse_span(span, &hours.spans[hours.count++], error));
		text += length + (text[length] != '\0');
	}
	*ret = hours;
	return 0;
}

/* Days */

/* Reads a day's name, or its first two letters or more. Monday is 0, and anything else -1. */
static int read_day(const char **text)
{
	static const char *const names[] = { "mondays", "tuesdays",  "wednesdays", "thursdays",
					     "fridays", "saturdays", "sundays" };
	size_t length = 0;

	skip_blanks(text);
	while (isalpha((unsigned char)(*text)[length]))
		length++;
	for (int day = 0; day < 7 && length >= 2; day++)
		if (strncasecmp(*text, names[day], length) == 0) {
			*text += length;
			return day;
		}
	return -1;
}

/* One day or a range, as bits; 0 for anything else. */
static unsigned read_days(const char **text)
{
	if (ACCEPT(text, "weekdays"))
		return 0x1f;
	if (ACCEPT(text, "weekends", "weekend"))
		return 0x60;

	int day = read_day(text);
	int last = ACCEPT(text, RANGE_WORDS) ? read_day(text) : day;
	if (day < 0 || last < 0)
		return 0;

	unsigned days = 1U << last;
	for (; day != last; day = (day + 1) % 7)
		days |= 1U << day;
	return days;
}

int days_off_parse(const char *text, uint8_t *ret, struct error *error)
{
	unsigned days = means_always(text) ? EVERY_DAY : 0;

	for (bool more = days == 0; more; more = !is_at_end(text)) {
		const char *item = text;
		unsigned some = read_days(&text);

		if (!some)
			return FAIL(error, -EINVAL,
				    "\"%.64s\" is not a day or days such as mon..fri or sat,sun",
				    item);
		days |= some;
		ACCEPT(&text, ",", ";", "and");
		skip_blanks(&text);
	}
	*ret = (uint8_t)(EVERY_DAY & ~days);
	return 0;
}

/* Places */

struct axis {
	const char *positive[2];
	const char *negative[2];
	int limit;
	const char *examples;
};

/* Reads a number with a decimal point or comma. */
static bool read_decimal(const char **text, double *ret)
{
	double scale = 1;

	skip_blanks(text);
	if (!isdigit((unsigned char)**text))
		return false;
	for (*ret = 0; isdigit((unsigned char)**text); ++*text)
		*ret = *ret * 10 + (**text - '0');
	if (MATCH(text, ".", ","))
		for (; isdigit((unsigned char)**text); ++*text) {
			scale /= 10;
			*ret += (**text - '0') * scale;
		}
	return true;
}

static bool read_angle(const char **text, double *ret)
{
	double minutes = 0;
	double seconds = 0;

	if (!read_decimal(text, ret))
		return false;
	if (ACCEPT(text, "\u00b0", "\u00ba") && read_decimal(text, &minutes) &&
	    ACCEPT(text, "'", "\u2032", "\u2019") && read_decimal(text, &seconds))
		ACCEPT(text, "\"", "''", "\u2033", "\u201d");
	*ret += minutes / 60 + seconds / 3600;
	return minutes < 60 && seconds < 60;
}

/* 1 for north or east, -1 for south or west, and 0 if no side is named. */
static int read_side(const char **text, const struct axis *axis)
{
	if (ACCEPT(text, axis->positive[0], axis->positive[1]))
		return 1;
	return ACCEPT(text, axis->negative[0], axis->negative[1]) ? -1 : 0;
}

static int parse_coordinate(const char *text, const struct axis *axis, double *ret,
			    struct error *error)
{
	const char *rest = text;
	double angle = 0;

	int sign = ACCEPT(&rest, DASHES) ? -1 : ACCEPT(&rest, "+") ? 1 : read_side(&rest, axis);
	bool is_angle = read_angle(&rest, &angle);
	sign = sign ?: read_side(&rest, axis) ?: 1;
	if (!is_angle || !is_at_end(rest) || angle > axis->limit)
		return FAIL(error, -EINVAL,
			    "\"%.64s\" is not one angle of up to %d degrees, as in %s", text,
			    axis->limit, axis->examples);
	*ret = sign * angle;
	return 0;
}

int latitude_parse(const char *text, double *ret, struct error *error)
{
	static const struct axis axis = {
		{ "north", "n" }, { "south", "s" }, 90, "48.1, 48.1N, -33.9 or 33.9S"
	};

	return parse_coordinate(text, &axis, ret, error);
}

int longitude_parse(const char *text, double *ret, struct error *error)
{
	static const struct axis axis = {
		{ "east", "e" }, { "west", "w" }, 180, "11.6, 11.6E, -122.4 or 122.4W"
	};

	return parse_coordinate(text, &axis, ret, error);
}
