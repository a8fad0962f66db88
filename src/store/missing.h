/* Pictures whose files are gone. They are neither listed nor counted, but a folder that was moved
 * or a disk that was away may come back. So their rows and debts are kept aside: for a year or, if
 * they are owed, for good. These block. */
#pragma once

#include "store/files.h"
#include "store/index.h"
#include "store/walk.h"

/* The search for those that are back. */
struct recall {
	bool has_missing;
	bool is_under_way;
	msec_t pause;  /* until the next pass */
	msec_t rested; /* by clock_since_boot(); no pass begins unasked before this */
	msec_t began;
	char after[PICTURE_PATH_SIZE];
	int64_t found;
	bool is_walking; /* see unseen.h */
	struct walk walk;
};

/* Call it when the index has been opened, or rebuilt. If any picture is missing, a pass begins. */
MUST_CHECK int recall_open(struct recall *recall, struct sql *index);

/* Sets a picture aside. Part of the caller's transaction, which must end with
 * files_end_removals(). */
MUST_CHECK int missing_add(struct recall *recall, struct files *files, struct sql *index,
			   const struct picture *picture);

/* Begins a pass from the start, whatever the last one cost. */
void recall_begin(struct recall *recall);

/* Frees what a pass holds. */
void recall_end_walk(struct recall *recall);

/* Goes on with a pass, or begins one if the last has been paid for with a rest. Returns 1 if it has
 * taken any back. */
MUST_CHECK int recall_step(struct recall *recall, struct files *files, struct sql *index);
