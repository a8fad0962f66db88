#include "store/delete.h"

#include <inttypes.h>

#include "store/internal.h"
#include "store/worker/deletion.h"

/* Pictures in one step, between which new ones are stored. Each may take a folder's sync. */
#define STEP 32

struct step {
	enum delete_mode mode;
	size_t count;
	int64_t ids[STEP];
};

/* Returns 1 if there is such a picture. */
static int count_one(struct sql *index, int64_t id, struct deleted *counted)
{
	CLEANUP(sqlite3_resetp) sqlite3_stmt *row = NULL;

	int found = sql_query(index, &row, "SELECT bytes, debts > 0 FROM pictures WHERE id = ?",
			      VALUES(sql_int(id)));
	if (found <= 0) {
		counted->unknown = counted->unknown ?: id;
		return found;
	}
	counted->pictures++;
	counted->bytes += sqlite3_column_int64(row, 0);
	counted->held += sqlite3_column_int(row, 1);
	return 1;
}

static int record(struct sql *index, const struct step *step)
{
	for (size_t i = 0; i < step->count; i++) {
		int found = count_one(index, step->ids[i], &(struct deleted){ 0 });

		TRY(found > 0 ? deletion_add(index, step->ids[i]) : found);
	}
	return 0;
}

/* Returns 1 if it has refused the step. */
static int run_step(struct disk *disk, struct disk_args *args)
{
	const struct step *step = args->in;
	struct deleted *result = args->out;
	struct sql *index = &disk->index;

	*result = (struct deleted){ 0 };
	for (size_t i = 0; i < step->count; i++)
		TRY(count_one(index, step->ids[i], result));
	if (step->mode == DELETE_NOTHING || (step->mode == DELETE_SPARE && result->held > 0))
		return step->mode != DELETE_NOTHING;

	result->pictures = result->bytes = 0;
	TRY(SQL_TRANSACTION(index, SQL_DURABLE, record(index, step)));
	disk->is_deleting = true;
	TRY(deletion_finish(index, &disk->files, result));
	disk->is_deleting = false;
	/* The checkpoint need no longer owe what has gone. */
	if (result->held > 0)
		ignore_result(disk_checkpoint(disk));
	return 0;
}

static int refuse_held(int64_t count, struct error *error)
{
	return FAIL(error, -EBUSY, "%" PRId64 " picture%s still owed to an uplink.", count,
		    count == 1 ? " is" : "s are");
}

static int run_steps(struct store *store, const int64_t *ids, size_t count, enum delete_mode mode,
		     struct deleted *total, struct error *error)
{
	*total = (struct deleted){ 0 };
	for (size_t done = 0; done < count; done += STEP) {
		struct step step = { mode, .count = MIN(count - done, STEP) };
		struct deleted part;

		memcpy(step.ids, ids + done, step.count * sizeof(*ids));
		int is_refused = CALL(store, error, run_step, IN(&step), OUT(&part));
		TRY(is_refused > 0 ? refuse_held(part.held, error) : is_refused);
		total->pictures += part.pictures;
		total->bytes += part.bytes;
		total->held += part.held;
		total->protected += part.protected;
		total->unknown = total->unknown ?: part.unknown;
	}
	return 0;
}

int store_delete(struct store *store, const int64_t *ids, size_t count, enum delete_mode mode,
		 struct deleted *ret, struct error *error)
{
	struct deleted counted = { 0 };

	*ret = counted;
	if (mode == DELETE_SPARE)
		TRY(run_steps(store, ids, count, DELETE_NOTHING, &counted, error));
	if (counted.held > 0)
		return refuse_held(counted.held, error);
	return run_steps(store, ids, count, mode, ret, error);
}
