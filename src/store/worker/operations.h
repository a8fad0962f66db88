/* The store's main operations, for calls that disk_run() makes. They block. */
#pragma once

#include "store/worker/disk.h"

/* The most marks in one transaction. It then writes about as many pages as a new picture does. */
#define MARKS_MAX 32

struct debt {
	char uplink[UPLINK_NAME_MAX + 1];
	int64_t id; /* of the picture or the film */
};

static inline struct debt debt_of(const char *uplink, int64_t id)
{
	struct debt debt = { .id = id };

	text_copy(debt.uplink, sizeof(debt.uplink), uplink);
	return debt;
}

struct marks {
	size_t count;
	struct mark {
		struct debt debt;
		bool was_shrunk;
	} list[MARKS_MAX];
};

/* Makes room, and stores the struct picture in `in`, with the bytes in `jpeg`. */
MUST_CHECK disk_fn disk_put;

/* Records the deliveries of the struct marks in `in`: all of them, or none. */
MUST_CHECK disk_fn disk_mark_delivered;

/* Does a step of whatever is due, such as a rebuild, deletions, or a test of a disk that failed. */
MUST_CHECK disk_fn disk_maintain;

/* Returns 1 if it found the picture, which for the id 0 is the newest. One whose file is gone is
 * set aside as missing. */
MUST_CHECK int disk_find_record(struct disk *disk, int64_t id, struct record *ret);
