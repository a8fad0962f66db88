/* SQLite with negative errnos, and statements that are prepared once. These functions block. */
#pragma once

#include <sqlite3.h>
#include <stdint.h>

#include "base/cleanup.h"
#include "base/error.h"

enum durability {
	SQL_DURABLE = 1, /* on disk when the commit returns */
	SQL_LAZY,	 /* a power cut may undo it, but damages nothing */
};

struct sql {
	sqlite3 *db;
	int failure; /* of the last call that failed; -EUCLEAN if the database is damaged */
	enum durability durability; /* as SQLite was last told, or 0 */

	/* A statement for the next transaction that commits, or NULL, and the value of its ?1.
	 * Closing drops it. */
	struct deferred_statement {
		const char *text;
		int64_t value;
	} deferred;

	size_t statement_count;
	struct statement {
		const char *text;
		sqlite3_stmt *statement;
	} * statements;
};

struct sql_value {
	int type; /* 0 ends a list */
	int64_t integer;
	const char *text;
};

/* The values of ?1, ?2 and so on: VALUES(sql_int(id), sql_text(name)). NULL stands for none. */
#define VALUES(...) ((const struct sql_value[]){ __VA_ARGS__, { 0 } })

static inline struct sql_value sql_int(int64_t value)
{
	return (struct sql_value){ .type = SQLITE_INTEGER, .integer = value };
}

static inline struct sql_value sql_text(const char *value)
{
	return (struct sql_value){ .type = SQLITE_TEXT, .text = value };
}

/* `sql` starts zeroed, and needs closing even if this fails. */
MUST_CHECK int sql_open(struct sql *sql, const char *path);
void sql_close(struct sql *sql);

/* Opens the database for reading, with no lock and no write, though a camd may be using it. What
 * that camd changes meanwhile can make it seem damaged. End with sql_abandon(). */
MUST_CHECK int sql_open_to_peek(struct sql *sql, const char *path);

/* Closes the database without writing anything. */
void sql_abandon(struct sql *sql);

/* Tries to empty the log into the database, so that further changes need no more room. */
void sql_rewind_log(struct sql *sql);

/* Runs statements without keeping them prepared. */
MUST_CHECK int sql_script(struct sql *sql, const char *text);

/* As sql_script(), for changes of the schema. If they do not fit the tables, the database is
 * damaged. */
MUST_CHECK int sql_alter(struct sql *sql, const char *text);

/* From here on, `text` must be a literal: its address finds the prepared statement. */
MUST_CHECK int sql_run(struct sql *sql, const char *text, const struct sql_value *values);

/* As sql_run(), and returns how many rows it changed. */
MUST_CHECK int sql_change(struct sql *sql, const char *text, const struct sql_value *values);

/* Returns 1 at the first row, or 0 if there is none. Give `*row` CLEANUP(sqlite3_resetp). */
MUST_CHECK int sql_query(struct sql *sql, sqlite3_stmt **row, const char *text,
			 const struct sql_value *values);
MUST_CHECK int sql_next(struct sql *sql, sqlite3_stmt *row);
DEFINE_CLEANUP(sqlite3_stmt *, sqlite3_reset)

/* Fails as if SQLite itself had found the database damaged. */
MUST_CHECK int sql_damaged(struct sql *sql);

/* As sql_query(), for a table that is damaged unless it has a row. */
MUST_CHECK int sql_query_one(struct sql *sql, sqlite3_stmt **row, const char *text);

/* Returns 1 with the first row's first column in *ret, or 0 if there is no row. */
MUST_CHECK int sql_number(struct sql *sql, const char *text, const struct sql_value *values,
			  int64_t *ret);

/* Copies a column that is never NULL. -ENOMEM. */
MUST_CHECK int sql_copy_text(sqlite3_stmt *row, int column, char *buffer, size_t size);

/* Evaluates `work` in a transaction, which is committed unless it fails. */
#define SQL_TRANSACTION(sql, durability, work) (sql_begin(sql, durability) ?: sql_end(sql, work))

MUST_CHECK int sql_begin(struct sql *sql, enum durability durability);
MUST_CHECK int sql_end(struct sql *sql, int result);
