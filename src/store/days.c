#include "store/days.h"

#include "store/internal.h"
#include "store/worker/operations.h"

/* Searches of the index by time for one page of days, or of a day. Each search skips whatever lies
 * between. More than fill the page are needed only where files have been deleted by hand. */
#define DAY_STEPS_MAX 200

static msec_t day_start(int64_t number)
{
	return unix_from_local(number * DAY);
}

static int read_bookmark(int found, sqlite3_stmt *row, struct bookmark *ret)
{
	if (found > 0)
		*ret = (struct bookmark){ sqlite3_column_int64(row, 0),
					  sqlite3_column_int64(row, 1) };
	return found;
}

/* The next two functions return 1 if there is such a picture. */

static int find_last_before(struct sql *index, struct bookmark before, struct bookmark *ret)
{
	CLEANUP(sqlite3_resetp) sqlite3_stmt *row = NULL;

	int found = sql_query(index, &row,
			      "SELECT taken, id FROM pictures WHERE (taken, id) < (?, ?)"
			      " ORDER BY taken DESC, id DESC LIMIT 1",
			      VALUES(sql_int(before.time), sql_int(before.id)));
	return read_bookmark(found, row, ret);
}

/* It passes over `skipped` pictures. */
static int find_first_from(struct sql *index, struct bookmark from, int64_t skipped,
			   struct bookmark *ret)
{
	CLEANUP(sqlite3_resetp) sqlite3_stmt *row = NULL;

	int found = sql_query(index, &row,
			      "SELECT taken, id FROM pictures WHERE (taken, id) >= (?, ?)"
			      " ORDER BY taken, id LIMIT 1 OFFSET ?",
			      VALUES(sql_int(from.time), sql_int(from.id), sql_int(skipped)));
	return read_bookmark(found, row, ret);
}

/* Returns 0 if the cover's file was gone. That picture is set aside, so a retry gets further. */
static int describe_day(struct disk *disk, msec_t last, struct day *ret)
{
	int64_t number = local_day_of(last);
	struct bookmark first = { MIN(day_start(number), last), 0 };
	struct record cover;

	TRY(find_first_from(&disk->index, first, 0, &first));
	struct bookmark middle = { first.time + (last - first.time) / 2, 0 };
	TRY(find_first_from(&disk->index, middle, 0, &middle));

	int present = disk_find_record(disk, middle.id, &cover);
	if (present > 0)
		*ret = (struct day){ number, first.time, last, cover.picture };
	return present;
}

static int run_days(struct disk *disk, struct disk_args *args)
{
	const msec_t *before = args->in;
	struct days *days = args->out;

	days->count = 0;
	days->next = *before;
	for (int step = 0;; step++) {
		struct bookmark last = { days->next, 0 };

		int found = find_last_before(&disk->index, last, &last);
		days->has_next = found > 0;
		if (found <= 0 || step == DAY_STEPS_MAX || days->count == DAYS_PAGE_MAX)
			return MIN(found, 0);

		int present = describe_day(disk, last.time, &days->days[days->count]);
		TRY(present);
		days->next = present ? days->days[days->count++].first : last.time + 1;
	}
}

int store_list_days(struct store *store, msec_t before, struct days *ret, struct error *error)
{
	return CALL(store, error, run_days, IN(&before), OUT(ret));
}

static bool is_before(struct bookmark a, struct bookmark b)
{
	return a.time != b.time ? a.time < b.time : a.id < b.id;
}

/* The spans of `every` are counted from the day's start, so that a schedule's jitter does not make
 * them drift. */
static struct bookmark span_start(const struct day_query *query, struct bookmark picture)
{
	msec_t into_day = picture.time - day_start(query->day);

	return (struct bookmark){ picture.time - into_day % query->every, 0 };
}

/* Moves the bookmark back by a page, or to the day's first picture. */
static int rewind_page(struct sql *index, const struct day_query *query, struct bookmark *from)
{
	for (int i = 0; i < DAY_PAGE_MAX; i++) {
		struct bookmark earlier = *from;

		int found = find_last_before(index, *from, &earlier);
		if (found <= 0 || earlier.time < day_start(query->day))
			return MIN(found, 0);
		*from = query->every ? span_start(query, earlier) : earlier;
	}
	return 0;
}

/* Returns 0 if the query's picture is not of its day. */
static int find_page_start(struct sql *index, const struct day_query *query, struct bookmark *ret)
{
	struct picture picture;

	*ret = (struct bookmark){ day_start(query->day), 0 };
	if (is_before(*ret, query->from))
		*ret = query->from;
	if (!query->picture)
		return (query->is_backwards ? rewind_page(index, query, ret) : 0) ?: 1;

	int found = index_find(index, query->picture, &picture);
	if (found <= 0)
		return found;
	*ret = (struct bookmark){ picture.taken.unix_ms, picture.id };
	return local_day_of(ret->time) == query->day;
}

static int find_step(struct sql *index, const struct day_query *query, int64_t *ret)
{
	int64_t count = 0;

	if (query->most)
		TRY(sql_number(
			index, "SELECT count(*) FROM pictures WHERE taken >= ? AND taken < ?",
			VALUES(sql_int(day_start(query->day)), sql_int(day_start(query->day + 1))),
			&count));
	*ret = count > 0 ? (count + query->most - 1) / query->most : 1;
	return 0;
}

static int fill_page(struct disk *disk, const struct day_query *query, struct day_page *result)
{
	struct page *page = &result->page;
	struct bookmark *next = &result->next;
	int64_t skipped = 0;

	for (int step = 0;; step++) {
		int found = find_first_from(&disk->index, *next, skipped, next);
		result->has_next = found > 0 && next->time < day_start(query->day + 1);
		if (!result->has_next || step == DAY_STEPS_MAX || page->count == DAY_PAGE_MAX ||
		    (query->is_backwards && !is_before(*next, query->from)))
			return MIN(found, 0);

		int present = disk_find_record(disk, next->id, &page->records[page->count]);
		TRY(present);
		page->count += (size_t)present;
		skipped = present ? result->step - 1 : 0;
		if (present && query->every)
			*next = (struct bookmark){ span_start(query, *next).time + query->every,
						   0 };
		else
			next->id++;
	}
}

/* Returns 0 if the query's picture is not of its day. */
static int run_day(struct disk *disk, struct disk_args *args)
{
	const struct day_query *query = args->in;
	struct day_page *result = args->out;
	struct bookmark earlier = { SINCE_EVER, 0 };

	int found = find_page_start(&disk->index, query, &result->previous);
	if (found <= 0)
		return found;
	TRY(find_last_before(&disk->index, result->previous, &earlier));
	TRY(find_step(&disk->index, query, &result->step));
	result->has_previous = earlier.time >= day_start(query->day);
	result->next = result->previous;
	result->page.count = 0;
	return fill_page(disk, query, result) ?: 1;
}

int store_list_day(struct store *store, const struct day_query *query, struct day_page *ret,
		   struct error *error)
{
	int found = CALL(store, error, run_day, IN(query), OUT(ret));

	return found == 0 ? -ENODATA : MIN(found, 0);
}
