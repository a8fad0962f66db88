#include "store/index/debts.h"

#include "store/index/accounts.h"
#include "store/index/index.h"

/* Whether an uplink wants a picture: for its trigger; for its place in its event, by the numbers of
 * enum per_event; and because it does not take a live picture back in time. schema.c defines
 * trigger_bits(). */
#define WANTED                                                                               \
	"NOT unwanted & trigger_bits(cause) AND (cause != 'motion' OR"                       \
	" CASE per_event WHEN 1 THEN is_first WHEN 2 THEN is_best ELSE 1 END)"               \
	" AND NOT (latest_only AND cause = 'import')"                                        \
	" AND NOT (latest_only AND NOT per_event AND event AND EXISTS (SELECT *"             \
	" FROM pictures AS newer NOT INDEXED WHERE NOT unwanted & trigger_bits(newer.cause)" \
	" AND " NEWER_THAN_EARLY_FRAME "))"

/* An uplink's `expire` for a picture. One that had to wait for its event's end ages from then. */
#define LIFETIME                                                                   \
	"(expire + iif(per_event AND is_best, coalesce((SELECT waited FROM events" \
	" WHERE events.id = event), 0), 0))"

/* Whether an uplink is owed the picture ?1, which a scan has found. ?2 is the time, and ?3 the
 * earliest that can be true. Only the wall clock can tell how long a file has waited, as for any
 * picture of an earlier run. */
#define IS_STILL_OWED                                                                                    \
	"NOT latest_only AND ?1 > owed_after AND (cause != 'import' OR ?1 <= imports_until) AND " WANTED \
	" AND (NOT expire OR ?2 - taken < " LIFETIME " OR taken < ?3 OR ?1 <= expire_after)"

#define EXPIRY_BATCH 500

int debts_add(struct sql *sql, int64_t id)
{
	return sql_run(sql,
		       "INSERT INTO debts (picture, uplink) SELECT ?1, uplinks.id"
		       " FROM pictures, uplinks WHERE pictures.id = ?1 AND cause != 'import'"
		       " AND configured AND " WANTED,
		       VALUES(sql_int(id)));
}

int debts_supersede(struct sql *sql, int64_t id)
{
	return sql_run(
		sql,
		"DELETE FROM debts INDEXED BY queue WHERE rejected IN (0, 1) AND picture < ?1"
		" AND uplink IN (SELECT uplink FROM debts JOIN uplinks ON uplink = id"
		" WHERE picture = ?1 AND latest_only AND configured)",
		VALUES(sql_int(id)));
}

int debts_add_chosen(struct sql *sql, int64_t id, enum per_event per_event)
{
	TRY(sql_run(sql,
		    "INSERT OR IGNORE INTO debts (picture, uplink) SELECT ?1, uplinks.id"
		    " FROM pictures, uplinks WHERE pictures.id = ?1 AND cause = 'motion'"
		    " AND configured AND per_event = ?2 AND " WANTED,
		    VALUES(sql_int(id), sql_int(per_event))));
	return debts_supersede(sql, id);
}

static int drop(struct sql *sql, const char *uplink, int64_t id)
{
	return sql_run(sql, "DELETE FROM debts WHERE uplink = " UPLINK " AND picture = ?2",
		       VALUES(sql_text(uplink), sql_int(id)));
}

int debts_mark_delivered(struct sql *sql, const char *uplink, int64_t id, bool was_shrunk)
{
	const struct sql_value *values = VALUES(sql_text(uplink), sql_int(id));

	if (!was_shrunk)
		TRY(sql_run(sql,
			    "UPDATE pictures SET archived = 1 WHERE id = ?2 AND NOT archived"
			    " AND (SELECT keeps AND NOT latest_only FROM uplinks WHERE name = ?1)",
			    values));
	TRY(drop(sql, uplink, id));
	return sql_run(sql,
		       "INSERT OR IGNORE INTO receipts (uplink, picture)"
		       " SELECT ?1, id FROM pictures WHERE id = ?2 AND committed",
		       values);
}

int debts_mark_rejected(struct sql *sql, const char *uplink, int64_t id)
{
	return sql_run(sql,
		       "UPDATE debts SET rejected = 1"
		       " WHERE uplink = " UPLINK " AND picture = ?2",
		       VALUES(sql_text(uplink), sql_int(id)));
}

int debts_retry_rejected(struct sql *sql, const char *uplink)
{
	return sql_run(sql,
		       "UPDATE debts SET rejected = 0"
		       " WHERE uplink = " UPLINK " AND rejected = 1",
		       VALUES(sql_text(uplink)));
}

/* The store's clock misses the time that the board was off, and the wall clock can jump under a
 * fresh picture. So the wall clock ages only the pictures of earlier runs, and of those none
 * whose time is wrong or may yet be put right. */
static int find_next_to_expire(struct sql *sql, const char *uplink, msec_t now, int64_t *id,
			       msec_t *left)
{
	CLEANUP(sqlite3_resetp) sqlite3_stmt *row = NULL;
	int found = sql_query(
		sql, &row,
		"SELECT pictures.id, " LIFETIME
		" - max(?2 - stamp, iif(pictures.id <= inherited AND taken >= ?4 AND NOT EXISTS"
		" (SELECT * FROM unsure WHERE picture = pictures.id), ?3 - taken, 0))"
		" FROM uplinks, pictures WHERE name = ?1 AND expire AND pictures.id IN ("
		" (SELECT min(picture) FROM debts WHERE uplink = uplinks.id AND rejected = 0"
		" AND picture > expire_after),"
		" (SELECT min(picture) FROM debts WHERE uplink = uplinks.id AND rejected = 1"
		" AND picture > expire_after))"
		" ORDER BY 2",
		VALUES(sql_text(uplink), sql_int(now), sql_int(clock_wall()),
		       sql_int(EARLIEST_TIME)));

	if (found > 0) {
		*id = sqlite3_column_int64(row, 0);
		*left = sqlite3_column_int64(row, 1);
	}
	return found;
}

int debts_expire(struct sql *sql, const char *uplink, msec_t now, struct expiry *ret)
{
	for (*ret = (struct expiry){ 0 };; ret->count++) {
		msec_t left = FOREVER;
		int64_t id = 0;

		TRY(find_next_to_expire(sql, uplink, now, &id, &left));
		ret->next_in = MAX(left, 0);
		if (left > 0 || ret->count == EXPIRY_BATCH)
			return 0;
		TRY(drop(sql, uplink, id));
	}
}

int debts_confirm_none(struct sql *sql, const char *uplink)
{
	int64_t pending = 0;

	TRY(sql_number(sql, "SELECT pending FROM uplinks WHERE name = ?", VALUES(sql_text(uplink)),
		       &pending));
	return pending == 0 ? 0 : sql_damaged(sql);
}

int debts_renew(struct sql *sql, const char *uplink, msec_t since, int64_t *after, int64_t last)
{
	int64_t from = *after;

	TRY(index_advance(sql, after, last));
	TRY(sql_run(sql,
		    "UPDATE uplinks SET newest_gone = 0,"
		    " imports_until = max(imports_until, coalesce((SELECT max(id)"
		    " FROM pictures INDEXED BY pictures_by_trigger WHERE cause = 'import'"
		    " AND id > ?2 AND id <= ?3 AND taken >= ?4), 0)) WHERE name = ?1",
		    VALUES(sql_text(uplink), sql_int(from), sql_int(*after), sql_int(since))));
	return sql_change(
		sql,
		"INSERT INTO debts (picture, uplink)"
		" SELECT pictures.id, uplinks.id FROM uplinks, pictures NOT INDEXED"
		" WHERE name = ?1 AND pictures.id > ?2 AND pictures.id <= ?3 AND taken >= ?4"
		" AND " WANTED " AND (NOT latest_only OR pictures.id ="
		" (SELECT id FROM pictures WHERE " WANTED " ORDER BY id DESC LIMIT 1))"
		" ON CONFLICT DO UPDATE SET rejected = 0",
		VALUES(sql_text(uplink), sql_int(from), sql_int(*after), sql_int(since)));
}

int debts_forget(struct sql *sql, const char *uplink, int64_t *after, int64_t last)
{
	TRY(index_advance(sql, after, last));
	TRY(sql_run(sql, "UPDATE uplinks SET first = ?2 + 1 WHERE id IN " ACCOUNTS,
		    VALUES(sql_text(uplink), sql_int(last))));

	int count = sql_change(sql,
			       "DELETE FROM debts INDEXED BY queue WHERE uplink IN " ACCOUNTS
			       " AND rejected IN (0, 1) AND picture <= ?2",
			       VALUES(sql_text(uplink), sql_int(*after)));
	TRY(count);
	TRY(sql_run(sql, "DELETE FROM missing_debts WHERE uplink IN " ACCOUNTS " AND picture <= ?2",
		    VALUES(sql_text(uplink), sql_int(*after))));
	return accounts_close(sql) ?: count;
}

int debts_read_receipts(struct sql *sql, int64_t id, struct receipts *ret)
{
	CLEANUP(sqlite3_resetp) sqlite3_stmt *row = NULL;
	/* A picture that is owed again after its delivery has a row in both tables. */
	int r = sql_query(
		sql, &row,
		"SELECT name, min(delivered), max(rejected) FROM ("
		" SELECT uplink AS name, 1 AS delivered, 0 AS rejected FROM receipts"
		" WHERE picture = ?1 UNION ALL SELECT rtrim(name, '" PARKED "'), 0,"
		" debts.rejected FROM debts JOIN uplinks ON uplink = id WHERE picture = ?1"
		") GROUP BY name ORDER BY name",
		VALUES(sql_int(id)));

	for (ret->count = 0; r > 0 && ret->count < UPLINKS_MAX; r = sql_next(sql, row)) {
		size_t i = ret->count++;

		TRY(sql_copy_text(row, 0, ret->entries[i].uplink, UPLINK_NAME_MAX + 1));
		ret->entries[i].delivered = sqlite3_column_int(row, 1);
		ret->entries[i].rejected = sqlite3_column_int(row, 2);
	}
	return MIN(r, 0);
}

int debts_adopt(struct sql *sql, int64_t id)
{
	TRY(sql_run(sql,
		    "UPDATE pictures SET archived = 1 WHERE id = ?1 AND cause != 'import'"
		    " AND EXISTS (SELECT * FROM uplinks"
		    " WHERE keeps AND NOT latest_only AND ?1 BETWEEN first AND owed_after"
		    " AND NOT (cause = 'motion' AND " SKIPS_MOTION "))",
		    VALUES(sql_int(id))));
	return sql_run(sql,
		       "INSERT INTO debts (picture, uplink)"
		       " SELECT ?1, uplinks.id FROM pictures, uplinks WHERE pictures.id = ?1"
		       " AND " IS_STILL_OWED,
		       VALUES(sql_int(id), sql_int(clock_wall()), sql_int(EARLIEST_TIME)));
}

int debts_adopt_chosen(struct sql *sql, int64_t id, enum per_event per_event)
{
	return sql_run(sql,
		       "INSERT OR IGNORE INTO debts (picture, uplink)"
		       " SELECT ?1, uplinks.id FROM pictures, uplinks WHERE pictures.id = ?1"
		       " AND cause = 'motion' AND per_event = ?4 AND " IS_STILL_OWED,
		       VALUES(sql_int(id), sql_int(clock_wall()), sql_int(EARLIEST_TIME),
			      sql_int(per_event)));
}

int debts_adopt_latest(struct sql *sql)
{
	return sql_run(
		sql,
		"INSERT OR IGNORE INTO debts (picture, uplink)"
		" SELECT pictures.id, uplinks.id FROM uplinks, totals, pictures"
		" WHERE latest_only AND configured AND pictures.id = (SELECT id FROM pictures"
		" WHERE id > max(owed_after, scan_after) AND " WANTED
		" ORDER BY id DESC LIMIT 1) AND (NOT expire OR ?1 - taken < " LIFETIME ")",
		VALUES(sql_int(clock_wall())));
}
