/* Browsing the stored pictures by day. Both functions wait, and the caller owns *ret.
 *
 * The arguments are as users write them, or NULL if absent. `next` is what the page before gave
 * under that name. -EPARAM for an argument that cannot be read. */
#pragma once

#include "api/methods.h"

MUST_CHECK int api_list_days(struct api *api, const char *next, json_t **ret, struct error *error);

struct day_request {
	const char *date;    /* 2026-12-25 */
	const char *from;    /* a time of that day */
	const char *every;   /* a duration: only one picture in each */
	const char *most;    /* a count: no more pictures than this in the whole day */
	const char *picture; /* the id to begin with; -ENOENT if the day lacks it */
	const char *next;
	const char *previous;
};

MUST_CHECK int api_list_day(struct api *api, const struct day_request *request, json_t **ret,
			    struct error *error);
