#include "store/index/review.h"

#include "store/index/index.h"
#include "store/index/schema.h"

#define WITHDRAWS "(SELECT review_withdraws FROM totals)"

/* Whether an uplink that keeps was owed the picture, and no longer is. */
#define IS_KEPT                                                                             \
	"EXISTS (SELECT * FROM uplinks WHERE configured AND keeps AND NOT latest_only"      \
	" AND cause != 'import'"                                                            \
	" AND NOT (cause = 'motion' AND " SKIPS_MOTION ")"                                  \
	" AND NOT " PARTIAL " AND pictures.id >= first AND NOT EXISTS (SELECT * FROM debts" \
	" WHERE picture = pictures.id AND uplink = uplinks.id))"

int review_begin(struct sql *sql, bool withdraws)
{
	return sql_run(
		sql, "UPDATE totals SET review_after = 0, review_withdraws = review_withdraws OR ?",
		VALUES(sql_int(withdraws)));
}

static int review_batch(struct sql *sql, const struct totals *totals)
{
	int64_t until = totals->review_after;

	TRY(index_advance(sql, &until, totals->highest_id));
	const struct sql_value *batch = VALUES(sql_int(totals->review_after), sql_int(until));
	TRY(sql_run(sql,
		    "UPDATE pictures SET archived = NOT archived WHERE id > ? AND id <= ?"
		    " AND iif(archived, " WITHDRAWS " AND NOT " IS_KEPT ", " IS_KEPT ")",
		    batch));
	TRY(sql_run(sql, "UPDATE missing SET archived = 0 WHERE id > ? AND id <= ? AND " WITHDRAWS,
		    batch));

	return sql_run(sql,
		       "UPDATE totals SET review_after = iif(?1 < highest_id, ?1, -1),"
		       " review_withdraws = review_withdraws AND ?1 < highest_id",
		       VALUES(sql_int(until)));
}

int review_step(struct sql *sql, struct totals *totals)
{
	TRY(index_read_totals(sql, totals));
	if (totals->review_after < 0)
		return 0;
	return SQL_TRANSACTION(sql, SQL_LAZY, review_batch(sql, totals))
		       ?: index_read_totals(sql, totals);
}

/* A row for each archive: its name, whether it keeps, its destination, the id from which it has
 * each picture that it is not owed, whether a review withdraws already, and whether it skips motion
 * pictures. The query for version 2 gives what the upgrade will make of that. */
#define FIRST "iif(configured AND NOT " PARTIAL ", first, NULL)"
#define ARCHIVES " FROM totals LEFT JOIN uplinks ON NOT latest_only"
static const char present_archives[] =
	"SELECT coalesce(rtrim(name, '" PARKED "'), ''), keeps, destination, " FIRST
	", review_withdraws, " SKIPS_MOTION ARCHIVES;
static const char version_2_archives[] =
	"SELECT coalesce(name, ''), NOT expire, -1, " FIRST ", NOT EXISTS (SELECT * FROM uplinks"
	" WHERE configured AND NOT (latest_only OR expire) AND (shrinks OR unwanted)), 0" ARCHIVES;

static void predict_archive(sqlite3_stmt *row, const struct uplink_account *uplink,
			    struct prediction *ret)
{
	bool has_kept = sqlite3_column_int(row, 1);
	int64_t destination = sqlite3_column_int64(row, 2);
	bool is_archive = uplink && !uplink->wants_latest_only;
	bool may_discard = (uplink && uplink->may_discard) || (!is_archive && destination < 0);

	ret->withdraws |= sqlite3_column_int(row, 4) || (has_kept && may_discard);
	if (!is_archive || may_discard || uplink->shrinks || uplink->unwanted & ~MOTION_BIT ||
	    uplink->expire || sqlite3_column_type(row, 3) == SQLITE_NULL ||
	    (!has_kept && destination != uplink->destination) ||
	    (sqlite3_column_int(row, 5) && !account_skips_motion(uplink)))
		return;
	ret->kept_from = MIN(ret->kept_from, sqlite3_column_int64(row, 3));
	if (!account_skips_motion(uplink))
		ret->motion_kept_from = MIN(ret->motion_kept_from, sqlite3_column_int64(row, 3));
	ret->differs |= !has_kept;
}

int review_predict(struct sql *sql, const struct uplink_account *uplinks, size_t count,
		   struct prediction *ret)
{
	CLEANUP(sqlite3_resetp) sqlite3_stmt *row = NULL;

	*ret = (struct prediction){ .kept_from = INT64_MAX, .motion_kept_from = INT64_MAX };
	int is_old = schema_is_version_2(sql);
	TRY(is_old);
	int r = sql_query(sql, &row, is_old ? version_2_archives : present_archives, NULL);
	for (; r > 0; r = sql_next(sql, row)) {
		const struct uplink_account *uplink = NULL;
		char name[sizeof(uplink->name)];

		TRY(sql_copy_text(row, 0, name, sizeof(name)));
		for (size_t i = 0; i < count; i++)
			if (text_equal(uplinks[i].name, name))
				uplink = &uplinks[i];
		predict_archive(row, uplink, ret);
	}
	ret->differs |= ret->withdraws;
	return MIN(r, 0);
}
