/* The method delete. It takes only ids, so that a client deletes just what it has shown. */
#include "store/delete.h"

#include <inttypes.h>

#include "api/api.h"
#include "api/views.h"
#include "base/log.h"
#include "base/units.h"
#include "store/films.h"

/* The ids of a request, sorted into those of films and the rest. */
struct targets {
	size_t picture_count;
	int64_t pictures[RPC_MAX_IDS];
	size_t film_count;
	int64_t films[RPC_MAX_IDS];
	int64_t film_bytes;
	int64_t owed_films;
};

static int sort_ids(struct api_call *call, struct targets *targets)
{
	struct store *store = call->api->store;
	struct film_record record;
	json_t *each;
	size_t i;

	json_array_foreach (call->params.ids, i, each) {
		int64_t id = json_integer_value(each);
		int r = store_ledger(store)->totals.film_bytes > 0
				? store_find_film(store, id, &record, &call->error)
				: -ENODATA;

		if (r == -ENODATA) {
			targets->pictures[targets->picture_count++] = id;
			continue;
		}
		TRY(r);
		targets->films[targets->film_count++] = id;
		targets->film_bytes += record.film.bytes;
		targets->owed_films += record.receipts.count > 0;
	}
	call->error = (struct error){ 0 };
	return 0;
}

static json_t *view_deleted(const struct deleted *deleted, size_t films)
{
	return json_pack("{sI sI sI sI sI so}", "pictures", (json_int_t)deleted->pictures, "films",
			 (json_int_t)films, "bytes", (json_int_t)deleted->bytes, "owed",
			 (json_int_t)deleted->held, "protected", (json_int_t)deleted->protected,
			 "unknown", view_number_or_null(deleted->unknown));
}

static int delete_targets(struct api_call *call, const struct targets *targets,
			  struct deleted *deleted, size_t *films)
{
	const struct params *params = &call->params;
	struct store *store = call->api->store;
	enum delete_mode mode = params->dry_run ? DELETE_NOTHING
				: params->force ? DELETE_ANY
						: DELETE_SPARE;

	if (mode == DELETE_SPARE && targets->owed_films > 0)
		return FAIL(&call->error, -EBUSY, "A film is still owed to an uplink.");
	TRY(store_delete(store, targets->pictures, targets->picture_count, mode, deleted,
			 &call->error));
	for (; *films < targets->film_count; ++*films)
		if (mode != DELETE_NOTHING)
			TRY(store_delete_film(store, targets->films[*films], params->force,
					      &call->error));
	deleted->bytes += targets->film_bytes;
	deleted->held += targets->owed_films;
	return 0;
}

int call_delete(struct api_call *call)
{
	CLEANUP(freep) struct targets *targets = calloc(1, sizeof(*targets));
	struct deleted deleted = { 0 };
	size_t films = 0;

	if (!targets)
		return -ENOMEM;
	TRY(refuse_if_stopping(call->api->stop, &call->error));
	int r = sort_ids(call, targets) ?: delete_targets(call, targets, &deleted, &films);
	if (!call->params.dry_run && deleted.pictures > 0)
		log_info("Deleted %" PRId64 " picture%s, on request.", deleted.pictures,
			 plural(deleted.pictures));
	if (r >= 0)
		return reply(call, view_deleted(&deleted, films));
	call->data = view_deleted(&deleted, films);
	return r;
}
