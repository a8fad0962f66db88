#include "api/days.h"

#include <inttypes.h>

#include "api/api.h"
#include "api/views.h"
#include "base/moment.h"
#include "base/units.h"
#include "store/days.h"

static struct date_text format_day(int64_t number)
{
	struct tm calendar = date_local((struct date){ .unix_ms = number * DAY });
	struct date_text name;

	strftime(name.text, sizeof(name.text), "%F", &calendar);
	return name;
}

static int read_date(const char *text, int64_t *ret, struct error *error)
{
	struct tm calendar = { 0 };

	*ret = strptime(text, "%F", &calendar) ? timegm(&calendar) * SECOND / DAY : 0;
	if (!text_equal(text, format_day(*ret).text))
		return FAIL(error, -EPARAM, "\"%.64s\" is not a date such as 2026-12-25.", text);
	return 0;
}

static json_t *view_bookmark(bool exists, struct bookmark bookmark)
{
	char text[48];

	text_format(text, sizeof(text), "%" PRId64 "_%" PRId64, bookmark.time, bookmark.id);
	return exists ? json_string(text) : json_null();
}

static int read_bookmark(const char *name, const char *text, struct bookmark *ret,
			 struct error *error)
{
	char rest;

	if (sscanf(text, "%16" SCNd64 "_%16" SCNd64 "%c", &ret->time, &ret->id, &rest) != 2)
		return FAIL(error, -EPARAM, "\"%s\" must be what another page gave.", name);
	return 0;
}

static json_t *view_days(const char *directory, const struct days *days)
{
	CLEANUP(json_decrefp) json_t *array = json_array();

	for (const struct day *day = days->days; day < days->days + days->count; day++) {
		json_t *view =
			json_pack("{ss so so so}", "date", format_day(day->number).text, "first",
				  view_time(day->first), "last", view_time(day->last), "cover",
				  view_picture(directory, &day->cover));

		if (json_array_append_new(array, view) < 0)
			return NULL;
	}
	return json_pack("{sO so}", "days", array, "next",
			 view_bookmark(days->has_next, (struct bookmark){ days->next, 0 }));
}

int api_list_days(struct api *api, const char *next, json_t **ret, struct error *error)
{
	CLEANUP(freep) struct days *days = malloc(sizeof(*days));
	struct bookmark before = { FOREVER, 0 };

	if (!days)
		return -ENOMEM;
	if (next)
		TRY(read_bookmark("next", next, &before, error));
	TRY(store_list_days(api->store, before.time, days, error));
	*ret = view_days(store_directory(api->store), days);
	return *ret ? 0 : -ENOMEM;
}

static int read_from(const struct day_request *request, msec_t *ret, struct error *error)
{
	char moment[64];

	text_format(moment, sizeof(moment), "%s %s", request->date, request->from);
	if (moment_parse(moment, 0, ret) < 0)
		return FAIL(error, -EPARAM, "\"from\" must be a time of day such as 17:00.");
	return 0;
}

static int read_count(const char *name, const char *text, int64_t *ret, struct error *error)
{
	*ret = text ? whole_number_of(text) : 0;
	if (text && *ret < 1)
		return FAIL(error, -EPARAM, "\"%s\" must be a whole number above 0.", name);
	return 0;
}

static int read_query(const struct day_request *request, struct day_query *ret, struct error *error)
{
	*ret = (struct day_query){ .from.time = SINCE_EVER };
	TRY(read_date(request->date, &ret->day, error));
	if (request->every && (duration_parse(request->every, &ret->every) < 0 || ret->every > DAY))
		return FAIL(error, -EPARAM,
			    "\"every\" must be a duration up to 1d, such as 10min.");
	TRY(read_count("most", request->most, &ret->most, error));
	if (request->most && (request->every || request->previous))
		return FAIL(error, -EPARAM, "\"most\" does not go with every or previous.");
	if (request->next)
		return read_bookmark("next", request->next, &ret->from, error);
	ret->is_backwards = request->previous;
	if (request->previous)
		return read_bookmark("previous", request->previous, &ret->from, error);
	TRY(read_count("picture", request->picture, &ret->picture, error));
	return request->from ? read_from(request, &ret->from.time, error) : 0;
}

int api_list_day(struct api *api, const struct day_request *request, json_t **ret,
		 struct error *error)
{
	CLEANUP(freep) struct day_page *result = malloc(sizeof(*result));
	struct day_query query;

	if (!result)
		return -ENOMEM;
	TRY(read_query(request, &query, error));
	int r = store_list_day(api->store, &query, result, error);
	if (r == -ENODATA)
		return FAIL(error, -ENOENT, "The store has no picture %" PRId64 " of that day.",
			    query.picture);
	TRY(r);

	CLEANUP(json_decrefp) json_t *view = view_page(store_directory(api->store), &result->page);
	CLEANUP(json_decrefp)
	json_t *more =
		json_pack("{so so sI}", "next", view_bookmark(result->has_next, result->next),
			  "previous", view_bookmark(result->has_previous, result->previous), "step",
			  (json_int_t)result->step);
	if (json_object_update(view, more) < 0)
		return -ENOMEM;
	*ret = TAKE(view);
	return 0;
}
