#include "base/units.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/text.h"

/* Largest first. The first name is used for printing. */
static const struct unit {
	msec_t length;
	const char *names[5];
} units[] = {
	{ 7 * DAY, { "w", "week", "weeks" } },
	{ DAY, { "d", "day", "days" } },
	{ HOUR, { "h", "hr", "hrs", "hour", "hours" } },
	{ MINUTE, { "min", "m", "mins", "minute", "minutes" } },
	{ SECOND, { "s", "sec", "secs", "second", "seconds" } },
	{ 1, { "ms", "msec", "millisecond", "milliseconds" } },
};

static const char *skip_blanks(const char *text)
{
	return text + strspn(text, " \t");
}

/* Plain decimals only: strtod would also take signs, exponents, hexadecimal and "inf". */
static bool read_number(const char **text, double *ret)
{
	const char *at = *text;
	double value = 0;
	double scale = 1;
	int digits = 0;

	for (; isdigit((unsigned char)*at); at++, digits++)
		value = value * 10 + (*at - '0');
	if (*at == '.')
		for (at++; isdigit((unsigned char)*at); at++, digits++) {
			scale /= 10;
			value += (*at - '0') * scale;
		}
	*text = skip_blanks(at);
	*ret = value;
	return digits > 0;
}

static const struct unit *read_unit(const char **text)
{
	const char *word = *text;
	size_t length = 0;

	while (isalpha((unsigned char)word[length]))
		length++;
	*text = skip_blanks(word + length);

	for (const struct unit *unit = units; unit < units + ARRAY_SIZE(units); unit++)
		for (size_t i = 0; i < ARRAY_SIZE(unit->names) && unit->names[i]; i++)
			if (strlen(unit->names[i]) == length &&
			    strncasecmp(word, unit->names[i], length) == 0)
				return unit;
	return NULL;
}

int64_t whole_number_of(const char *text)
{
	size_t digits = text ? strspn(text, "0123456789") : 0;

	return digits > 0 && digits < 18 && !text[digits] ? strtoll(text, NULL, 10) : -1;
}

int duration_parse(const char *text, msec_t *ret)
{
	const struct unit *previous = NULL;
	double total = 0;

	text = skip_blanks(text);
	do {
		double number;

		if (!read_number(&text, &number))
			return -EINVAL;
		if (!*text && !previous) {
			total = number * SECOND;
			break;
		}
		const struct unit *unit = read_unit(&text);
		if (!unit || (previous && unit <= previous))
			return -EINVAL;
		total += number * (double)unit->length;
		previous = unit;
	} while (*text);

	if (total > (double)DURATION_MAX || (total > 0 && total < 0.999))
		return -ERANGE;
	*ret = (msec_t)(total + 0.5); /* NOLINT(bugprone-incorrect-roundings): never negative */
	return 0;
}

int size_parse(const char *text, int64_t *ret)
{
	static const char prefixes[] = "kmgt";
	double size;

	text = skip_blanks(text);
	if (!read_number(&text, &size))
		return -EINVAL;

	const char *prefix = *text ? strchr(prefixes, tolower((unsigned char)*text)) : NULL;
	const char *rest = text + (prefix != NULL);
	bool is_decimal = tolower((unsigned char)*rest) == 'b';
	if (is_decimal)
		rest++;
	else if (prefix && strncasecmp(rest, "ib", 2) == 0)
		rest += 2;
	if (*skip_blanks(rest))
		return -EINVAL;

	for (const char *each = prefixes; prefix && each <= prefix; each++)
		size *= is_decimal ? 1000 : 1024;
	if (size > (double)SIZE_LIMIT)
		return -ERANGE;
	*ret = (int64_t)(size + 0.5); /* NOLINT(bugprone-incorrect-roundings): never negative */
	return 0;
}

int share_parse(const char *text, double *ret)
{
	double percent;

	text = skip_blanks(text);
	if (!read_number(&text, &percent) || *text != '%' || *skip_blanks(text + 1))
		return -EINVAL;
	*ret = percent / 100;
	return 0;
}

int rate_parse(const char *text, double *ret)
{
	static const char *const endings[] = { "", "fps", "/s", "hz" };
	double rate;

	text = skip_blanks(text);
	if (!read_number(&text, &rate))
		return -EINVAL;
	for (size_t i = 0; i < ARRAY_SIZE(endings); i++)
		if (strcasecmp(text, endings[i]) == 0) {
			*ret = rate;
			return 0;
		}
	return -EINVAL;
}

struct quantity duration_format(msec_t duration)
{
	struct quantity out;
	const struct unit *unit = &units[1];

	if (duration < SECOND) {
		snprintf(out.text, sizeof(out.text), "%" PRId64 "ms", duration);
		return out;
	}
	if (duration < MINUTE) {
		msec_t tenths = duration / 100;

		snprintf(out.text, sizeof(out.text), "%gs", (double)tenths / 10);
		return out;
	}

	while (duration < unit->length)
		unit++;
	int whole = (int)(duration / unit->length);
	int rest = (int)(duration % unit->length / unit[1].length);
	if (rest > 0)
		snprintf(out.text, sizeof(out.text), "%d%s %d%s", whole, unit->names[0], rest,
			 unit[1].names[0]);
	else
		snprintf(out.text, sizeof(out.text), "%d%s", whole, unit->names[0]);
	return out;
}

struct quantity size_format(uint64_t bytes)
{
	static const char *const names[] = { "B", "kB", "MB", "GB", "TB" };
	struct quantity out;
	double value = (double)bytes;
	size_t i = 0;

	for (; value >= 999.5 && i + 1 < ARRAY_SIZE(names); i++)
		value /= 1000;
	snprintf(out.text, sizeof(out.text), "%.*f %s", i > 0 && value < 9.95, value, names[i]);
	return out;
}

struct amount amount_format(int64_t pictures, int64_t films)
{
	struct amount out = { "" };

	if (pictures > 0 || films == 0)
		text_format(out.text, sizeof(out.text), "%" PRId64 " picture%s%s", pictures,
			    plural(pictures), films > 0 ? " and " : "");
	if (films > 0)
		text_append(out.text, sizeof(out.text), "%" PRId64 " film%s", films, plural(films));
	return out;
}
