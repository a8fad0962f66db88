/* A site, which browsers call an origin: a scheme, a host and a port. */
#pragma once

#include <stdbool.h>

#include "base/macros.h"

/* It is spelt as in a browser's header Origin: in lower case, and without a default port. */
struct site {
	char text[sizeof("https://:65535") + 253];
};

/* Reads the next of the sites in `origins`, and moves *list past it. Returns 1, or 0 at the end.
 * After -EINVAL, *list is at the entry that is no site. */
MUST_CHECK int site_next(const char **list, struct site *ret);

/* Whether the URL is of one of those sites, which is then in *ret. */
bool site_is_listed(const char *list, const char *url, struct site *ret);
