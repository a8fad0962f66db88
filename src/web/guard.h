/* Who may ask. There are no cookies: a browser sends those to every port of a host, and on behalf
 * of other sites. The page keeps the token, and sends it as any other client does. */
#pragma once

#include "web/exchange.h"
#include "web/throttle.h"
#include "web/web.h"

/* What a route needs. `token` gives all of these. */
enum access {
	ACCESS_PUBLIC,	/* `public`, and then nothing: not even a name that camd knows */
	ACCESS_SIGN_IN, /* no token */
	ACCESS_METRICS, /* `metrics_token` */
	ACCESS_VIEW,	/* `view_token`; the sites of `origins` may ask too */
	ACCESS_FILM,	/* a ticket for that film */
	ACCESS_ALL,
};

/* Zero it, and set the settings. */
struct guard {
	const struct web_settings *settings;
	struct throttle throttle;
	/* Any site can make the owner's browser guess in a URL, and must not lock the owner out. */
	struct throttle url_throttle;
};

/* Refuses what a browser asks on behalf of another site, or shares the answer with that site. */
MUST_CHECK int guard_check_origin(const struct guard *guard, struct exchange *exchange,
				  enum access needed);

/* For a GET that acts. Also refuses a browser that does not say on whose behalf it asks. */
MUST_CHECK int guard_check_referrer(const struct guard *guard, struct exchange *exchange);

/* Refuses a request whose token does not give that access, or sets its audience. */
MUST_CHECK int guard_check_token(struct guard *guard, struct exchange *exchange,
				 enum access needed);
