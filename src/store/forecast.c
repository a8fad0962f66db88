#include "store/forecast.h"

#include <fcntl.h>
#include <inttypes.h>

#include "base/path.h"
#include "base/units.h"
#include "store/index/age.h"
#include "store/index/film-accounts.h"
#include "store/index/index.h"
#include "store/index/review.h"
#include "store/index/schema.h"
#include "store/worker/capacity.h"
#include "store/worker/film-room.h"

/* The most pictures that a forecast counts, because new pictures wait while it does. */
#define COUNT_MAX 100000

struct estimate {
	const struct store_settings *settings;
	msec_t now;
	int64_t size;  /* bytes over max_size */
	int64_t space; /* bytes short of min_free */
	int64_t spare_bytes;
	int64_t archived_bytes;
	int64_t motion;	 /* bytes of motion pictures over their share of max_size */
	int64_t imports; /* bytes of spare imports */
	int64_t filmed;	 /* the pictures above this id are spared */
	struct prediction prediction;
};

/* The queries in this file read an index of any version. */
static int read_totals(struct sql *index, struct estimate *estimate, struct forecast *ret)
{
	CLEANUP(sqlite3_resetp) sqlite3_stmt *row = NULL;
	int64_t max_size = estimate->settings->max_size;

	TRY(sql_query_one(index, &row,
			  "SELECT pictures, bytes, spare_bytes, archived_bytes FROM totals"));
	ret->pictures = sqlite3_column_int64(row, 0);
	estimate->size = max_size > 0 ? sqlite3_column_int64(row, 1) - max_size : 0;
	estimate->spare_bytes = sqlite3_column_int64(row, 2);
	estimate->archived_bytes = sqlite3_column_int64(row, 3);
	return 0;
}

/* The oldest pictures that are not owed: their stamp, their bytes, whether they will be
 * archived, whether they are of motion, whether they were imported, and their id. */
#define SPARE_PICTURES                                                                     \
	"SELECT stamp, bytes, (id >= iif(cause = 'motion', ?4, ?1) AND cause != 'import')" \
	" OR (archived AND NOT ?2) AS is_kept, cause = 'motion', cause = 'import', id"     \
	" FROM pictures NOT INDEXED WHERE debts = 0 ORDER BY id LIMIT ?3"
#define SPARE_VALUES(prediction)                                                 \
	VALUES(sql_int((prediction).kept_from), sql_int((prediction).withdraws), \
	       sql_int(COUNT_MAX + 1), sql_int((prediction).motion_kept_from))

/* Only spare pictures can go for max_size. An index of version 2 has neither motion pictures nor
 * imports. */
static int read_first_to_go(struct sql *index, struct estimate *estimate)
{
	int64_t bytes = 0;

	int is_old = schema_is_version_2(index);
	if (is_old || estimate->size <= 0)
		return MIN(is_old, 0);
	TRY(sql_number(index, "SELECT motion_bytes FROM totals", NULL, &bytes));
	TRY(sql_number(
		index,
		"SELECT min(total(bytes), ?) FROM (SELECT bytes FROM pictures INDEXED BY spare_motion"
		" WHERE debts = 0 AND cause = 'motion' LIMIT ?)",
		VALUES(sql_int(bytes - motion_share(estimate->settings->max_size)),
		       sql_int(COUNT_MAX)),
		&estimate->motion));
	TRY(sql_number(
		index,
		"SELECT total(bytes) FROM (SELECT bytes FROM pictures INDEXED BY spare_imports"
		" WHERE debts = 0 AND cause = 'import' LIMIT ?)",
		VALUES(sql_int(COUNT_MAX)), &estimate->imports));
	return 0;
}

/* An index of version 2 has no films. */
static int read_films(struct sql *index, const struct volume *volume, struct space space,
		      struct estimate *estimate)
{
	struct totals totals = { 0 };

	TRY(schema_is_version_2(index) ?: index_read_totals(index, &totals));
	estimate->space -= film_room_credit(volume, &totals, space);
	return film_accounts_find_hold(index, estimate->settings, &estimate->filmed);
}

/* The limit that takes the oldest spare picture that is left, or LIMIT_COUNT if none takes any. */
static enum limit choose_limit(const struct estimate *estimate, msec_t stamp)
{
	msec_t max_age = estimate->settings->max_age;

	if (max_age > 0 && estimate->now - stamp >= max_age)
		return LIMIT_MAX_AGE;
	if (estimate->size > 0 && estimate->size <= estimate->spare_bytes)
		return LIMIT_MAX_SIZE;
	if (estimate->space > 0 && estimate->space <= estimate->archived_bytes)
		return LIMIT_MIN_FREE;
	return LIMIT_COUNT;
}

/* What max_size takes before such a picture. Thinning takes other pictures than the oldest, but
 * about as many of each kind. */
static int64_t bytes_that_go_first(const struct estimate *estimate, bool is_archived,
				   bool is_motion)
{
	if (estimate->settings->when_full == WHEN_FULL_THIN)
		return estimate->imports + (is_archived ? 0 : estimate->archived_bytes);
	return estimate->imports + (is_motion ? 0 : estimate->motion);
}

static int count_deletions(struct sql *index, struct estimate *estimate, struct forecast *ret)
{
	CLEANUP(sqlite3_resetp) sqlite3_stmt *row = NULL;
	int r = sql_query(index, &row, SPARE_PICTURES, SPARE_VALUES(estimate->prediction));

	for (int seen = 0; r > 0; r = sql_next(index, row)) {
		enum limit limit = choose_limit(estimate, sqlite3_column_int64(row, 0));
		int64_t bytes = sqlite3_column_int64(row, 1);
		bool is_archived = sqlite3_column_int(row, 2);
		bool is_motion = sqlite3_column_int(row, 3);
		bool is_import = sqlite3_column_int(row, 4);

		ret->is_cut_short = limit != LIMIT_COUNT && seen++ == COUNT_MAX;
		if (limit == LIMIT_COUNT || ret->is_cut_short)
			break;
		if (sqlite3_column_int64(row, 5) > estimate->filmed && !is_import)
			continue;
		if (limit == LIMIT_MIN_FREE && !is_archived)
			continue;
		if (limit == LIMIT_MAX_SIZE && !is_import &&
		    estimate->size <= bytes_that_go_first(estimate, is_archived, is_motion))
			continue;
		estimate->imports -= is_import ? bytes : 0;
		estimate->motion -= is_motion ? bytes : 0;
		ret->deleted[limit].pictures++;
		ret->deleted[limit].only_copies += !is_archived;
		estimate->size -= bytes;
		estimate->space -= bytes;
		estimate->spare_bytes -= bytes;
		estimate->archived_bytes -= is_archived ? bytes : 0;
	}
	return MIN(r, 0);
}

int forecast_make(struct sql *index, const struct volume *volume, msec_t now,
		  const struct proposal *proposal, struct forecast *ret)
{
	const struct store_settings *settings = &proposal->settings;
	struct estimate estimate = { .settings = settings, .now = now };
	struct space space;

	*ret = (struct forecast){ 0 };
	TRY(volume_measure(volume, settings->min_free, &space));
	estimate.space = -space.usable;
	TRY(read_totals(index, &estimate, ret));
	TRY(read_first_to_go(index, &estimate));
	TRY(read_films(index, volume, space, &estimate));
	TRY(review_predict(index, proposal->uplink_accounts, proposal->uplink_count,
			   &estimate.prediction));
	if (estimate.prediction.differs && estimate.space > 0)
		TRY(sql_number(index, "SELECT total(bytes * is_kept) FROM (" SPARE_PICTURES ")",
			       SPARE_VALUES(estimate.prediction), &estimate.archived_bytes));
	if (estimate.spare_bytes > 0)
		TRY(count_deletions(index, &estimate, ret));
	ret->is_known = true;
	return 0;
}

int forecast_peek(const struct proposal *proposal, struct forecast *ret, struct error *error)
{
	const struct store_settings *settings = &proposal->settings;
	CLEANUP(freep) char *path = path_join(settings->directory, INDEX_FILE);
	CLEANUP(volume_close) struct volume volume = VOLUME_CLOSED;
	CLEANUP(sql_abandon) struct sql index = { 0 };
	msec_t now;

	*ret = (struct forecast){ 0 };
	if (!path)
		return -ENOMEM;
	volume.root = open(settings->directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (volume.root < 0 || access(path, R_OK) < 0)
		return last_error();
	TRY(schema_peek(&index, path, error));
	TRY(age_peek(&index, &now));
	return forecast_make(&index, &volume, now, proposal, ret);
}

static void add_counts(char *line, size_t size, const struct forecast *forecast, enum limit limit)
{
	int64_t count = forecast->deleted[limit].pictures;
	int64_t only_copies = forecast->deleted[limit].only_copies;

	if (!forecast->is_known)
		return;
	if (count == 0) {
		text_append(line, size, " At present that is none of the %" PRId64 " stored.",
			    forecast->pictures);
		return;
	}
	text_append(line, size, " At present that is %s%" PRId64 " of the %" PRId64 " stored",
		    forecast->is_cut_short ? "at least " : "", count, forecast->pictures);
	if (only_copies > 0)
		text_append(line, size, ", and %" PRId64 " of them %s the only copy", only_copies,
			    only_copies == 1 ? "is" : "are");
	text_append(line, size, ".");
}

void forecast_describe(const struct forecast *forecast, const struct store_settings *settings,
		       const struct limit_origins *origins, bool with_defaults,
		       struct forecast_lines *ret)
{
	bool thins = settings->when_full == WHEN_FULL_THIN;
	const struct {
		bool can_delete;
		const char *fallback;
		const char *effect;
	} limits[] = {
		[LIMIT_MAX_AGE] = { settings->max_age > 0, "",
				    "deletes older pictures that are not owed, even only copies." },
		[LIMIT_MAX_SIZE] = { settings->max_size > 0, "",
				     thins ? "thins out the pictures that are not owed, even only copies."
					   : "deletes the oldest pictures that are not owed, even only copies." },
		[LIMIT_MIN_FREE] = { true, "min_free = auto (the default)",
				     "deletes only pictures that an archive keeps, as the disk fills." },
		[LIMIT_WHEN_FULL] = { store_overwrites(settings), "",
				      thins ? "deletes a picture where they are densest for each new one in a full store, even if it is owed or the only copy."
					    : "deletes the oldest picture for each new one in a full store, even if it is owed or the only copy." },
	};

	ret->count = 0;
	for (enum limit limit = 0; limit < LIMIT_COUNT; limit++) {
		const char *origin = origins->text[limit];

		if (!limits[limit].can_delete ||
		    (!origin[0] && !with_defaults && forecast->deleted[limit].pictures == 0))
			continue;
		char *line = ret->text[ret->count++];
		text_format(line, sizeof(ret->text[0]), "%s %s",
			    origin[0] ? origin : limits[limit].fallback, limits[limit].effect);
		if (limit != LIMIT_WHEN_FULL)
			add_counts(line, sizeof(ret->text[0]), forecast, limit);
	}
}
