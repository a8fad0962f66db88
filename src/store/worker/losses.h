/* Counts and logs the pictures that the limits have deleted although they may be wanted. */
#pragma once

#include "store/settings.h"

/* It starts zeroed, and counts since the start. */
struct losses {
	int64_t only_copies;
	int64_t overwritten;
	int64_t logged;	  /* of the only copies */
	msec_t logged_at; /* by clock_since_boot() */
};

/* For each deleted picture. `limit` is the key that took it. The first loss of a kind is logged. */
void losses_add(struct losses *losses, const struct store_settings *settings,
		const struct picture *picture, const char *limit, bool is_overwritten);

/* Logs how many only copies have gone, if any have since it last did. Unless `at_once`, it does so
 * once a day at most. */
void losses_log(struct losses *losses, const char *directory, bool at_once);
