/* Pictures that a rebuild did not find, though the checkpoint suggests that they were there. Their
 * folder may only have been away. While that is possible, the index has their highest id, the
 * checkpoint keeps them owed, and each search for missing pictures looks for them too. These block,
 * and a change is part of the caller's transaction. */
#pragma once

#include "store/files.h"
#include "store/sql.h"
#include "store/walk.h"

/* For a rebuild of an index that had the ids up to `until`: as it begins, and as it ends. */
MUST_CHECK int unseen_expect(struct sql *index, int64_t until);
MUST_CHECK int unseen_judge(struct sql *index);

/* Returns 1 with their highest id in *until, or 0 if there are none or the rebuild is under way. */
MUST_CHECK int unseen_find(struct sql *index, int64_t *until);

/* Goes on with a walk, and adds those that it takes up to *found. Returns 1 if there is more to do,
 * and otherwise 0. */
MUST_CHECK int unseen_search(struct walk *walk, struct files *files, struct sql *index,
			     int64_t *found);
