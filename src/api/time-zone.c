#include "api/time-zone.h"

#include <time.h>

#include "base/clock.h"
#include "protocol/rpc.h"

#define YEAR_2000 (946684800 * (msec_t)SECOND)

/* The C library cannot list a zone's changes, so they are searched for. No zone has gone from one
 * offset to another and back within this time. */
#define STRIDE (7 * (msec_t)DAY)

/* The first second after `since` that has another offset; or `until`. */
static msec_t next_change(msec_t since, msec_t until)
{
	msec_t offset = utc_offset_at(since);
	msec_t before = since;

	while (before < until && utc_offset_at(before + STRIDE) == offset)
		before += STRIDE;
	if (before >= until)
		return until;

	msec_t after = before + STRIDE;
	while (after - before > SECOND) {
		msec_t middle = before + (after - before) / (2 * SECOND) * SECOND;

		if (utc_offset_at(middle) == offset)
			before = middle;
		else
			after = middle;
	}
	return after;
}

static json_t *view_span(msec_t since)
{
	time_t seconds = (time_t)(since / SECOND);
	struct tm local = { 0 };

	localtime_r(&seconds, &local);
	return json_pack("{ss so}", "since", date_rfc3339(date_from_unix(since)).text, "name",
			 rpc_text(local.tm_zone ?: ""));
}

json_t *view_time_zone(void)
{
	CLEANUP(json_decrefp) json_t *spans = json_array();
	msec_t until = MAX(clock_wall(), YEAR_2000) + 366 * (msec_t)DAY;

	for (msec_t since = YEAR_2000; since < until; since = next_change(since, until))
		if (json_array_append_new(spans, view_span(since)) < 0)
			return NULL;
	return json_pack("{sO}", "spans", spans);
}
