/* The method `film`, and looking at a stored film. */
#include "api/films.h"

#include <inttypes.h>
#include <math.h>
#include <strings.h>

#include "api/api.h"
#include "api/views.h"
#include "base/units.h"
#include "schedule/parse.h"

static int find_style(const struct api_call *call, struct film_style *ret, struct error *error)
{
	const struct film_catalog *films = &call->api->films;
	const char *name = call->params.film;

	*ret = (struct film_style){ .calendar.location = films->location,
				    .unwanted = TRIGGERS_AUTO,
				    .format = FILM_FORMAT_DEFAULT };
	for (size_t i = 0; name && i < films->count; i++)
		if (strcasecmp(name, films->items[i].name) == 0) {
			*ret = films->items[i].style;
			return 0;
		}
	return name ? FAIL(error, -EPARAM, "The configuration has no [film %.64s].", name) : 0;
}

static int read_hours(const char *text, struct calendar *calendar, struct error *error)
{
	struct error cause = { 0 };

	if (hours_parse(text, &calendar->hours, &cause) < 0)
		return FAIL(error, -EPARAM, "hours: %s.", cause.text);
	if (hours_follow_sun(&calendar->hours) &&
	    (isnan(calendar->location.latitude) || isnan(calendar->location.longitude)))
		return FAIL(error, -EPARAM,
			    "Sunrise and sunset need latitude and longitude in [snapshot].");
	return 0;
}

/* Each value is text, as in [film NAME]. */
static int change_style(struct film_style *style, const char *key, const char *text,
			struct error *error)
{
	struct film_format *format = &style->format;
	char *rest = NULL;

	if (text_equal(key, "hours"))
		return read_hours(text, &style->calendar, error);
	if (text_equal(key, "fps")) {
		if (rate_parse(text, &format->fps) < 0 || format->fps < FILM_FPS_MIN ||
		    format->fps > FILM_FPS_MAX)
			return FAIL(error, -EPARAM, "fps must be from %g to %d.", FILM_FPS_MIN,
				    FILM_FPS_MAX);
	} else if (text_equal(key, "width")) {
		format->width = (unsigned)MIN(strtoul(text, &rest, 10), FILM_WIDTH_MAX + 1);
		if (*rest || format->width < FILM_WIDTH_MIN || format->width > FILM_WIDTH_MAX)
			return FAIL(error, -EPARAM, "width must be from %d to %d pixels.",
				    FILM_WIDTH_MIN, FILM_WIDTH_MAX);
	} else if (text_equal(key, "length")) {
		if (duration_parse(text, &style->length) < 0 || style->length < SECOND ||
		    style->length > DAY)
			return FAIL(error, -EPARAM,
				    "length must be a duration from 1s to 1d, such as 30s.");
	} else {
		return FAIL(error, -EPARAM,
			    "A style has hours, fps, width and length, and no \"%.64s\".", key);
	}
	return 0;
}

static int read_style(const struct api_call *call, struct film_style *ret, struct error *error)
{
	const char *key;
	json_t *value;

	TRY(find_style(call, ret, error));
	json_object_foreach (call->params.style, key, value)
		TRY(json_is_string(value)
			    ? change_style(ret, key, json_string_value(value), error)
			    : FAIL(error, -EPARAM, "Each value of \"style\" must be a string."));
	return 0;
}

static int report(const struct film_progress *progress, void *arg)
{
	struct api_call *call = arg;

	return call->params.progress ? call->notify(call, "progress", view_film_progress(progress))
				     : 0;
}

int call_film(struct api_call *call)
{
	const struct params *params = &call->params;
	struct film_maker *maker = call->api->film_maker;
	struct film_order order = { .film.span = { { params->since, 0 }, .until = params->until } };

	if (params->until && params->until <= params->since)
		return FAIL(&call->error, -EPARAM, "The span ends before it begins.");
	text_copy(order.film.span.series.name, sizeof(order.film.span.series.name),
		  params->series ?: "");
	TRY(read_style(call, &order.style, &call->error));
	if (params->no_wait) {
		TRY(film_request_and_leave(maker, &order, &call->error));
		return reply(call, view_film_request(&maker->request));
	}
	TRY(film_request(maker, &order, report, call, &call->error));

	TRY(reply(call, view_film(store_directory(call->api->store), &order.film)));
	CLEANUP(json_decrefp)
	json_t *more = json_pack(
		"{si si sI sI sI}", "width", (int)order.result.size.width, "height",
		(int)order.result.size.height, "length_ms",
		(json_int_t)((double)order.result.frames * SECOND / order.style.format.fps), "dark",
		(json_int_t)order.result.dark, "damaged", (json_int_t)order.result.damaged);
	return json_object_update(call->result, more) < 0 ? -ENOMEM : 0;
}

static int find_film(struct api *api, int64_t id, struct film *ret, struct error *error)
{
	struct film_record record;

	int r = store_find_film(api->store, id, &record, error);
	if (r == -ENODATA)
		return FAIL(error, -ENOENT,
			    "The store has no film %" PRId64 ". camctl list --films shows them.",
			    id);
	TRY(r);
	*ret = record.film;
	return 0;
}

int api_describe_film(struct api *api, int64_t id, json_t **ret, struct error *error)
{
	struct film film;

	TRY(find_film(api, id, &film, error));
	*ret = view_film(store_directory(api->store), &film);
	return *ret ? 0 : -ENOMEM;
}

int api_open_film(struct api *api, int64_t id, struct task_worker *worker, struct film *ret,
		  struct body **body, struct error *error)
{
	TRY(find_film(api, id, ret, error));
	int r = body_open(store_directory(api->store), ret->path, ret->bytes, worker, body);
	return r < 0 && r != -ECANCELED
		       ? FAIL(error, r, "Cannot read %s: %s.", ret->path, strerror(-r))
		       : r;
}
