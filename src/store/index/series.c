#include "store/index/series.h"

#include "store/index/index.h"

#define SELECT_SERIES "SELECT number, name, began, ended FROM series "
#define OTHER_IS_OPEN " WHERE ended IS NULL AND number != ?1"

int series_set_open(struct sql *sql, const struct series *open)
{
	const struct sql_value number = sql_int(open->facts.number);
	const struct sql_value began = sql_int(open->began);

	TRY(sql_run(sql, "DELETE FROM series" OTHER_IS_OPEN " AND " SERIES_IS_EMPTY,
		    VALUES(number)));
	TRY(sql_run(sql, "UPDATE series SET ended = max(?2, began)" OTHER_IS_OPEN,
		    VALUES(number, began)));
	if (!open->facts.number)
		return 0;
	TRY(index_retire_ids(sql, open->facts.number));
	return sql_run(sql,
		       "INSERT INTO series VALUES (?, ?, ?, NULL)"
		       " ON CONFLICT DO UPDATE SET ended = NULL WHERE ended NOT NULL",
		       VALUES(number, sql_text(open->facts.name), began));
}

int series_add_picture(struct sql *sql, const struct picture *picture)
{
	if (!picture->series.number)
		return 0;
	return sql_run(sql,
		       "INSERT INTO series VALUES (?1, ?2, ?3, ?3) ON CONFLICT DO UPDATE"
		       " SET began = min(began, ?3), ended = max(ended, ?3)"
		       " WHERE ended NOT NULL AND ?3 NOT BETWEEN began AND ended",
		       VALUES(sql_int(picture->series.number), sql_text(picture->series.name),
			      sql_int(picture->taken.unix_ms)));
}

static int find(struct sql *sql, const char *text, const struct sql_value *values,
		struct series *ret)
{
	CLEANUP(sqlite3_resetp) sqlite3_stmt *row = NULL;

	*ret = (struct series){ 0 };
	int found = sql_query(sql, &row, text, values);
	if (found <= 0)
		return found;
	ret->facts.number = sqlite3_column_int64(row, 0);
	ret->began = sqlite3_column_int64(row, 2);
	ret->ended =
		sqlite3_column_type(row, 3) == SQLITE_NULL ? FOREVER : sqlite3_column_int64(row, 3);
	return sql_copy_text(row, 1, ret->facts.name, sizeof(ret->facts.name)) ?: 1;
}

int series_find_open(struct sql *sql, struct series *ret)
{
	return find(sql, SELECT_SERIES "INDEXED BY open_series WHERE ended IS NULL", NULL, ret);
}

int series_find_next(struct sql *sql, int64_t after, struct series *ret)
{
	return find(sql, SELECT_SERIES "WHERE number > ? ORDER BY number LIMIT 1",
		    VALUES(sql_int(after)), ret);
}
