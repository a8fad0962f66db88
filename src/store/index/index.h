/* The index's pictures. These functions block. A look-up returns 1 if it found a picture, and
 * otherwise 0. A change is part of the caller's transaction. */
#pragma once

#include "store/index/sql.h"
#include "store/ledger.h"

#define PICTURE_COLUMNS                                                              \
	"id, taken, utc_offset, stamp, camera, path, bytes, cause, note, committed," \
	" event, score, is_first, is_best, series, digest, named, masking"

/* In SQL: the uplink whose name is ?1; that one and its parked account; its pending debts. */
#define UPLINK "(SELECT id FROM uplinks WHERE name = ?1)"
#define ACCOUNTS "(SELECT id FROM uplinks WHERE name IN (?1, ?1 || '" PARKED "'))"
#define FROM_PENDING "FROM debts WHERE rejected = 0 AND uplink = " UPLINK

#define HIGHEST_ID "(SELECT highest_id FROM totals)"

/* In SQL: whether an uplink may lack, or lack at full size, a picture that it is not owed. PARTIAL
 * is for any picture, and SKIPS_MOTION for those with the trigger `motion`, whose bit is 8. */
#define PARTIAL "(shrinks OR unwanted & ~8 OR expire)"
#define SKIPS_MOTION "(unwanted & 8 OR per_event)"
_Static_assert(MOTION_BIT == 8, "the index has this number");

/* In SQL: whether the picture `newer` was stored before `pictures` and yet taken after it, as
 * befalls the frames from before an event. A lead of over two minutes means that the clock was set
 * back. */
#define NEWER_THAN_EARLY_FRAME                                                              \
	"pictures.event AND newer.taken - pictures.taken BETWEEN 1 AND 120000"              \
	" AND newer.id IN (SELECT (SELECT max(id) FROM pictures AS other"                   \
	" INDEXED BY pictures_by_trigger WHERE cause = column1 AND other.id < pictures.id)" \
	" FROM (VALUES ('schedule'), ('button'), ('request')))"

/* Records a picture as unsettled, and not as the best. Returns 0 if its id is taken, and
 * otherwise 1. */
MUST_CHECK int index_add(struct sql *sql, const struct picture *picture);

/* Records that the picture's file is whole. */
MUST_CHECK int index_settle(struct sql *sql, int64_t id);

/* As index_settle(), in the next transaction. Call it once at most between two transactions. */
void index_settle_later(struct sql *sql, int64_t id);

/* Records the picture's `taken` and `path`. */
MUST_CHECK int index_set_time(struct sql *sql, const struct picture *picture);

/* Removes a picture whose file is not there, and its debts with it. */
MUST_CHECK int index_remove(struct sql *sql, int64_t id);

/* Keeps ids up to this one from being used again, although no picture may have them. */
MUST_CHECK int index_retire_ids(struct sql *sql, int64_t highest);
MUST_CHECK int index_set_scan_after(struct sql *sql, int64_t id);

MUST_CHECK int index_find(struct sql *sql, int64_t id, struct picture *ret);
MUST_CHECK int index_find_next(struct sql *sql, int64_t after, struct picture *ret);
MUST_CHECK int index_find_newest(struct sql *sql, struct picture *ret); /* but for imports */
MUST_CHECK int index_find_unsettled(struct sql *sql, struct picture *ret);

/* Each of these finds the first picture: taken at `time` or later; held; spare; owed. */
MUST_CHECK int index_find_since(struct sql *sql, msec_t time, struct picture *ret);
MUST_CHECK int index_find_held(struct sql *sql, int64_t after, struct picture *ret);
MUST_CHECK int index_find_spare(struct sql *sql, bool archived_only, int64_t after,
				struct picture *ret);
MUST_CHECK int index_find_owed(struct sql *sql, const char *uplink, int64_t after,
			       struct picture *ret);

/* Each of these finds the first picture after an id: with that trigger; of that event; marked as
 * the best; of motion, and either spare or at least not kept for the end of its event. */
MUST_CHECK int index_find_by_trigger(struct sql *sql, enum trigger trigger, int64_t after,
				     struct picture *ret);
MUST_CHECK int index_find_in_event(struct sql *sql, int64_t event, int64_t after,
				   struct picture *ret);
MUST_CHECK int index_find_best(struct sql *sql, int64_t after, struct picture *ret);
MUST_CHECK int index_find_earlier_best(struct sql *sql, int64_t before, struct picture *ret);
MUST_CHECK int index_find_motion(struct sql *sql, bool spare_only, int64_t after,
				 struct picture *ret);

/* Finds the first picture after an id in the run of that number or, if that is 0, in any run of
 * that name. */
MUST_CHECK int index_find_in_series(struct sql *sql, const struct series_facts *series,
				    int64_t after, struct picture *ret);

/* Finds the picture that follows this time and id, in the order of time and then of ids. */
MUST_CHECK int index_find_later(struct sql *sql, msec_t time, int64_t id, struct picture *ret);

/* Finds the first import after an id that is spare. */
MUST_CHECK int index_find_spare_import(struct sql *sql, int64_t after, struct picture *ret);

/* Finds a picture that was imported from the same bytes. Two files whose names give different times
 * are two pictures, as of a scene that has not changed. */
MUST_CHECK int index_find_import(struct sql *sql, struct source_facts source, struct picture *ret);

/* Finds one of the camera's own pictures by its time and its size. */
MUST_CHECK int index_find_own(struct sql *sql, msec_t time, int64_t bytes, struct picture *ret);

/* Finds the next missing picture, in the order of their paths. See recover/missing.h. */
MUST_CHECK int index_find_missing(struct sql *sql, const char *after_path, struct picture *ret);

/* Moves the id *after on by a batch of pictures, or to `last` if that is nearer. */
MUST_CHECK int index_advance(struct sql *sql, int64_t *after, int64_t last);

MUST_CHECK int index_read_totals(struct sql *sql, struct totals *ret);
