/* Looking at the stored pictures: one, or a page of them. A picture whose file is gone is
 * passed over, and set aside as missing. */
#include "base/io.h"
#include "image/image.h"
#include "store/index/debts.h"
#include "store/internal.h"
#include "store/worker/operations.h"

/* Pictures that are looked at for one page of store_list(). */
#define LIST_STEPS_MAX 2000

struct find_query {
	int64_t id;
	bool wants_bytes;
};

struct find_result {
	struct record record;
	int read_error; /* counts as the file's fault, and not the disk's */
};

static int run_find(struct disk *disk, struct disk_args *args)
{
	const struct find_query *query = args->in;
	struct find_result *result = args->out;

	int found = disk_find_record(disk, query->id, &result->record);
	if (found > 0 && query->wants_bytes)
		result->read_error = file_read(disk->files.root, result->record.picture.path,
					       IMAGE_MAX_BYTES, &args->jpeg);
	return found;
}

static int find(struct store *store, int64_t id, struct record *ret, struct blob **jpeg,
		struct error *error)
{
	const struct find_query query = { id, .wants_bytes = jpeg };
	struct find_result result;

	int found = CALL(store, error, run_find, IN(&query), OUT(&result), .jpeg_out = jpeg);
	if (found <= 0)
		return found ?: -ENODATA;
	if (result.read_error < 0)
		return FAIL(error, result.read_error, "Cannot read %s: %s.",
			    result.record.picture.path, strerror(-result.read_error));
	*ret = result.record;
	return 0;
}

int store_find(struct store *store, int64_t id, struct record *ret, struct error *error)
{
	return find(store, id, ret, NULL, error);
}

int store_read(struct store *store, int64_t id, struct picture *ret, struct blob **jpeg,
	       struct error *error)
{
	struct record record;

	TRY(find(store, id, &record, jpeg, error));
	*ret = record.picture;
	return 0;
}

/* Finds the picture after the page's `next`. It goes by the index that is likely to leave the
 * fewest pictures for matches() to turn down. */
static int find_next(struct sql *index, const struct query *query, const struct page *page,
		     struct picture *ret)
{
	int64_t after = page->next;

	if (query->is_reversed)
		return index_find_earlier_best(index, after ?: INT64_MAX, ret);
	if (query->event)
		return index_find_in_event(index, query->event, after, ret);
	if (query->series.number || query->series.name[0])
		return index_find_in_series(index, &query->series, after, ret);
	if (query->by_time) {
		int found =
			index_find_later(index, after ? page->next_time : query->since, after, ret);

		return found > 0 ? !query->until || ret->taken.unix_ms < query->until : found;
	}
	if (after == 0 && query->since != SINCE_EVER) {
		int found = index_find_since(index, query->since, ret);

		if (found <= 0)
			return found;
		after = ret->id - 1;
	}
	if (query->best_only)
		return index_find_best(index, after, ret);
	if (query->held_only)
		return index_find_held(index, after, ret);
	return query->has_trigger ? index_find_by_trigger(index, query->trigger, after, ret)
				  : index_find_next(index, after, ret);
}

static bool is_held(const struct receipts *receipts)
{
	for (size_t i = 0; i < receipts->count; i++)
		if (!receipts->entries[i].delivered)
			return true;
	return false;
}

static bool matches(const struct query *query, const struct picture *picture)
{
	return picture->taken.unix_ms >= query->since &&
	       (!query->until || picture->taken.unix_ms < query->until) &&
	       (!query->series.number || picture->series.number == query->series.number) &&
	       (!query->series.name[0] || text_equal(picture->series.name, query->series.name)) &&
	       (!query->best_only || picture->motion.is_best) &&
	       (!query->has_trigger || picture->trigger == query->trigger);
}

static int run_list(struct disk *disk, struct disk_args *args)
{
	const struct query *query = args->in;
	struct page *page = args->out;

	page->count = 0;
	page->next = query->after;
	page->next_time = query->after_time;
	for (int i = 0; i < LIST_STEPS_MAX && page->count < PAGE_MAX; i++) {
		struct record *record = &page->records[page->count];

		int found = find_next(&disk->index, query, page, &record->picture);
		page->next = found > 0 ? record->picture.id : 0;
		if (found <= 0)
			return found;
		page->next_time = record->picture.taken.unix_ms;
		if (!matches(query, &record->picture))
			continue;

		int present = disk_check_file(disk, &record->picture);
		TRY(present);
		TRY(debts_read_receipts(&disk->index, record->picture.id, &record->receipts));
		page->count += present && (!query->held_only || is_held(&record->receipts));
	}
	return 0;
}

int store_list(struct store *store, const struct query *query, struct page *ret,
	       struct error *error)
{
	return CALL(store, error, run_list, IN(query), OUT(ret));
}
