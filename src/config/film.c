/* The keys of [film NAME], the checks between them, and what the store is told of them. */
#include <strings.h>

#include "base/units.h"
#include "config/keys.h"
#include "config/loader.h"
#include "config/uplink-values.h"

#define FILM(member) FIELD(struct film_settings, member)

static int parse_every(const struct value *value, void *field, struct error *error)
{
	static const char *const others[] = { "daily", "weekly", "monthly" };
	enum film_every *every = field;

	for (enum film_every each = 0; each < ARRAY_SIZE(others); each++)
		if (names_match(value->text, others[each])) {
			*every = each;
			return 0;
		}
	if (value->text[0])
		return value_keyword.parse(value, field, error);
	*every = EVERY_UNSET;
	return 0;
}

static int parse_fps(const struct value *value, void *field, struct error *error)
{
	double fps = 0;

	if (rate_parse(value->text, &fps) < 0 || fps < FILM_FPS_MIN || fps > FILM_FPS_MAX)
		return FAIL(error, -EINVAL,
			    "it must be from %g to %d pictures a second, not \"%.64s\"",
			    FILM_FPS_MIN, FILM_FPS_MAX, value->text);
	*(double *)field = fps;
	return 0;
}

/* A bare number counts films. */
static int parse_keep(const struct value *value, void *field, struct error *error)
{
	struct film_limit limit = { 0 };
	size_t digits = strspn(value->text, DIGITS);
	const char *unit = value->text + digits + strspn(value->text + digits, BLANKS);

	bool is_count = !*unit || names_match(unit, "films") || names_match(unit, "film");
	if (is_count && digits > 6)
		return FAIL(error, -EINVAL, "it may be 999999 films at most, or all");
	if (is_count && digits > 0)
		limit.count = strtol(value->text, NULL, 10);
	else if (strchr("mM", value->text[strlen(value->text) - 1]) ||
		 !value->text[strspn(value->text, DIGITS ".")] ||
		 duration_parse(value->text, &limit.age) < 0)
		limit.age = 0;
	if (!limit.count && !limit.age && !names_match(value->text, "all"))
		return FAIL(
			error, -EINVAL,
			"it must be all, a number of films such as 12, or an age such as 90d, not "
			"\"%.64s\"",
			value->text);
	*(struct film_limit *)field = limit;
	return 0;
}

static int parse_only(const struct value *value, void *field, struct error *error)
{
	unsigned *unwanted = field;

	if (names_match(value->text, "auto")) {
		*unwanted = TRIGGERS_AUTO;
		return 0;
	}
	/* For an uplink, `film` stands for no pictures. */
	if (value_triggers.parse(value, field, error) < 0 || strcasestr(value->text, "film"))
		return FAIL(
			error, -EINVAL,
			"it must be auto, all, or some of schedule, button, request and motion, "
			"not \"%.64s\"",
			value->text);
	/* Old pictures are mostly a timelapse's. */
	unsigned old = 1U << TRIGGER_IMPORT | 1U << TRIGGER_UNKNOWN;
	*unwanted = *unwanted & 1U << TRIGGER_SCHEDULE ? *unwanted | old : *unwanted & ~old;
	return 0;
}

static const struct value_kind value_every = { .parse = parse_every };
static const struct value_kind value_fps = { .parse = parse_fps };
static const struct value_kind value_keep = { .parse = parse_keep };
static const struct value_kind value_only = { .parse = parse_only };

const struct key film_keys[] = {
	{ "film", "every", &value_every, "", FILM(every), WORDS("day", "week", "month", "series") },
	{ "film", "uplinks", &value_optional_text, FILM(uplinks), .max = 1024 },
	{ "film", "hours", &value_hours, "always", FILM(style.calendar.hours) },
	{ "film", "days", &value_days, "always", FILM(style.calendar.days_off) },
	{ "film", "only", &value_only, "auto", FILM(style.unwanted) },
	{ "film", "fps", &value_fps, "30", FILM(style.format.fps) },
	{ "film", "width", &value_integer, "1920", FILM(style.format.width), .min = FILM_WIDTH_MIN,
	  .max = FILM_WIDTH_MAX },
	{ "film", "length", &value_pause, "none", FILM(style.length), .min = SECOND, .max = DAY },
	{ "film", "deflicker", &value_switch, "yes", FILM(style.format.evens_flicker) },
	{ "film", "skip_dark", &value_switch, "yes", FILM(style.format.skips_dark) },
	{ "film", "keep", &value_keep, "all", FILM(keep) },
	{ 0 },
};

static const struct uplink_settings *find_uplink(struct loader *loader, const char *name)
{
	const struct config *config = loader->config;
	struct suggestion suggestion = { .typed = name };

	for (size_t i = 0; i < config->uplink_count; i++) {
		if (strcasecmp(config->uplinks[i].name, name) == 0)
			return &config->uplinks[i];
		suggestion_offer(&suggestion, config->uplinks[i].name);
	}
	loader_mistake(loader, "uplinks: there is no [uplink %s]%s%s%s", name,
		       suggestion.best ? "; did you mean \"" : "", suggestion.best ?: "",
		       suggestion.best ? "\"?" : "");
	return NULL;
}

/* A URL that ends in .mp4 is one file, which whatever else is sent there would replace. */
static void check_fixed_name(struct loader *loader, const struct film_account *account,
			     const struct uplink_settings *uplink)
{
	const char *url = uplink->url ?: "";
	size_t length = strcspn(url, "?");
	unsigned pictures =
		1U << TRIGGER_SCHEDULE | 1U << TRIGGER_BUTTON | 1U << TRIGGER_REQUEST | MOTION_BIT;

	if (uplink->mode != MODE_LATEST || length < 4 ||
	    strncasecmp(url + length - 4, ".mp4", 4) != 0)
		return;
	if (pictures & ~uplink->unwanted)
		loader_mistake(
			loader,
			"uplinks: pictures would replace the film in %s; add only = film there",
			uplink->name);
	for (const struct film_account *other = loader->config->store.films; other < account;
	     other++)
		for (size_t i = 0; i < other->uplink_count; i++)
			if (text_equal(other->uplinks[i], uplink->name))
				loader_mistake(
					loader,
					"uplinks: this film and [film %s] would replace each other in %s; leave .mp4 out of its url",
					other->name, uplink->name);
}

static void add_uplink(struct loader *loader, struct film_account *account, const char *name)
{
	const struct uplink_settings *uplink = find_uplink(loader, name);

	if (!uplink)
		return;
	if (!uplink_carries_films(uplink))
		loader_mistake(loader, "uplinks: %s is Prusa Connect, which takes no films", name);
	check_fixed_name(loader, account, uplink);
	for (size_t i = 0; i < account->uplink_count; i++)
		if (text_equal(account->uplinks[i], uplink->name))
			return;
	text_copy(account->uplinks[account->uplink_count++], sizeof(*account->uplinks),
		  uplink->name);
}

static void check_limits(struct loader *loader, const struct film_settings *film)
{
	const struct store_settings *store = &loader->config->store;
	msec_t period = period_longest((enum period_kind)film->every);

	if (store->max_age > 0 && store->max_age < period &&
	    loader_point_at(loader, &store->max_age))
		loader_mistake(
			loader,
			"max_age is shorter than the time that [film %s] shows; make it %s or more",
			film->name, duration_format(period).text);
	if (film->keep.age > 0 && film->keep.age < period && loader_point_at(loader, &film->keep))
		loader_mistake(
			loader,
			"keep: each film would be deleted before the next is made; make it %s or more, "
			"or a number of films",
			duration_format(period).text);
}

static void finish_film(struct loader *loader, struct film_settings *film,
			struct film_account *account)
{
	struct calendar *calendar = &film->style.calendar;

	loader_point_at(loader, film->name);
	if (strcasecmp(film->name, FILM_ON_REQUEST) == 0)
		loader_mistake(loader,
			       "films that camctl makes have that name; give this one another");
	if (film->every == EVERY_UNSET) {
		loader_mistake(
			loader,
			"[film %s] does not say how often; add every = day, week, month or series",
			film->name);
		return;
	}
	calendar->location = loader->config->schedule.calendar.location;
	loader_check_calendar(loader, calendar);
	if (loader->mistakes > 0)
		return;

	*account = (struct film_account){ .is_for_series = film->every == EVERY_SERIES,
					  .max_count = film->keep.count,
					  .max_age = film->keep.age };
	text_copy(account->name, sizeof(account->name), film->name);
	if (!account->is_for_series) {
		account->begins =
			period_around((enum period_kind)film->every, calendar, clock_wall()).since;
		check_limits(loader, film);
	}
	loader_point_at(loader, &film->uplinks);
	for (const char *rest = film->uplinks ?: ""; *(rest += strspn(rest, LIST_SEPARATORS));
	     rest += strcspn(rest, LIST_SEPARATORS)) {
		char name[2 * UPLINK_NAME_MAX];

		text_format(name, sizeof(name), "%.*s", (int)strcspn(rest, LIST_SEPARATORS), rest);
		add_uplink(loader, account, name);
	}
}

void loader_finish_films(struct loader *loader)
{
	struct config *config = loader->config;

	config->store.film_count = config->film_count;
	for (size_t i = 0; i < config->film_count; i++)
		finish_film(loader, &config->films[i], &config->store.films[i]);
}
