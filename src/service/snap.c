/* Pictures on request. Each is a task of the service's, so that a shutdown can cancel it and
 * leave its client to be told. */
#include <inttypes.h>

#include "base/log.h"
#include "service/shot.h"

bool snaps_include(struct service *service, const struct task *task)
{
	LIST_FOR_EACH (struct shot, shot, &service->snaps, in_snaps)
		if (shot->snap == task)
			return true;
	return false;
}

static void end_snap(void *arg)
{
	struct shot *shot = arg;

	list_remove(&shot->in_snaps);
	shot_unref(shot);
}

/* Lends the task in the shot's `snap`, until the caller next waits. */
static int begin_snap(struct service *service, enum trigger trigger, const char *note,
		      struct shot **ret, struct error *error)
{
	CLEANUP(task_unrefp) struct task *task = NULL;
	size_t count = 0;

	LIST_FOR_EACH (struct shot, shot, &service->snaps, in_snaps)
		count++;
	if (count >= SNAPS_MAX)
		return FAIL(error, -EBUSY, "%d pictures are waiting for the camera already.",
			    SNAPS_MAX);
	TRY(shot_new(service, trigger, note, ret, error));
	TRY(shot_spawn(*ret, (struct task_spec){ "snap", shot_take, .release = end_snap }, &task));
	(*ret)->snap = task;
	list_append(&service->snaps, &(*ret)->in_snaps);
	return 0;
}

int service_snap(struct service *service, const char *note, struct picture *ret,
		 struct error *error)
{
	CLEANUP(shot_unrefp) struct shot *shot = NULL;

	TRY(begin_snap(service, TRIGGER_REQUEST, note, &shot, error));
	int r = task_join(shot->snap);
	if (r >= 0) {
		*ret = shot->picture;
		return 0;
	}
	if (r != -ECANCELED)
		return FAIL(error, r, "%s", error_text(&shot->error, r));
	if (shot->writing)
		return FAIL(error, r, "The write of picture %" PRId64 " had begun, and goes on.",
			    shot->picture.id);
	return FAIL(error, r, "%sNo picture was stored.",
		    is_stopping(service) ? "camd is shutting down. " : "");
}

void service_snap_soon(struct service *service, enum trigger trigger)
{
	CLEANUP(shot_unrefp) struct shot *shot = NULL;
	struct error error = { 0 };

	int r = begin_snap(service, trigger, NULL, &shot, &error);
	if (r < 0)
		log_warning("No picture was taken: %s", error_text(&error, r));
}

int service_preview(struct service *service, struct image *ret, struct error *error)
{
	TRY(refuse_if_stopping(service, error));
	struct frame frame;
	TRY(capture_preview(service->capture, &frame, error));
	*ret = frame.image;
	return 0;
}
