/* Works out anew which pictures are archived, after `keeps` has changed for an uplink. The index
 * does not record which server has a picture, so where one no longer counts, a picture stays
 * archived only if another is known to have it. These block. */
#pragma once

#include "store/index/sql.h"
#include "store/ledger.h"

/* Part of the caller's transaction. With `withdraws`, pictures may cease to be archived. */
MUST_CHECK int review_begin(struct sql *sql, bool withdraws);

/* Does a batch, if a review is under way. The `review_after` of *totals then says if it still is.
 */
MUST_CHECK int review_step(struct sql *sql, struct totals *totals);

/* How `archived` will stand for the pictures that are not owed, once those uplinks are configured.
 */
struct prospect {
	bool differs;
	bool withdraws;	   /* from each below `kept_from` */
	int64_t kept_from; /* from this id on, each is archived */
};

/* It changes nothing, and reads an index of any released version. */
MUST_CHECK int review_foresee(struct sql *sql, const struct uplink_account *uplinks, size_t count,
			      struct prospect *ret);
