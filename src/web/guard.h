/* Who may ask. There are no cookies: a browser sends those to every port of a host, and on behalf
 * of other sites. The page keeps the token, and sends it as any other client does. */
#pragma once

#include "web/exchange.h"
#include "web/throttle.h"
#include "web/web.h"

/* Each level includes the levels before it. */
enum access {
	ACCESS_SIGN_IN,
	ACCESS_METRICS,
	ACCESS_ALL,
};

/* Zero it, and set the settings. */
struct guard {
	const struct web_settings *settings;
	struct throttle throttle;
};

/* Refuses what a browser asks on behalf of another site. */
MUST_CHECK int guard_check_origin(const struct guard *guard, struct exchange *exchange);

/* For a GET that acts. Also refuses a browser that does not say on whose behalf it asks. */
MUST_CHECK int guard_check_referrer(const struct guard *guard, struct exchange *exchange);

/* Refuses a request whose token does not give that access. */
MUST_CHECK int guard_check_token(struct guard *guard, struct exchange *exchange,
				 enum access needed);
