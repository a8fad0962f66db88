/* What can be done with an open disk: each of these is for a disk_work_fn to call. They block. */
#pragma once

#include "store/worker/disk.h"

/* Makes room, and stores the picture. */
MUST_CHECK int work_put(struct disk *disk, const struct picture *picture, const struct blob *jpeg,
			struct error *error);

/* A step of whatever is due, such as a rebuild, deletions, or a try of a disk that failed. */
MUST_CHECK int work_chores(struct disk *disk, struct error *error);

enum owed {
	OWED_NOTHING,
	OWED_READ,
	OWED_GONE,	 /* and now set aside as missing */
	OWED_UNREADABLE, /* with the reason in `why` */
};

/* Returns what became of the first picture after that id that the uplink is owed. */
MUST_CHECK int work_read_owed(struct disk *disk, const char *uplink, int64_t after,
			      struct picture *picture, struct blob **jpeg, struct error *why);

struct mark {
	char uplink[UPLINK_NAME_MAX + 1];
	int64_t id;
	bool was_shrunk;
};

/* All of them, or none. */
MUST_CHECK int work_mark_delivered(struct disk *disk, const struct mark *marks, size_t count);

/* These pass over pictures whose files are gone, and set them aside. The first returns 1 if it
 * found the picture, which for the id 0 is the newest. */
MUST_CHECK int work_find(struct disk *disk, int64_t id, struct record *ret);
MUST_CHECK int work_list(struct disk *disk, const struct query *query, struct page *ret);
