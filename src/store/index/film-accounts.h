/* How far each film account has come. That is an id, since clocks jump: the pictures up to it are
 * dealt with or, for an account of series, the series with numbers up to it. These functions block.
 * A change is part of the caller's transaction. */
#pragma once

#include "store/files/checkpoint.h"
#include "store/index/sql.h"
#include "store/settings.h"

/* NULL if the settings have no account of that name. */
const struct film_account *film_account_find(const struct store_settings *settings,
					     const char *name);

/* Says which accounts there are from now on. */
MUST_CHECK int film_accounts_configure(struct sql *sql, const struct store_settings *settings);

/* Gives new accounts their beginning. That needs all pictures, so it waits for a rebuild's end. */
MUST_CHECK int film_accounts_begin(struct sql *sql, const struct store_settings *settings);

/* The id above which pictures are yet to be filmed, or INT64_MAX. This only reads, and does so from
 * an index of any version. */
MUST_CHECK int film_accounts_find_hold(struct sql *sql, const struct store_settings *settings,
				       int64_t *ret);

/* Returns 1 with the account's progress in *ret, or 0 if it has not begun. */
MUST_CHECK int film_accounts_read_progress(struct sql *sql, const struct film_account *account,
					   int64_t *ret);

enum film_search {
	FILM_NOT_DUE,
	FILM_DUE,
	FILM_SEARCH_AGAIN,
};

/* Moves an account on, by a batch at most, to the first picture that is to be filmed and is dated
 * up to `horizon`. Returns an enum film_search. */
MUST_CHECK int film_accounts_find_picture(struct sql *sql, const struct film_account *account,
					  msec_t horizon, struct date *ret);

/* Returns 1 with the date of the earliest picture from `since` on that is to be filmed, or 0. */
MUST_CHECK int film_accounts_find_later(struct sql *sql, const struct film_account *account,
					msec_t since, struct date *ret);

/* Records that a span is dealt with. Unless `is_news`, that may have been recorded long ago. */
MUST_CHECK int film_accounts_note_done(struct sql *sql, const char *name,
				       const struct film_span *span, bool is_news);

/* From now on, no film counts as archived for an earlier delivery. */
MUST_CHECK int film_accounts_doubt_archives(struct sql *sql);

/* As accounts_summarize() and accounts_restore(). */
MUST_CHECK int film_accounts_summarize(struct sql *sql, struct checkpoint *checkpoint);
MUST_CHECK int film_accounts_restore(struct sql *sql, const struct checkpoint *checkpoint);
