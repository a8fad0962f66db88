/* Works out anew which pictures are archived, after `keeps` has changed for an uplink. The index
 * does not record which server has a picture, so where one no longer counts, a picture stays
 * archived only if another is known to have it. These block. */
#pragma once

#include "store/sql.h"

/* Part of the caller's transaction. With `withdraws`, pictures may cease to be archived. */
MUST_CHECK int review_begin(struct sql *sql, bool withdraws);

/* Does a batch, if a review is under way. Returns 1 if there is more to do, and otherwise 0. */
MUST_CHECK int review_step(struct sql *sql);
