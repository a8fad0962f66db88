/* Pictures whose files are gone, and the search for those that are back. A folder that was moved or
 * a disk that was away may return.
 *
 * A "missing" picture is neither listed nor counted, but its row and its debts are kept aside: for
 * a year or, if it is owed, for good.
 *
 * An "unseen" picture has no row: a rebuild did not find it, though the checkpoint suggests that it
 * was there. While any may come back, the index has their highest id, and the checkpoint keeps them
 * owed. These functions block. */
#pragma once

#include "store/files/files.h"
#include "store/files/walk.h"
#include "store/index/index.h"

/* It starts zeroed but for `files` and `index`. Its times are by clock_since_boot(). */
struct missing {
	struct files *files;
	struct sql *index;

	bool has_any;
	bool is_searching;
	msec_t pause;	   /* until the next search */
	msec_t not_before; /* no search begins unasked before this */
	msec_t began;
	char after[PICTURE_PATH_SIZE]; /* how far the search for missing pictures has come */
	int64_t found;
	bool is_walking; /* the search has gone on to the unseen pictures */
	struct walk walk;
};

/* Call it once the index is opened or rebuilt. A search begins if any are missing. */
MUST_CHECK int missing_open(struct missing *missing);

/* Sets a picture aside as missing. Part of the caller's transaction, which must end with
 * files_end_removals(). */
MUST_CHECK int missing_add(struct missing *missing, const struct picture *picture);

/* Begins a search from the start, whatever the last one cost. */
void missing_begin_search(struct missing *missing);

/* Frees what a search holds. */
void missing_end_walk(struct missing *missing);

/* Goes on with a search, or begins one after `not_before`. Returns 1 if it restored a picture. */
MUST_CHECK int missing_search_step(struct missing *missing);
