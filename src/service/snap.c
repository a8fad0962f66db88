/* Pictures on request. Each is a task of the service's, so that a shutdown can cancel it and
 * leave its client to be told. */
#include <inttypes.h>

#include "base/log.h"
#include "service/shot.h"

static struct task **free_slot(struct service *service)
{
	for (struct task **slot = service->snaps; slot < service->snaps + SNAPS_MAX; slot++)
		if (!*slot || task_has_ended(*slot)) {
			task_unref(TAKE(*slot));
			return slot;
		}
	return NULL;
}

bool snaps_include(const struct service *service, const struct task *task)
{
	for (size_t i = 0; i < SNAPS_MAX; i++)
		if (service->snaps[i] == task)
			return true;
	return false;
}

/* Lends the task in *task. */
static int begin_snap(struct service *service, enum trigger trigger, const char *note,
		      struct shot **shot, struct task **task, struct error *error)
{
	struct task **slot = free_slot(service);

	if (!slot)
		return FAIL(error, -EBUSY, "%d pictures are waiting for the camera already.",
			    SNAPS_MAX);
	TRY(shot_new(service, trigger, note, shot, error));
	TRY(shot_spawn(*shot, "snap", shot_take, false, slot));
	*task = *slot;
	return 0;
}

int service_snap(struct service *service, const char *note, struct picture *ret,
		 struct error *error)
{
	CLEANUP(shot_unrefp) struct shot *shot = NULL;
	struct task *task;

	TRY(begin_snap(service, TRIGGER_REQUEST, note, &shot, &task, error));
	int r = task_join(task);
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
	struct task *task;

	int r = begin_snap(service, trigger, NULL, &shot, &task, &error);
	if (r < 0)
		log_warning("No picture was taken: %s", error_text(&error, r));
}

int service_preview(struct service *service, struct image *ret, struct error *error)
{
	TRY(refuse_if_stopping(service, error));
	return capture_preview(&service->capture, ret, error);
}
