/* Which pictures are deleted, and when. None is deleted unless that helps to meet a limit. These
 * functions block. */
#pragma once

#include "store/files/volume.h"
#include "store/recover/missing.h"
#include "store/worker/film-room.h"
#include "store/worker/losses.h"
#include "store/worker/unfreed.h"

/* The pictures that a limit may take, oldest first unless the store thins. */
enum pool {
	POOL_SPARE,	   /* max_age and max_size */
	POOL_ARCHIVED,	   /* min_free */
	POOL_ALL,	   /* when_full = overwrite or thin */
	POOL_SPARE_MOTION, /* before POOL_SPARE for max_size, if motion has more than its share */
	POOL_MOTION,	   /* likewise before POOL_ALL */
	POOL_IMPORTS,	   /* the spare ones, before all others for max_size and for overwriting */
	POOL_COUNT,
};

/* Why a new picture has no room. */
struct shortage {
	enum {
		SHORT_OF_NOTHING,
		SHORT_OF_SIZE,	    /* max_size is taken by what may not be deleted */
		SHORT_OF_SPACE,	    /* the disk is taken by what may not be deleted */
		SHORT_OF_DELETABLE, /* the rest is protected, or has other links */
		SHORT_OF_FREED,	    /* deleting frees nothing; see struct unfreed */
	} of;
	int64_t bytes; /* on the disk */
};

struct retention {
	const struct store_settings *settings;
	struct volume *volume;
	struct files *files;
	struct sql *index;
	struct missing *missing;
	struct film_room *film_room;

	/* Each pool's oldest pictures that could not help, so that they are not tried each time. */
	struct skipped {
		int64_t id; /* of the last one */
		int64_t bytes;
	} skipped[POOL_COUNT];
	int64_t skipped_count;
	msec_t skipped_at; /* by clock_since_boot(), when the first was skipped */
	bool has_logged_protected;

	struct unfreed unfreed;
	struct losses losses;

	/* The outcome of the last retention_apply(). */
	bool is_behind; /* it has left more to do */
	struct shortage shortage;
};

/* Deletes what the limits ask for, with room for `incoming` more bytes. `now` is by the age clock.
 * Where much is to go it does a part, but never less than the new picture takes. -ENOSPC, for the
 * reason in `shortage`. */
MUST_CHECK int retention_apply(struct retention *retention, msec_t now, int64_t incoming);
