/* A snap is a task of its own, so that a shutdown can cancel it and leave its client to be told. */
#include "jobs/snap.h"

#include <inttypes.h>

#include "base/log.h"

#define SNAPS_MAX 128

static int run_snap(void *picture)
{
	CLEANUP(task_unrefp) struct task *write = NULL;

	TRY(new_picture_grab(picture));
	TRY(new_picture_spawn_write(picture, &write));
	return task_shield(write);
}

static void end_snap(void *arg)
{
	struct new_picture *picture = arg;

	picture->pipeline->snaps--;
	new_picture_unref(picture);
}

/* The caller owns *picture, even after a failure, and *task. `task` may be NULL. */
static int begin_snap(struct pipeline *pipeline, enum trigger trigger, const char *note,
		      struct new_picture **picture, struct task **task, struct error *error)
{
	if (pipeline->snaps >= SNAPS_MAX)
		return FAIL(error, -EBUSY, "%d pictures are waiting for the camera already.",
			    SNAPS_MAX);
	TRY(new_picture_begin(pipeline, trigger, note, picture, error));

	struct task_name name = new_picture_task_name(*picture, "snap");
	struct task_spec spec = { name.text, run_snap, new_picture_ref(*picture),
				  .release = end_snap };
	pipeline->snaps++;
	return task_group_spawn(pipeline->running, &spec, task);
}

int snap_and_wait(struct pipeline *pipeline, const char *note, struct picture *ret,
		  struct error *error)
{
	CLEANUP(new_picture_unrefp) struct new_picture *picture = NULL;
	CLEANUP(task_unrefp) struct task *task = NULL;

	TRY(begin_snap(pipeline, TRIGGER_REQUEST, note, &picture, &task, error));
	int r = task_join(task);
	if (r >= 0) {
		*ret = picture->item.picture;
		return 0;
	}
	if (r != -ECANCELED)
		return FAIL(error, r, "%s", error_text(&picture->error, r));
	if (picture->is_writing)
		return FAIL(error, r, "The write of picture %" PRId64 " had begun, and goes on.",
			    picture->item.picture.id);
	return FAIL(error, r, "%sNo picture was stored.",
		    is_stopping(pipeline->stop) ? "camd is shutting down. " : "");
}

void snap_soon(struct pipeline *pipeline, enum trigger trigger)
{
	CLEANUP(new_picture_unrefp) struct new_picture *picture = NULL;
	struct error error = { 0 };

	int r = begin_snap(pipeline, trigger, NULL, &picture, NULL, &error);
	if (r < 0)
		log_warning("No picture was taken: %s", error_text(&error, r));
}
