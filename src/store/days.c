/* Each step is one search of the index by time, and leaps over whatever lies between. */
#include "store/days.h"

#include "base/job.h"
#include "store/internal.h"
#include "store/worker/work.h"

/* Steps for one page. More than fill it are needed only where files have been deleted by hand. */
#define EFFORT 200

/* Its first moment. */
static msec_t day_start(int64_t number)
{
	return unix_from_local(number * DAY);
}

/* These return 1 if there is such a picture. */

static int find_last_before(struct sql *index, msec_t time, msec_t *ret)
{
	return sql_number(index,
			  "SELECT taken FROM pictures WHERE taken < ? ORDER BY taken DESC LIMIT 1",
			  VALUES(sql_int(time)), ret);
}

static int find_first_from(struct sql *index, struct bookmark from, struct bookmark *ret)
{
	CLEANUP(sqlite3_resetp) sqlite3_stmt *row = NULL;

	int found = sql_query(index, &row,
			      "SELECT taken, id FROM pictures WHERE (taken, id) >= (?, ?)"
			      " ORDER BY taken, id LIMIT 1",
			      VALUES(sql_int(from.time), sql_int(from.id)));
	if (found > 0)
		*ret = (struct bookmark){ sqlite3_column_int64(row, 0),
					  sqlite3_column_int64(row, 1) };
	return found;
}

/* Returns 0 if the cover's file was gone. It is then set aside, so another try gets further. */
static int describe_day(struct disk *disk, msec_t last, struct day *ret)
{
	int64_t number = local_day_of(last);
	struct bookmark first = { MIN(day_start(number), last), 0 };
	struct record cover;

	TRY(find_first_from(&disk->index, first, &first));
	struct bookmark middle = { first.time + (last - first.time) / 2, 0 };
	TRY(find_first_from(&disk->index, middle, &middle));

	int present = work_find(disk, middle.id, &cover);
	if (present > 0)
		*ret = (struct day){ number, first.time, last, cover.picture };
	return present;
}

struct days_errand {
	struct errand errand;
	msec_t before;
	struct days days;
};

static int run_days(struct disk *disk, void *arg, struct error *error)
{
	struct days_errand *errand = arg;
	struct days *days = &errand->days;

	(void)error;
	days->count = 0;
	days->next = errand->before;
	for (int step = 0;; step++) {
		msec_t last;

		int found = find_last_before(&disk->index, days->next, &last);
		days->has_next = found > 0;
		if (found <= 0 || step == EFFORT || days->count == DAYS_PAGE_MAX)
			return MIN(found, 0);

		int present = describe_day(disk, last, &days->days[days->count]);
		TRY(present);
		days->next = present ? days->days[days->count++].first : last + 1;
	}
}

int store_list_days(struct store *store, msec_t before, struct days *ret, struct error *error)
{
	CLEANUP(job_unrefp)
	struct days_errand *errand = errand_new(store, run_days, sizeof(*errand));

	if (!errand)
		return -ENOMEM;
	errand->before = before;
	TRY(errand_await(&errand->errand, WITHDRAW, error));
	*ret = errand->days;
	return 0;
}

struct day_errand {
	struct errand errand;
	struct day_query query;
	struct day_page result;
};

/* The spans are fixed, so that a schedule's jitter does not make them drift. */
static struct bookmark after(struct bookmark picture, msec_t start, msec_t every)
{
	if (every == 0)
		return (struct bookmark){ picture.time, picture.id + 1 };
	return (struct bookmark){ picture.time + every - (picture.time - start) % every, 0 };
}

static int run_day(struct disk *disk, void *arg, struct error *error)
{
	struct day_errand *errand = arg;
	const struct day_query *query = &errand->query;
	struct day_page *result = &errand->result;
	struct page *page = &result->page;
	msec_t start = day_start(query->day);
	msec_t end = day_start(query->day + 1);

	(void)error;
	page->count = 0;
	result->next = query->from.time < start ? (struct bookmark){ start, 0 } : query->from;
	for (int step = 0;; step++) {
		int found = find_first_from(&disk->index, result->next, &result->next);
		result->has_next = found > 0 && result->next.time < end;
		if (!result->has_next || step == EFFORT || page->count == DAY_PAGE_MAX)
			return MIN(found, 0);

		int present = work_find(disk, result->next.id, &page->records[page->count]);
		TRY(present);
		page->count += (size_t)present;
		result->next = after(result->next, start, present ? query->every : 0);
	}
}

int store_list_day(struct store *store, const struct day_query *query, struct day_page *ret,
		   struct error *error)
{
	CLEANUP(job_unrefp) struct day_errand *errand = errand_new(store, run_day, sizeof(*errand));

	if (!errand)
		return -ENOMEM;
	errand->query = *query;
	TRY(errand_await(&errand->errand, WITHDRAW, error));
	*ret = errand->result;
	return 0;
}
