/* What camd 0.2.0 adds to the index. Once that is released, its SQL never changes, nor does that of
 * the macros which it takes from other headers. */
#include "store/index/events.h"
#include "store/index/schema.h"
#include "store/index/series.h"
#include "store/index/weight.h"

#define IS_URGENT "cause IN ('button', 'request', 'motion')"

/* For a trigger on the removal of a picture's row: an event that has ended goes with its last. */
#define DROP_EMPTY_EVENT                                                                    \
	"  DELETE FROM events WHERE id = old.event AND NOT state"                           \
	"    AND NOT EXISTS (SELECT * FROM pictures WHERE event > 0 AND event = old.event)" \
	"    AND NOT EXISTS (SELECT * FROM missing WHERE event > 0 AND event = old.event);"

/* Likewise a series. */
#define DROP_EMPTY_SERIES \
	"  DELETE FROM series WHERE number = old.series AND ended NOT NULL AND " SERIES_IS_EMPTY ";"

/* For triggers: these add the row `new` to the counts, or take the row `old` out of them. */
#define FILM_IN COUNT_FILM("+", "new")
#define FILM_OUT COUNT_FILM("-", "old")
#define COUNT_FILM(sign, row)                                                  \
	"  UPDATE film_accounts SET films = films " sign " 1,"                 \
	"    bytes = bytes " sign row ".bytes WHERE name = " row ".name"       \
	"    AND NOT " row ".is_missing;"                                      \
	"  UPDATE totals SET film_bytes = film_bytes " sign row ".bytes,"      \
	"    expendable_film_bytes = expendable_film_bytes " sign row ".bytes" \
	"    * " row ".is_expendable WHERE NOT " row ".is_missing;"

#define FILM_DEBT_IN COUNT_FILM_DEBT("+", "new")
#define FILM_DEBT_OUT COUNT_FILM_DEBT("-", "old")
#define COUNT_FILM_DEBT(sign, row)                                                         \
	"  UPDATE films SET debts = debts " sign " 1 WHERE id = " row ".film;"             \
	"  UPDATE uplinks SET films_pending = films_pending " sign " (" row ".state = 0)," \
	"    films_rejected = films_rejected " sign " (" row ".state = 1),"                \
	"    films_missing = films_missing " sign " (" row ".state = 2)"                   \
	"    WHERE id = " row ".uplink;"

const char schema_version_3[] =
	/* New columns come first, because SQLite reads the whole schema again after each. */
	"ALTER TABLE debts DROP COLUMN reason;"
	/* As trigger_is_urgent(). */
	"ALTER TABLE debts ADD COLUMN is_urgent INTEGER NOT NULL DEFAULT 0;"
	/* See weight.h. */
	"ALTER TABLE debts ADD COLUMN weight INTEGER;"

	/* As struct event_facts. */
	"ALTER TABLE pictures ADD COLUMN event INTEGER NOT NULL DEFAULT 0;"
	"ALTER TABLE pictures ADD COLUMN score INTEGER NOT NULL DEFAULT 0;"
	"ALTER TABLE pictures ADD COLUMN is_first INTEGER NOT NULL DEFAULT 0;"
	"ALTER TABLE pictures ADD COLUMN is_best INTEGER NOT NULL DEFAULT 0;"
	/* See series.h. */
	"ALTER TABLE pictures ADD COLUMN series INTEGER NOT NULL DEFAULT 0;"
	/* As struct source_facts. */
	"ALTER TABLE pictures ADD COLUMN digest INTEGER NOT NULL DEFAULT 0;"
	"ALTER TABLE pictures ADD COLUMN named INTEGER NOT NULL DEFAULT 0;"
	/* As struct picture. */
	"ALTER TABLE pictures ADD COLUMN masking INTEGER NOT NULL DEFAULT 0;"
	/* See weight.h. */
	"ALTER TABLE pictures ADD COLUMN weight INTEGER;"
	"ALTER TABLE pictures ADD COLUMN is_fresh INTEGER NOT NULL DEFAULT 0;"

	/* As struct uplink_account. */
	"ALTER TABLE uplinks ADD COLUMN keeps INTEGER NOT NULL DEFAULT 1;"
	/* -1 while no configuration has said whether `keeps` is right. */
	"ALTER TABLE uplinks ADD COLUMN destination INTEGER NOT NULL DEFAULT 0;"
	/* The debts up to this id are older than its `expire`, which spares them. In an account
	 * from the checkpoint it is -1 less that id, until the account is configured. */
	"ALTER TABLE uplinks ADD COLUMN expire_after INTEGER NOT NULL DEFAULT 0;"
	/* See recover/missing.h. */
	"ALTER TABLE uplinks ADD COLUMN missing INTEGER NOT NULL DEFAULT 0;"
	/* As enum per_event. In an account from the checkpoint, -1 says that it skipped some motion
	 * pictures, and not which. */
	"ALTER TABLE uplinks ADD COLUMN per_event INTEGER NOT NULL DEFAULT 0;"
	/* As struct uplink_progress. */
	"ALTER TABLE uplinks ADD COLUMN imports_until INTEGER NOT NULL DEFAULT 0;"
	/* See weight.h. */
	"ALTER TABLE uplinks ADD COLUMN spreads INTEGER NOT NULL DEFAULT 0;"
	/* The newest picture that it was owed with a weight, and no longer is. */
	"ALTER TABLE uplinks ADD COLUMN newest_gone INTEGER NOT NULL DEFAULT 0;"
	/* Its backlog has begun to go out of order, and the ruler is yet to be fitted to it. */
	"ALTER TABLE uplinks ADD COLUMN has_new_gap INTEGER NOT NULL DEFAULT 0;"
	/* As struct account. */
	"ALTER TABLE uplinks ADD COLUMN films_pending INTEGER NOT NULL DEFAULT 0;"
	"ALTER TABLE uplinks ADD COLUMN films_rejected INTEGER NOT NULL DEFAULT 0;"
	"ALTER TABLE uplinks ADD COLUMN films_missing INTEGER NOT NULL DEFAULT 0;"

	/* See review.h. */
	"ALTER TABLE totals ADD COLUMN review_after INTEGER NOT NULL DEFAULT -1;"
	"ALTER TABLE totals ADD COLUMN review_withdraws INTEGER NOT NULL DEFAULT 0;"
	/* As struct totals. */
	"ALTER TABLE totals ADD COLUMN motion_bytes INTEGER NOT NULL DEFAULT 0;"
	/* See weight.h; the time is as in age.h. */
	"ALTER TABLE totals ADD COLUMN thins INTEGER NOT NULL DEFAULT 0;"
	"ALTER TABLE totals ADD COLUMN weigh_after INTEGER NOT NULL DEFAULT -1;"
	"ALTER TABLE totals ADD COLUMN weigh_again_at INTEGER;"
	"ALTER TABLE totals ADD COLUMN fresh_bytes INTEGER NOT NULL DEFAULT 0;"
	/* As struct totals. */
	"ALTER TABLE totals ADD COLUMN film_bytes INTEGER NOT NULL DEFAULT 0;"
	"ALTER TABLE totals ADD COLUMN expendable_film_bytes INTEGER NOT NULL DEFAULT 0;"

	/* Until now, every archive without `expire` was taken to keep. */
	"UPDATE uplinks SET keeps = NOT (latest_only OR expire);"
	"UPDATE uplinks SET destination = -1;"

	/* A heartbeat that has left may have had pictures taken for archived. But a review cannot
	 * tell what an archive of some pictures has, and would stop a camera that relies on one. */
	"UPDATE totals SET review_after = 0, review_withdraws = 1 WHERE pictures AND NOT EXISTS"
	"  (SELECT * FROM uplinks WHERE configured AND keeps AND (shrinks OR unwanted));"

	/* See recover/missing.h. */
	"CREATE TABLE unseen ("
	"  until INTEGER NOT NULL,"
	"  deadline INTEGER NOT NULL" /* see age.h */
	") STRICT;"

	/* See recover/missing.h. */
	"CREATE TABLE missing ("
	"  id INTEGER PRIMARY KEY,"
	"  taken INTEGER NOT NULL,"
	"  utc_offset INTEGER NOT NULL,"
	"  stamp INTEGER NOT NULL,"
	"  camera TEXT NOT NULL,"
	"  path TEXT NOT NULL,"
	"  bytes INTEGER NOT NULL,"
	"  cause TEXT NOT NULL,"
	"  note TEXT NOT NULL,"
	"  committed INTEGER NOT NULL,"
	"  event INTEGER NOT NULL,"
	"  score INTEGER NOT NULL,"
	"  is_first INTEGER NOT NULL,"
	"  is_best INTEGER NOT NULL,"
	"  series INTEGER NOT NULL,"
	"  digest INTEGER NOT NULL,"
	"  named INTEGER NOT NULL,"
	"  masking INTEGER NOT NULL,"
	"  archived INTEGER NOT NULL,"
	"  since INTEGER," /* see age.h; NULL for one that was owed */
	"  boot TEXT,"	   /* these two as in `unsure`, or NULL */
	"  uptime INTEGER"
	") STRICT;"
	"CREATE INDEX missing_by_path ON missing (path);"
	"CREATE INDEX missing_by_age ON missing (since);"
	"CREATE TABLE missing_debts ("
	"  picture INTEGER NOT NULL REFERENCES missing ON DELETE CASCADE,"
	"  uplink INTEGER NOT NULL REFERENCES uplinks ON DELETE CASCADE,"
	"  PRIMARY KEY (picture, uplink)"
	") STRICT, WITHOUT ROWID;"
	"CREATE INDEX missing_queue ON missing_debts (uplink, picture);"
	"CREATE TRIGGER missing_debt_added AFTER INSERT ON missing_debts BEGIN"
	"  UPDATE uplinks SET missing = missing + 1 WHERE id = new.uplink;"
	"END;"
	"CREATE TRIGGER missing_debt_removed AFTER DELETE ON missing_debts BEGIN"
	"  UPDATE uplinks SET missing = missing - 1 WHERE id = old.uplink;"
	"END;"

	/* See recover/retime.h. Pictures whose time may be wrong, */
	"CREATE TABLE unsure ("
	"  picture INTEGER PRIMARY KEY REFERENCES pictures ON DELETE CASCADE,"
	"  boot TEXT NOT NULL,"
	"  uptime INTEGER NOT NULL"
	") STRICT;"
	/* when each boot truly began, as it was learnt at the uptime `learnt`, */
	"CREATE TABLE boots ("
	"  boot TEXT PRIMARY KEY,"
	"  began INTEGER NOT NULL,"
	"  learnt INTEGER NOT NULL"
	") STRICT, WITHOUT ROWID;"
	/* and the time that a picture's file is being given. */
	"CREATE TABLE moves ("
	"  picture INTEGER PRIMARY KEY REFERENCES pictures ON DELETE CASCADE,"
	"  taken INTEGER NOT NULL,"
	"  utc_offset INTEGER NOT NULL"
	") STRICT;"

	/* An uplink that has named its triggers has not named `motion`. */
	"UPDATE uplinks SET unwanted = unwanted | 8 WHERE unwanted;"

	"CREATE INDEX pictures_by_trigger ON pictures (cause);"
	"CREATE INDEX pictures_by_event ON pictures (event) WHERE event > 0;"
	"CREATE INDEX missing_by_event ON missing (event) WHERE event > 0;"
	"CREATE INDEX best_pictures ON pictures (id) WHERE is_best;"
	"CREATE INDEX spare_motion ON pictures (id) WHERE debts = 0 AND cause = 'motion';"

	"CREATE TRIGGER motion_added AFTER INSERT ON pictures WHEN new.cause = 'motion' BEGIN"
	"  UPDATE totals SET motion_bytes = motion_bytes + new.bytes;"
	"END;"
	"CREATE TRIGGER motion_removed AFTER DELETE ON pictures WHEN old.cause = 'motion' BEGIN"
	"  UPDATE totals SET motion_bytes = motion_bytes - old.bytes;"
	"END;"

	/* An urgent picture can overtake a backlog that is held back. */
	"CREATE INDEX urgent_queue ON debts (uplink, picture) WHERE is_urgent AND rejected = 0;"
	"UPDATE debts SET is_urgent = 1 WHERE picture IN"
	"  (SELECT id FROM pictures WHERE " IS_URGENT ");"
	"CREATE TRIGGER urgent_debt_added AFTER INSERT ON debts"
	" WHEN (SELECT " IS_URGENT " FROM pictures WHERE id = new.picture) BEGIN"
	"  UPDATE debts SET is_urgent = 1 WHERE picture = new.picture AND uplink = new.uplink;"
	"END;"

	/* See series.h. */
	"CREATE TABLE series ("
	"  number INTEGER PRIMARY KEY,"
	"  name TEXT NOT NULL,"
	"  began INTEGER NOT NULL,"
	"  ended INTEGER" /* NULL while it is open */
	") STRICT;"
	"CREATE INDEX series_by_name ON series (name);"
	"CREATE INDEX open_series ON series (number) WHERE ended IS NULL;"
	"CREATE INDEX pictures_by_series ON pictures (series) WHERE series > 0;"
	"CREATE INDEX missing_by_series ON missing (series) WHERE series > 0;"
	"CREATE TRIGGER series_picture_removed AFTER DELETE ON pictures WHEN old.series BEGIN" DROP_EMPTY_SERIES
	"END;"
	"CREATE TRIGGER series_missing_removed AFTER DELETE ON missing WHEN old.series BEGIN" DROP_EMPTY_SERIES
	"END;"

	"CREATE INDEX pictures_by_source ON pictures (digest, named) WHERE digest > 0;"
	"CREATE INDEX spare_imports ON pictures (id) WHERE debts = 0 AND cause = 'import';"

	/* See weight.h. */
	"CREATE INDEX weighed_pictures ON pictures (" CUSTODY ", is_fresh, " IS_MOTION ", weight)"
	" WHERE weight NOT NULL;"
	"CREATE INDEX fresh_pictures ON pictures (id) WHERE is_fresh;"
	"CREATE TRIGGER freshness_changed AFTER UPDATE OF is_fresh ON pictures BEGIN"
	"  UPDATE totals SET fresh_bytes = fresh_bytes + new.bytes * (new.is_fresh - old.is_fresh);"
	"END;"
	"CREATE TRIGGER fresh_removed AFTER DELETE ON pictures WHEN old.is_fresh BEGIN"
	"  UPDATE totals SET fresh_bytes = fresh_bytes - old.bytes;"
	"END;"
	"CREATE INDEX weighed_queue ON debts (uplink, weight) WHERE weight NOT NULL AND rejected = 0;"
	"CREATE INDEX weighed_urgent_queue ON debts (uplink, weight)"
	" WHERE weight NOT NULL AND rejected = 0 AND is_urgent;"

	/* See worker/deletion.h. */
	"CREATE TABLE deletions ("
	"  picture INTEGER PRIMARY KEY REFERENCES pictures ON DELETE CASCADE"
	") STRICT;"

	/* See film-accounts.h. There is a row for each name that has films, too. */
	"CREATE TABLE film_accounts ("
	"  name TEXT PRIMARY KEY,"
	"  configured INTEGER NOT NULL DEFAULT 0,"
	"  for_series INTEGER NOT NULL DEFAULT 0,"
	"  progress INTEGER NOT NULL DEFAULT -1," /* -1 until it has begun */
	/* The last unbroken run of periods that are dealt with. */
	"  done_since INTEGER NOT NULL DEFAULT 0,"
	"  done_until INTEGER NOT NULL DEFAULT 0,"
	/* Of the files that the index lacks, those above `owed_after` are owed, and the others
	 * above `kept_after` are archived. */
	"  owed_after INTEGER NOT NULL DEFAULT 0,"
	"  kept_after INTEGER NOT NULL DEFAULT 0,"
	"  films INTEGER NOT NULL DEFAULT 0,"
	"  bytes INTEGER NOT NULL DEFAULT 0"
	") STRICT, WITHOUT ROWID;"

	/* As struct film; see film-rows.h. */
	"CREATE TABLE films ("
	"  id INTEGER PRIMARY KEY,"
	"  name TEXT NOT NULL,"
	"  since INTEGER NOT NULL,"
	"  utc_offset INTEGER NOT NULL,"
	"  until INTEGER NOT NULL,"
	"  series INTEGER NOT NULL,"
	"  series_name TEXT NOT NULL,"
	"  frames INTEGER NOT NULL,"
	"  camera TEXT NOT NULL,"
	"  bytes INTEGER NOT NULL,"
	"  made INTEGER NOT NULL,"
	"  path TEXT NOT NULL,"
	"  stamp INTEGER NOT NULL," /* see age.h */
	"  archived INTEGER NOT NULL,"
	"  debts INTEGER NOT NULL DEFAULT 0,"
	"  is_missing INTEGER NOT NULL DEFAULT 0,"
	"  is_expendable INTEGER AS (NOT is_missing AND debts = 0 AND (archived OR name = 'request'))"
	") STRICT;"
	"CREATE INDEX films_by_name ON films (name);"
	"CREATE INDEX films_by_time ON films (name, since) WHERE series = 0;"
	"CREATE INDEX expendable_films ON films (id) WHERE is_expendable;"
	"CREATE TRIGGER film_added AFTER INSERT ON films BEGIN" FILM_IN "END;"
	"CREATE TRIGGER film_removed AFTER DELETE ON films BEGIN" FILM_OUT "END;"
	"CREATE TRIGGER film_changed AFTER UPDATE OF archived, debts, is_missing ON films"
	" BEGIN" FILM_OUT FILM_IN "END;"

	"CREATE TABLE film_debts ("
	"  film INTEGER NOT NULL REFERENCES films ON DELETE CASCADE,"
	"  uplink INTEGER NOT NULL REFERENCES uplinks ON DELETE CASCADE,"
	"  state INTEGER NOT NULL DEFAULT 0," /* 0 pending, 1 rejected, 2 missing */
	"  PRIMARY KEY (film, uplink)"
	") STRICT, WITHOUT ROWID;"
	"CREATE INDEX film_queue ON film_debts (uplink, state, film);"
	"CREATE TRIGGER film_debt_added AFTER INSERT ON film_debts BEGIN" FILM_DEBT_IN "END;"
	"CREATE TRIGGER film_debt_removed AFTER DELETE ON film_debts BEGIN" FILM_DEBT_OUT "END;"
	"CREATE TRIGGER film_debt_changed AFTER UPDATE OF state ON film_debts"
	" BEGIN" FILM_DEBT_OUT FILM_DEBT_IN "END;"

	/* See events.h. */
	"CREATE TABLE events ("
	"  id INTEGER PRIMARY KEY,"
	"  state INTEGER NOT NULL,"		 /* as enum event_state */
	"  first_id INTEGER NOT NULL DEFAULT 0," /* these two are pictures, or 0 */
	"  best_id INTEGER NOT NULL DEFAULT 0,"
	"  waited INTEGER NOT NULL DEFAULT 0" /* how long the best picture did, for the end */
	") STRICT;"
	"CREATE INDEX unended_events ON events (state) WHERE state > 0;"
	/* Until its event ends, the best picture so far is held as if by one more debt. */
	"CREATE TRIGGER event_changed AFTER UPDATE OF state, best_id ON events BEGIN"
	"  UPDATE pictures SET debts = debts + 1 WHERE id = new.best_id AND new.state;"
	"  UPDATE pictures SET debts = debts - 1 WHERE id = old.best_id AND old.state;"
	"END;"
	"CREATE TRIGGER event_picture_removed AFTER DELETE ON pictures WHEN old.event BEGIN"
	"  UPDATE events SET best_id = coalesce((SELECT id FROM pictures"
	"    WHERE event > 0 AND event = old.event ORDER BY " BEST_FIRST " LIMIT 1), 0)"
	"    WHERE id = old.event AND state AND best_id = old.id;" DROP_EMPTY_EVENT "END;"
	"CREATE TRIGGER event_missing_removed AFTER DELETE ON missing WHEN old.event BEGIN" DROP_EMPTY_EVENT
	"END;";
