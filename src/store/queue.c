/* The store as the uplinks' queue. */
#include "base/io.h"
#include "image/image.h"
#include "store/index/debts.h"
#include "store/index/film-rows.h"
#include "store/index/weight.h"
#include "store/internal.h"
#include "store/worker/operations.h"

enum read_result {
	READ_NOTHING,
	READ_DONE,
	READ_GONE,	 /* the picture is now set aside as missing */
	READ_UNREADABLE, /* the call's error has the reason */
};

static bool spreads(const struct disk *disk, const char *uplink)
{
	for (size_t i = 0; i < disk->uplink_count; i++)
		if (disk->uplinks[i].spreads && text_equal(disk->uplinks[i].name, uplink))
			return true;
	return false;
}

static int find_owed(struct disk *disk, const struct debt *after, struct picture *ret)
{
	if (!spreads(disk, after->uplink))
		return index_find_owed(&disk->index, after->uplink, after->id, ret);
	/* Weights must not change under a sender that reads ahead. */
	if (after->id <= OWED_OLDEST)
		TRY(weights_fit_backlog(&disk->index, after->uplink,
					disk->retime.is_due || disk->retime.lacks_room));
	return weights_find_owed(&disk->index, after->uplink, after->id, ret);
}

/* Reads the first picture that the uplink is owed after the id in the input. */
static int run_read_owed(struct disk *disk, struct disk_args *args)
{
	const struct debt *after = args->in;
	struct picture *picture = args->out;

	disk->skips_measuring = true;
	int found = find_owed(disk, after, picture);
	if (found == 0 && after->id <= OWED_OLDEST && !owed_is_urgent(after->id))
		TRY(debts_confirm_none(&disk->index, after->uplink));
	if (found <= 0)
		return found ?: READ_NOTHING;
	TRY(retime_picture(&disk->retime, picture));
	int r = file_read(disk->files.root, picture->path, IMAGE_MAX_BYTES, &args->jpeg);
	if (r >= 0)
		return READ_DONE;

	int present = disk_check_file(disk, picture);
	if (present <= 0)
		return present ?: READ_GONE;
	if (is_out_of_resources(r))
		return r;
	/* The fault counts as the disk's, until it comes again for the same file. */
	if (r == -EIO && disk->unreadable_id != picture->id) {
		disk->unreadable_id = picture->id;
		return r;
	}
	return FAIL(&args->error, READ_UNREADABLE, "cannot read its file: %s.", strerror(-r));
}

int store_begin_read(struct store *store, const char *uplink, int64_t after,
		     struct store_call **ret, struct error *error)
{
	const struct debt from = debt_of(uplink, after);
	const struct call_spec spec = { run_read_owed, IN(&from),
					.out_size = sizeof(struct picture),
					.may_overtake = after > OWED_OLDEST };

	return call_begin(store, &spec, ret, error);
}

int store_finish_read(struct store_call *call, struct picture *picture, struct blob **jpeg,
		      struct error *error)
{
	int result = call_wait(call, error);

	TRY(result);
	*picture = *(struct picture *)call->args.out;
	*jpeg = TAKE(call->args.jpeg);
	if (result == READ_UNREADABLE)
		return FAIL(error, -EBADMSG, "%s", call->args.error.text);
	if (result == READ_GONE)
		return FAIL(error, -ESTALE, "%s is gone.", picture->path);
	return result == READ_DONE ? 0 : -ENODATA;
}

/* Marks that come close together share a call, and so a transaction. */
int store_begin_mark(struct store *store, const char *uplink, int64_t id, bool was_shrunk,
		     struct store_call **ret, struct error *error)
{
	const struct call_spec spec = { disk_mark_delivered, .in_size = sizeof(struct marks),
					.is_deferred = true };
	struct marks *marks = store->deferred ? store->deferred->args.in : NULL;

	if (marks && marks->count < MARKS_MAX) {
		*ret = store->deferred;
		(*ret)->references++;
	} else {
		TRY(call_begin(store, &spec, ret, error));
		marks = (*ret)->args.in;
	}
	marks->list[marks->count++] = (struct mark){ debt_of(uplink, id), was_shrunk };
	return 0;
}

int store_finish_mark(struct store_call *call, struct error *error)
{
	return call_wait(call, error);
}

static int run_expire(struct disk *disk, struct disk_args *args)
{
	const struct debt *debt = args->in;
	msec_t now = age_now(&disk->clock);

	return SQL_TRANSACTION(
		&disk->index, SQL_LAZY,
		debts_expire(&disk->index, debt->uplink, now, args->out)
			?: film_debts_expire(&disk->index, debt->uplink, now, args->out));
}

int store_expire(struct store *store, const char *uplink, struct expiry *ret, struct error *error)
{
	const struct debt debt = debt_of(uplink, 0);

	return CALL(store, error, run_expire, IN(&debt), OUT(ret), .outlives_cancel = true);
}

static int run_mark_rejected(struct disk *disk, struct disk_args *args)
{
	const struct debt *debt = args->in;

	return SQL_TRANSACTION(
		&disk->index, SQL_LAZY,
		debts_mark_rejected(&disk->index, debt->uplink, debt->id)
			?: film_debts_mark_rejected(&disk->index, debt->uplink, debt->id));
}

int store_mark_rejected(struct store *store, const char *uplink, int64_t id, struct error *error)
{
	const struct debt debt = debt_of(uplink, id);

	return CALL(store, error, run_mark_rejected, IN(&debt), .outlives_cancel = true);
}

static int run_retry_rejected(struct disk *disk, struct disk_args *args)
{
	const struct debt *debt = args->in;

	return SQL_TRANSACTION(&disk->index, SQL_LAZY,
			       debts_retry_rejected(&disk->index, debt->uplink)
				       ?: film_debts_retry_rejected(&disk->index, debt->uplink));
}

int store_retry_rejected(struct store *store, const char *uplink, struct error *error)
{
	const struct debt debt = debt_of(uplink, 0);

	return CALL(store, error, run_retry_rejected, IN(&debt), .outlives_cancel = true);
}

/* An uplink's debts to renew or to forget: those with ids above `after`, up to `last`. */
struct debt_range {
	char uplink[UPLINK_NAME_MAX + 1];
	bool renew;
	msec_t since;
	int64_t after;
	int64_t last;
};

/* Returns how many debts it changed. The output is the range's next `after`. */
static int run_batch(struct disk *disk, struct disk_args *args)
{
	const struct debt_range *range = args->in;
	struct sql *index = &disk->index;
	int64_t *after = args->out;

	*after = range->after;
	int count = SQL_TRANSACTION(
		index, SQL_DURABLE,
		range->renew ? debts_renew(index, range->uplink, range->since, after, range->last)
			     : debts_forget(index, range->uplink, after, range->last));
	TRY(count);
	ignore_result(disk_checkpoint(disk));
	return count;
}

/* Returns how many debts it changed. */
static int run_films(struct disk *disk, struct disk_args *args)
{
	const struct debt_range *range = args->in;
	struct sql *index = &disk->index;

	return SQL_TRANSACTION(
		index, SQL_DURABLE,
		range->renew ? film_debts_renew(index, disk->settings, range->uplink, range->since)
			     : film_debts_forget(index, range->uplink));
}

static int change_in_batches(struct store *store, const char *uplink, struct debt_range range,
			     int64_t *count, struct error *error)
{
	*count = 0;
	text_copy(range.uplink, sizeof(range.uplink), uplink);
	TRY(store_await_ledger(store, error));
	TRY(store_find_missing(store, error));
	range.last = store->ledger.totals.highest_id;

	int films =
		store->ledger.rebuild.is_under_way ? 0 : CALL(store, error, run_films, IN(&range));
	TRY(films);
	*count += films;

	do {
		if (store->ledger.rebuild.is_under_way)
			return FAIL(error, -EAGAIN,
				    "The store's index is being rebuilt. Try again after that.");
		int changed = CALL(store, error, run_batch, IN(&range), OUT(&range.after));
		TRY(changed);
		*count += changed;
		/* The batch itself may have found the index lost. */
	} while (range.after < range.last || store->ledger.rebuild.is_under_way);
	return 0;
}

int store_resend(struct store *store, const char *uplink, msec_t since, int64_t *count,
		 struct error *error)
{
	return change_in_batches(
		store, uplink, (struct debt_range){ .renew = true, .since = since }, count, error);
}

int store_forget(struct store *store, const char *uplink, int64_t *count, struct error *error)
{
	return change_in_batches(store, uplink, (struct debt_range){ .renew = false }, count,
				 error);
}
