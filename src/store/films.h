/* Films in the store: which is due, how it gets in, and looking at them. A film has a picture's
 * promises, and is in none of the pictures' lists or counts.
 *
 * The accounts are `films` in struct store_settings. An account is known by its name, and remembers
 * how far it has come through restarts and rebuilds. One that leaves the settings keeps its films
 * and their debts, holds no picture, and begins anew if it returns.
 *
 * The way of one film:
 *
 *	TRY(store_await_film(store, name, &due, error));
 *	...wait for the end of the period; with no usable picture, store_skip_film()...
 *	CLEANUP(draft_freep) struct draft *draft = NULL;
 *	TRY(store_begin_film(store, &draft, error));
 *	...for each frame: TRY(draft_check_room(draft, error)), and write to draft_path(draft)...
 *	TRY(store_put_film(draft, &film, error));
 *
 * All calls wait, unless they say otherwise. */
#pragma once

#include "store/store.h"

/* What is due */

/* For an account of series, gives the first complete one that it has not dealt with.
 *
 * For any other, `since` is the date of the first picture that it has not dealt with, and the
 * caller widens the span to that picture's period, which may not be over. Passed over are imports,
 * pictures dated in a period that has its film, and those dated over a day ahead of a clock that is
 * not known to be wrong.
 *
 * -ENODATA if there is nothing, or while the index is being rebuilt; -ENOENT if there is no such
 * account. Setting the clock can change the answer, so ask again after waiting for a period's end.
 * Pictures that were taken under a wrong clock are first given their true time.
 * The pictures of a film are spared until the first call after it. */
MUST_CHECK int store_next_film(struct store *store, const char *name, struct film_span *ret,
			       struct error *error);

/* The same, but in place of -ENODATA it waits. Asking again at each store_changed() would not do:
 * every call pulses that, so two tasks would wake each other for ever. */
MUST_CHECK int store_await_film(struct store *store, const char *name, struct film_span *ret,
				struct error *error);

/* As store_next_film() would answer once `span` and all before it were dealt with. Storing the film
 * of a later series deals with the earlier ones. */
MUST_CHECK int store_film_after(struct store *store, const char *name, const struct film_span *span,
				struct film_span *ret, struct error *error);

/* Deals with a span without a film, for good. */
MUST_CHECK int store_skip_film(struct store *store, const char *name, const struct film_span *span,
			       struct error *error);

/* Making a film */

/* A temporary file on the store's disk. It must not outlive the store. */
struct draft;

/* Makes an empty draft, which the caller owns. -ENOSPC as draft_check_room(); -EMFILE if there are
 * DRAFTS_MAX already. */
MUST_CHECK int store_begin_film(struct store *store, struct draft **ret, struct error *error);

/* Absolute, and without the extension .mp4. Another program may reopen and rewrite the file, but
 * must have ended before the next two calls. This call does not wait. */
const char *draft_path(const struct draft *draft);

/* Removes the file, unless it has become a film. It does not wait. The next start removes what a
 * kill has left. */
void draft_free(struct draft *draft);
DEFINE_CLEANUP(struct draft *, draft_free)

/* Syncs the draft on a thread of its own, and makes it a film, owed to its account's uplinks. That
 * deals with its span. All of this happens or none, whatever cuts it off; after a failure or a
 * cancel, store_next_film() tells which. It fills in the rest of *film. -ENOSPC as
 * draft_check_room(); -EINVAL for an empty draft; -ENOENT if there is no such account. */
MUST_CHECK int store_put_film(struct draft *draft, struct film *film, struct error *error);

/* -ENOSPC, with the cause and the remedy, if the draft must be given up. Call it between frames: it
 * costs a trip to the store's thread and a look at the disk's free space. It leaves a few
 * megabytes for what the encoder writes before the next call. Films that an archive keeps are
 * deleted to make room; pictures never are. This is no problem of the store's. */
MUST_CHECK int draft_check_room(struct draft *draft, struct error *error);

/* Looking at films */

struct film_record {
	struct film film;
	struct receipts receipts; /* only of the uplinks that are owed it */
};

#define FILM_PAGE_MAX 20

struct film_query {
	msec_t since;  /* films whose span ends after this; or SINCE_EVER */
	msec_t until;  /* films whose span begins before this; 0 for no end */
	int64_t after; /* 0, or the last page's `next` */
	bool held_only;
	bool is_reversed;
};

/* In the order made, unless reversed. There may be few or none and still be a next page. */
struct film_page {
	int64_t next; /* 0 on the last page */
	size_t count;
	struct film_record records[FILM_PAGE_MAX];
};

MUST_CHECK int store_list_films(struct store *store, const struct film_query *query,
				struct film_page *ret, struct error *error);

/* -ENODATA if no film has that id. */
MUST_CHECK int store_find_film(struct store *store, int64_t id, struct film_record *ret,
			       struct error *error);

/* Deletes a film and its debts. It is not made again. -ENODATA if no film has that id; -EBUSY if it
 * is owed, unless `is_forced`; -EPERM if its file is protected. */
MUST_CHECK int store_delete_film(struct store *store, int64_t id, bool is_forced,
				 struct error *error);

/* Answers from memory, without waiting. All zeroes for a name that has no films. The ledger has the
 * same for each name that has any. */
struct film_stock store_film_stock(const struct store *store, const char *name);

/* Delivery. store_mark_rejected(), store_retry_rejected(), store_expire(), store_resend() and
 * store_forget() deal with films too. */

/* Finds the first film that is pending for the uplink after that id, or OWED_OLDEST. -ENODATA if
 * there is none. -ESTALE if its file was gone and it is now missing; *ret is filled in then too. */
MUST_CHECK int store_find_owed_film(struct store *store, const char *uplink, int64_t after,
				    struct film *ret, struct error *error);

/* Takes effect even if the wait is cancelled. */
MUST_CHECK int store_mark_film_delivered(struct store *store, const char *uplink, int64_t id,
					 struct error *error);
