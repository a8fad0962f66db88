#include "store/index/sql.h"

#include "base/log.h"

static int errno_for(struct sql *sql, int code)
{
	switch (code) {
	case SQLITE_NOMEM:
		return ENOMEM;
	case SQLITE_FULL:
		return ENOSPC;
	case SQLITE_READONLY:
		return EACCES;
	case SQLITE_BUSY:
		return EAGAIN;
	case SQLITE_CORRUPT:
	case SQLITE_NOTADB:
		return EUCLEAN;
	case SQLITE_CANTOPEN:
	case SQLITE_IOERR:
		break;
	default:
		return EIO;
	}

	/* SQLite does not note why a commit failed. */
	if (code == SQLITE_IOERR && (errno == ENOSPC || errno == EDQUOT || errno == EROFS))
		return errno;

	/* A damaged file system also gives EUCLEAN, but a new index is no cure for that. */
	int cause = sqlite3_system_errno(sql->db);
	return cause == 0 || cause == EUCLEAN ? EIO : cause;
}

static int check(struct sql *sql, int code)
{
	if (code == SQLITE_OK || code == SQLITE_DONE)
		return 0;
	if (code == SQLITE_ROW)
		return 1;
	sql->failure = -errno_for(sql, code);
	log_debug("SQLite: %s.", sqlite3_errmsg(sql->db));
	return sql->failure;
}

int sql_damaged(struct sql *sql)
{
	return sql->failure = -EUCLEAN;
}

/* camd's statements are sound, so one that does not compile has met tables that are not. */
static int check_compiled(struct sql *sql, int code)
{
	return check(sql, code == SQLITE_ERROR ? SQLITE_CORRUPT : code);
}

int sql_open(struct sql *sql, const char *path)
{
	int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX;

	return check(sql, sqlite3_open_v2(path, &sql->db, flags, NULL));
}

int sql_open_to_peek(struct sql *sql, const char *path)
{
	CLEANUP(freep) char *log = text_new("%s-wal", path);
	CLEANUP(freep) char *uri = malloc(3 * strlen(path) + sizeof("file://?vfs=unix-none"));

	if (!log || !uri)
		return -ENOMEM;
	char *end = stpcpy(uri, "file://");
	for (const char *c = path; *c; c++)
		end += snprintf(end, 4, strchr("%?#", *c) ? "%%%02x" : "%c", *c);
	/* Only an immutable database is read without making a log, and its log is not read. */
	stpcpy(end, access(log, F_OK) == 0 ? "?vfs=unix-none" : "?immutable=1");
	return check(sql,
		     sqlite3_open_v2(uri, &sql->db, SQLITE_OPEN_READONLY | SQLITE_OPEN_URI, NULL));
}

void sql_close(struct sql *sql)
{
	while (sql->statement_count > 0)
		sqlite3_finalize(sql->statements[--sql->statement_count].statement);
	free(sql->statements);
	sqlite3_close(sql->db);
	*sql = (struct sql){ .failure = sql->failure };
}

void sql_abandon(struct sql *sql)
{
	if (sql->db)
		sqlite3_db_config(sql->db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
	sql_close(sql);
}

void sql_rewind_log(struct sql *sql)
{
	sqlite3_wal_checkpoint_v2(sql->db, NULL, SQLITE_CHECKPOINT_RESTART, NULL, NULL);
}

int sql_script(struct sql *sql, const char *text)
{
	return check(sql, sqlite3_exec(sql->db, text, NULL, NULL, NULL));
}

int sql_alter(struct sql *sql, const char *text)
{
	return check_compiled(sql, sqlite3_exec(sql->db, text, NULL, NULL, NULL));
}

static int prepare(struct sql *sql, const char *text, sqlite3_stmt **ret)
{
	size_t i = 0;

	while (i < sql->statement_count && sql->statements[i].text != text)
		i++;
	if (i == sql->statement_count) {
		struct statement *grown = realloc(sql->statements, (i + 1) * sizeof(*grown));

		if (!grown)
			return check(sql, SQLITE_NOMEM);
		sql->statements = grown;
		TRY(check_compiled(sql,
				   sqlite3_prepare_v3(sql->db, text, -1, SQLITE_PREPARE_PERSISTENT,
						      &sql->statements[i].statement, NULL)));
		sql->statements[sql->statement_count++].text = text;
	}
	*ret = sql->statements[i].statement;
	return 0;
}

static int bind_value(sqlite3_stmt *statement, int position, const struct sql_value *value)
{
	if (value->type == SQLITE_INTEGER)
		return sqlite3_bind_int64(statement, position, value->integer);
	return sqlite3_bind_text(statement, position, value->text, -1, SQLITE_STATIC);
}

int sql_next(struct sql *sql, sqlite3_stmt *row)
{
	return check(sql, sqlite3_step(row));
}

int sql_query(struct sql *sql, sqlite3_stmt **row, const char *text, const struct sql_value *values)
{
	TRY(prepare(sql, text, row));
	for (int i = 0; values && values[i].type; i++)
		TRY(check(sql, bind_value(*row, i + 1, &values[i])));
	return sql_next(sql, *row);
}

int sql_run(struct sql *sql, const char *text, const struct sql_value *values)
{
	CLEANUP(sqlite3_resetp) sqlite3_stmt *statement = NULL;

	TRY(sql_query(sql, &statement, text, values));
	return 0;
}

int sql_change(struct sql *sql, const char *text, const struct sql_value *values)
{
	return sql_run(sql, text, values) ?: sqlite3_changes(sql->db);
}

int sql_query_one(struct sql *sql, sqlite3_stmt **row, const char *text)
{
	return sql_query(sql, row, text, NULL) ?: sql_damaged(sql);
}

int sql_number(struct sql *sql, const char *text, const struct sql_value *values, int64_t *ret)
{
	CLEANUP(sqlite3_resetp) sqlite3_stmt *row = NULL;

	int found = sql_query(sql, &row, text, values);
	if (found > 0)
		*ret = sqlite3_column_int64(row, 0);
	return found;
}

int sql_copy_text(sqlite3_stmt *row, int column, char *buffer, size_t size)
{
	const char *text = (const char *)sqlite3_column_text(row, column);

	text_copy(buffer, size, text ?: "");
	return text ? 0 : -ENOMEM;
}

static void roll_back(struct sql *sql)
{
	if (!sqlite3_get_autocommit(sql->db))
		sqlite3_exec(sql->db, "ROLLBACK", NULL, NULL, NULL);
}

int sql_begin(struct sql *sql, enum durability durability)
{
	roll_back(sql); /* in case the last rollback failed too */
	if (durability != sql->durability) {
		sql->durability = 0;
		/* This pragma acts when it is prepared, so it cannot be kept prepared. */
		TRY(sql_script(sql, durability == SQL_DURABLE ? "PRAGMA synchronous = FULL"
							      : "PRAGMA synchronous = NORMAL"));
		sql->durability = durability;
	}
	return sql_run(sql, "BEGIN IMMEDIATE", NULL);
}

static int commit(struct sql *sql)
{
	if (sql->deferred.text)
		TRY(sql_run(sql, sql->deferred.text, VALUES(sql_int(sql->deferred.value))));
	TRY(sql_run(sql, "COMMIT", NULL));
	sql->deferred = (struct deferred_statement){ 0 };
	return 0;
}

int sql_end(struct sql *sql, int result)
{
	if (result >= 0)
		result = commit(sql) ?: result;
	if (result < 0)
		roll_back(sql);
	return result;
}
