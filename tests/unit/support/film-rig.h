/* The rig's store with the film account "daily". */
#pragma once

#include <inttypes.h>

#include "filming.h"
#include "rig.h"

#define TODAY (RIG_NOON - 12 * HOUR)

static int64_t film_bytes;

static inline void start_with(const char *uplinks)
{
	film_bytes = 1000;
	rig.settings.film_count = 1;
	rig.settings.films[0] = film_account("daily", uplinks);
	rig_start();
}

static inline int try_film(const char *name, struct film_span span, struct film *ret)
{
	*ret = (struct film){ .span = span, .frames = 24, .camera = "North roof" };
	text_copy(ret->name, sizeof(ret->name), name);
	return film_store(rig.store, ret, film_bytes, &rig.error);
}

static inline struct film make(const char *name, struct film_span span)
{
	struct film film;

	assert_that(try_film(name, span, &film) == 0, "%s", rig.error.text);
	return film;
}

static inline struct film make_day(int day)
{
	return make("daily", span_of_day(TODAY + day * DAY));
}

/* Counted from today; -1 if none is due. */
static inline int64_t due_day(void)
{
	struct film_span due;

	int r = store_next_film(rig.store, "daily", &due, &rig.error);
	assert_true(r == 0 || r == -ENODATA);
	return r < 0 ? -1 : (span_of_day(due.since.unix_ms).since.unix_ms - TODAY) / DAY;
}

/* The ids of the films, or of those that the uplink is owed. */
static inline const char *films_for(const char *uplink)
{
	static struct film_page page;
	static char text[256];

	text[0] = '\0';
	rig_settle();
	assert_ok(store_list_films(rig.store, &(struct film_query){ .since = SINCE_EVER }, &page,
				   &rig.error));
	for (const struct film_record *each = page.records; each < page.records + page.count;
	     each++) {
		bool is_wanted = !uplink;

		for (size_t i = 0; uplink && i < each->receipts.count; i++)
			is_wanted |= text_equal(each->receipts.entries[i].uplink, uplink);
		if (is_wanted)
			text_append(text, sizeof(text), "%s%" PRId64, text[0] ? " " : "",
				    each->film.id);
	}
	return text;
}

static inline void deliver(const char *uplink, int64_t id)
{
	assert_ok(store_mark_film_delivered(rig.store, uplink, id, &rig.error));
}

static inline void rebuild(void)
{
	rig_kill();
	scratch_remove(RIG_INDEX);
	scratch_remove(RIG_INDEX "-wal");
	rig_start();
}
