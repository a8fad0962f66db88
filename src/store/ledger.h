/* The store's account of what it holds and what it owes. */
#pragma once

#include <stddef.h>

#include "base/text.h"
#include "base/wall-clock.h"
#include "store/film.h"
#include "store/picture.h"

#define UPLINK_NAME_MAX SECTION_NAME_MAX
#define UPLINKS_MAX 16

/* Uplinks that have left the configuration have accounts too. */
#define ACCOUNTS_MAX ((size_t)2 * UPLINKS_MAX)

#define FILMS_MAX 8

/* Films on request have an account of a kind, and so have names that have left the settings. */
#define FILM_ACCOUNTS_MAX ((size_t)2 * FILMS_MAX + 1)

/* One for each account, and some on request. */
#define DRAFTS_MAX (FILMS_MAX + 4)

/* The account of an archive that has become `latest` is parked under its name and this, so that
 * its debts are neither sent to a live picture's place nor superseded. */
#define PARKED "~"

/* Which of an event's pictures with the trigger `motion` an uplink is owed. The index keeps these
 * numbers. */
enum per_event {
	PER_EVENT_ALL,
	PER_EVENT_FIRST,
	PER_EVENT_BEST,
};

/* An uplink, as far as the store cares. */
struct uplink_account {
	char name[UPLINK_NAME_MAX + sizeof(PARKED)];
	bool wants_latest_only;
	bool may_discard; /* its server is not known to keep what it gets */
	bool shrinks;
	bool spreads;	      /* see index/weight.h */
	unsigned unwanted;    /* bit N stands for trigger N */
	uint32_t destination; /* a checksum of the place, and of how it is sent there */
	msec_t expire; /* how old a picture may get before it is no longer owed; 0 for ever */
	enum per_event per_event;
};

#define MOTION_BIT (1U << TRIGGER_MOTION)

static inline bool account_skips_motion(const struct uplink_account *uplink)
{
	return uplink->unwanted & MOTION_BIT || uplink->per_event != PER_EVENT_ALL;
}

struct expiry {
	unsigned count;
	msec_t next_in; /* FOREVER if nothing is owed */
};

/* In place of an id to look after: the oldest picture, the newest, or the oldest whose trigger is
 * urgent. For an uplink that spreads, the heaviest stands in for the oldest; see index/weight.h.
 * OWED_NEWS is for such an uplink: the newest, or OWED_OLDEST if it has had a newer one.
 * OWED_URGENT_NEWS is the same among the urgent ones. */
#define OWED_OLDEST 0
#define OWED_NEWEST (-1)
#define OWED_NEWS (-2)
#define OWED_URGENT (-3)
#define OWED_URGENT_NEWS (-4)

static inline bool owed_is_urgent(int64_t after)
{
	return after == OWED_URGENT || after == OWED_URGENT_NEWS;
}

struct account {
	char name[UPLINK_NAME_MAX + 1];
	bool configured;
	bool is_parked;
	int64_t pending;
	int64_t rejected;
	int64_t missing; /* owed too, but their files are gone for now */
	msec_t oldest;	 /* when the first pending picture was taken, if there is one */
	bool has_urgent; /* a pending picture's trigger is urgent */
	/* The same for films, which the counts above leave out. */
	struct {
		int64_t pending;
		int64_t rejected;
		int64_t missing;
		msec_t oldest; /* when it was made */
	} films;
};

/* The films of one name. */
struct film_stock {
	char name[FILM_NAME_MAX + 1];
	int64_t count;
	int64_t bytes;
	struct film newest;
};

/* A picture that is owed to an uplink, or was rejected by one, is held. So is the best so far
 * of an event that has not ended. Any other is spare. */
struct totals {
	int64_t pictures;
	int64_t bytes;
	int64_t spare_bytes;
	int64_t archived_bytes; /* spare, and not the only copy */
	int64_t motion_bytes;
	int64_t fresh_bytes;	       /* see index/weight.h */
	int64_t film_bytes;	       /* which `bytes` leaves out */
	int64_t expendable_film_bytes; /* see worker/film-room.h */
	int64_t highest_id;	       /* ever used, whether or not that picture is still there */
	int64_t scan_after;   /* files above this id may be missing from the index; -1 if none */
	int64_t review_after; /* `archived` may be wrong above this id; -1 if nowhere */
	int64_t weigh_after;  /* weights may be lacking above this id; -1 if nowhere */
};

/* One run of a series. Its times are by the wall clock, or after a rebuild by its pictures. */
struct series {
	struct series_facts facts; /* its number is 0 if there is no series */
	msec_t began;
	msec_t ended; /* FOREVER while it is open */
};

struct rebuild_progress {
	bool is_under_way;
	bool is_counting; /* `total` still grows, and the highest id is not known */
	int64_t done;
	int64_t total;
};

struct ledger {
	struct totals totals;
	struct picture newest; /* its id is 0 if there is none */
	struct series series;  /* the open one */
	int64_t free_bytes;
	int64_t room;	/* for new pictures, if no more are delivered or expire */
	msec_t max_age; /* as in the settings */
	bool has_room_to_spare;
	int64_t overwritten; /* since the start: pictures that were held, or the only copy */
	int64_t only_copies_deleted; /* since the start, by any limit */
	bool has_missing;
	bool has_films; /* or has had, so that some may come back */
	struct wall_clock clock;
	struct rebuild_progress rebuild;
	size_t account_count;
	struct account accounts[ACCOUNTS_MAX];
	size_t film_stock_count;
	struct film_stock film_stocks[FILM_ACCOUNTS_MAX];
};

/* Which uplinks have a picture, or are owed it. Only a commit's deliveries are remembered. */
struct receipts {
	size_t count;
	struct {
		char uplink[UPLINK_NAME_MAX + 1];
		bool delivered;
		bool rejected;
	} entries[UPLINKS_MAX];
};

struct record {
	struct picture picture;
	struct receipts receipts;
};

/* What a request to delete has come to, or would. */
struct deleted {
	int64_t pictures;
	int64_t bytes;
	int64_t held;	   /* of those pictures */
	int64_t protected; /* these are left, because their files cannot be deleted */
	int64_t unknown;   /* the first id that no picture has, or 0 */
};

#define SINCE_EVER INT64_MIN
#define PAGE_MAX 100

struct query {
	msec_t since; /* by the time that a picture bears */
	msec_t until; /* likewise, and exclusive; 0 for no end */
	bool held_only;
	int64_t after; /* 0, or the last page's `next` */
	bool best_only;
	bool is_reversed; /* with `best_only`: the highest id comes first */
	bool has_trigger;
	enum trigger trigger;
	int64_t event; /* 0 for any, or none */
	/* With a number, that run of a series. With only a name, all runs of that name. */
	struct series_facts series;

	/* Orders by the time that pictures bear, at a cost in proportion to the span. This has no
	 * effect on an event or a series, whose order no clock may upset. */
	bool by_time;
	msec_t after_time; /* with `by_time`, the last page's `next_time` */
};

/* Records in the order of their ids, unless `by_time`. There may be few or none and still be a next
 * page. */
struct page {
	int64_t next; /* 0 on the last page */
	msec_t next_time;
	size_t count;
	struct record records[PAGE_MAX];
};
