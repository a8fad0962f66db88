#include "store/index/film-accounts.h"

#include "store/index/index.h"
#include "store/index/schema.h"

const struct film_account *film_account_find(const struct store_settings *settings,
					     const char *name)
{
	for (size_t i = 0; i < settings->film_count; i++)
		if (text_equal(settings->films[i].name, name))
			return &settings->films[i];
	return NULL;
}

int film_accounts_configure(struct sql *sql, const struct store_settings *settings)
{
	TRY(sql_run(sql, "UPDATE film_accounts SET configured = 0", NULL));
	for (size_t i = 0; i < settings->film_count; i++)
		TRY(sql_run(sql,
			    "INSERT INTO film_accounts (name, configured, for_series)"
			    " VALUES (?1, 1, ?2) ON CONFLICT DO UPDATE SET configured = 1,"
			    " for_series = ?2, progress = iif(for_series = ?2, progress, -1)",
			    VALUES(sql_text(settings->films[i].name),
				   sql_int(settings->films[i].is_for_series))));
	TRY(sql_run(sql, "UPDATE film_accounts SET progress = -1 WHERE NOT configured", NULL));
	return sql_run(sql,
		       "DELETE FROM film_accounts WHERE NOT configured AND NOT owed_after"
		       " AND NOT EXISTS (SELECT * FROM films WHERE name = film_accounts.name)",
		       NULL);
}

int film_accounts_read_progress(struct sql *sql, const struct film_account *account, int64_t *ret)
{
	return sql_number(sql,
			  "SELECT progress FROM film_accounts"
			  " WHERE name = ? AND for_series = ? AND progress >= 0",
			  VALUES(sql_text(account->name), sql_int(account->is_for_series)), ret);
}

/* A clock that is or was far off must not make an account begin with the store's whole history. */
static int find_beginning(struct sql *sql, const struct film_account *account, int64_t *ret)
{
	if (account->is_for_series)
		return sql_number(sql,
				  "SELECT coalesce((SELECT number - 1 FROM series INDEXED BY"
				  " open_series WHERE ended IS NULL), " HIGHEST_ID ")",
				  NULL, ret);
	return sql_number(
		sql,
		"SELECT coalesce((SELECT min(id) - 1 FROM pictures INDEXED BY"
		" pictures_by_time WHERE ?1 >= ?2 AND taken BETWEEN ?1 AND ?3), " HIGHEST_ID ")",
		VALUES(sql_int(account->begins), sql_int(EARLIEST_TIME),
		       sql_int(clock_wall() + DAY)),
		ret);
}

static int set_progress(struct sql *sql, const struct film_account *account, int64_t progress)
{
	return sql_run(sql,
		       "UPDATE film_accounts SET progress = ?2 WHERE name = ?1 AND progress < ?2",
		       VALUES(sql_text(account->name), sql_int(progress)));
}

int film_accounts_begin(struct sql *sql, const struct store_settings *settings)
{
	for (size_t i = 0; i < settings->film_count; i++) {
		const struct film_account *account = &settings->films[i];
		int64_t progress = 0;

		int has_begun = film_accounts_read_progress(sql, account, &progress);
		TRY(has_begun ?: find_beginning(sql, account, &progress));
		TRY(set_progress(sql, account, progress));
	}
	return 0;
}

/* Version 2 has neither accounts nor series. */
static int find_hold(struct sql *sql, const struct film_account *account, bool is_version_2,
		     int64_t *ret)
{
	int64_t progress = 0;

	*ret = INT64_MAX;
	if (is_version_2)
		return account->is_for_series ? 0 : find_beginning(sql, account, ret);
	TRY(film_accounts_read_progress(sql, account, &progress)
		    ?: find_beginning(sql, account, &progress));
	if (account->is_for_series)
		return sql_number(sql, "SELECT number FROM series WHERE number > ? ORDER BY number",
				  VALUES(sql_int(progress)), ret);
	*ret = progress;
	return 0;
}

int film_accounts_find_hold(struct sql *sql, const struct store_settings *settings, int64_t *ret)
{
	int is_old = settings->film_count > 0 ? schema_is_version_2(sql) : 0;

	TRY(is_old);
	*ret = INT64_MAX;
	for (size_t i = 0; i < settings->film_count; i++) {
		int64_t hold;

		TRY(find_hold(sql, &settings->films[i], is_old, &hold));
		*ret = MIN(*ret, hold);
	}
	return 0;
}

/* A period is known to be dealt with by its film's row or, as that may have been deleted, by lying
 * in the last unbroken run of such periods. One latest time would not do: a clock that had once
 * been far ahead would end all films. */
#define IS_UNFILMED                                                                \
	"name = ?1 AND id > ?2 AND cause != 'import'"                              \
	" AND NOT (taken >= done_since AND taken < done_until)"                    \
	" AND taken >= coalesce((SELECT until FROM films INDEXED BY films_by_time" \
	" WHERE name = ?1 AND series = 0 AND since <= taken ORDER BY since DESC LIMIT 1), taken)"

/* Returns 1 if the query gives a picture's id, time and UTC offset. */
static int find_date(struct sql *sql, const char *text, const struct sql_value *values, int64_t *id,
		     struct date *ret)
{
	CLEANUP(sqlite3_resetp) sqlite3_stmt *row = NULL;

	int found = sql_query(sql, &row, text, values);
	if (found > 0) {
		*id = sqlite3_column_int64(row, 0);
		ret->unix_ms = sqlite3_column_int64(row, 1);
		ret->utc_offset = sqlite3_column_int(row, 2);
	}
	return found;
}

int film_accounts_find_picture(struct sql *sql, const struct film_account *account, msec_t horizon,
			       struct date *ret)
{
	int64_t newest = 0;
	int64_t id = 0;

	int has_begun = film_accounts_read_progress(sql, account, &id);
	if (has_begun <= 0)
		return has_begun;
	TRY(sql_number(sql, "SELECT max(id) FROM pictures", NULL, &newest));

	int64_t last = id;
	TRY(index_advance(sql, &last, newest));
	int found = find_date(
		sql,
		"SELECT id, taken, utc_offset FROM film_accounts, pictures NOT INDEXED"
		" WHERE id <= ?3 AND taken <= ?4 AND " IS_UNFILMED " ORDER BY id LIMIT 1",
		VALUES(sql_text(account->name), sql_int(id), sql_int(last), sql_int(horizon)), &id,
		ret);
	TRY(found);
	TRY(set_progress(sql, account, found ? id - 1 : last));
	return found ? FILM_DUE : last < newest ? FILM_SEARCH_AGAIN : FILM_NOT_DUE;
}

int film_accounts_find_later(struct sql *sql, const struct film_account *account, msec_t since,
			     struct date *ret)
{
	int64_t id = 0;

	int has_begun = film_accounts_read_progress(sql, account, &id);
	if (has_begun <= 0)
		return has_begun;
	return find_date(sql,
			 "SELECT id, taken, utc_offset FROM film_accounts, pictures INDEXED BY"
			 " pictures_by_time WHERE taken >= ?3 AND " IS_UNFILMED
			 " ORDER BY taken LIMIT 1",
			 VALUES(sql_text(account->name), sql_int(id), sql_int(since)), &id, ret);
}

#define JOINS_RUN "?2 <= done_until AND ?3 >= done_since"

int film_accounts_note_done(struct sql *sql, const char *name, const struct film_span *span,
			    bool is_news)
{
	if (span->series.number)
		return sql_run(sql,
			       "UPDATE film_accounts SET progress = max(progress, ?2)"
			       " WHERE name = ?1 AND for_series AND progress >= 0",
			       VALUES(sql_text(name), sql_int(span->series.number)));
	return sql_run(sql,
		       "UPDATE film_accounts SET"
		       " done_since = iif(" JOINS_RUN ", min(done_since, ?2), ?2),"
		       " done_until = iif(" JOINS_RUN ", max(done_until, ?3), ?3)"
		       " WHERE name = ?1 AND ?2 < ?3 AND (?4 OR ?3 >= done_since)",
		       VALUES(sql_text(name), sql_int(span->since.unix_ms), sql_int(span->until),
			      sql_int(is_news)));
}

int film_accounts_doubt_archives(struct sql *sql)
{
	TRY(sql_run(sql, "UPDATE films SET archived = 0 WHERE archived", NULL));
	return sql_run(sql, "UPDATE film_accounts SET kept_after = owed_after", NULL);
}

#define OWN_FILMS " FROM films WHERE name = account.name"

int film_accounts_summarize(struct sql *sql, struct checkpoint *checkpoint)
{
	CLEANUP(sqlite3_resetp) sqlite3_stmt *row = NULL;
	int r = sql_query(
		sql, &row,
		"SELECT name, for_series, progress, done_since, done_until, settled, min(settled,"
		" coalesce((SELECT max(id)" OWN_FILMS " AND id <= settled AND NOT archived),"
		" (SELECT min(id) - 1" OWN_FILMS " AND id <= settled), kept_after))"
		" FROM (SELECT *, coalesce((SELECT min(id) - 1" OWN_FILMS " AND debts > 0),"
		" max(owed_after, coalesce((SELECT max(id)" OWN_FILMS "), 0))) AS settled"
		" FROM film_accounts AS account) AS account ORDER BY configured DESC, name",
		NULL);

	checkpoint->film_count = 0;
	for (; r > 0 && checkpoint->film_count < FILM_ACCOUNTS_MAX; r = sql_next(sql, row)) {
		struct film_account_progress *each = &checkpoint->films[checkpoint->film_count++];

		TRY(sql_copy_text(row, 0, each->name, sizeof(each->name)));
		each->is_for_series = sqlite3_column_int(row, 1);
		each->progress = sqlite3_column_int64(row, 2);
		each->done_since = sqlite3_column_int64(row, 3);
		each->done_until = sqlite3_column_int64(row, 4);
		each->settled = sqlite3_column_int64(row, 5);
		each->kept_after = sqlite3_column_int64(row, 6);
	}
	return MIN(r, 0);
}

int film_accounts_restore(struct sql *sql, const struct checkpoint *checkpoint)
{
	for (size_t i = 0; i < checkpoint->film_count; i++) {
		const struct film_account_progress *each = &checkpoint->films[i];

		TRY(sql_run(
			sql,
			"INSERT INTO film_accounts (name, for_series, progress, done_since,"
			" done_until, owed_after, kept_after) VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7)"
			" ON CONFLICT DO UPDATE SET for_series = ?2, progress = ?3,"
			" done_since = ?4, done_until = ?5, owed_after = ?6, kept_after = ?7",
			VALUES(sql_text(each->name), sql_int(each->is_for_series),
			       sql_int(each->progress), sql_int(each->done_since),
			       sql_int(each->done_until), sql_int(each->settled),
			       sql_int(each->kept_after))));
	}
	return 0;
}
