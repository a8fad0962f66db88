/* The index of camd 0.1.0. This version is released, so its SQL never changes. */
#include "store/index/schema.h"

const char schema_version_2[] =
	/* "camd" */
	"PRAGMA application_id = 0x63616d64;"

	"CREATE TABLE pictures ("
	"  id INTEGER PRIMARY KEY,"
	"  taken INTEGER NOT NULL,"	 /* milliseconds since 1970 */
	"  utc_offset INTEGER NOT NULL," /* seconds */
	"  stamp INTEGER NOT NULL,"	 /* see age.h */
	"  camera TEXT NOT NULL,"
	"  path TEXT NOT NULL,"
	"  bytes INTEGER NOT NULL,"
	"  cause TEXT NOT NULL," /* the trigger */
	"  note TEXT NOT NULL,"
	"  committed INTEGER NOT NULL,"
	"  debts INTEGER NOT NULL DEFAULT 0,"
	/* An archive uplink has it, so this is not the only copy. */
	"  archived INTEGER NOT NULL DEFAULT 0,"
	/* Its file is known to be there. Start-up looks only at the others. */
	"  settled INTEGER NOT NULL DEFAULT 0"
	") STRICT;"
	"CREATE INDEX pictures_by_time ON pictures (taken);"
	"CREATE INDEX unsettled_pictures ON pictures (id) WHERE NOT settled;"
	"CREATE INDEX spare_pictures ON pictures (archived, id) WHERE debts = 0;"

	"CREATE TABLE uplinks ("
	"  id INTEGER PRIMARY KEY,"
	"  name TEXT NOT NULL UNIQUE,"
	"  latest_only INTEGER NOT NULL,"
	"  configured INTEGER NOT NULL,"
	/* From this id on, each picture was owed to it and none was forgotten. */
	"  first INTEGER NOT NULL,"
	/* A file above this id that the index lacks is owed to it. */
	"  owed_after INTEGER NOT NULL,"
	"  pending INTEGER NOT NULL DEFAULT 0,"
	"  rejected INTEGER NOT NULL DEFAULT 0,"
	/* As struct uplink_account. */
	"  shrinks INTEGER NOT NULL DEFAULT 0,"
	"  unwanted INTEGER NOT NULL DEFAULT 0,"
	"  expire INTEGER NOT NULL DEFAULT 0,"
	/* The pictures up to this id are from before the index was last opened. */
	"  inherited INTEGER NOT NULL DEFAULT 0"
	") STRICT;"

	/* The delivery queue. */
	"CREATE TABLE debts ("
	"  picture INTEGER NOT NULL REFERENCES pictures ON DELETE CASCADE,"
	"  uplink INTEGER NOT NULL REFERENCES uplinks ON DELETE CASCADE,"
	"  rejected INTEGER NOT NULL DEFAULT 0,"
	"  reason TEXT,"
	"  PRIMARY KEY (picture, uplink)"
	") STRICT, WITHOUT ROWID;"
	"CREATE INDEX queue ON debts (uplink, rejected, picture);"

	/* Deliveries of committed pictures, so that an outcome outlives a restart. */
	"CREATE TABLE receipts ("
	"  picture INTEGER NOT NULL REFERENCES pictures ON DELETE CASCADE,"
	"  uplink TEXT NOT NULL,"
	"  PRIMARY KEY (picture, uplink)"
	") STRICT, WITHOUT ROWID;"

	/* As struct age_clock. */
	"CREATE TABLE clock ("
	"  boot TEXT NOT NULL,"
	"  base INTEGER NOT NULL,"
	"  reading INTEGER NOT NULL,"
	"  anchor_wall INTEGER NOT NULL,"
	"  anchor_reading INTEGER NOT NULL,"
	"  anchor_id INTEGER NOT NULL,"
	"  rebooted INTEGER NOT NULL"
	") STRICT;"
	"INSERT INTO clock VALUES ('', 0, 0, 0, 0, 0, 0);"

	/* As struct totals. Triggers keep all counts, so that nothing ever has to count rows. A new
	 * index may stand in for a lost one, so it begins by wanting a scan. */
	"CREATE TABLE totals ("
	"  pictures INTEGER NOT NULL,"
	"  bytes INTEGER NOT NULL,"
	"  spare_bytes INTEGER NOT NULL,"
	"  archived_bytes INTEGER NOT NULL,"
	"  highest_id INTEGER NOT NULL,"
	"  scan_after INTEGER NOT NULL"
	") STRICT;"
	"INSERT INTO totals VALUES (0, 0, 0, 0, 0, 0);"

	"CREATE TRIGGER picture_added AFTER INSERT ON pictures BEGIN"
	"  UPDATE totals SET pictures = pictures + 1, bytes = bytes + new.bytes,"
	"    spare_bytes = spare_bytes + new.bytes,"
	"    archived_bytes = archived_bytes + new.bytes * new.archived,"
	"    highest_id = max(highest_id, new.id);"
	"END;"
	"CREATE TRIGGER picture_removed AFTER DELETE ON pictures BEGIN"
	"  UPDATE totals SET pictures = pictures - 1, bytes = bytes - old.bytes,"
	"    spare_bytes = spare_bytes - old.bytes * (old.debts = 0),"
	"    archived_bytes = archived_bytes - old.bytes * (old.debts = 0 AND old.archived);"
	"END;"
	"CREATE TRIGGER picture_changed AFTER UPDATE OF debts, archived ON pictures BEGIN"
	"  UPDATE totals SET"
	"    spare_bytes = spare_bytes + new.bytes * ((new.debts = 0) - (old.debts = 0)),"
	"    archived_bytes = archived_bytes + new.bytes *"
	"      ((new.debts = 0 AND new.archived) - (old.debts = 0 AND old.archived));"
	"END;"
	"CREATE TRIGGER debt_added AFTER INSERT ON debts BEGIN"
	"  UPDATE pictures SET debts = debts + 1 WHERE id = new.picture;"
	"  UPDATE uplinks SET pending = pending + 1 - new.rejected,"
	"    rejected = rejected + new.rejected WHERE id = new.uplink;"
	"END;"
	"CREATE TRIGGER debt_removed AFTER DELETE ON debts BEGIN"
	"  UPDATE pictures SET debts = debts - 1 WHERE id = old.picture;"
	"  UPDATE uplinks SET pending = pending - 1 + old.rejected,"
	"    rejected = rejected - old.rejected WHERE id = old.uplink;"
	"END;"
	"CREATE TRIGGER debt_changed AFTER UPDATE OF rejected ON debts BEGIN"
	"  UPDATE uplinks SET pending = pending + old.rejected - new.rejected,"
	"    rejected = rejected - old.rejected + new.rejected WHERE id = new.uplink;"
	"END;";
