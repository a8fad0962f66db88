/* The store as the uplinks' queue. */
#include "base/job.h"
#include "store/index/debts.h"
#include "store/internal.h"
#include "store/worker/work.h"

/* For one transaction. It then writes about as many pages as a new picture does. */
#define MARKS_MAX 32

/* Each uses the fields that it needs. */
struct store_call {
	struct errand errand;
	char uplink[UPLINK_NAME_MAX + 1];
	struct picture picture;
	struct error reason;
	int64_t after;
	struct expiry expiry;
	size_t mark_count;
	struct mark marks[];
};

static struct store_call *ticket_new(struct store *store, disk_work_fn *work, const char *uplink,
				     int64_t id)
{
	struct store_call *ticket = errand_new(store, work, sizeof(*ticket));

	if (ticket) {
		text_copy(ticket->uplink, sizeof(ticket->uplink), uplink);
		ticket->picture.id = id;
	}
	return ticket;
}

void store_call_unref(struct store_call *ticket)
{
	if (ticket)
		job_unref(&ticket->errand.job);
}

const char *store_directory(const struct store *store)
{
	return store->settings.directory;
}

static int run_read_owed(struct disk *disk, void *arg, struct error *error)
{
	struct store_call *ticket = arg;

	(void)error;
	return work_read_owed(disk, ticket->uplink, ticket->after, &ticket->picture,
			      &ticket->errand.jpeg, &ticket->reason);
}

int store_begin_read(struct store *store, const char *uplink, int64_t after,
		     struct store_call **ret, struct error *error)
{
	CLEANUP(job_unrefp) struct store_call *ticket = ticket_new(store, run_read_owed, uplink, 0);

	if (!ticket)
		return -ENOMEM;
	ticket->after = after;
	ticket->errand.may_overtake = after > OWED_OLDEST;
	TRY(errand_begin(&ticket->errand, error));
	*ret = TAKE(ticket);
	return 0;
}

int store_finish_read(struct store_call *ticket, struct picture *picture, struct blob **jpeg,
		      struct error *error)
{
	int owed = errand_finish(&ticket->errand, error);

	TRY(owed);
	*picture = ticket->picture;
	*jpeg = TAKE(ticket->errand.jpeg);
	if (owed == OWED_UNREADABLE)
		return FAIL(error, -EBADMSG, "%s", ticket->reason.text);
	if (owed == OWED_GONE)
		return FAIL(error, -ESTALE, "%s is gone.", picture->path);
	return owed == OWED_READ ? 0 : -ENODATA;
}

static int run_marks(struct disk *disk, void *arg, struct error *error)
{
	struct store_call *ticket = arg;

	(void)error;
	return work_mark_delivered(disk, ticket->marks, ticket->mark_count);
}

/* Marks that come close together share a ticket, and so a transaction. */
static int find_room_for_mark(struct store *store, struct store_call **ret, struct error *error)
{
	struct store_call *shared = (struct store_call *)store->deferred;

	if (shared && shared->mark_count < MARKS_MAX) {
		*ret = job_ref(&shared->errand.job);
		return 0;
	}

	CLEANUP(job_unrefp)
	struct store_call *ticket =
		errand_new(store, run_marks, sizeof(*ticket) + MARKS_MAX * sizeof(struct mark));
	if (!ticket)
		return -ENOMEM;
	TRY(errand_defer(&ticket->errand, error));
	*ret = TAKE(ticket);
	return 0;
}

int store_begin_mark(struct store *store, const char *uplink, int64_t id, bool was_shrunk,
		     struct store_call **ret, struct error *error)
{
	TRY(find_room_for_mark(store, ret, error));

	struct mark *mark = &(*ret)->marks[(*ret)->mark_count++];
	*mark = (struct mark){ .id = id, .was_shrunk = was_shrunk };
	text_copy(mark->uplink, sizeof(mark->uplink), uplink);
	return 0;
}

int store_finish_mark(struct store_call *ticket, struct error *error)
{
	return errand_finish(&ticket->errand, error);
}

void store_hasten_marks(struct store *store)
{
	errands_hasten(store);
}

static int run_expire(struct disk *disk, void *arg, struct error *error)
{
	struct store_call *ticket = arg;

	(void)error;
	return SQL_TRANSACTION(
		&disk->index, SQL_LAZY,
		debts_expire(&disk->index, ticket->uplink, age_now(&disk->clock), &ticket->expiry));
}

int store_expire(struct store *store, const char *uplink, struct expiry *ret, struct error *error)
{
	CLEANUP(job_unrefp) struct store_call *ticket = ticket_new(store, run_expire, uplink, 0);

	if (!ticket)
		return -ENOMEM;
	TRY(errand_await(&ticket->errand, CARRY_ON, error));
	*ret = ticket->expiry;
	return 0;
}

static int run_mark_rejected(struct disk *disk, void *arg, struct error *error)
{
	struct store_call *ticket = arg;

	(void)error;
	return SQL_TRANSACTION(
		&disk->index, SQL_LAZY,
		debts_mark_rejected(&disk->index, ticket->uplink, ticket->picture.id));
}

int store_mark_rejected(struct store *store, const char *uplink, int64_t id, struct error *error)
{
	CLEANUP(job_unrefp)
	struct store_call *ticket = ticket_new(store, run_mark_rejected, uplink, id);

	if (!ticket)
		return -ENOMEM;
	return errand_await(&ticket->errand, CARRY_ON, error);
}

static int run_retry_rejected(struct disk *disk, void *arg, struct error *error)
{
	struct store_call *ticket = arg;

	(void)error;
	return SQL_TRANSACTION(&disk->index, SQL_LAZY,
			       debts_retry_rejected(&disk->index, ticket->uplink));
}

int store_retry_rejected(struct store *store, const char *uplink, struct error *error)
{
	CLEANUP(job_unrefp)
	struct store_call *ticket = ticket_new(store, run_retry_rejected, uplink, 0);

	return ticket ? errand_await(&ticket->errand, CARRY_ON, error) : -ENOMEM;
}

/* Debts to renew or to forget, and how far that has come. */
struct span {
	char uplink[UPLINK_NAME_MAX + 1];
	bool renew;
	msec_t since;
	int64_t after;
	int64_t last;
};

struct batch {
	struct errand errand;
	struct span span;
};

static int run_batch(struct disk *disk, void *arg, struct error *error)
{
	struct span *span = &((struct batch *)arg)->span;
	struct sql *index = &disk->index;
	int64_t after = span->after;

	(void)error;
	int count = SQL_TRANSACTION(
		index, SQL_DURABLE,
		span->renew ? debts_renew(index, span->uplink, span->since, &after, span->last)
			    : debts_forget(index, span->uplink, &after, span->last));
	TRY(count);
	span->after = after;
	ignore_result(disk_checkpoint(disk, disk->checkpoint.ceiling));
	return count;
}

static int work_through(struct store *store, const char *uplink, struct span span, int64_t *count,
			struct error *error)
{
	*count = 0;
	text_copy(span.uplink, sizeof(span.uplink), uplink);
	TRY(store_await_ledger(store, error));
	TRY(store_recall(store, error));
	span.last = store->ledger.totals.highest_id;

	do {
		CLEANUP(job_unrefp)
		struct batch *batch = errand_new(store, run_batch, sizeof(*batch));

		if (!batch)
			return -ENOMEM;
		if (store->ledger.rebuild.is_under_way)
			return FAIL(error, -EAGAIN,
				    "The store's index is being rebuilt. Try again after that.");
		batch->span = span;
		int changed = errand_await(&batch->errand, WITHDRAW, error);
		TRY(changed);
		*count += changed;
		span = batch->span;
		/* The batch itself may have found the index lost. */
	} while (span.after < span.last || store->ledger.rebuild.is_under_way);
	return 0;
}

int store_resend(struct store *store, const char *uplink, msec_t since, int64_t *count,
		 struct error *error)
{
	return work_through(store, uplink, (struct span){ .renew = true, .since = since }, count,
			    error);
}

int store_forget(struct store *store, const char *uplink, int64_t *count, struct error *error)
{
	return work_through(store, uplink, (struct span){ .renew = false }, count, error);
}
