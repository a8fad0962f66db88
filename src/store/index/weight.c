#include "store/index/weight.h"

#include "store/index/index.h"

/* The ruler has 2^DAY_BITS marks in a day, which is more than one a millisecond. */
#define DAY_BITS 27

/* From its highest bits down, a weight has the trigger's class, the length of the mark, the mark's
 * turn among those of its length, and whether the picture is its event's best. */
#define CLASS_SHIFT 56
#define LENGTH_SHIFT 48
#define TURN_BITS 47

#define FRESH_FOR DAY

/* Pictures that ripen in one step, and the most debts that the ruler is fitted to. */
#define BATCH 2000

/* In a longer backlog, it is worth more that the marks are at noon. */
#define FITTED_SPAN_MAX (2 * DAY)

static uint64_t place_on_ruler(msec_t local_time)
{
	/* Unsigned, so that whatever time a file bears is somewhere. */
	uint64_t time = (uint64_t)local_time + DAY / 2;

	return (time / DAY << DAY_BITS) + (time % DAY << DAY_BITS) / DAY;
}

/* The place on a ruler that is stretched by up to a factor of two, so that it has marks at `begin`
 * and `end` and its next longest halfway between them. */
static uint64_t place_on_fitted_ruler(uint64_t time, uint64_t begin, uint64_t end)
{
	uint64_t length = (uint64_t)1 << (64 - __builtin_clzll(end - begin));

	if (time < begin)
		return 0;
	return length + (MIN(time, end - 1) - begin) * length / (end - begin);
}

static int64_t weight_of_longest_mark(uint64_t from, uint64_t to)
{
	int64_t length = from == to ? 0 : 64 - __builtin_clzll(from ^ to);
	uint64_t number = length < 64 ? to >> length : 0;
	int64_t turn = 0;

	/* Counting with the bits reversed halves the widest gap each time. */
	for (int bit = 0; bit < TURN_BITS; bit++)
		turn = turn << 1 | (int64_t)(number >> bit & 1);
	return length << LENGTH_SHIFT | turn << 1;
}

/* `ends` is NULL, or the two times that the ruler is fitted to. */
static uint64_t place_of(sqlite3_value *time, sqlite3_value **ends)
{
	if (!ends)
		return place_on_ruler(sqlite3_value_int64(time));
	return place_on_fitted_ruler((uint64_t)sqlite3_value_int64(time),
				     (uint64_t)sqlite3_value_int64(ends[0]),
				     (uint64_t)sqlite3_value_int64(ends[1]));
}

/* The SQL function weight_of(TRIGGER, IS_BEST, TIME, TIME_BEFORE [, BEGIN, END]). TIME_BEFORE is
 * NULL for the first picture. */
static void weight_of(sqlite3_context *context, int count, sqlite3_value **values)
{
	const char *name = (const char *)sqlite3_value_text(values[0]);
	enum trigger trigger = trigger_from_name(name ?: "");
	int64_t class = trigger == TRIGGER_IMPORT ? 0 : 1 + trigger_is_requested(trigger);
	sqlite3_value **ends = count > 4 ? &values[4] : NULL;
	uint64_t to = place_of(values[2], ends);
	uint64_t from =
		sqlite3_value_type(values[3]) == SQLITE_NULL ? ~to : place_of(values[3], ends);

	if (name)
		sqlite3_result_int64(context, class << CLASS_SHIFT |
						      weight_of_longest_mark(from, to) |
						      sqlite3_value_int(values[1]));
	else
		sqlite3_result_error_nomem(context);
}

/* In SQL: the local time of the row of `pictures`, and of the pictures that can come before it. The
 * camera's own follow each other by their ids, so that a clock which repeats a time makes no
 * stretch seem dense. Imports come in any order. */
#define TIME "taken + utc_offset * 1000"
#define TIME_OF_OTHER "(SELECT " TIME " FROM pictures AS other INDEXED BY "
#define LAST " ORDER BY id DESC LIMIT 1)"
#define PREVIOUS_BY_TIME \
	TIME_OF_OTHER "pictures_by_time WHERE taken < pictures.taken ORDER BY taken DESC LIMIT 1)"
#define PREVIOUS_OF_TRIGGER \
	TIME_OF_OTHER "pictures_by_trigger WHERE cause = pictures.cause AND id < pictures.id" LAST
#define PREVIOUS_TO_EVENT \
	TIME_OF_OTHER "pictures_by_trigger WHERE cause = 'motion' AND id < pictures.event" LAST
#define PREVIOUS_IN_EVENT                                                            \
	TIME_OF_OTHER "pictures_by_event WHERE event > 0 AND event = pictures.event" \
		      " AND id < pictures.id" LAST

#define FACTS                                                                                   \
	"cause, is_best, " TIME ", CASE WHEN cause = 'import' THEN " PREVIOUS_BY_TIME           \
	" WHEN cause != 'motion' OR NOT event THEN " PREVIOUS_OF_TRIGGER                        \
	" WHEN is_first OR is_best THEN " PREVIOUS_TO_EVENT " ELSE coalesce(" PREVIOUS_IN_EVENT \
	", " TIME ") END"
#define WEIGHT "weight_of(" FACTS ")"
#define WEIGHT_OF_DEBT "(SELECT " WEIGHT " FROM pictures WHERE id = debts.picture)"

/* The triggers are temporary, so that a store without a use for them does not run them. */
static const char thinning_triggers[] =
	"CREATE TEMP TRIGGER weigh_picture AFTER INSERT ON pictures BEGIN"
	"  UPDATE pictures SET weight = " WEIGHT ", is_fresh = cause != 'import' WHERE id = new.id;"
	"END;"
	"CREATE TEMP TRIGGER weigh_next_import AFTER INSERT ON pictures"
	" WHEN new.cause = 'import' BEGIN"
	"  UPDATE pictures SET weight = " WEIGHT " WHERE cause = 'import' AND id ="
	"    (SELECT id FROM pictures WHERE taken > new.taken ORDER BY taken LIMIT 1);"
	"END;"
	"CREATE TEMP TRIGGER weigh_retimed_picture AFTER UPDATE OF taken ON pictures BEGIN"
	"  UPDATE pictures SET weight = " WEIGHT " WHERE id IN (new.id,"
	"    (SELECT min(id) FROM pictures INDEXED BY pictures_by_trigger"
	"      WHERE cause = new.cause AND id > new.id));"
	"END;"
	"CREATE TEMP TRIGGER weigh_best_picture AFTER UPDATE OF is_best ON pictures BEGIN"
	"  UPDATE pictures SET weight = " WEIGHT " WHERE id = new.id;"
	"END;";

static const char spreading_triggers[] =
	"CREATE TEMP TRIGGER weigh_debt AFTER INSERT ON debts"
	" WHEN (SELECT spreads FROM uplinks WHERE id = new.uplink) BEGIN"
	"  UPDATE debts SET weight = " WEIGHT_OF_DEBT
	"    WHERE picture = new.picture AND uplink = new.uplink;"
	"END;"
	"CREATE TEMP TRIGGER weigh_best_debts AFTER UPDATE OF is_best ON pictures BEGIN"
	"  UPDATE debts SET weight = " WEIGHT_OF_DEBT " WHERE picture = new.id AND weight NOT NULL;"
	"END;"
	"CREATE TEMP TRIGGER note_newest_gone AFTER DELETE ON debts WHEN old.weight NOT NULL BEGIN"
	"  UPDATE uplinks SET newest_gone = max(newest_gone, old.picture), has_new_gap = has_new_gap"
	"    OR coalesce((SELECT min(picture) FROM debts WHERE uplink = old.uplink AND rejected = 0)"
	"      BETWEEN newest_gone + 1 AND old.picture, 0) WHERE id = old.uplink;"
	"END;";

/* Returns 1 if the account has begun to spread. */
static int configure_account(struct sql *sql, const struct uplink_account *uplink)
{
	int changed =
		sql_change(sql, "UPDATE uplinks SET spreads = ?2 WHERE name = ?1 AND spreads != ?2",
			   VALUES(sql_text(uplink->name), sql_int(uplink->spreads)));

	return changed <= 0 ? changed : uplink->spreads;
}

int weights_configure(struct sql *sql, const struct store_settings *settings,
		      const struct uplink_account *uplinks, size_t count)
{
	bool thins = settings->when_full == WHEN_FULL_THIN;
	bool any_spreads = false;

	int needs_pass = sql_change(sql, "UPDATE totals SET thins = ?1 WHERE thins != ?1",
				    VALUES(sql_int(thins)));
	TRY(needs_pass);
	TRY(sql_run(sql, "UPDATE uplinks SET spreads = 0 WHERE spreads AND NOT configured", NULL));
	for (const struct uplink_account *each = uplinks; each < uplinks + count; each++) {
		int has_begun = configure_account(sql, each);

		TRY(has_begun);
		needs_pass |= has_begun;
		any_spreads |= each->spreads;
	}
	if (needs_pass)
		TRY(sql_run(sql, "UPDATE totals SET weigh_after = iif(pictures, 0, -1)", NULL));

	if (sqlite3_create_function(sql->db, "weight_of", -1, SQLITE_UTF8, NULL, weight_of, NULL,
				    NULL) != SQLITE_OK)
		return -ENOMEM;
	if (thins)
		TRY(sql_alter(sql, thinning_triggers));
	return any_spreads ? sql_alter(sql, spreading_triggers) : 0;
}

static int weigh_batch(struct sql *sql, const struct totals *totals, msec_t now, int64_t filmed)
{
	int64_t until = totals->weigh_after;

	TRY(index_advance(sql, &until, totals->highest_id));
	const struct sql_value *batch = VALUES(sql_int(totals->weigh_after), sql_int(until));
	TRY(sql_run(sql,
		    "UPDATE pictures SET weight = " WEIGHT ","
		    " is_fresh = cause != 'import' AND (stamp > ?3 OR id > ?4)"
		    " WHERE id > ?1 AND id <= ?2 AND weight IS NULL AND (SELECT thins FROM totals)",
		    VALUES(batch[0], batch[1], sql_int(now - FRESH_FOR), sql_int(filmed))));
	TRY(sql_run(sql,
		    "UPDATE pictures SET weight = NULL, is_fresh = 0 WHERE id > ? AND id <= ?"
		    " AND weight NOT NULL AND NOT (SELECT thins FROM totals)",
		    batch));
	TRY(sql_run(sql,
		    "UPDATE debts SET weight = " WEIGHT_OF_DEBT
		    " WHERE picture > ? AND picture <= ?"
		    " AND weight IS NULL AND +uplink IN (SELECT id FROM uplinks WHERE spreads)",
		    batch));
	return sql_run(sql, "UPDATE totals SET weigh_after = iif(?1 < highest_id, ?1, -1)",
		       VALUES(sql_int(until)))
		       ?: until < totals->highest_id;
}

int weights_catch_up(struct sql *sql, msec_t now, int64_t filmed)
{
	struct totals totals;

	TRY(index_read_totals(sql, &totals));
	if (totals.weigh_after < 0)
		return 0;
	return SQL_TRANSACTION(sql, SQL_LAZY, weigh_batch(sql, &totals, now, filmed));
}

static int ripen_batch(struct sql *sql, msec_t now, int64_t filmed)
{
	TRY(sql_run(
		sql,
		"UPDATE totals SET weigh_after = 0, weigh_again_at = NULL WHERE weigh_again_at <= ?",
		VALUES(sql_int(now))));

	int count = sql_change(sql,
			       "UPDATE pictures SET is_fresh = 0 WHERE stamp <= ? AND id IN"
			       " (SELECT id FROM pictures INDEXED BY fresh_pictures"
			       " WHERE is_fresh AND id <= ? ORDER BY id LIMIT ?)",
			       VALUES(sql_int(now - FRESH_FOR), sql_int(filmed), sql_int(BATCH)));
	return count < 0 ? count : count > BATCH / 2;
}

int weights_ripen(struct sql *sql, msec_t now, int64_t filmed)
{
	return SQL_TRANSACTION(sql, SQL_LAZY, ripen_batch(sql, now, filmed));
}

int weights_withdraw(struct sql *sql, int64_t id, msec_t now)
{
	TRY(sql_run(sql, "UPDATE pictures SET weight = NULL, is_fresh = 0 WHERE id = ?",
		    VALUES(sql_int(id))));
	return sql_run(sql, "UPDATE totals SET weigh_again_at = ? WHERE weigh_again_at IS NULL",
		       VALUES(sql_int(now + DAY)));
}

int weights_find_lightest(struct sql *sql, struct weighed *weighed)
{
	CLEANUP(sqlite3_resetp) sqlite3_stmt *row = NULL;

	int found = sql_query(
		sql, &row,
		"SELECT id, weight FROM pictures INDEXED BY weighed_pictures"
		" WHERE weight NOT NULL AND " CUSTODY " = ? AND is_fresh = ? AND " IS_MOTION " = ?"
		" AND id != (SELECT max(id) FROM pictures) AND NOT EXISTS (SELECT *"
		" FROM events WHERE events.id = event AND state = 1 AND best_id = pictures.id)"
		" ORDER BY weight LIMIT 1",
		VALUES(sql_int(weighed->custody), sql_int(weighed->is_fresh),
		       sql_int(weighed->is_motion)));
	if (found <= 0)
		return found;
	weighed->weight = sqlite3_column_int64(row, 1);
	return index_find(sql, sqlite3_column_int64(row, 0), &weighed->picture);
}

#define DEBTS_IN(index)                                                                         \
	"SELECT picture FROM debts INDEXED BY " index " WHERE weight NOT NULL AND rejected = 0" \
	" AND uplink = " UPLINK
#define WEIGHED_DEBTS DEBTS_IN("weighed_queue")
#define URGENT_DEBTS DEBTS_IN("weighed_urgent_queue") " AND is_urgent"
#define HEAVIEST " ORDER BY weight DESC, picture DESC LIMIT 1"
#define WEIGHT_OF_LAST "(SELECT weight FROM debts WHERE picture = ?2 AND uplink = " UPLINK ")"

/* SQLite would seek a pair by its weight alone, and then pass all debts of that weight. */
static int find_below(struct sql *sql, const char *uplink, int64_t last, int64_t *ret)
{
	const struct sql_value *values = VALUES(sql_text(uplink), sql_int(last));

	return sql_number(sql,
			  WEIGHED_DEBTS " AND weight = " WEIGHT_OF_LAST
					" AND picture < ?2 ORDER BY picture DESC LIMIT 1",
			  values, ret)
		       ?: sql_number(sql, WEIGHED_DEBTS " AND weight < " WEIGHT_OF_LAST HEAVIEST,
				     values, ret);
}

#define NEWS_IN(index)                                                                           \
	"SELECT picture FROM uplinks, debts INDEXED BY " index " WHERE name = ? AND uplink = id" \
	" AND debts.rejected = 0 AND picture > newest_gone"
#define NEWS NEWS_IN("queue")
#define URGENT_NEWS NEWS_IN("urgent_queue") " AND is_urgent"
#define NEWEST " ORDER BY picture DESC LIMIT 1"

/* A backlog begins with the picture before its oldest, unless that is from before a pause. It ends
 * with its newest, which has just been sent. */
static int fit_ruler(struct sql *sql, const char *uplink)
{
	CLEANUP(sqlite3_resetp) sqlite3_stmt *row = NULL;

	int found = sql_query(
		sql, &row,
		"SELECT coalesce(" PREVIOUS_OF_TRIGGER ", 0), " TIME ", (SELECT " TIME
		" FROM pictures WHERE id = max(newest_gone, (SELECT max(picture) " FROM_PENDING
		")))"
		" FROM uplinks, pictures WHERE name = ?1 AND pending <= ?2"
		" AND pictures.id = (SELECT min(picture) " FROM_PENDING ")",
		VALUES(sql_text(uplink), sql_int(BATCH)));
	if (found <= 0)
		return found;

	uint64_t before = (uint64_t)sqlite3_column_int64(row, 0);
	uint64_t oldest = (uint64_t)sqlite3_column_int64(row, 1);
	uint64_t end = (uint64_t)sqlite3_column_int64(row, 2);
	sqlite3_reset(row);
	/* Unsigned, so that a clock which has gone back makes a span that is too long. */
	uint64_t span = end - oldest;
	if (span == 0 || span > FITTED_SPAN_MAX)
		return 0;
	uint64_t begin = oldest - before <= span / 2 ? before : oldest;
	return sql_run(
		sql,
		"UPDATE debts INDEXED BY queue SET weight = (SELECT weight_of(" FACTS ", ?2, ?3)"
		" FROM pictures WHERE id = debts.picture) WHERE rejected = 0 AND uplink = " UPLINK,
		VALUES(sql_text(uplink), sql_int((int64_t)begin), sql_int((int64_t)end)));
}

static int take_new_gap(struct sql *sql, const char *uplink, bool is_retiming)
{
	TRY(sql_run(sql, "UPDATE uplinks SET has_new_gap = 0 WHERE name = ?",
		    VALUES(sql_text(uplink))));
	return is_retiming ? 0 : fit_ruler(sql, uplink);
}

int weights_fit_backlog(struct sql *sql, const char *uplink, bool is_retiming)
{
	int64_t has_new_gap = 0;

	TRY(sql_number(sql, "SELECT has_new_gap FROM uplinks WHERE name = ?",
		       VALUES(sql_text(uplink)), &has_new_gap));
	if (!has_new_gap)
		return 0;
	int r = SQL_TRANSACTION(sql, SQL_LAZY, take_new_gap(sql, uplink, is_retiming));
	/* A disk that has no room for the new weights can still be delivered from. */
	return r == -ENOSPC ? 0 : r;
}

int weights_find_owed(struct sql *sql, const char *uplink, int64_t after, struct picture *ret)
{
	const struct sql_value *name = VALUES(sql_text(uplink));
	bool is_urgent = owed_is_urgent(after);
	int64_t id = 0;

	if (after == OWED_NEWEST)
		return index_find_owed(sql, uplink, after, ret);
	if (after > OWED_OLDEST)
		return MIN(find_below(sql, uplink, after, &id), 0) ?: index_find(sql, id, ret);
	if (after == OWED_NEWS || after == OWED_URGENT_NEWS)
		TRY(sql_number(sql, is_urgent ? URGENT_NEWS NEWEST : NEWS NEWEST, name, &id));
	if (!id)
		TRY(sql_number(sql, is_urgent ? URGENT_DEBTS HEAVIEST : WEIGHED_DEBTS HEAVIEST,
			       name, &id));
	/* A pass may not have come to the debts yet. */
	return id ? index_find(sql, id, ret)
		  : index_find_owed(sql, uplink, is_urgent ? OWED_URGENT : OWED_OLDEST, ret);
}
