#include "store/unseen.h"

#include "store/age.h"
#include "store/scan.h"

/* For how long they are looked for: at first, and after some have come back. */
#define PATIENCE (365 * DAY)
#define PATIENCE_FOR_THE_REST (7 * DAY)

#define NAMES_PER_STEP 500

int unseen_expect(struct sql *index, int64_t until)
{
	TRY(sql_run(index, "DELETE FROM unseen", NULL));
	return sql_run(index, "INSERT INTO unseen VALUES (?, " AGE_NOW " + ?)",
		       VALUES(sql_int(until), sql_int(PATIENCE)));
}

/* Nothing is amiss if there are pictures, and each id that an archive may be owed has one. */
int unseen_judge(struct sql *index)
{
	return sql_run(index,
		       "DELETE FROM unseen WHERE EXISTS (SELECT * FROM pictures WHERE id <= until)"
		       " AND NOT EXISTS (SELECT * FROM uplinks WHERE NOT latest_only"
		       " AND until - owed_after >"
		       " (SELECT count(*) FROM pictures WHERE id > owed_after AND id <= until))",
		       NULL);
}

int unseen_find(struct sql *index, int64_t *until)
{
	return sql_number(index, "SELECT until FROM unseen, totals WHERE scan_after < 0", NULL,
			  until);
}

/* Returns 1 if the index lacked it. A file that is still being copied back waits for the next walk.
 */
static int take_up(struct files *files, struct sql *index, struct picture *picture)
{
	int is_new = sql_number(index,
				"SELECT " AGE_NOW
				" WHERE NOT EXISTS (SELECT * FROM pictures WHERE id = ?1)"
				" AND NOT EXISTS (SELECT * FROM missing WHERE id = ?1)",
				VALUES(sql_int(picture->id)), &picture->stamp);
	if (is_new <= 0)
		return is_new;

	int is_whole = files_have_whole(files, picture);
	if (is_whole <= 0)
		return is_whole;
	TRY(sql_run(index, "UPDATE unseen SET deadline = " AGE_NOW " + ?",
		    VALUES(sql_int(PATIENCE_FOR_THE_REST))));
	return scan_adopt(files->root, index, picture);
}

int unseen_search(struct walk *walk, struct files *files, struct sql *index, int64_t *found)
{
	int64_t until = 0;

	TRY(unseen_find(index, &until));
	for (int i = 0; i < NAMES_PER_STEP; i++) {
		struct picture picture;

		int has_more = walk_next(walk, files->root, &picture);
		if (has_more <= 0)
			return has_more
				       ?: sql_run(index,
						  "DELETE FROM unseen WHERE deadline < " AGE_NOW,
						  NULL);

		int is_new = picture.id <= until ? take_up(files, index, &picture) : 0;
		TRY(is_new);
		*found += is_new;
	}
	return 1;
}
