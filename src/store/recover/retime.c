#include "store/recover/retime.h"

#include <inttypes.h>

#include "base/io.h"
#include "base/log.h"
#include "base/path.h"
#include "base/units.h"

/* A step is short, because each picture is written anew with several syncs. */
#define PICTURES_PER_STEP 4
#define RECORDS_PER_STEP 2000

/* A clock drifts by less than a part in this many. A step that drift can explain says nothing about
 * a picture of long ago. */
#define DRIFT 5000

static void begin_pass(struct retime *retime)
{
	retime->is_due = retime->has_unsure;
	retime->lacks_room = false;
	retime->after = 0;
}

/* Learns when this boot began from the wall clock, unless that is known to be wrong. */
static void read_clock(struct retime *retime, bool is_behind)
{
	retime->clock.began = wall_clock_boot_time();
	retime->clock.is_behind = is_behind;
	retime->clock.is_behind = wall_clock_is_wrong(&retime->clock);
	if (retime->clock.is_behind)
		return;
	retime->learnt = clock_since_boot();
	retime->began = retime->clock.began;
	retime->is_final = clock_is_synchronized();
	retime->is_saved = false;
	begin_pass(retime);
}

void retime_observe(struct retime *retime)
{
	bool awaits_sync = retime->clock.is_behind || (retime->has_unsure && !retime->is_final);

	if (wall_clock_was_set(&retime->clock) || (awaits_sync && clock_is_synchronized()))
		read_clock(retime, false);
}

static int update_has_unsure(struct retime *retime)
{
	int found = sql_number(retime->index, "SELECT picture FROM unsure LIMIT 1", NULL,
			       &(int64_t){ 0 });

	TRY(found);
	retime->has_unsure = found;
	return 0;
}

int retime_resume(struct retime *retime)
{
	TRY(update_has_unsure(retime));
	begin_pass(retime);
	return 0;
}

/* A board without a clock of its own boots at some time of its last run. */
int retime_open(struct retime *retime, const struct age_clock *age)
{
	struct picture newest = { 0 };

	TRY(retime_resume(retime));
	TRY(index_find_newest(retime->index, &newest));
	retime->clock.floor = age->anchor.wall;
	retime->is_saved = false;
	if (retime->boot[0])
		return 0;

	text_copy(retime->boot, sizeof(retime->boot), age->boot);
	if (!retime->boot[0])
		text_format(retime->boot, sizeof(retime->boot), "run %" PRId64, clock_monotonic());
	read_clock(retime, clock_wall() < newest.taken.unix_ms - MINUTE);
	return 0;
}

int retime_add(struct retime *retime, const struct picture *picture)
{
	if (!picture->uptime)
		return 0;
	retime->has_unsure = true;
	/* The clock may have been set between the exposure and now. */
	if (picture->uptime <= retime->learnt)
		begin_pass(retime);
	else
		retime->is_final = false;
	return sql_run(
		retime->index, "INSERT INTO unsure VALUES (?, ?, ?)",
		VALUES(sql_int(picture->id), sql_text(retime->boot), sql_int(picture->uptime)));
}

/* Records when this boot began, so that a pass can still end after a power cut. */
static int save(struct retime *retime)
{
	if (retime->is_saved || !retime->learnt)
		return 0;
	TRY(SQL_TRANSACTION(retime->index, SQL_LAZY,
			    sql_run(retime->index, "REPLACE INTO boots VALUES (?, ?, ?)",
				    VALUES(sql_text(retime->boot), sql_int(retime->began),
					   sql_int(retime->learnt)))));
	retime->is_saved = true;
	return 0;
}

/* A picture, and the time that it is to have. */
struct move {
	struct picture from;
	struct picture to;
};

/* Returns 1 if the query gives a move: a picture's id, a time, and a UTC offset or NULL for the
 * present zone's. */
static int find_move(struct retime *retime, const char *query, const struct sql_value *values,
		     struct move *ret)
{
	CLEANUP(sqlite3_resetp) sqlite3_stmt *row = NULL;

	int found = sql_query(retime->index, &row, query, values);
	if (found <= 0)
		return found;
	TRY(index_find(retime->index, sqlite3_column_int64(row, 0), &ret->from)
		    ?: sql_damaged(retime->index));
	ret->to = ret->from;
	ret->to.taken = date_from_unix(sqlite3_column_int64(row, 1));
	if (sqlite3_column_type(row, 2) != SQLITE_NULL)
		ret->to.taken.utc_offset = sqlite3_column_int(row, 2);
	picture_name(&ret->to, ret->from.camera);
	return 1;
}

/* Returns 1 if a picture with an id above `after`, up to `last`, is known to have a wrong time. */
static int find_wrong(struct retime *retime, int64_t after, int64_t last, struct move *ret)
{
	TRY(save(retime));
	return find_move(
		retime,
		"SELECT picture, began + uptime, NULL FROM unsure"
		" CROSS JOIN boots USING (boot) CROSS JOIN pictures ON id = picture"
		" WHERE picture > ? AND picture <= ? AND uptime <= learnt"
		" AND abs(began + uptime - taken) > ? + (learnt - uptime) / ?"
		" ORDER BY picture LIMIT 1",
		VALUES(sql_int(after), sql_int(last), sql_int(CLOCK_STEP_MIN), sql_int(DRIFT)),
		ret);
}

static int close_move(struct sql *index, const struct move *move, bool has_moved)
{
	if (has_moved)
		TRY(index_set_time(index, &move->to));
	return sql_run(index, "DELETE FROM moves", NULL);
}

int retime_settle(struct retime *retime)
{
	struct move move;

	int found = find_move(retime, "SELECT picture, taken, utc_offset FROM moves", NULL, &move);
	TRY(found);
	if (found) {
		int has_moved = files_end_move(retime->files, &move.from, &move.to);

		TRY(has_moved);
		TRY(SQL_TRANSACTION(retime->index, SQL_LAZY,
				    close_move(retime->index, &move, has_moved)));
	}
	retime->has_open_move = false;
	return 0;
}

/* Returns 1 if the picture has its new time. A fault of one file's must not hold up the others, nor
 * keep the picture from being delivered as it is. */
static int move_picture(struct retime *retime, const struct move *move)
{
	CLEANUP(blob_unrefp) struct blob *jpeg = NULL;
	const struct picture *to = &move->to;

	int r = file_read(retime->files->root, move->from.path, IMAGE_MAX_BYTES, &jpeg);
	/* A read error may pass, so the file counts as unreadable only at the second. */
	if (r == -EIO)
		r = file_read(retime->files->root, move->from.path, IMAGE_MAX_BYTES, &jpeg);
	if (r < 0)
		return is_out_of_resources(r) ? r : 0;

	exif_set_time(jpeg, to->taken);
	retime->has_open_move = true;
	TRY(SQL_TRANSACTION(retime->index, SQL_DURABLE,
			    sql_run(retime->index, "INSERT INTO moves VALUES (?, ?, ?)",
				    VALUES(sql_int(to->id), sql_int(to->taken.unix_ms),
					   sql_int(to->taken.utc_offset)))));
	r = files_move(retime->files, &move->from, to, jpeg);
	TRY(retime_settle(retime));
	retime->lacks_room |= r == -ENOSPC || r == -EDQUOT;
	retime->moved += r >= 0;
	if (r == -ENOSPC || r == -EDQUOT || r == -EPERM || r == -EACCES || r == -EEXIST)
		return 0;
	return r ?: 1;
}

int retime_picture(struct retime *retime, struct picture *picture)
{
	struct move move;

	if (!retime->is_due && !retime->lacks_room)
		return 0;
	int r = find_wrong(retime, picture->id - 1, picture->id, &move);
	if (r > 0)
		r = move_picture(retime, &move);
	if (r > 0)
		*picture = move.to;
	return MIN(r, 0);
}

/* Returns how many it has dropped of the records that can learn nothing more. */
static int drop_records(struct retime *retime)
{
	int count = sql_change(retime->index,
			       "DELETE FROM unsure WHERE picture IN (SELECT picture FROM unsure"
			       " WHERE boot != ? OR uptime <= ? LIMIT ?)",
			       VALUES(sql_text(retime->boot),
				      sql_int(retime->is_final ? retime->learnt : 0),
				      sql_int(RECORDS_PER_STEP)));

	if (count < 0 || count == RECORDS_PER_STEP)
		return count;
	return sql_run(retime->index,
		       "DELETE FROM boots WHERE boot != ?"
		       " AND NOT EXISTS (SELECT * FROM missing WHERE missing.boot = boots.boot)",
		       VALUES(sql_text(retime->boot)))
		       ?: count;
}

static int end_pass(struct retime *retime)
{
	retime->after = INT64_MAX;
	int dropped = SQL_TRANSACTION(retime->index, SQL_LAZY, drop_records(retime));
	if (dropped < 0 || dropped == RECORDS_PER_STEP)
		return MIN(dropped, 0);
	TRY(update_has_unsure(retime));

	if (retime->moved > 0)
		log_info("The clock has been set, and %" PRId64
			 " earlier picture%s been given the true time.",
			 retime->moved, retime->moved == 1 ? " has" : "s have");
	if (retime->skipped > 0)
		log_warning("%" PRId64 " picture%s could not be rewritten with the true time.",
			    retime->skipped, plural(retime->skipped));
	retime->moved = retime->skipped = 0;
	retime->is_due = false;
	return 0;
}

int retime_step(struct retime *retime)
{
	if (retime->lacks_room)
		begin_pass(retime);
	for (int i = 0; i < PICTURES_PER_STEP && retime->is_due; i++) {
		struct move move;

		int found = find_wrong(retime, retime->after, INT64_MAX, &move);
		if (found <= 0)
			return found ?: end_pass(retime);
		int has_moved = move_picture(retime, &move);
		TRY(has_moved);
		retime->after = move.from.id;
		retime->is_due = !retime->lacks_room;
		retime->skipped += !has_moved && !retime->lacks_room;
	}
	return 0;
}
