/* What the store holds: series, imports, deleting, listing, and a rebuild. */
#include "../unit/support/scratch.h"
#include "caller.h"
#include "privacy.h"
#include "run.h"
#include "scenarios.h"

static void catalog_series(void)
{
	warm_up();
	fault_arm();
	EXPECT(call("series", "'action':'start','series':'left wing'") == DONE);
	EXPECT(call("commit", "") == DONE);
	EXPECT(call("series", "'action':'stop'") == DONE);
	EXPECT(call("list", "'series':'left wing','until':'today','by_time':true") == DONE);
}

/* The second is a duplicate. */
static void catalog_import(void)
{
	CLEANUP(blob_unrefp) struct blob *file = scratch_read(RUN_FRAME);

	warm_up();
	fault_arm();
	for (int i = 0; i < 2; i++)
		EXPECT(await_answer(send_import("20240131_123456.jpg", file)) == DONE);
	EXPECT(scratch_walk(RUN_STORE "/pictures/2024-01-31", NULL, NULL) == 1);
}

static void catalog_delete(void)
{
	warm_up();
	EXPECT(call("commit", "") == DONE);
	fault_arm();
	EXPECT(call("delete", "'ids':[1,9],'dry_run':true") == DONE);
	EXPECT(call("delete", "'ids':[1,9]") == DONE);
	EXPECT(call("get", "'id':1") == OUTCOME_FAILED);
}

static void catalog(void)
{
	warm_up();
	leave_debts();
	fault_arm();
	EXPECT(call("list", "'since':'1h'") == DONE);
	EXPECT(call("list", "'pending':true") == DONE);
	EXPECT(call("get", "'id':1") == DONE);
	EXPECT(call("get", "'id':9") == OUTCOME_FAILED);
}

/* Its max_size holds three pictures. */
static void retention(void)
{
	warm_up();
	EXPECT(call("commit", "") == DONE);
	EXPECT(call("commit", "") == DONE);
	fault_arm();
	EXPECT(call("snap", "'note':'in place of the first'") == DONE);
	EXPECT(call("get", "'id':1") == OUTCOME_FAILED);
}

static void leave_two(void)
{
	EXPECT(call("commit", "") == DONE);
	leave_debts();
}

static void damage_index(void)
{
	scratch_write(RUN_STORE "/index.db", "Not a database, but long enough to pass for one.");
}

static void rebuild(void)
{
	EXPECT(EVENTUALLY(archive_has(2)));
}

const struct scenario catalog_scenarios[] = {
	{ "series", catalog_series, .settings = "[uplink nas]\nheader = A: {series}" },
	{ "import", catalog_import, .settings = PRIVACY_MASK, .is_masked = true },
	{ "delete", catalog_delete, .deletes_archived = true },
	{ "catalog", .script = catalog },
	{ "retention", retention, .settings = "[store]\nmax_size = 5600B",
	  .deletes_archived = true },
	{ "rebuild", rebuild, .history = leave_two, .meanwhile = damage_index,
	  .sweeps_start = true },
	{ 0 },
};
