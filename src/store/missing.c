#include "store/missing.h"

#include <inttypes.h>

#include "base/log.h"
#include "base/units.h"
#include "store/age.h"
#include "store/unseen.h"

#define BATCH 500
#define MEMORY (365 * DAY)
#define FIRST_PAUSE SECOND

/* So that passes over many pictures take a hundredth of the time at most. */
#define REST_FACTOR 100

void recall_end_walk(struct recall *recall)
{
	walk_rewind(&recall->walk);
	recall->is_walking = false;
}

void recall_begin(struct recall *recall)
{
	recall->is_under_way = recall->has_missing;
	recall->began = clock_since_boot();
	recall->after[0] = '\0';
	recall_end_walk(recall);
}

static int look_for_any(struct recall *recall, struct sql *index)
{
	int found = index_find_missing(index, "", &(struct picture){ 0 })
			    ?: unseen_find(index, &(int64_t){ 0 });

	TRY(found);
	recall->has_missing = found;
	return 0;
}

int recall_open(struct recall *recall, struct sql *index)
{
	recall_end_walk(recall);
	*recall = (struct recall){ .pause = FIRST_PAUSE };
	TRY(look_for_any(recall, index));
	recall_begin(recall);
	return 0;
}

/* A `latest` uplink has no use for a picture that comes back later. */
int missing_add(struct recall *recall, struct files *files, struct sql *index,
		const struct picture *picture)
{
	const struct sql_value *id = VALUES(sql_int(picture->id));

	TRY(files_note_removal(files, picture));
	TRY(sql_run(index,
		    "INSERT OR REPLACE INTO missing SELECT " PICTURE_COLUMNS ", archived,"
		    " iif(debts, NULL, " AGE_NOW "), boot, uptime"
		    " FROM pictures LEFT JOIN unsure ON picture = id WHERE id = ?",
		    id));
	TRY(sql_run(index,
		    "INSERT INTO missing_debts SELECT picture, uplink"
		    " FROM debts JOIN uplinks ON uplink = id WHERE picture = ? AND NOT latest_only",
		    id));
	recall->has_missing = true;
	recall->pause = FIRST_PAUSE;
	return index_remove(index, picture->id);
}

static int take_back(struct sql *index, const struct picture *picture)
{
	const struct sql_value *id = VALUES(sql_int(picture->id));

	TRY(sql_run(index, "UPDATE missing SET bytes = ? WHERE id = ?",
		    VALUES(sql_int(picture->bytes), sql_int(picture->id))));
	TRY(sql_run(index,
		    "INSERT OR IGNORE INTO pictures (" PICTURE_COLUMNS ", archived, settled)"
		    " SELECT " PICTURE_COLUMNS ", archived, 1 FROM missing WHERE id = ?",
		    id));
	TRY(sql_run(index,
		    "INSERT OR IGNORE INTO debts (picture, uplink)"
		    " SELECT picture, uplink FROM missing_debts WHERE picture = ?",
		    id));
	TRY(sql_run(index,
		    "INSERT OR IGNORE INTO unsure"
		    " SELECT id, boot, uptime FROM missing WHERE id = ? AND boot NOT NULL",
		    id));
	return sql_run(index, "DELETE FROM missing WHERE id = ?", id);
}

/* Returns 1 if it is back. Moves `after` past it, or past its whole folder if that is gone. */
static int look_for(struct files *files, struct picture *picture, char *after)
{
	int folder_length = (int)(picture_file_name(picture) - picture->path);

	int has_folder = files_have_folder(files, picture);
	TRY(has_folder);
	if (!has_folder) {
		text_format(after, PICTURE_PATH_SIZE, "%.*s\x7f", folder_length, picture->path);
		return 0;
	}
	text_copy(after, PICTURE_PATH_SIZE, picture->path);
	return files_have_whole(files, picture);
}

/* Returns 1 if there is more to do. */
static int search_batch(struct recall *recall, struct files *files, struct sql *index)
{
	TRY(sql_run(index,
		    "DELETE FROM missing WHERE id IN"
		    " (SELECT id FROM missing WHERE since < " AGE_NOW " - ? LIMIT ?)",
		    VALUES(sql_int(MEMORY), sql_int(BATCH))));
	for (int i = 0; i < BATCH; i++) {
		struct picture picture;

		int found = index_find_missing(index, recall->after, &picture);
		TRY(found);
		if (!found)
			return 0;

		int is_back = look_for(files, &picture, recall->after);
		TRY(is_back > 0 ? take_back(index, &picture) : is_back);
		recall->found += is_back;
	}
	return 1;
}

/* First those that the index remembers, then those that it never saw. */
static int search(struct recall *recall, struct files *files, struct sql *index)
{
	int has_more = recall->is_walking ? 0 : search_batch(recall, files, index);

	if (has_more == 0) {
		int has_unseen = unseen_find(index, &(int64_t){ 0 });

		TRY(has_unseen);
		recall->is_walking = has_unseen;
		if (has_unseen)
			has_more = unseen_search(&recall->walk, files, index, &recall->found);
	}
	recall->is_under_way = has_more;
	return has_more ?: look_for_any(recall, index);
}

int recall_step(struct recall *recall, struct files *files, struct sql *index)
{
	int64_t found_before = recall->found;

	if (!recall->is_under_way && clock_since_boot() >= recall->rested)
		recall_begin(recall);
	if (!recall->is_under_way)
		return 0;

	int r = SQL_TRANSACTION(index, SQL_LAZY, search(recall, files, index));
	if (r < 0) {
		recall->found = found_before;
		recall->has_missing = true;
		recall_begin(recall);
		return r;
	}
	bool has_found = recall->found > found_before;
	if (recall->is_under_way)
		return has_found;

	recall_end_walk(recall);
	if (recall->found > 0)
		log_info("The store has taken back %" PRId64 " picture%s that had gone missing.",
			 recall->found, plural(recall->found));
	msec_t now = clock_since_boot();
	msec_t rest = MIN((now - recall->began) * REST_FACTOR, DAY);
	recall->found = 0;
	recall->rested = now + rest;
	recall->pause = MAX(MIN(2 * recall->pause, HOUR), rest);
	return has_found;
}
