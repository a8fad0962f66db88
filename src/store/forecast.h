/* What the limits would do with a store as it is now, for users to read. */
#pragma once

#include "base/error.h"
#include "store/settings.h"

struct sql;
struct volume;

enum limit {
	LIMIT_MAX_AGE,
	LIMIT_MAX_SIZE,
	LIMIT_MIN_FREE,
	LIMIT_WHEN_FULL,
	LIMIT_COUNT,
};

struct forecast {
	bool is_known;
	bool is_cut_short; /* so the counts are lower bounds */
	int64_t pictures;
	struct {
		int64_t pictures;
		int64_t only_copies;
	} deleted[LIMIT_COUNT];
};

/* A configuration, as far as it decides what is deleted. */
struct proposal {
	struct store_settings settings;
	struct uplink_account uplink_accounts[UPLINKS_MAX];
	size_t uplink_count;
};

/* These two block. forecast_peek() changes nothing on the disk, and works beside a running camd. */
MUST_CHECK int forecast_make(struct sql *index, const struct volume *volume, msec_t now,
			     const struct proposal *proposal, struct forecast *ret);
MUST_CHECK int forecast_peek(const struct proposal *proposal, struct forecast *ret,
			     struct error *error);

/* Each limit as written and where, as in "max_age = 7d (camd.conf:3)"; empty for a default. */
struct limit_origins {
	char text[LIMIT_COUNT][400];
};

struct forecast_lines {
	size_t count;
	char text[LIMIT_COUNT][768];
};

/* A sentence for each limit that can delete. A default that deletes nothing at present gets one
 * only `with_defaults`. */
void forecast_describe(const struct forecast *forecast, const struct store_settings *settings,
		       const struct limit_origins *origins, bool with_defaults,
		       struct forecast_lines *ret);
