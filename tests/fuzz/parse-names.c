/* Names and paths, and the words that carry them. */
#include <ctype.h>

#include "image/dating.h"
#include "parsers.h"
#include "store/film.h"
#include "uplink/template.h"
#include "web/site.h"

/* What camd reads from a picture's history, it can write there and read again. */
void parse_history(char *text, size_t size)
{
	struct history first = { 0 };
	struct history second = { 0 };
	char line[HISTORY_SIZE];

	(void)size;
	text_copy(line, sizeof(line), text);
	history_parse(line, &first);
	REQUIRE(first.motion.event >= 0 && first.motion.score <= EVENT_SCORE_MAX);
	REQUIRE(first.series.number >= 0 && first.source.digest >= 0);

	history_format(&(struct label){ .note = "",
					first.trigger,
					first.is_commit,
					.motion = first.motion,
					first.series,
					first.source },
		       line);
	history_parse(line, &second);
	REQUIRE(text_equal(first.trigger, second.trigger) && first.is_commit == second.is_commit);
	REQUIRE(first.motion.event == second.motion.event &&
		first.motion.score == second.motion.score);
	REQUIRE(first.series.number == second.series.number &&
		text_equal(first.series.name, second.series.name));
	REQUIRE(first.source.digest == second.source.digest &&
		first.source.named == second.source.named);
}

/* An imported file's path gives no date, or one from 1990 to about today. */
void parse_old_path(char *text, size_t size)
{
	const msec_t year_1990 = 631152000 * SECOND;
	const msec_t latest = 1798199463042;
	const struct blob no_exif = { .data = (uint8_t *)text };
	struct old_file file = { next_line(&text), size % 2 ? latest - DAY : 0 };
	struct dating dating;

	if (dating_find(&no_exif, file, latest, &dating))
		REQUIRE(dating.taken.unix_ms > year_1990 - DAY &&
			dating.taken.unix_ms < latest + 2 * DAY);
}

/* Any name comes back from a file as it was, and is one plain part of a URL. */
void parse_series_name(char *text, size_t size)
{
	CLEANUP(freep) char *part = NULL;
	struct picture picture = { 0 };
	char encoded[PERCENT_SIZE(SERIES_NAME_MAX)];
	char decoded[SERIES_NAME_MAX + 1];

	(void)size;
	text_copy(picture.series.name, sizeof(picture.series.name), text);
	percent_encode(encoded, sizeof(encoded), picture.series.name, "-._");
	percent_decode(decoded, sizeof(decoded), encoded);
	REQUIRE(text_equal(decoded, picture.series.name));

	REQUIRE(template_fill("{series}", &picture, &part) == 0);
	REQUIRE(part[0] && part[0] != '.' && part[0] != '-' && !strstr(part, ".."));
	for (const char *at = part; *at; at++)
		REQUIRE(isalnum((unsigned char)*at) || strchr(".-_", *at));

	struct film film = { "prints", .span.series = picture.series, .id = 7 };
	struct film found;
	film_name(&film);
	REQUIRE(film_from_path(film.path, &found) && found.id == 7);
}

/* The first line is `origins`, and the second a browser's Origin or Referer. */
void parse_site(char *text, size_t size)
{
	const char *list = next_line(&text);
	struct site site;
	struct site again;

	(void)size;
	if (site_is_listed(list, next_line(&text), &site))
		REQUIRE(is_sanitized(site.text) && site_is_listed(list, site.text, &again));
	for (const char *rest = list; site_next(&rest, &site) > 0;)
		REQUIRE(site_is_listed(list, site.text, &again) &&
			text_equal(site.text, again.text));
}

/* camd deletes the files whose paths it knows for its own, so none of those leads elsewhere. */
void parse_stored_path(char *text, size_t size)
{
	const char *path = next_line(&text);
	struct picture picture;
	struct film film;

	(void)size;
	if (!picture_from_path(path, &picture) && !film_from_path(path, &film))
		return;
	REQUIRE(!strstr(path, "/.") && strchr(strchr(path, '/') + 1, '/') == strrchr(path, '/'));
	REQUIRE(is_sanitized(path));
}
