/* Gives pictures their true time once the clock has been set.
 *
 * A picture that is taken while the clock may be wrong is recorded with the time since boot. Once
 * the clock tells when that boot began, each such picture that is off gets a new time in its EXIF
 * data, its name, its folder and the index. When the clock is synchronized, the records go. These
 * functions block. */
#pragma once

#include "store/files/files.h"
#include "store/index/age.h"
#include "store/index/index.h"

/* It starts zeroed but for `files` and `index`. */
struct retime {
	struct files *files;
	struct sql *index;

	char boot[40]; /* empty until the first opening */
	struct wall_clock clock;
	msec_t learnt; /* the time since boot at which the clock was last believed; 0 if never */
	msec_t began;  /* when this boot began, by that clock */
	bool is_final; /* the clock was synchronized then */
	bool is_saved; /* the index has `learnt` and `began` */

	bool has_unsure;
	bool is_due;	    /* a pass is under way */
	bool lacks_room;    /* a pass has stopped on a full disk */
	bool has_open_move; /* call retime_settle() */
	int64_t after;
	int64_t moved;
	int64_t skipped;
};

/* Finds out what is due, once the index has been opened. */
MUST_CHECK int retime_open(struct retime *retime, const struct age_clock *age);

/* Begins a pass if one is needed, as after missing pictures have come back. */
MUST_CHECK int retime_resume(struct retime *retime);

/* Looks whether the clock has been set, or synchronized. It touches no disk. */
void retime_observe(struct retime *retime);

/* Records a new picture, if its time may be wrong. Part of the caller's transaction. */
MUST_CHECK int retime_add(struct retime *retime, const struct picture *picture);

/* Finishes or undoes a move that was cut off. */
MUST_CHECK int retime_settle(struct retime *retime);

/* Gives a few pictures their true time, if any are due. */
MUST_CHECK int retime_step(struct retime *retime);

/* Gives a picture that is about to be sent its true time out of turn, and updates *picture. */
MUST_CHECK int retime_picture(struct retime *retime, struct picture *picture);
