/* Which film is due, looking at films, and their debts. draft.c has how one is stored. */
#include "store/films.h"

#include <inttypes.h>

#include "store/index/film-accounts.h"
#include "store/index/film-rows.h"
#include "store/internal.h"
#include "store/series.h"
#include "store/worker/operations.h"

/* Films that are looked at for one page of store_list_films(). */
#define LIST_STEPS_MAX 1000

/* What is due */

struct named_span {
	char name[FILM_NAME_MAX + 1];
	struct film_span span;
};

struct due {
	enum film_search search;
	struct date first;
	bool is_for_series;
	int64_t last_series;
};

static int run_find_due(struct disk *disk, struct disk_args *args)
{
	const struct named_span *asked = args->in;
	const struct film_account *account = film_account_find(disk->settings, asked->name);
	msec_t horizon = wall_clock_is_wrong(&disk->retime.clock) ? FOREVER : clock_wall() + DAY;
	struct due *due = args->out;

	*due = (struct due){ .search = FILM_NOT_DUE };
	if (!account)
		return FAIL(&args->error, ENOENT, NO_FILM_ACCOUNT, asked->name);
	TRY(disk_catch_up_on_films(disk));
	if (disk->scan.progress.is_under_way)
		return 0;
	/* The clock has been set, and pictures are about to move to other periods. */
	if (disk->retime.is_due) {
		due->search = FILM_SEARCH_AGAIN;
		return retime_step(&disk->retime);
	}
	if (account->is_for_series) {
		int has_begun =
			film_accounts_read_progress(&disk->index, account, &due->last_series);

		due->is_for_series = has_begun > 0;
		return MIN(has_begun, 0);
	}
	int search = SQL_TRANSACTION(
		&disk->index, SQL_LAZY,
		film_accounts_find_picture(&disk->index, account, horizon, &due->first));
	TRY(search);
	due->search = (enum film_search)search;
	return 0;
}

static struct film_span span_of_picture(struct date taken)
{
	return (struct film_span){ taken, .until = taken.unix_ms + 1 };
}

static int find_series(struct store *store, int64_t after, struct film_span *ret,
		       struct error *error)
{
	struct series series;

	TRY(store_next_complete_series(store, after, &series, error));
	*ret = (struct film_span){ date_from_unix(series.began), series.ended + 1, series.facts };
	return 0;
}

int store_next_film(struct store *store, const char *name, struct film_span *ret,
		    struct error *error)
{
	struct named_span asked = { 0 };
	struct due due;

	text_copy(asked.name, sizeof(asked.name), name);
	do
		TRY(refusal_as_failure(CALL(store, error, run_find_due, IN(&asked), OUT(&due))));
	while (due.search == FILM_SEARCH_AGAIN);
	if (due.is_for_series)
		return find_series(store, due.last_series, ret, error);
	*ret = span_of_picture(due.first);
	return due.search == FILM_DUE ? 0 : -ENODATA;
}

/* Returns 1 if it has found a picture. */
static int run_find_later(struct disk *disk, struct disk_args *args)
{
	const struct named_span *asked = args->in;
	const struct film_account *account = film_account_find(disk->settings, asked->name);

	if (!account || disk->scan.progress.is_under_way || disk->retime.is_due)
		return 0;
	return film_accounts_find_later(&disk->index, account, asked->span.until, args->out);
}

int store_film_after(struct store *store, const char *name, const struct film_span *span,
		     struct film_span *ret, struct error *error)
{
	struct named_span asked = { .span = *span };
	struct date first;

	if (span->series.number)
		return find_series(store, span->series.number, ret, error);
	text_copy(asked.name, sizeof(asked.name), name);
	int found = CALL(store, error, run_find_later, IN(&asked), OUT(&first));
	if (found <= 0)
		return found ?: -ENODATA;
	*ret = span_of_picture(first);
	return 0;
}

/* All that can make a film due. */
struct state {
	int64_t highest_id;
	int64_t pictures;
	int64_t is_rebuilding;
	int64_t saved_series;
	int64_t open_series;
	int64_t held_series;
};

static struct state state_of(const struct store *store)
{
	const struct ledger *ledger = &store->ledger;
	const struct list *holds = &store->series_holds;

	return (struct state){
		.highest_id = ledger->totals.highest_id,
		.pictures = ledger->totals.pictures,
		.is_rebuilding = ledger->rebuild.is_under_way,
		.saved_series = ledger->series.facts.number,
		.open_series = store->series.facts.number,
		.held_series =
			list_is_empty(holds)
				? 0
				: CONTAINER_OF(holds->next, struct series_hold, link)->number,
	};
}

static int await_change(struct store *store, const struct state *before)
{
	for (;;) {
		struct state now = state_of(store);

		if (memcmp(&now, before, sizeof(now)) != 0)
			return 0;
		TRY(task_event_wait(&store->changed, "new pictures"));
	}
}

int store_await_film(struct store *store, const char *name, struct film_span *ret,
		     struct error *error)
{
	for (;;) {
		const struct state before = state_of(store);

		int r = store_next_film(store, name, ret, error);
		if (r != -ENODATA)
			return r;
		TRY(await_change(store, &before));
	}
}

static int run_skip(struct disk *disk, struct disk_args *args)
{
	const struct named_span *done = args->in;

	TRY(SQL_TRANSACTION(&disk->index, SQL_DURABLE,
			    film_accounts_note_done(&disk->index, done->name, &done->span, true)));
	return disk_checkpoint(disk);
}

int store_skip_film(struct store *store, const char *name, const struct film_span *span,
		    struct error *error)
{
	struct named_span done = { .span = *span };

	text_copy(done.name, sizeof(done.name), name);
	return CALL(store, error, run_skip, IN(&done));
}

/* Looking at films */

/* Returns 1 if the film's file is there. */
static int complete_record(struct disk *disk, struct film_record *record)
{
	TRY(film_debts_read(&disk->index, record->film.id, &record->receipts));
	return film_scan_check(&disk->film_scan, disk->volume.root, &record->film);
}

static int run_list(struct disk *disk, struct disk_args *args)
{
	const struct film_query *query = args->in;
	struct film_page *page = args->out;

	TRY(disk_catch_up_on_films(disk));
	page->count = 0;
	page->next = query->after;
	for (int i = 0; i < LIST_STEPS_MAX && page->count < FILM_PAGE_MAX; i++) {
		struct film_record *record = &page->records[page->count];
		const struct film_span *span = &record->film.span;

		int found = query->is_reversed
				    ? film_rows_find_earlier(&disk->index, page->next ?: INT64_MAX,
							     &record->film)
				    : film_rows_find_next(&disk->index, page->next, &record->film);
		page->next = found > 0 ? record->film.id : 0;
		if (found <= 0)
			return found;
		if (span->until <= query->since || span->since.unix_ms >= (query->until ?: FOREVER))
			continue;

		int present = complete_record(disk, record);
		TRY(present);
		page->count += present && (!query->held_only || record->receipts.count > 0);
	}
	return 0;
}

int store_list_films(struct store *store, const struct film_query *query, struct film_page *ret,
		     struct error *error)
{
	return CALL(store, error, run_list, IN(query), OUT(ret));
}

/* Returns 1 if it found the film. */
static int find_record(struct disk *disk, int64_t id, struct film_record *ret)
{
	bool is_missing = false;

	TRY(disk_catch_up_on_films(disk));
	int found = film_rows_find(&disk->index, id, &ret->film, &is_missing);
	return found <= 0 || is_missing ? MIN(found, 0) : complete_record(disk, ret);
}

static int run_find(struct disk *disk, struct disk_args *args)
{
	return find_record(disk, *(const int64_t *)args->in, args->out);
}

int store_find_film(struct store *store, int64_t id, struct film_record *ret, struct error *error)
{
	int found = CALL(store, error, run_find, IN(&id), OUT(ret));

	return found ? MIN(found, 0) : -ENODATA;
}

struct deletion {
	int64_t id;
	bool is_forced;
};

static int run_delete(struct disk *disk, struct disk_args *args)
{
	const struct deletion *deletion = args->in;
	struct film_record record;

	int found = find_record(disk, deletion->id, &record);
	if (found <= 0)
		return found ?: ENODATA;
	if (record.receipts.count > 0 && !deletion->is_forced)
		return FAIL(&args->error, EBUSY, "Film %" PRId64 " is still owed to uplink %s.",
			    deletion->id, record.receipts.entries[0].uplink);

	int deleted = film_room_delete(&disk->film_room, &record.film, false);
	if (deleted == 0)
		return FAIL(&args->error, EPERM, "%s is protected from deletion.",
			    record.film.path);
	return MIN(deleted, 0);
}

int store_delete_film(struct store *store, int64_t id, bool is_forced, struct error *error)
{
	const struct deletion deletion = { id, is_forced };

	return refusal_as_failure(CALL(store, error, run_delete, IN(&deletion)));
}

struct film_stock store_film_stock(const struct store *store, const char *name)
{
	for (size_t i = 0; i < store->ledger.film_stock_count; i++)
		if (text_equal(store->ledger.film_stocks[i].name, name))
			return store->ledger.film_stocks[i];
	return (struct film_stock){ 0 };
}

/* Delivery */

static int run_find_owed(struct disk *disk, struct disk_args *args)
{
	const struct debt *after = args->in;

	int found = film_rows_find_owed(&disk->index, after->uplink, after->id, args->out);
	if (found == 0 && after->id == OWED_OLDEST)
		TRY(film_debts_confirm_none(&disk->index, after->uplink));
	if (found <= 0)
		return found ?: ENODATA;

	int present = film_scan_check(&disk->film_scan, disk->volume.root, args->out);
	return present ? MIN(present, 0) : ESTALE;
}

int store_find_owed_film(struct store *store, const char *uplink, int64_t after, struct film *ret,
			 struct error *error)
{
	const struct debt from = debt_of(uplink, after);

	return refusal_as_failure(CALL(store, error, run_find_owed, IN(&from), OUT(ret)));
}

/* Sending a film twice costs more than these syncs do. */
static int run_mark_delivered(struct disk *disk, struct disk_args *args)
{
	const struct debt *debt = args->in;

	TRY(SQL_TRANSACTION(&disk->index, SQL_DURABLE,
			    film_debts_mark_delivered(&disk->index, debt->uplink, debt->id)));
	disk->film_room.is_behind = true;
	ignore_result(disk_checkpoint(disk));
	return 0;
}

int store_mark_film_delivered(struct store *store, const char *uplink, int64_t id,
			      struct error *error)
{
	const struct debt debt = debt_of(uplink, id);

	return CALL(store, error, run_mark_delivered, IN(&debt), .outlives_cancel = true);
}
