/* The stored pictures by the day on which they were taken, in the present time zone. Each call
 * looks at a bounded number of pictures, however many the store or the day has. Only `most`
 * counts a day's entries in the index. */
#pragma once

#include "store/store.h"

#define DAYS_PAGE_MAX 31
#define DAY_PAGE_MAX 60

struct day {
	int64_t number; /* counted from 1970-01-01 */
	msec_t first;	/* when its first picture was taken */
	msec_t last;
	struct picture cover; /* from the middle, which is the likeliest to have daylight */
};

/* Newest first. There may be few or none and still be a next page. */
struct days {
	bool has_next;
	msec_t next; /* the next page's `before` */
	size_t count;
	struct day days[DAYS_PAGE_MAX];
};

/* A place in the order of time. The id tells apart pictures that bear the same time. */
struct bookmark {
	msec_t time;
	int64_t id;
};

struct day_query {
	int64_t day;
	struct bookmark from;
	bool is_backwards; /* the page ends before `from` */
	int64_t picture;   /* if not 0, the page begins with this one instead */
	msec_t every; /* if not 0, only the first picture of each such span since the day began */
	int64_t most; /* if not 0, every nth picture, so that the day has at most this many */
};

/* Oldest first. It too may be short and still have a next page. `page.next` is not used. */
struct day_page {
	bool has_next;
	struct bookmark next; /* the next page's `from` */
	bool has_previous;
	struct bookmark previous; /* where this page begins */
	int64_t step;		  /* the n of `most`, or 1 */
	struct page page;
};

/* These calls wait. -ENODATA if a query's `picture` is not of its day. */
MUST_CHECK int store_list_days(struct store *store, msec_t before, struct days *ret,
			       struct error *error);
MUST_CHECK int store_list_day(struct store *store, const struct day_query *query,
			      struct day_page *ret, struct error *error);
