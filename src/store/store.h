/* The store: the pictures, and the queue of what each uplink is owed. All disk work happens on
 * its own thread, in the order asked for, and its counts are answered from memory.
 *
 * The store deletes by its limits and rebuilds its index unasked. A disk that is full, failing or
 * missing is a state, which it logs, names in store_problem() and gets over by itself. Meanwhile
 * calls fail with -ENOSPC or -EIO. */
#pragma once

#include "base/blob.h"
#include "base/cleanup.h"
#include "base/error.h"
#include "base/tasks.h"
#include "store/forecast.h"
#include "store/ledger.h"
#include "store/settings.h"

/* After this the disk counts as stuck. An SD card may well take a few seconds over one write. */
#define STORE_STUCK_AFTER (5 * SECOND)

struct store;

MUST_CHECK int store_new(const struct store_settings *settings, struct store **ret);

/* Does not wait: a store that is still open is closed in the background. */
void store_free(struct store *store);

/* Call it once, before the rest. It waits for the first try at the disk, which a cancel leaves to
 * go on. Only two faults are failures: -EBUSY if another camd has the store, and -ENOTSUP if a
 * later one made it. */
MUST_CHECK int store_open(struct store *store, const struct uplink_account *uplink_accounts,
			  size_t count, struct error *error);

/* Takes new settings, but for the directory, and new uplinks. It does not wait: they hold for all
 * that is asked for from now on. -ENOMEM changes nothing. */
MUST_CHECK int store_reconfigure(struct store *store, const struct store_settings *settings,
				 const struct uplink_account *uplink_accounts, size_t count);

/* Waits until all that was asked for is done, and the ledger shows it. */
MUST_CHECK int store_refresh(struct store *store, struct error *error);

/* Waits until a file has been written and removed, as a test of the disk. */
MUST_CHECK int store_probe(struct store *store, struct error *error);

/* Waits until the missing pictures whose files are back are in the index again. */
MUST_CHECK int store_find_missing(struct store *store, struct error *error);

/* Waits for a count of what the proposed configuration would delete at present. */
MUST_CHECK int store_forecast(struct store *store, const struct proposal *proposal,
			      struct forecast *ret, struct error *error);

/* Waits until all that was asked for is done and the lock is given up. Later calls fail. */
MUST_CHECK int store_close(struct store *store);

/* Storing */

/* Waits until the store has once been open, and so knows its ids and its debts. */
MUST_CHECK int store_await_ledger(struct store *store, struct error *error);

/* Waits until the index is not being rebuilt, or the store is not open. */
MUST_CHECK int store_await_rebuild(struct store *store);

/* An id that no picture has had. It fails where store_await_ledger() would have to wait. */
MUST_CHECK int store_take_id(struct store *store, int64_t *ret, struct error *error);

/* The highest id that an earlier run may have used. Valid once store_await_ledger() is over. */
int64_t store_inherited_id(const struct store *store);

/* Waits until the picture is safe from a power cut and owed to every uplink. A cancel ends only
 * the wait, once the write has begun. */
MUST_CHECK int store_put(struct store *store, const struct picture *picture, struct blob *jpeg,
			 struct error *error);

/* Ends a motion event, after the pictures that were put before. The one with the highest score is
 * marked as the best, and is owed to the uplinks that waited for it; of equals, that is the one
 * marked as the first, or else the earliest. Where none is marked as the first, the best is.
 *
 * It waits, but takes effect even if the wait is cancelled, and a second call only gives the same
 * picture again. `ret_best` may be NULL. -ENODATA if there is no such picture. After a fault of the
 * disk, the store ends the event as soon as it can. It also ends one that an earlier run has left
 * open, and one that a later event follows. */
MUST_CHECK int store_end_event(struct store *store, int64_t event, struct picture *ret_best,
			       struct error *error);

/* Delivery */

/* A call that the store's thread works on while the caller does something else. Dropping the
 * reference does not undo the call. */
struct store_call;

void store_call_unref(struct store_call *call);
DEFINE_CLEANUP(struct store_call *, store_call_unref)

/* Begins to read the first picture after that id that the uplink is owed, or the one that
 * an OWED_ constant names. */
MUST_CHECK int store_begin_read(struct store *store, const char *uplink, int64_t after,
				struct store_call **ret, struct error *error);

/* Waits for the picture of store_begin_read(). The caller owns *jpeg.
 * -ENODATA there is none; -ESTALE its file was gone, and it is now missing; -EBADMSG its file
 * cannot be read. In these last two cases *picture is filled in. */
MUST_CHECK int store_finish_read(struct store_call *call, struct picture *picture,
				 struct blob **jpeg, struct error *error);

/* Marks a picture as delivered. One that was shrunk for it does not count as archived.
 *
 * Marks are gathered for a moment, to be written together. That ends when one is waited for or
 * hastened, and with any other request but a read after an id, which alone may overtake them. */
MUST_CHECK int store_begin_mark(struct store *store, const char *uplink, int64_t id,
				bool was_shrunk, struct store_call **ret, struct error *error);
MUST_CHECK int store_finish_mark(struct store_call *call, struct error *error);
void store_flush_marks(struct store *store);

/* Where the pictures' paths start from. */
const char *store_directory(const struct store *store);

/* These three wait, but take effect even if the wait is cancelled. store_expire() drops debts that
 * are older than the uplink's `expire`; where it left some for the next call, `next_in` is 0. */
MUST_CHECK int store_expire(struct store *store, const char *uplink, struct expiry *ret,
			    struct error *error);
MUST_CHECK int store_mark_rejected(struct store *store, const char *uplink, int64_t id,
				   struct error *error);
MUST_CHECK int store_retry_rejected(struct store *store, const char *uplink, struct error *error);

/* These two wait, and work through the store in batches, so a cancel leaves them partly done.
 * *count says how many pictures they have come to. -EAGAIN while the index is being rebuilt. */
MUST_CHECK int store_resend(struct store *store, const char *uplink, msec_t since, int64_t *count,
			    struct error *error);
MUST_CHECK int store_forget(struct store *store, const char *uplink, int64_t *count,
			    struct error *error);

/* Looking at pictures. These calls wait. */

/* The id 0 is the newest picture. -ENODATA if it is not there. */
MUST_CHECK int store_find(struct store *store, int64_t id, struct record *ret, struct error *error);
/* As store_find(), with the file's bytes. The caller owns *jpeg. */
MUST_CHECK int store_read(struct store *store, int64_t id, struct picture *ret, struct blob **jpeg,
			  struct error *error);
MUST_CHECK int store_list(struct store *store, const struct query *query, struct page *ret,
			  struct error *error);

/* Answers from memory. Each pointer is lent until the caller next waits. */

/* The event is pulsed whenever any of the answers below may have changed. */
struct task_event *store_changed(struct store *store);

/* While the store is not open, the ledger is the last that was known. */
const struct ledger *store_ledger(const struct store *store);
const struct picture *store_newest(const struct store *store); /* NULL if there is none */

/* All zeroes for a name that has no account. */
struct account store_account(const struct store *store, const char *uplink);

/* Whether motion pictures may be stored. It is false once the room that is left before the store
 * would refuse pictures is under a quarter of all that it can hold. While the store is not open,
 * this is as it last was, or true at first. */
bool store_has_room_to_spare(const struct store *store);

/* Whether the wall clock is known to be wrong, as by the pictures that are stored. */
bool store_clock_is_wrong(const struct store *store);

bool store_is_open(const struct store *store);

/* Whether the disk has kept the store's thread waiting for seconds. */
bool store_is_stuck(const struct store *store);

/* What is wrong with the disk, or NULL. */
const char *store_problem(const struct store *store);
