/* Opens the index, and brings it to the present version. */
#include "store/index/schema.h"

#include "store/ledger.h"

#define FIRST_VERSION 2

static const char *const migrations[] = { schema_version_2, schema_version_3 };

#define VERSION (FIRST_VERSION - 1 + (int)ARRAY_SIZE(migrations))

static int migrate(struct sql *sql, int64_t version)
{
	char stamp[48];

	for (version = MAX(version + 1, FIRST_VERSION); version <= VERSION; version++)
		TRY(sql_alter(sql, migrations[version - FIRST_VERSION]));
	text_format(stamp, sizeof(stamp), "PRAGMA user_version = %d", VERSION);
	return sql_script(sql, stamp);
}

/* Returns the index's version. */
static int read_version(struct sql *sql, struct error *error)
{
	int64_t version = 0;

	/* Sharing the index would take a mapped file, which on a disk that is gone kills the
	 * process, and on one that is frozen can hold up all its threads. */
	TRY(sql_script(sql, "PRAGMA locking_mode = EXCLUSIVE"));
	TRY(sql_number(sql, "PRAGMA user_version", NULL, &version));
	if (version > VERSION)
		return FAIL(error, -ENOTSUP,
			    "its index is of version %d, and this camd knows only up to %d. "
			    "Upgrade camd.",
			    (int)version, VERSION);
	return (int)MAX(version, 0);
}

/* The SQL function trigger_bits(NAME): a trigger's bit in `unwanted`. A file that does not tell its
 * trigger is of camd 0.1.0, so it has the bits of all that there were then. */
static void trigger_bits(sqlite3_context *context, int count, sqlite3_value **values)
{
	const char *name = (const char *)sqlite3_value_text(values[0]);
	enum trigger trigger = trigger_from_name(name ?: "");

	(void)count;
	if (trigger == TRIGGER_IMPORT)
		trigger = TRIGGER_SCHEDULE;
	if (name)
		sqlite3_result_int(context,
				   trigger == TRIGGER_UNKNOWN ? (int)MOTION_BIT - 1 : 1 << trigger);
	else
		sqlite3_result_error_nomem(context);
}

int schema_is_version_2(struct sql *sql)
{
	return sql_number(sql, "SELECT 1 FROM pragma_user_version WHERE user_version = 2", NULL,
			  &(int64_t){ 0 });
}

int schema_peek(struct sql *sql, const char *path, struct error *error)
{
	TRY(sql_open_to_peek(sql, path));
	return read_version(sql, error);
}

int schema_open(struct sql *sql, const char *path, struct error *error)
{
	TRY(sql_open(sql, path));
	int version = read_version(sql, error);
	TRY(version);
	if (sqlite3_create_function(sql->db, "trigger_bits", 1, SQLITE_UTF8, NULL, trigger_bits,
				    NULL, NULL) != SQLITE_OK)
		return -ENOMEM;

	/* A picture changes a few bytes on some twenty pages, so small pages spare the disk. Only
	 * the tables' ends are in use, so a small cache serves. A short log is soon written over,
	 * which needs no room. The service has nowhere to put temporary files. */
	TRY(sql_script(sql, "PRAGMA page_size = 1024;"
			    "PRAGMA journal_mode = WAL;"
			    "PRAGMA wal_autocheckpoint = 200;"
			    "PRAGMA journal_size_limit = 262144;"
			    "PRAGMA cache_size = -256;"
			    "PRAGMA foreign_keys = ON;"
			    "PRAGMA temp_store = MEMORY;"));
	if (version == VERSION)
		return 0;
	return SQL_TRANSACTION(sql, SQL_DURABLE, migrate(sql, version));
}
