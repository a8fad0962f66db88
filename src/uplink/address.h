/* The URLs that an uplink goes to. The caller frees each. */
#pragma once

#include "uplink/settings.h"

/* Where the picture goes, or NULL for a command. */
MUST_CHECK int address_of(const struct uplink_settings *settings, const struct picture *picture,
			  char **ret);

/* The deepest folder that all pictures share, with any query; NULL for a command. -ENODATA if they
 * do not even share a host. */
MUST_CHECK int address_shared(const struct uplink_settings *settings, char **ret);

/* The folder of a URL that has no query. This and the next two give NULL if memory ran out. */
char *address_folder(const char *url);

/* The temporary name. It is the same for each attempt, so the next replaces what one has left. */
char *address_temporary(const char *url);

/* Puts a dash and the tag before the last .jpg, or else at the end of the path. */
char *address_tagged(const char *url, const char *tag);
