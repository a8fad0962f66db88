#include "store/index/film-rows.h"

#include "store/index/index.h"

#define FILM_COLUMNS \
	"id, name, since, utc_offset, until, series, series_name, frames, camera, bytes, made, path"
#define SELECT_FILM "SELECT " FILM_COLUMNS ", archived, is_missing FROM films "

/* The values of a debt's `state`. */
#define PENDING "0"
#define REJECTED "1"
#define MISSING "2"

/* The newest film of the account whose name is ?2. */
#define NEWEST "(SELECT max(id) FROM films WHERE name = ?2 AND NOT is_missing)"

/* After a rebuild, the checkpoint says which films an archive has. */
int film_rows_add(struct sql *sql, const struct film *film, msec_t now)
{
	const struct film_span *span = &film->span;

	TRY(index_retire_ids(sql, film->id));
	TRY(sql_run(sql, "INSERT OR IGNORE INTO film_accounts (name) VALUES (?)",
		    VALUES(sql_text(film->name))));
	return sql_change(
		sql,
		"INSERT OR IGNORE INTO films (" FILM_COLUMNS ", stamp, archived)"
		" SELECT ?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13,"
		" ?1 > kept_after AND ?1 <= owed_after FROM film_accounts WHERE name = ?2",
		VALUES(sql_int(film->id), sql_text(film->name), sql_int(span->since.unix_ms),
		       sql_int(span->since.utc_offset), sql_int(span->until),
		       sql_int(span->series.number), sql_text(span->series.name),
		       sql_int(film->frames), sql_text(film->camera), sql_int(film->bytes),
		       sql_int(film->made), sql_text(film->path), sql_int(now)));
}

int film_rows_remove(struct sql *sql, int64_t id)
{
	return sql_run(sql, "DELETE FROM films WHERE id = ?", VALUES(sql_int(id)));
}

/* A `latest` uplink has no use for a film that comes back later. */
int film_rows_set_missing(struct sql *sql, int64_t id, bool is_missing)
{
	const struct sql_value *values = VALUES(sql_int(id), sql_int(is_missing));

	TRY(sql_run(sql, "UPDATE films SET is_missing = ?2 WHERE id = ?1", values));
	TRY(sql_run(sql,
		    "DELETE FROM film_debts WHERE film = ?1 AND ?2"
		    " AND uplink IN (SELECT id FROM uplinks WHERE latest_only)",
		    values));
	return sql_run(sql,
		       "UPDATE film_debts SET state = iif(?2, " MISSING ", " PENDING
		       ") WHERE film = ?1",
		       values);
}

static int find(struct sql *sql, const char *text, const struct sql_value *values, struct film *ret,
		bool *is_missing)
{
	CLEANUP(sqlite3_resetp) sqlite3_stmt *row = NULL;
	struct film_span *span = &ret->span;

	int found = sql_query(sql, &row, text, values);
	if (found <= 0)
		return found;
	ret->id = sqlite3_column_int64(row, 0);
	TRY(sql_copy_text(row, 1, ret->name, sizeof(ret->name)));
	span->since.unix_ms = sqlite3_column_int64(row, 2);
	span->since.utc_offset = sqlite3_column_int(row, 3);
	span->until = sqlite3_column_int64(row, 4);
	span->series.number = sqlite3_column_int64(row, 5);
	TRY(sql_copy_text(row, 6, span->series.name, sizeof(span->series.name)));
	ret->frames = sqlite3_column_int64(row, 7);
	TRY(sql_copy_text(row, 8, ret->camera, sizeof(ret->camera)));
	ret->bytes = sqlite3_column_int64(row, 9);
	ret->made = sqlite3_column_int64(row, 10);
	TRY(sql_copy_text(row, 11, ret->path, sizeof(ret->path)));
	ret->archived = sqlite3_column_int(row, 12);
	if (is_missing)
		*is_missing = sqlite3_column_int(row, 13);
	return 1;
}

int film_rows_find(struct sql *sql, int64_t id, struct film *ret, bool *is_missing)
{
	return find(sql, SELECT_FILM "WHERE id = ?", VALUES(sql_int(id)), ret, is_missing);
}

int film_rows_find_next(struct sql *sql, int64_t after, struct film *ret)
{
	return find(sql, SELECT_FILM "WHERE id > ? AND NOT is_missing ORDER BY id LIMIT 1",
		    VALUES(sql_int(after)), ret, NULL);
}

int film_rows_find_earlier(struct sql *sql, int64_t before, struct film *ret)
{
	return find(sql, SELECT_FILM "WHERE id < ? AND NOT is_missing ORDER BY id DESC LIMIT 1",
		    VALUES(sql_int(before)), ret, NULL);
}

int film_rows_find_owed(struct sql *sql, const char *uplink, int64_t after, struct film *ret)
{
	return find(sql,
		    SELECT_FILM
		    "WHERE id = (SELECT min(film) FROM film_debts WHERE uplink = " UPLINK
		    " AND state = " PENDING " AND film > ?2)",
		    VALUES(sql_text(uplink), sql_int(after)), ret, NULL);
}

int film_rows_find_expendable(struct sql *sql, int64_t after, struct film *ret)
{
	return find(sql,
		    SELECT_FILM "INDEXED BY expendable_films"
				" WHERE is_expendable AND id > ? ORDER BY id LIMIT 1",
		    VALUES(sql_int(after)), ret, NULL);
}

int film_rows_find_outdated(struct sql *sql, const struct film_account *account, msec_t now,
			    int64_t after, struct film *ret)
{
	return find(sql,
		    SELECT_FILM
		    "WHERE name = ?1 AND id > ?2 AND NOT is_missing AND debts = 0"
		    " AND (?3 AND stamp <= ?4 - ?3 OR ?5 AND id <= (SELECT id FROM films"
		    " WHERE name = ?1 AND NOT is_missing ORDER BY id DESC LIMIT 1 OFFSET ?5))"
		    " ORDER BY id LIMIT 1",
		    VALUES(sql_text(account->name), sql_int(after), sql_int(account->max_age),
			   sql_int(now), sql_int(account->max_count)),
		    ret, NULL);
}

/* The accounts that are in the settings come first. */
int film_rows_read_stocks(struct sql *sql, struct ledger *ledger)
{
	CLEANUP(sqlite3_resetp) sqlite3_stmt *row = NULL;
	int r = sql_query(sql, &row,
			  "SELECT name, films, bytes, (SELECT max(id) FROM films"
			  " WHERE name = film_accounts.name AND NOT is_missing)"
			  " FROM film_accounts ORDER BY films = 0, configured DESC, name",
			  NULL);

	ledger->film_stock_count = 0;
	ledger->has_films = r > 0;
	for (; r > 0 && sqlite3_column_int64(row, 1) > 0 &&
	       ledger->film_stock_count < FILM_ACCOUNTS_MAX;
	     r = sql_next(sql, row)) {
		struct film_stock *stock = &ledger->film_stocks[ledger->film_stock_count++];

		*stock = (struct film_stock){ .count = sqlite3_column_int64(row, 1),
					      .bytes = sqlite3_column_int64(row, 2) };
		TRY(sql_copy_text(row, 0, stock->name, sizeof(stock->name)));
		TRY(film_rows_find(sql, sqlite3_column_int64(row, 3), &stock->newest, NULL));
	}
	return MIN(r, 0);
}

/* Debts */

static int supersede(struct sql *sql, const char *uplink, const char *account)
{
	return sql_run(sql,
		       "DELETE FROM film_debts"
		       " WHERE uplink = (SELECT id FROM uplinks WHERE name = ?1 AND latest_only)"
		       " AND film < " NEWEST " AND (SELECT name FROM films WHERE id = film) = ?2",
		       VALUES(sql_text(uplink), sql_text(account)));
}

int film_debts_add(struct sql *sql, const struct film_account *account, int64_t id)
{
	for (size_t i = 0; i < account->uplink_count; i++) {
		TRY(sql_run(sql,
			    "INSERT INTO film_debts (film, uplink) SELECT ?3, id FROM uplinks"
			    " WHERE name = ?1 AND configured"
			    " AND ?3 > (SELECT owed_after FROM film_accounts WHERE name = ?2)"
			    " ON CONFLICT DO NOTHING",
			    VALUES(sql_text(account->uplinks[i]), sql_text(account->name),
				   sql_int(id))));
		TRY(supersede(sql, account->uplinks[i], account->name));
	}
	return 0;
}

/* A film is never shrunk. */
int film_debts_mark_delivered(struct sql *sql, const char *uplink, int64_t id)
{
	const struct sql_value *values = VALUES(sql_text(uplink), sql_int(id));

	TRY(sql_run(sql,
		    "UPDATE films SET archived = 1 WHERE id = ?2"
		    " AND (SELECT keeps AND NOT latest_only FROM uplinks WHERE name = ?1)",
		    values));
	return sql_run(sql, "DELETE FROM film_debts WHERE uplink = " UPLINK " AND film = ?2",
		       values);
}

int film_debts_mark_rejected(struct sql *sql, const char *uplink, int64_t id)
{
	return sql_run(sql,
		       "UPDATE film_debts SET state = " REJECTED " WHERE uplink = " UPLINK
		       " AND film = ?2 AND state = " PENDING,
		       VALUES(sql_text(uplink), sql_int(id)));
}

int film_debts_retry_rejected(struct sql *sql, const char *uplink)
{
	return sql_run(sql,
		       "UPDATE film_debts SET state = " PENDING " WHERE uplink = " UPLINK
		       " AND state = " REJECTED,
		       VALUES(sql_text(uplink)));
}

/* The films that can expire for the uplink ?1, and how long each has left. As for a picture, the
 * wall clock ?3 ages only those of earlier runs. ?2 is the store's clock, and ?4 the earliest time
 * that can be true. */
#define LIFETIMES                                                                             \
	"(SELECT film, expire - max(?2 - stamp, iif(film <= inherited AND made >= ?4,"        \
	" ?3 - made, 0)) AS remaining FROM uplinks, film_debts ON uplink = uplinks.id, films" \
	" ON films.id = film WHERE uplinks.name = ?1 AND expire AND film > expire_after"      \
	" AND state != " MISSING ")"

int film_debts_expire(struct sql *sql, const char *uplink, msec_t now, struct expiry *expiry)
{
	const struct sql_value *values = VALUES(sql_text(uplink), sql_int(now),
						sql_int(clock_wall()), sql_int(EARLIEST_TIME));
	msec_t next_in = FOREVER;

	int count = sql_change(sql,
			       "DELETE FROM film_debts WHERE uplink = " UPLINK
			       " AND film IN (SELECT film FROM " LIFETIMES " WHERE remaining <= 0)",
			       values);
	TRY(count);
	TRY(sql_number(sql, "SELECT remaining FROM " LIFETIMES " ORDER BY 1", values, &next_in));
	expiry->count += (unsigned)count;
	expiry->next_in = MIN(expiry->next_in, next_in);
	return 0;
}

static bool names_uplink(const struct film_account *account, const char *uplink)
{
	for (size_t i = 0; i < account->uplink_count; i++)
		if (text_equal(account->uplinks[i], uplink))
			return true;
	return false;
}

int film_debts_renew(struct sql *sql, const struct store_settings *settings, const char *uplink,
		     msec_t since)
{
	int total = 0;

	for (size_t i = 0; i < settings->film_count; i++) {
		const struct film_account *account = &settings->films[i];

		if (!names_uplink(account, uplink))
			continue;
		int count = sql_change(
			sql,
			"INSERT INTO film_debts (film, uplink) SELECT films.id, uplinks.id"
			" FROM uplinks, films WHERE uplinks.name = ?1 AND films.name = ?2"
			" AND NOT is_missing AND until > ?3 AND (NOT latest_only OR films.id = " NEWEST
			") ON CONFLICT DO UPDATE SET state = " PENDING,
			VALUES(sql_text(uplink), sql_text(account->name), sql_int(since)));
		TRY(count);
		TRY(supersede(sql, uplink, account->name));
		total += count;
	}
	return total;
}

int film_debts_forget(struct sql *sql, const char *uplink)
{
	return sql_change(sql, "DELETE FROM film_debts WHERE uplink IN " ACCOUNTS,
			  VALUES(sql_text(uplink)));
}

int film_debts_confirm_none(struct sql *sql, const char *uplink)
{
	int64_t pending = 0;

	TRY(sql_number(sql, "SELECT films_pending FROM uplinks WHERE name = ?",
		       VALUES(sql_text(uplink)), &pending));
	return pending == 0 ? 0 : sql_damaged(sql);
}

int film_debts_read(struct sql *sql, int64_t id, struct receipts *ret)
{
	CLEANUP(sqlite3_resetp) sqlite3_stmt *row = NULL;
	int r = sql_query(sql, &row,
			  "SELECT rtrim(name, '" PARKED "'), max(state = " REJECTED ")"
			  " FROM film_debts JOIN uplinks ON uplink = id WHERE film = ?"
			  " GROUP BY 1 ORDER BY 1",
			  VALUES(sql_int(id)));

	for (ret->count = 0; r > 0 && ret->count < UPLINKS_MAX; r = sql_next(sql, row)) {
		size_t i = ret->count++;

		TRY(sql_copy_text(row, 0, ret->entries[i].uplink, UPLINK_NAME_MAX + 1));
		ret->entries[i].delivered = false;
		ret->entries[i].rejected = sqlite3_column_int(row, 1);
	}
	return MIN(r, 0);
}
