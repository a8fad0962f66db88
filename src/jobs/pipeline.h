/* A new picture's way from the camera into the store, whoever asked for it. */
#pragma once

#include "status/events.h"
#include "store/series.h"

/* Only the jobs that make pictures look inside; any other gets handles of its own. Fill in the
 * handles, and `unnumbered` as an empty list. */
struct pipeline {
	struct capture *capture;
	struct store *store;
	struct uplinks *uplinks;
	struct events *events;
	struct picture_figures *figures;
	const struct stop *stop;
	struct task_group *running;  /* for snaps */
	struct task_group *promised; /* for writes and commits */
	const char *camera_name;     /* as it is spelt in the names of files */

	struct list unnumbered; /* pictures that await an id, oldest first */
	unsigned snaps;		/* that have not ended */
	unsigned promises;	/* pictures that are shielded but not yet stored */
	unsigned in_memory;
	size_t bytes_in_memory;
	struct task_event memory_freed;
	struct task_lock import_lock;
};

/* Whether a picture that was asked for, or promised, has yet to be stored. */
static inline bool pipeline_has_work(const struct pipeline *pipeline)
{
	return pipeline->snaps > 0 || pipeline->promises > 0;
}

/* Several tasks may share one. */
struct new_picture {
	unsigned references;
	struct pipeline *pipeline;
	struct item item;
	struct error error;
	bool skips_dark; /* set it before the grab, which may then end with -EDARK */
	bool is_promised;
	bool is_writing;
	uint64_t view_number; /* see capture_view_number() */
	bool was_offered;     /* to the uplinks, from memory */
	struct list unnumbered;
	struct series_hold series_hold;
	struct task_timer disk_timeout;
};

/* It does not wait. `note` may be NULL. The picture belongs to the series that is open now. Its id
 * is 0 until the store knows its ids, as it does not early in a rebuild. -E2BIG for a note that is
 * too long, -ESHUTDOWN. */
MUST_CHECK int new_picture_begin(struct pipeline *pipeline, enum trigger trigger, const char *note,
				 struct new_picture **ret, struct error *error);
struct new_picture *new_picture_ref(struct new_picture *picture);
void new_picture_unref(struct new_picture *picture);
DEFINE_CLEANUP(struct new_picture *, new_picture_unref)

/* The three steps. Each waits, and reports its own failure. A picture that the store refuses, or
 * keeps waiting, goes from memory to those who want only the newest. */
MUST_CHECK int new_picture_grab(struct new_picture *picture); /* within the camera's timeout */
MUST_CHECK int new_picture_await_id(struct new_picture *picture);
MUST_CHECK int new_picture_store(struct new_picture *picture);

/* In place of the grab, for a frame that a watch has given. */
MUST_CHECK int new_picture_develop(struct new_picture *picture, struct exposure *exposure);

/* Spawns the shielded task "store:ID", which awaits the id and stores the picture. The caller owns
 * *ret. */
MUST_CHECK int new_picture_spawn_write(struct new_picture *picture, struct task **ret);

/* Returns `code`. A failure, as opposed to a cancel, is described in the picture's `error`, and is
 * a problem until the next picture is stored. */
MUST_CHECK int new_picture_report(struct new_picture *picture, int code);

/* While a picture is promised, a shutdown that cuts it short is not a clean one. */
void new_picture_set_promised(struct new_picture *picture, bool is_promised);

/* Frees the picture's bytes. The second does so only if memory is needed for others. */
void new_picture_drop_content(struct new_picture *picture);
void new_picture_spare_memory(struct new_picture *picture);

/* Whether a picture with that `masking` is known to hide all that the present masks and crop do. */
bool pipeline_has_masked(const struct pipeline *pipeline, uint32_t masking);

/* "KIND:ID" */
struct task_name new_picture_task_name(const struct new_picture *picture, const char *kind);

/* Gives an id to each picture that has none yet, if the store knows its ids by now. */
void pipeline_give_ids(struct pipeline *pipeline);
