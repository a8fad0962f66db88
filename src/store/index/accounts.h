/* The index's uplinks, and how their accounts follow the configuration. No change of the
 * configuration drops a debt. All calls block, and write in the caller's transaction. */
#pragma once

#include "store/files/checkpoint.h"
#include "store/index/sql.h"

/* Says which uplinks are owed the pictures from now on. One that the index does not know is also
 * owed any file above `owed_after` that a scan finds. */
MUST_CHECK int accounts_configure(struct sql *sql, const struct uplink_account *uplinks,
				  size_t count, int64_t owed_after);

/* Closes the accounts of uplinks that have left, and to which nothing is or may prove owed. */
MUST_CHECK int accounts_close(struct sql *sql);

MUST_CHECK int accounts_read(struct sql *sql, struct ledger *ledger);

/* For a rebuild: how far each uplink is settled, put into a checkpoint and taken from one. */
MUST_CHECK int accounts_summarize(struct sql *sql, struct checkpoint *checkpoint);
MUST_CHECK int accounts_restore(struct sql *sql, const struct checkpoint *checkpoint);
