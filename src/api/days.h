/* Browsing the stored pictures by day. These wait, and give a page as JSON, which the caller owns.
 *
 * They take their arguments as users write them, or NULL for none. `next` is what the page before
 * gave under that name. -EINVAL for an argument that cannot be read. */
#pragma once

#include "protocol/rpc.h"
#include "service/service.h"

MUST_CHECK int api_list_days(struct service *service, const char *next, json_t **ret,
			     struct error *error);

struct day_request {
	const char *date;  /* 2026-12-25 */
	const char *from;  /* a time of that day */
	const char *every; /* a duration: only one picture in each */
	const char *next;
};

MUST_CHECK int api_list_day(struct service *service, const struct day_request *request,
			    json_t **ret, struct error *error);
