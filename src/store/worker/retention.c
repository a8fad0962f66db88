/* A round measures the excess over the limits, and plans: it gives up at once if deleting cannot
 * make the room. It then chooses and deletes one picture after another, first by age and then for
 * room, until the excess or its batch is used up. */
#include "store/worker/retention.h"

#include "base/log.h"
#include "store/index/film-accounts.h"
#include "store/worker/capacity.h"
#include "store/worker/thinning.h"

/* Deletions in one go, so that a limit which was lowered holds up no picture for long. */
#define BATCH 64

/* Pictures that are examined and kept in one go, for the same reason. */
#define EXAMINED_MAX 2000

/* The most that a file takes beyond its size, as on a large FAT disk. */
#define BLOCK_SIZE_MAX ((int64_t)32 * 1024)

/* While the store is full, skipped pictures are tried again after this for each thousand. */
#define RETRY_PER_THOUSAND (5 * SECOND)

/* Bytes that have to be deleted. */
struct excess {
	int64_t size;  /* of the pictures, for max_size */
	int64_t space; /* on the disk, for min_free */
};

struct round {
	struct retention *retention;
	msec_t now;
	int64_t incoming;
	bool may_overwrite;
	bool was_behind;
	struct totals totals;
	struct excess excess;
	struct excess tolerated; /* what is left once the new picture has its room */
	int64_t filmed;		 /* the pictures above this id are yet to be filmed */
	bool is_sparing;	 /* it has left some that a limit would take; see must_wait() */
	bool is_planned;
	int deleted;
	int examined;
	struct shortage shortage;
};

/* A picture, and the limit that would take it. */
struct choice {
	struct picture picture;
	enum pool pool;
	const char *limit;
	bool is_for_space; /* for space alone, so deleting it must free some */
	bool is_by_weight; /* rather than as the oldest of its pool */
};

static bool exceeds(struct excess excess, struct excess tolerated)
{
	return excess.size > MAX(tolerated.size, 0) || excess.space > MAX(tolerated.space, 0);
}

static bool thins(const struct retention *retention)
{
	return retention->settings->when_full == WHEN_FULL_THIN;
}

static bool is_over(const struct round *round)
{
	return exceeds(round->excess, (struct excess){ 0 });
}

static int find_after(const struct round *round, enum pool pool, int64_t after, struct picture *ret)
{
	struct sql *index = round->retention->index;

	if (pool == POOL_ALL)
		return index_find_next(index, after, ret);
	if (pool == POOL_IMPORTS)
		return index_find_spare_import(index, after, ret);
	if (pool == POOL_SPARE_MOTION || pool == POOL_MOTION)
		return index_find_motion(index, pool == POOL_SPARE_MOTION, after, ret);
	return index_find_spare(index, pool == POOL_ARCHIVED, after, ret);
}

static void skip(struct round *round, enum pool pool, const struct picture *picture)
{
	struct retention *retention = round->retention;

	if (retention->skipped_count++ == 0)
		retention->skipped_at = clock_since_boot();
	retention->skipped[pool].id = picture->id;
	retention->skipped[pool].bytes += picture->bytes;
	round->examined++;
}

/* Skipped pictures get another try, since a backup's links may go or a protection be lifted. */
static void retry_skipped(struct retention *retention)
{
	bool is_full = retention->shortage.of != SHORT_OF_NOTHING && !retention->is_behind;
	msec_t pause = is_full ? retention->skipped_count / 1000 * RETRY_PER_THOUSAND : DAY;

	if (clock_since_boot() - retention->skipped_at < pause)
		return;
	memset(retention->skipped, 0, sizeof(retention->skipped));
	retention->skipped_count = 0;
}

/* Measuring */

static int measure(const struct round *round, struct space *ret)
{
	TRY(film_room_measure(round->retention->film_room, &round->totals, ret));
	unfreed_note_free(&round->retention->unfreed, ret->free);
	return 0;
}

/* Returns 1 if one more picture may be deleted for space, or 0 if that has stopped freeing any. */
static int deleting_frees_space(const struct round *round)
{
	struct unfreed *unfreed = &round->retention->unfreed;
	struct space space;

	if (unfreed_is_too_many(unfreed))
		TRY(measure(round, &space));
	if (unfreed_is_too_many(unfreed) && !unfreed->retry_at) {
		volume_sync_deletions(round->retention->volume);
		TRY(measure(round, &space));
	}
	return !unfreed_is_too_many(unfreed) || unfreed_may_retry(unfreed);
}

/* Planning */

static int64_t bytes_in(const struct round *round, enum pool pool)
{
	const int64_t bytes[POOL_COUNT] = {
		[POOL_SPARE] = round->totals.spare_bytes,
		[POOL_ARCHIVED] = round->totals.archived_bytes,
		[POOL_ALL] = round->totals.bytes,
	};

	return MAX(bytes[pool] - round->retention->skipped[pool].bytes, 0);
}

/* Whether the pool's files would free that much. Where there are too many to look at, the totals
 * are believed. -EAGAIN if none of the files that it examined would free anything. */
static int would_free(struct round *round, enum pool pool, int64_t wanted)
{
	struct picture picture = { .id = round->retention->skipped[pool].id };
	/* A file takes whole blocks, and so frees a little more than its size. */
	int64_t slack = MIN(round->totals.pictures, EXAMINED_MAX) * BLOCK_SIZE_MAX;
	int64_t sum = 0;

	for (int examined = 0; sum < wanted; examined++) {
		int64_t room;

		if (bytes_in(round, pool) + slack < wanted)
			return false;
		/* A run of deletions has examined more files at its beginning. */
		if (sum > 0 && round->was_behind && bytes_in(round, pool) >= wanted)
			return true;
		if (examined == EXAMINED_MAX)
			return sum > 0 ? bytes_in(round, pool) >= wanted : -EAGAIN;
		int found = find_after(round, pool, picture.id, &picture);
		if (found <= 0)
			return found;
		TRY(files_measure(round->retention->files, &picture, &room));
		sum += room;
		if (sum == 0)
			skip(round, pool, &picture);
	}
	return true;
}

/* Gives up on the disk's space, and on the new picture. max_size still holds for the rest. */
static void give_up(struct round *round, struct shortage shortage)
{
	round->shortage = shortage;
	round->may_overwrite = false;
	round->excess = (struct excess){ .size = round->excess.size - round->incoming };
	if (round->excess.size > bytes_in(round, POOL_SPARE))
		round->excess.size = 0;
}

/* Finds out whether deleting can make the room. -EAGAIN if that is not known yet. */
static int plan(struct round *round)
{
	const struct totals *totals = &round->totals;
	bool all = round->may_overwrite;
	struct shortage shortage = { .bytes = round->excess.space };

	round->is_planned = true;
	if (round->excess.size > bytes_in(round, all ? POOL_ALL : POOL_SPARE)) {
		bool is_held = !all && round->excess.size > totals->spare_bytes;

		shortage.of = is_held ? SHORT_OF_SIZE : SHORT_OF_DELETABLE;
		give_up(round, shortage);
		return 0;
	}

	/* What max_size deletes of the others makes room on the disk too. */
	int64_t others = all ? 0 : totals->spare_bytes - totals->archived_bytes;
	int64_t wanted = round->excess.space - MIN(MAX(round->excess.size, 0), others);
	if (wanted > 0 && totals->review_after >= 0)
		return -EAGAIN;
	int is_enough = would_free(round, all ? POOL_ALL : POOL_ARCHIVED, wanted);
	if (is_enough != 0)
		return MIN(is_enough, 0);
	bool has_too_few = wanted > (all ? totals->bytes : totals->archived_bytes);
	shortage.of = has_too_few ? SHORT_OF_SPACE : SHORT_OF_DELETABLE;
	give_up(round, shortage);
	return 0;
}

/* Choosing. These functions return 1 if there is a picture to delete. */

static int propose(const struct round *round, enum pool pool, const char *limit, struct choice *ret)
{
	ret->pool = pool;
	ret->limit = limit;
	ret->is_by_weight = false;
	ret->is_for_space = pool != POOL_SPARE && round->excess.size <= 0;
	return find_after(round, pool, round->retention->skipped[pool].id, &ret->picture);
}

static bool awaits_film(const struct round *round, const struct choice *choice)
{
	return choice->picture.id > round->filmed && choice->picture.trigger != TRIGGER_IMPORT;
}

/* Whether min_free would refuse new pictures, while those that max_age may take could make room. */
static bool needs_aged_pictures(const struct round *round)
{
	return !store_overwrites(round->retention->settings) &&
	       round->excess.space > round->totals.archived_bytes &&
	       round->excess.space <= round->totals.spare_bytes;
}

static int choose_by_age(const struct round *round, struct choice *ret)
{
	msec_t max_age = round->retention->settings->max_age;
	int found = max_age > 0 ? propose(round, POOL_SPARE, "max_age", ret) : 0;

	if (found <= 0)
		return found;
	return round->now - ret->picture.stamp >= max_age &&
	       (!awaits_film(round, ret) || needs_aged_pictures(round));
}

static bool has_too_much_motion(const struct round *round)
{
	int64_t capacity = round->totals.bytes + round->incoming -
			   MAX(round->excess.size, round->excess.space);

	return round->totals.motion_bytes > motion_share(capacity);
}

/* Puts a picture from a pool of motion in place of the choice, if motion has more than its share.
 * `found` says whether there is a choice. */
static int prefer_motion(const struct round *round, enum pool pool, const char *limit, int found,
			 struct choice *ret)
{
	struct choice motion;

	TRY(found);
	int has_motion = has_too_much_motion(round) ? propose(round, pool, limit, &motion) : 0;
	TRY(has_motion);
	if (has_motion && (!found || awaits_film(round, ret) || !awaits_film(round, &motion)))
		*ret = motion;
	return has_motion ?: found;
}

static int choose_for_size(const struct round *round, struct choice *ret)
{
	return propose(round, POOL_IMPORTS, "max_size", ret)
		       ?: prefer_motion(round, POOL_SPARE_MOTION, "max_size",
					propose(round, POOL_SPARE, "max_size", ret), ret);
}

/* `found` says whether *ret is a picture that a limit would take. A storm whose pictures are held
 * must not cost the only copies of other pictures either. */
static int choose_to_overwrite(const struct round *round, int found, struct choice *ret)
{
	const char *limit = "when_full";
	struct choice import;

	if (found && (ret->picture.archived || ret->picture.trigger == TRIGGER_MOTION ||
		      ret->picture.trigger == TRIGGER_IMPORT))
		return found;
	int has_import = propose(round, POOL_IMPORTS, limit, &import);
	if (has_import > 0)
		*ret = import;
	return has_import
		       ?: prefer_motion(round, POOL_MOTION, limit,
					found ?: propose(round, POOL_ALL, limit, ret), ret);
}

static int choose_oldest(const struct round *round, struct choice *ret)
{
	int found = 0;

	if (round->excess.size > 0)
		found = choose_for_size(round, ret);
	else if (round->totals.review_after < 0)
		found = propose(round, POOL_ARCHIVED, "min_free", ret);
	return found >= 0 && round->may_overwrite ? choose_to_overwrite(round, found, ret) : found;
}

/* Each limit may take the same pictures as ever, but in the order of their weights. */
static int choose_to_thin(const struct round *round, struct choice *ret)
{
	bool is_for_size = round->excess.size > 0;
	enum custody of_limit = is_for_size ? CUSTODY_ONLY_COPY : CUSTODY_ARCHIVED;
	const struct thinning thinning = { &round->totals,
					   round->may_overwrite ? CUSTODY_HELD : of_limit,
					   is_for_size, has_too_much_motion(round), round->filmed };
	struct weighed weighed;

	if (!is_for_size && round->totals.review_after >= 0)
		return 0;
	int found = thinning_choose(round->retention->index, &thinning, &weighed);
	if (found <= 0)
		return found;

	*ret = (struct choice){ weighed.picture, is_for_size ? POOL_SPARE : POOL_ARCHIVED,
				is_for_size ? "max_size" : "min_free", .is_for_space = !is_for_size,
				.is_by_weight = true };
	if (weighed.custody > of_limit) {
		ret->pool = POOL_ALL;
		ret->limit = "when_full";
	}
	return found;
}

/* Whether pictures go only as far as the new one needs. So it is with those that await a film, for
 * which the pools have nothing better, and with any while thinning does not know them all. */
static bool must_wait(const struct round *round, const struct choice *choice)
{
	return awaits_film(round, choice) ||
	       (thins(round->retention) &&
		(round->totals.weigh_after >= 0 || round->totals.scan_after >= 0));
}

static int choose_for_room(struct round *round, struct choice *ret)
{
	int found = 0;

	if (is_over(round) && !round->is_planned)
		TRY(plan(round));
	if (is_over(round) && thins(round->retention))
		found = choose_to_thin(round, ret);
	if (is_over(round) && found == 0)
		found = choose_oldest(round, ret);
	round->is_sparing =
		found > 0 && must_wait(round, ret) && !exceeds(round->excess, round->tolerated);
	if (round->is_sparing)
		return 0;
	if (found <= 0 || !ret->is_for_space)
		return found;

	int is_allowed = deleting_frees_space(round);
	if (is_allowed == 0)
		give_up(round, (struct shortage){ SHORT_OF_FREED, round->excess.space });
	return is_allowed;
}

static int choose(struct round *round, struct choice *ret)
{
	return choose_by_age(round, ret) ?: choose_for_room(round, ret);
}

/* Deleting */

static bool is_overwriting(const struct choice *choice)
{
	return choice->pool == POOL_ALL || choice->pool == POOL_MOTION ||
	       (choice->pool == POOL_IMPORTS && choice->is_for_space);
}

/* Leaves a picture whose deletion cannot help. */
static int pass_over(struct round *round, const struct choice *choice)
{
	if (!choice->is_by_weight) {
		skip(round, choice->pool, &choice->picture);
		return 0;
	}
	round->examined++;
	return weights_withdraw(round->retention->index, choice->picture.id, round->now);
}

static int delete_picture(struct round *round, const struct choice *choice)
{
	struct retention *retention = round->retention;
	const struct picture *picture = &choice->picture;
	int64_t room;

	int present = files_measure(retention->files, picture, &room);
	TRY(present);
	if (present && room == 0 && choice->is_for_space)
		return pass_over(round, choice);

	int r = present ? files_remove(retention->files, picture)
			: missing_add(retention->missing, picture);
	if (r == -EPERM) {
		if (!retention->has_logged_protected)
			log_warning(
				"%s is protected from deletion. camd leaves it, and any others, to you.",
				picture->path);
		retention->has_logged_protected = true;
		return pass_over(round, choice);
	}
	TRY(r);
	if (present) {
		TRY(index_remove(retention->index, picture->id));
		log_debug("Deleted %s.", picture->path);
		losses_add(&retention->losses, retention->settings, picture, choice->limit,
			   is_overwriting(choice));
	}
	if (present && choice->is_for_space)
		unfreed_add(&retention->unfreed, room);
	round->deleted++;
	/* The disk's own count lags behind, until its journal is committed. */
	round->excess.space -= room;
	round->excess.size -= picture->bytes;
	return index_read_totals(retention->index, &round->totals);
}

/* Deletes pictures, beginning with `choice`. Returns 1 if it has left some for later. */
static int delete_batch(struct round *round, struct choice *choice)
{
	int more = 1;

	while (more > 0) {
		TRY(delete_picture(round, choice));
		if (round->examined >= EXAMINED_MAX ||
		    (round->deleted >= BATCH && !exceeds(round->excess, round->tolerated)))
			break;
		more = choose(round, choice);
	}
	TRY(more == -EAGAIN ? 0 : more);
	return files_end_removals(round->retention->files) ?: more != 0;
}

/* Returns 1 if it has left some for later. */
static int run_round(struct round *round)
{
	struct retention *retention = round->retention;
	const struct store_settings *settings = retention->settings;
	struct choice first;
	struct space space;

	TRY(index_read_totals(retention->index, &round->totals));
	TRY(measure(round, &space));
	TRY(film_accounts_find_hold(retention->index, settings, &round->filmed));
	round->excess.space = round->incoming - space.usable;
	if (settings->max_size > 0)
		round->excess.size = round->totals.bytes + round->incoming - settings->max_size;
	round->tolerated = (struct excess){ round->excess.size - round->incoming,
					    round->excess.space - round->incoming };

	int more = choose(round, &first);
	if (more <= 0)
		return more == -EAGAIN ? 1 : more;
	more = SQL_TRANSACTION(retention->index, SQL_LAZY, delete_batch(round, &first));
	TRY(more);
	if (retention->unfreed.pictures > 0)
		TRY(measure(round, &space));
	return more;
}

/* With no picture to store, a full store is no fault if the next one can overwrite. */
static bool is_short(const struct round *round)
{
	const struct shortage *shortage = &round->shortage;

	if (round->incoming > 0 || !store_overwrites(round->retention->settings))
		return shortage->of != SHORT_OF_NOTHING;
	return shortage->bytes > round->totals.bytes;
}

int retention_apply(struct retention *retention, msec_t now, int64_t incoming)
{
	struct round round = {
		.retention = retention,
		.now = now,
		.incoming = incoming,
		.may_overwrite = incoming > 0 && store_overwrites(retention->settings),
		.was_behind = retention->is_behind,
	};

	retry_skipped(retention);
	retention->is_behind = false;
	int more = run_round(&round);
	TRY(more);
	retention->is_behind = more;
	if (!more && is_over(&round) && !round.is_sparing)
		round.shortage = (struct shortage){ SHORT_OF_DELETABLE, round.excess.space };

	/* While rounds have only examined files, a store that was full still is. */
	if (is_short(&round))
		retention->shortage = round.shortage;
	else if (!more || round.deleted > 0)
		retention->shortage = (struct shortage){ 0 };
	return retention->shortage.of == SHORT_OF_NOTHING ? 0 : -ENOSPC;
}
