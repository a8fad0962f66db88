/* One picture on its way from the camera to the store. Several tasks may share it. */
#pragma once

#include "service/internal.h"

struct shot {
	unsigned references;
	struct service *service;
	struct picture picture;
	struct image image;
	struct error error;
	bool promised; /* shielded, and not yet stored or failed */
	bool writing;
	bool stored;
	bool is_unattended; /* the schedule has gone on without it */
	bool was_offered;
	size_t bytes_in_memory;
	struct list unnumbered;
	struct list in_snaps;
	struct task *snap;	    /* lent while it is in that list */
	struct task_timer patience; /* with the disk */
};

/* It does not wait. The picture's id is 0 until the store knows its ids, as it does not early in a
 * rebuild. -E2BIG for a note that is too long. */
MUST_CHECK int shot_new(struct service *service, enum trigger trigger, const char *note,
			struct shot **ret, struct error *error);
struct shot *shot_ref(struct shot *shot);
void shot_unref(struct shot *shot);
DEFINE_CLEANUP(struct shot *, shot_unref)

/* Spawns the task "NAME:ID" with the shot as its argument, and a reference for its `release`. */
MUST_CHECK int shot_spawn(struct shot *shot, struct task_spec spec, struct task **ret);

/* While a shot is promised, a shutdown that cuts it short is not a clean one. */
void shot_set_promised(struct shot *shot, bool promised);

/* Returns `code`. A failure, as opposed to a cancel, is described in the shot's `error`, and is a
 * problem until the next picture is stored. */
MUST_CHECK int shot_note_failure(struct shot *shot, int code);

/* The three steps. They note their own failures. A picture that the store refuses, or keeps
 * waiting, goes from memory to those who want only the newest. */
MUST_CHECK int shot_grab(struct shot *shot);
MUST_CHECK int shot_await_id(struct shot *shot);
MUST_CHECK int shot_store(struct shot *shot);

/* All three, the last two shielded. The argument is the shot. For a scheduled one, it does not wait
 * for a disk that is stuck: -EINPROGRESS. */
MUST_CHECK int shot_take(void *arg);

/* Frees the picture's bytes. The second does so only if memory is needed for others. */
void shot_drop_image(struct shot *shot);
void shot_spare_memory(struct shot *shot);
