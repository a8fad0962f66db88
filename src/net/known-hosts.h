/* Reads a known_hosts file as ssh does, and gives libcurl just the lines that it needs.
 *
 * On its own, libcurl knows no patterns, stops at the first line that it does not understand, and
 * insists on the type of key in the host's first line; or, in many versions, in any hashed line.
 * The call blocks. */
#pragma once

#include "base/error.h"

/* Makes a file in memory with the host's keys of one type: of the types that it has, best first,
 * the one with that index. Returns 1, or 0 if there are no more types and the file is empty. The
 * caller closes *ret. -E2BIG if the file has over 256 keys for the host. */
MUST_CHECK int known_hosts_extract(const char *path, const char *host, const char *port,
				   unsigned index, int *ret);
