/* Where the store is, and what it may keep. */
#pragma once

#include "base/clock.h"

/* What happens to a new picture when nothing may be deleted to make room for it. */
enum when_full {
	WHEN_FULL_AUTO, /* as WHEN_FULL_STOP */
	WHEN_FULL_STOP,
	WHEN_FULL_OVERWRITE,
};

/* Part of a disk: a share of it, some bytes, or with both the smaller. */
struct margin {
	double share;
	int64_t bytes;
};

/* A limit of zero is none. Paths are absolute. */
struct store_settings {
	char *directory;
	char *require_mount; /* may be NULL */
	msec_t max_age;
	int64_t max_size;
	struct margin min_free;
	enum when_full when_full;
};
