/* The methods `list` and `get`, and reading a stored picture for a front door. */
#include "api/pictures.h"

#include <inttypes.h>

#include "api/api.h"
#include "api/views.h"

static int describe_if_missing(const struct store *store, int r, int64_t id, struct error *error)
{
	if (r != -ENODATA)
		return r;
	if (id == 0 && store_ledger(store)->totals.pictures > 0)
		return FAIL(
			error, -ENOENT,
			"The store has only imported pictures, and none of them counts as the newest.");
	if (id == 0)
		return FAIL(error, -ENOENT, "The store has no pictures.");
	return FAIL(error, -ENOENT, "The store has no picture %" PRId64 ". camctl list shows them.",
		    id);
}

int api_read_picture(struct api *api, int64_t id, struct picture *ret, struct blob **jpeg,
		     struct error *error)
{
	return describe_if_missing(api->store, store_read(api->store, id, ret, jpeg, error), id,
				   error);
}

const struct picture *api_newest_picture(const struct api *api)
{
	return store_newest(api->store);
}

bool api_may_publish(const struct api *api, uint32_t masking)
{
	return pipeline_has_masked(api->pipeline, masking);
}

int call_get(struct api_call *call)
{
	struct store *store = call->api->store;
	int64_t id = call->params.id;
	struct record record;
	struct film_record film;

	int r = store_find(store, id, &record, &call->error);
	if (r == -ENODATA && id > 0 && (r = store_find_film(store, id, &film, &call->error)) >= 0)
		return reply(call, view_film(store_directory(store), &film.film));
	TRY(describe_if_missing(store, r, id, &call->error));
	return reply(call, view_picture(store_directory(store), &record.picture));
}

static int list_films(struct api_call *call)
{
	const struct params *params = &call->params;
	const struct film_query query = { params->since, params->until, params->after,
					  .held_only = params->pending,
					  .is_reversed = params->reverse };
	CLEANUP(freep) struct film_page *page = malloc(sizeof(*page));

	if (params->trigger || params->event || params->best || params->series)
		return FAIL(&call->error, -EPARAM,
			    "Films cannot be listed by trigger, motion event or series.");
	if (!page)
		return -ENOMEM;
	TRY(store_list_films(call->api->store, &query, page, &call->error));
	return reply(call, view_film_page(store_directory(call->api->store), page));
}

static int list_pictures(struct api_call *call)
{
	const struct params *params = &call->params;
	struct query query = {
		.since = params->since,
		.until = params->until,
		.held_only = params->pending,
		.after = params->after,
		.best_only = params->best,
		.has_trigger = params->trigger,
		.trigger = trigger_from_name(params->trigger ?: ""),
		.event = params->event,
		.by_time = params->by_time,
		.after_time = params->after_time,
		.is_reversed = params->reverse,
	};
	CLEANUP(freep) struct page *page = malloc(sizeof(*page));

	if (query.is_reversed && !query.best_only)
		return FAIL(&call->error, -EPARAM, "\"reverse\" goes only with best or films.");
	if (query.is_reversed && (query.by_time || query.event))
		return FAIL(&call->error, -EPARAM,
			    "\"reverse\" does not go with by_time or event.");
	if (!page)
		return -ENOMEM;
	text_copy(query.series.name, sizeof(query.series.name), params->series ?: "");
	TRY(store_list(call->api->store, &query, page, &call->error));
	TRY(reply(call, view_page(store_directory(call->api->store), page)));
	if (!query.by_time || !page->next)
		return 0;
	return json_object_set_new(call->result, "next_time", json_integer(page->next_time)) < 0
		       ? -ENOMEM
		       : 0;
}

int call_list(struct api_call *call)
{
	return call->params.films ? list_films(call) : list_pictures(call);
}
