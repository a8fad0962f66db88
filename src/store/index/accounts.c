#include "store/index/accounts.h"

#include "store/index/events.h"
#include "store/index/film-accounts.h"
#include "store/index/index.h"
#include "store/index/review.h"

/* The accounts whose names are ?1 and ?2. */
#define FROM "(SELECT id FROM uplinks WHERE name = ?1)"
#define INTO "(SELECT id FROM uplinks WHERE name = ?2)"

/* The events in the state that follows. */
#define UNENDED " FROM events INDEXED BY unended_events WHERE state > 0 AND state = "

/* Returns 1 if an account has that name, and otherwise 0. */
static int find_mode(struct sql *sql, const char *name, int64_t *latest_only)
{
	return sql_number(sql, "SELECT latest_only FROM uplinks WHERE name = ?",
			  VALUES(sql_text(name)), latest_only);
}

/* Gives one account the other's name or, where that exists too, gives the other its debts. */
static int merge(struct sql *sql, const char *from, const char *into)
{
	const struct sql_value *names = VALUES(sql_text(from), sql_text(into));

	int renamed = sql_change(
		sql, "UPDATE OR IGNORE uplinks SET name = ?2, configured = 0 WHERE name = ?1",
		names);
	if (renamed != 0)
		return MIN(renamed, 0);
	TRY(sql_run(sql,
		    "INSERT OR IGNORE INTO debts (picture, uplink)"
		    " SELECT picture, " INTO " FROM debts WHERE uplink = " FROM,
		    names));
	TRY(sql_run(sql,
		    "INSERT OR IGNORE INTO missing_debts"
		    " SELECT picture, " INTO " FROM missing_debts WHERE uplink = " FROM,
		    names));
	TRY(sql_run(sql,
		    "INSERT OR IGNORE INTO film_debts"
		    " SELECT film, " INTO ", state FROM film_debts WHERE uplink = " FROM,
		    names));
	return sql_run(sql, "DELETE FROM uplinks WHERE name = ?", VALUES(sql_text(from)));
}

/* Parks the account of an archive that is now `latest`, and brings it back afterwards. */
static int apply_mode(struct sql *sql, const struct uplink_account *uplink)
{
	char parked[sizeof(uplink->name)];
	int64_t latest_only = true;

	text_format(parked, sizeof(parked), "%s" PARKED, uplink->name);
	if (uplink->wants_latest_only) {
		TRY(find_mode(sql, uplink->name, &latest_only));
		return latest_only ? 0 : merge(sql, uplink->name, parked);
	}

	int is_parked = find_mode(sql, parked, &latest_only);
	if (is_parked <= 0)
		return is_parked;
	return merge(sql, uplink->name, parked) ?: merge(sql, parked, uplink->name);
}

/* What an archive was sent counts, or no longer counts, once `keeps` has changed. */
static int apply_keeps(struct sql *sql, const struct uplink_account *uplink)
{
	if (uplink->wants_latest_only && !uplink->may_discard)
		return 0;

	int changed = sql_change(sql,
				 "UPDATE uplinks SET keeps = keeps AND ?2 WHERE keeps != ?2"
				 " AND name IN (?1, ?1 || '" PARKED "') AND NOT latest_only",
				 VALUES(sql_text(uplink->name), sql_int(!uplink->may_discard)));
	if (changed <= 0)
		return changed;
	if (uplink->may_discard)
		TRY(film_accounts_doubt_archives(sql));
	return review_begin(sql, uplink->may_discard);
}

/* An archive of index version 2 that the configuration no longer has may have been a heartbeat. */
static int clear_unconfirmed_keeps(struct sql *sql)
{
	int changed = sql_change(
		sql, "UPDATE uplinks SET keeps = 0 WHERE keeps AND destination < 0", NULL);

	return changed <= 0 ? changed : review_begin(sql, true);
}

/* An uplink that stops waiting for the best picture during an event would get none of that event,
 * if the first has passed. */
static int apply_per_event(struct sql *sql, const struct uplink_account *uplink)
{
	if (uplink->per_event == PER_EVENT_BEST || uplink->unwanted & MOTION_BIT)
		return 0;
	return sql_run(
		sql,
		"INSERT OR IGNORE INTO debts (picture, uplink) SELECT pictures.id, uplinks.id"
		" FROM uplinks, events INDEXED BY unended_events, pictures"
		" WHERE name = ? AND configured AND per_event = ? AND state > 0 AND state = ?"
		" AND first_id AND pictures.id = best_id AND cause = 'motion'",
		VALUES(sql_text(uplink->name), sql_int(PER_EVENT_BEST), sql_int(EVENT_OPEN)));
}

/* On the right of each assignment, a column has its old value. Deliveries to a destination that
 * did not keep pictures say nothing about the destination that replaces it. */
static int configure_uplink(struct sql *sql, const struct uplink_account *uplink,
			    int64_t owed_after)
{
	return sql_run(
		sql,
		"INSERT INTO uplinks (name, latest_only, configured, first, owed_after, shrinks,"
		" unwanted, expire, keeps, destination, per_event)"
		" VALUES (?1, ?2, 1, ?3 + 1, ?3, ?4, ?5, ?6, ?7, ?8, ?9)"
		" ON CONFLICT (name) DO UPDATE SET latest_only = ?2, configured = 1, shrinks = ?4,"
		" unwanted = ?5, expire = ?6, keeps = ?7, destination = ?8, per_event = ?9,"
		" first = iif(configured AND latest_only = ?2 AND NOT " PARTIAL
		" AND (?10 OR NOT " SKIPS_MOTION ")"
		" AND (keeps OR destination = ?8), first, " HIGHEST_ID " + 1),"
		" expire_after = CASE WHEN ?2 THEN 0 WHEN expire_after < 0 THEN -1 - expire_after"
		" WHEN ?6 AND (NOT expire OR ?6 < expire) THEN " HIGHEST_ID
		" ELSE expire_after END",
		VALUES(sql_text(uplink->name), sql_int(uplink->wants_latest_only),
		       sql_int(owed_after), sql_int(uplink->shrinks), sql_int(uplink->unwanted),
		       sql_int(uplink->expire), sql_int(!uplink->may_discard),
		       sql_int(uplink->destination), sql_int(uplink->per_event),
		       sql_int(account_skips_motion(uplink))));
}

int accounts_configure(struct sql *sql, const struct uplink_account *uplinks, size_t count,
		       int64_t owed_after)
{
	/* Until the end of this function, -1 marks an account that was configured before. */
	TRY(sql_run(sql, "UPDATE uplinks SET configured = -configured", NULL));
	for (const struct uplink_account *each = uplinks; each < uplinks + count; each++) {
		TRY(apply_keeps(sql, each));
		TRY(apply_mode(sql, each));
		TRY(apply_per_event(sql, each));
		TRY(configure_uplink(sql, each, owed_after));
	}
	TRY(clear_unconfirmed_keeps(sql));
	TRY(sql_run(sql,
		    "UPDATE uplinks SET configured = max(configured, 0), inherited = " HIGHEST_ID,
		    NULL));
	return accounts_close(sql);
}

int accounts_close(struct sql *sql)
{
	return sql_run(
		sql,
		"DELETE FROM uplinks WHERE NOT configured AND pending + rejected + missing = 0"
		" AND films_pending + films_rejected + films_missing = 0"
		" AND (SELECT scan_after < 0 FROM totals)"
		" AND NOT EXISTS (SELECT * FROM unseen WHERE until > owed_after AND NOT latest_only)",
		NULL);
}

static int append_accounts(struct sql *sql, bool configured, struct ledger *ledger)
{
	CLEANUP(sqlite3_resetp) sqlite3_stmt *row = NULL;
	int r = sql_query(sql, &row,
			  "SELECT rtrim(name, '" PARKED "'), name LIKE '%" PARKED "', configured,"
			  " pending, rejected, missing, (SELECT taken FROM pictures"
			  " WHERE pictures.id = (SELECT min(picture) FROM debts"
			  " WHERE uplink = uplinks.id AND debts.rejected = 0)),"
			  " films_pending, films_rejected, films_missing, (SELECT made FROM films"
			  " WHERE films.id = (SELECT min(film) FROM film_debts"
			  " WHERE uplink = uplinks.id AND state = 0)), EXISTS (SELECT * FROM debts"
			  " INDEXED BY urgent_queue WHERE uplink = uplinks.id AND is_urgent"
			  " AND debts.rejected = 0) FROM uplinks"
			  " WHERE configured = ? ORDER BY name",
			  VALUES(sql_int(configured)));

	for (; r > 0 && ledger->account_count < ACCOUNTS_MAX; r = sql_next(sql, row)) {
		struct account *account = &ledger->accounts[ledger->account_count++];

		TRY(sql_copy_text(row, 0, account->name, sizeof(account->name)));
		account->is_parked = sqlite3_column_int(row, 1);
		account->configured = sqlite3_column_int(row, 2);
		account->pending = sqlite3_column_int64(row, 3);
		account->rejected = sqlite3_column_int64(row, 4);
		account->missing = sqlite3_column_int64(row, 5);
		account->oldest = sqlite3_column_int64(row, 6);
		account->films.pending = sqlite3_column_int64(row, 7);
		account->films.rejected = sqlite3_column_int64(row, 8);
		account->films.missing = sqlite3_column_int64(row, 9);
		account->films.oldest = sqlite3_column_int64(row, 10);
		account->has_urgent = sqlite3_column_int(row, 11);
	}
	return MIN(r, 0);
}

/* This runs for each picture, and two walks of the index by name cost less than one sort. */
int accounts_read(struct sql *sql, struct ledger *ledger)
{
	ledger->account_count = 0;
	return append_accounts(sql, true, ledger) ?: append_accounts(sql, false, ledger);
}

/* After a rebuild, the pictures from `first` to `settled` count as archived. So that range is
 * empty for an uplink that may lack some, or that has left and has no debt to show when it did.
 * An uplink that waits for an event's end is not settled past that event's beginning. */
int accounts_summarize(struct sql *sql, struct checkpoint *checkpoint)
{
	CLEANUP(sqlite3_resetp) sqlite3_stmt *row = NULL;
	int r = sql_query(sql, &row,
			  "SELECT name, latest_only,"
			  " iif((configured OR pending + rejected > 0) AND keeps AND NOT " PARTIAL
			  ", first, highest_id + 1), min("
			  " coalesce((SELECT min(picture) - 1 FROM debts"
			  " WHERE uplink = id AND rejected = 0), highest_id),"
			  " coalesce((SELECT min(picture) - 1 FROM debts"
			  " WHERE uplink = id AND rejected = 1), highest_id),"
			  " coalesce((SELECT min(picture) - 1 FROM missing_debts"
			  " WHERE uplink = id), highest_id),"
			  " iif(EXISTS (SELECT * FROM unseen), owed_after, highest_id),"
			  " iif(per_event, coalesce((SELECT min(id) - 1" UNENDED
			  "?1), highest_id), highest_id),"
			  " iif(per_event AND EXISTS (SELECT *" UNENDED
			  "?2), owed_after, highest_id),"
			  " iif(scan_after < 0, highest_id, max(scan_after, owed_after))),"
			  " max(expire_after, -1 - expire_after), " SKIPS_MOTION ", imports_until"
			  " FROM uplinks, totals ORDER BY configured DESC, name",
			  VALUES(sql_int(EVENT_OPEN), sql_int(EVENT_FOUND)));

	checkpoint->count = 0;
	for (; r > 0 && checkpoint->count < ACCOUNTS_MAX; r = sql_next(sql, row)) {
		struct uplink_progress *progress = &checkpoint->uplinks[checkpoint->count++];

		TRY(sql_copy_text(row, 0, progress->uplink.name, sizeof(progress->uplink.name)));
		progress->uplink.wants_latest_only = sqlite3_column_int(row, 1);
		progress->first = sqlite3_column_int64(row, 2);
		progress->settled = sqlite3_column_int64(row, 3);
		progress->spared = sqlite3_column_int64(row, 4);
		progress->skips_motion = sqlite3_column_int(row, 5);
		progress->imports_until = sqlite3_column_int64(row, 6);
	}
	return MIN(r, 0);
}

int accounts_restore(struct sql *sql, const struct checkpoint *checkpoint)
{
	for (size_t i = 0; i < checkpoint->count; i++) {
		const struct uplink_progress *progress = &checkpoint->uplinks[i];

		TRY(sql_run(
			sql,
			"INSERT INTO uplinks"
			" (name, latest_only, configured, first, owed_after, expire_after, per_event,"
			" imports_until) VALUES (?1, ?2, 1, ?3, ?4, -1 - ?5, -?6, ?7) ON CONFLICT (name) DO UPDATE"
			" SET first = ?3, owed_after = ?4, per_event = iif(?6 AND NOT " SKIPS_MOTION
			", -1, per_event), imports_until = max(imports_until, ?7)"
			" WHERE latest_only = ?2",
			VALUES(sql_text(progress->uplink.name),
			       sql_int(progress->uplink.wants_latest_only),
			       sql_int(progress->first), sql_int(progress->settled),
			       sql_int(progress->spared), sql_int(progress->skips_motion),
			       sql_int(progress->imports_until))));
	}
	return 0;
}
