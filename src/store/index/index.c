#include "store/index/index.h"

#define SELECT_FROM                             \
	"SELECT " PICTURE_COLUMNS ", archived," \
	" iif(series, coalesce((SELECT name FROM series WHERE number = series), ''), '') FROM "
#define SELECT_PICTURE SELECT_FROM "pictures "

/* Pictures in one step of a long job, so that new pictures are stored between its steps. */
#define BATCH "2000"

int index_add(struct sql *sql, const struct picture *picture)
{
	return sql_change(sql,
			  "INSERT INTO pictures (" PICTURE_COLUMNS
			  ") VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, 0, ?, ?, ?, ?)"
			  " ON CONFLICT DO NOTHING",
			  VALUES(sql_int(picture->id), sql_int(picture->taken.unix_ms),
				 sql_int(picture->taken.utc_offset), sql_int(picture->stamp),
				 sql_text(picture->camera), sql_text(picture->path),
				 sql_int(picture->bytes), sql_text(trigger_name(picture->trigger)),
				 sql_text(picture->note), sql_int(picture->committed),
				 sql_int(picture->motion.event), sql_int(picture->motion.score),
				 sql_int(picture->motion.is_first), sql_int(picture->series.number),
				 sql_int(picture->source.digest), sql_int(picture->source.named),
				 sql_int(picture->masking)));
}

static const char settle[] = "UPDATE pictures SET settled = 1 WHERE id = ?";

int index_settle(struct sql *sql, int64_t id)
{
	return sql_run(sql, settle, VALUES(sql_int(id)));
}

void index_settle_later(struct sql *sql, int64_t id)
{
	sql->deferred = (struct deferred_statement){ settle, id };
}

int index_set_time(struct sql *sql, const struct picture *picture)
{
	return sql_run(sql, "UPDATE pictures SET taken = ?, utc_offset = ?, path = ? WHERE id = ?",
		       VALUES(sql_int(picture->taken.unix_ms), sql_int(picture->taken.utc_offset),
			      sql_text(picture->path), sql_int(picture->id)));
}

int index_remove(struct sql *sql, int64_t id)
{
	return sql_run(sql, "DELETE FROM pictures WHERE id = ?", VALUES(sql_int(id)));
}

int index_retire_ids(struct sql *sql, int64_t highest)
{
	return sql_run(sql, "UPDATE totals SET highest_id = ?1 WHERE highest_id < ?1",
		       VALUES(sql_int(highest)));
}

int index_set_scan_after(struct sql *sql, int64_t id)
{
	return sql_run(sql, "UPDATE totals SET scan_after = ?", VALUES(sql_int(id)));
}

static int find(struct sql *sql, const char *text, const struct sql_value *values,
		struct picture *ret)
{
	CLEANUP(sqlite3_resetp) sqlite3_stmt *row = NULL;
	char trigger[32];

	int r = sql_query(sql, &row, text, values);
	if (r <= 0)
		return r;
	ret->id = sqlite3_column_int64(row, 0);
	ret->taken.unix_ms = sqlite3_column_int64(row, 1);
	ret->taken.utc_offset = sqlite3_column_int(row, 2);
	ret->stamp = sqlite3_column_int64(row, 3);
	TRY(sql_copy_text(row, 4, ret->camera, sizeof(ret->camera)));
	TRY(sql_copy_text(row, 5, ret->path, sizeof(ret->path)));
	ret->bytes = sqlite3_column_int64(row, 6);
	TRY(sql_copy_text(row, 7, trigger, sizeof(trigger)));
	ret->trigger = trigger_from_name(trigger);
	TRY(sql_copy_text(row, 8, ret->note, sizeof(ret->note)));
	ret->committed = sqlite3_column_int(row, 9);
	ret->motion.event = sqlite3_column_int64(row, 10);
	ret->motion.score = (unsigned)sqlite3_column_int(row, 11);
	ret->motion.is_first = sqlite3_column_int(row, 12);
	ret->motion.is_best = sqlite3_column_int(row, 13);
	ret->series.number = sqlite3_column_int64(row, 14);
	ret->source.digest = sqlite3_column_int64(row, 15);
	ret->source.named = sqlite3_column_int64(row, 16);
	ret->masking = (uint32_t)sqlite3_column_int64(row, 17);
	ret->archived = sqlite3_column_int(row, 18);
	TRY(sql_copy_text(row, 19, ret->series.name, sizeof(ret->series.name)));
	ret->uptime = 0;
	return 1;
}

int index_find(struct sql *sql, int64_t id, struct picture *ret)
{
	return find(sql, SELECT_PICTURE "WHERE id = ?", VALUES(sql_int(id)), ret);
}

int index_find_next(struct sql *sql, int64_t after, struct picture *ret)
{
	return find(sql, SELECT_PICTURE "WHERE id > ? ORDER BY id LIMIT 1", VALUES(sql_int(after)),
		    ret);
}

/* A search for each other trigger costs less than one that passes all imports. */
static int find_last_own(struct sql *sql, struct picture *ret)
{
	int64_t last = 0;

	for (enum trigger trigger = 0; trigger < TRIGGER_IMPORT; trigger++)
		TRY(sql_number(
			sql,
			"SELECT id FROM pictures INDEXED BY pictures_by_trigger WHERE cause = ?"
			" AND id > ? AND (settled OR id = ?) ORDER BY id DESC LIMIT 1",
			VALUES(sql_text(trigger_name(trigger)), sql_int(last),
			       sql_int(sql->deferred.value)),
			&last));
	*ret = (struct picture){ 0 };
	return index_find(sql, last, ret);
}

int index_find_newest(struct sql *sql, struct picture *ret)
{
	int found = find(sql, SELECT_PICTURE "WHERE settled OR id = ? ORDER BY id DESC LIMIT 1",
			 VALUES(sql_int(sql->deferred.value)), ret);

	if (found > 0 && ret->trigger == TRIGGER_IMPORT)
		found = find_last_own(sql, ret);
	if (found <= 0 || !ret->motion.event)
		return found;
	return find(sql,
		    SELECT_PICTURE
		    "WHERE id = (SELECT newer.id FROM pictures, pictures AS newer NOT INDEXED"
		    " WHERE pictures.id = ? AND " NEWER_THAN_EARLY_FRAME
		    " ORDER BY newer.taken DESC)",
		    VALUES(sql_int(ret->id)), ret)
		       ?: found;
}

int index_find_unsettled(struct sql *sql, struct picture *ret)
{
	return find(sql, SELECT_PICTURE "WHERE NOT settled ORDER BY id LIMIT 1", NULL, ret);
}

/* After a clock was set back, the picture with the earliest time need not have the lowest id. */
int index_find_since(struct sql *sql, msec_t time, struct picture *ret)
{
	return find(sql,
		    SELECT_PICTURE "WHERE id = (SELECT min(id) FROM pictures"
				   " INDEXED BY pictures_by_time WHERE taken >= ?)",
		    VALUES(sql_int(time)), ret);
}

int index_find_held(struct sql *sql, int64_t after, struct picture *ret)
{
	return find(sql,
		    SELECT_PICTURE "WHERE id = (SELECT min(picture) FROM debts WHERE picture > ?)",
		    VALUES(sql_int(after)), ret);
}

int index_find_spare(struct sql *sql, bool archived_only, int64_t after, struct picture *ret)
{
	return find(sql,
		    SELECT_PICTURE
		    "WHERE id = (SELECT min(oldest) FROM ("
		    " SELECT min(id) AS oldest FROM pictures INDEXED BY spare_pictures"
		    " WHERE debts = 0 AND archived = 1 AND id > ?2 UNION ALL"
		    " SELECT min(id) FROM pictures INDEXED BY spare_pictures"
		    " WHERE debts = 0 AND archived = ?1 AND id > ?2))",
		    VALUES(sql_int(archived_only), sql_int(after)), ret);
}

int index_find_by_trigger(struct sql *sql, enum trigger trigger, int64_t after, struct picture *ret)
{
	return find(sql,
		    SELECT_PICTURE
		    "INDEXED BY pictures_by_trigger WHERE cause = ? AND id > ? ORDER BY id LIMIT 1",
		    VALUES(sql_text(trigger_name(trigger)), sql_int(after)), ret);
}

int index_find_in_event(struct sql *sql, int64_t event, int64_t after, struct picture *ret)
{
	return find(sql,
		    SELECT_PICTURE "INDEXED BY pictures_by_event"
				   " WHERE event > 0 AND event = ? AND id > ? ORDER BY id LIMIT 1",
		    VALUES(sql_int(event), sql_int(after)), ret);
}

int index_find_best(struct sql *sql, int64_t after, struct picture *ret)
{
	return find(sql,
		    SELECT_PICTURE
		    "INDEXED BY best_pictures WHERE is_best AND id > ? ORDER BY id LIMIT 1",
		    VALUES(sql_int(after)), ret);
}

int index_find_earlier_best(struct sql *sql, int64_t before, struct picture *ret)
{
	return find(sql,
		    SELECT_PICTURE
		    "INDEXED BY best_pictures WHERE is_best AND id < ? ORDER BY id DESC LIMIT 1",
		    VALUES(sql_int(before)), ret);
}

int index_find_motion(struct sql *sql, bool spare_only, int64_t after, struct picture *ret)
{
	return find(
		sql,
		spare_only ? SELECT_PICTURE
			"INDEXED BY spare_motion"
			" WHERE debts = 0 AND cause = 'motion' AND id > ? ORDER BY id LIMIT 1"
			   : SELECT_PICTURE
			"INDEXED BY pictures_by_trigger WHERE cause = 'motion' AND id > ?"
			" AND NOT EXISTS (SELECT * FROM events WHERE events.id = event AND state = 1"
			" AND best_id = pictures.id) ORDER BY id LIMIT 1",
		VALUES(sql_int(after)), ret);
}

/* The ids of a run's pictures lie between its number and the next run's. */
int index_find_in_series(struct sql *sql, const struct series_facts *series, int64_t after,
			 struct picture *ret)
{
	if (series->number)
		return find(sql,
			    SELECT_PICTURE
			    "INDEXED BY pictures_by_series"
			    " WHERE series > 0 AND series = ? AND id > ? ORDER BY id LIMIT 1",
			    VALUES(sql_int(series->number), sql_int(after)), ret);
	return find(sql,
		    SELECT_PICTURE
		    "WHERE id = (SELECT id FROM series CROSS JOIN pictures"
		    " INDEXED BY pictures_by_series ON series > 0 AND series = number"
		    " WHERE name = ?1 AND id > ?2 AND number >="
		    " coalesce((SELECT max(number) FROM series WHERE number <= ?2), 0)"
		    " ORDER BY number, id LIMIT 1)",
		    VALUES(sql_text(series->name), sql_int(after)), ret);
}

/* SQLite would seek a pair by its time alone, and then pass all pictures that bear that time. */
int index_find_later(struct sql *sql, msec_t time, int64_t id, struct picture *ret)
{
	return find(sql,
		    SELECT_PICTURE
		    "INDEXED BY pictures_by_time WHERE taken = ? AND id > ? ORDER BY id LIMIT 1",
		    VALUES(sql_int(time), sql_int(id)), ret)
		       ?: find(sql, SELECT_PICTURE "WHERE taken > ? ORDER BY taken, id LIMIT 1",
			       VALUES(sql_int(time)), ret);
}

int index_find_spare_import(struct sql *sql, int64_t after, struct picture *ret)
{
	return find(sql,
		    SELECT_PICTURE
		    "INDEXED BY spare_imports"
		    " WHERE debts = 0 AND cause = 'import' AND id > ? ORDER BY id LIMIT 1",
		    VALUES(sql_int(after)), ret);
}

#define SAME_DIGEST SELECT_PICTURE "INDEXED BY pictures_by_source WHERE digest > 0 AND digest = ?1"

int index_find_import(struct sql *sql, struct source_facts source, struct picture *ret)
{
	if (!source.named)
		return find(sql, SAME_DIGEST " LIMIT 1", VALUES(sql_int(source.digest)), ret);
	return find(sql, SAME_DIGEST " AND named IN (0, ?2) LIMIT 1",
		    VALUES(sql_int(source.digest), sql_int(source.named)), ret);
}

/* A rebuild may have lost the fraction of a second. */
int index_find_own(struct sql *sql, msec_t time, int64_t bytes, struct picture *ret)
{
	return find(sql,
		    SELECT_PICTURE "INDEXED BY pictures_by_time WHERE taken IN (?1, ?1 - ?1 % 1000)"
				   " AND bytes = ?2 AND cause != 'import' LIMIT 1",
		    VALUES(sql_int(time), sql_int(bytes)), ret);
}

int index_find_missing(struct sql *sql, const char *after_path, struct picture *ret)
{
	return find(sql, SELECT_FROM "missing WHERE path > ? ORDER BY path LIMIT 1",
		    VALUES(sql_text(after_path)), ret);
}

int index_advance(struct sql *sql, int64_t *after, int64_t last)
{
	int found = sql_number(
		sql, "SELECT id FROM pictures WHERE id > ? ORDER BY id LIMIT 1 OFFSET " BATCH,
		VALUES(sql_int(*after)), after);

	TRY(found);
	*after = found ? MIN(*after, last) : last;
	return 0;
}

int index_find_owed(struct sql *sql, const char *uplink, int64_t after, struct picture *ret)
{
	if (after == OWED_URGENT)
		return find(sql,
			    SELECT_PICTURE
			    "WHERE id = (SELECT min(picture) FROM debts"
			    " INDEXED BY urgent_queue WHERE is_urgent AND rejected = 0"
			    " AND uplink = (SELECT id FROM uplinks WHERE name = ?))",
			    VALUES(sql_text(uplink)), ret);
	if (after == OWED_NEWEST)
		return find(sql, SELECT_PICTURE "WHERE id = (SELECT max(picture) " FROM_PENDING ")",
			    VALUES(sql_text(uplink)), ret);
	return find(sql,
		    SELECT_PICTURE "WHERE id = (SELECT min(picture) " FROM_PENDING
				   " AND picture > ?2)",
		    VALUES(sql_text(uplink), sql_int(after)), ret);
}

int index_read_totals(struct sql *sql, struct totals *ret)
{
	CLEANUP(sqlite3_resetp) sqlite3_stmt *row = NULL;

	TRY(sql_query_one(sql, &row,
			  "SELECT pictures, bytes, spare_bytes, archived_bytes, highest_id,"
			  " scan_after, review_after, motion_bytes, film_bytes,"
			  " expendable_film_bytes, weigh_after, fresh_bytes FROM totals"));
	*ret = (struct totals){
		.pictures = sqlite3_column_int64(row, 0),
		.bytes = sqlite3_column_int64(row, 1),
		.spare_bytes = sqlite3_column_int64(row, 2),
		.archived_bytes = sqlite3_column_int64(row, 3),
		.highest_id = sqlite3_column_int64(row, 4),
		.scan_after = sqlite3_column_int64(row, 5),
		.review_after = sqlite3_column_int64(row, 6),
		.motion_bytes = sqlite3_column_int64(row, 7),
		.film_bytes = sqlite3_column_int64(row, 8),
		.expendable_film_bytes = sqlite3_column_int64(row, 9),
		.weigh_after = sqlite3_column_int64(row, 10),
		.fresh_bytes = sqlite3_column_int64(row, 11),
	};
	return 0;
}
