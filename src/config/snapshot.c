/* The keys of [snapshot], and the hours and days that other sections have too. */
#include <math.h>

#include "config/keys.h"
#include "config/loader.h"
#include "schedule/parse.h"

static int parse_hours(const struct value *value, void *field, struct error *error)
{
	return hours_parse(value->text, field, error);
}

static int parse_days(const struct value *value, void *field, struct error *error)
{
	return days_off_parse(value->text, field, error);
}

static int parse_latitude(const struct value *value, void *field, struct error *error)
{
	if (!names_match(value->text, "none"))
		return latitude_parse(value->text, field, error);
	*(double *)field = NAN;
	return 0;
}

static int parse_longitude(const struct value *value, void *field, struct error *error)
{
	if (!names_match(value->text, "none"))
		return longitude_parse(value->text, field, error);
	*(double *)field = NAN;
	return 0;
}

const struct value_kind value_hours = { .parse = parse_hours };
const struct value_kind value_days = { .parse = parse_days };
const struct value_kind value_latitude = { .parse = parse_latitude };
const struct value_kind value_longitude = { .parse = parse_longitude };

const struct key snapshot_keys[] = {
	{ "snapshot", "interval", &value_interval, "1min", CONFIG(schedule.interval), .min = 1,
	  .max = 366 * DAY },
	{ "snapshot", "hours", &value_hours, "always", CONFIG(schedule.calendar.hours) },
	{ "snapshot", "days", &value_days, "always", CONFIG(schedule.calendar.days_off) },
	{ "snapshot", "skip_dark", &value_switch, "no", CONFIG(skips_dark) },
	{ "snapshot", "check_lens", &value_switch, "yes", CONFIG(checks_lens) },
	{ "snapshot", "latitude", &value_latitude, "none",
	  CONFIG(schedule.calendar.location.latitude) },
	{ "snapshot", "longitude", &value_longitude, "none",
	  CONFIG(schedule.calendar.location.longitude) },
	{ 0 },
};

void loader_check_calendar(struct loader *loader, const struct calendar *calendar)
{
	loader_point_at(loader, &calendar->hours);
	if (hours_follow_sun(&calendar->hours) &&
	    (isnan(calendar->location.latitude) || isnan(calendar->location.longitude)))
		loader_mistake(loader, "hours: sunrise and sunset depend on the place; set both "
				       "latitude and longitude in [snapshot]");
	else if (calendar_window(calendar, clock_wall()).opens == FOREVER)
		loader_mistake(loader, "hours: on every day of the year they would end before they "
				       "begin; check the offsets, latitude and longitude");
}
