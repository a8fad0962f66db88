#include "service/capture.h"

#include "base/child.h"
#include "base/tasks.h"

int capture_open(struct capture *capture, struct capture_context context)
{
	capture->context = context;
	return darkroom_open(&capture->darkroom);
}

static void unmount(struct mounted_camera *mounted)
{
	camera_free(TAKE(mounted->camera));
	settings_unref(TAKE(mounted->settings));
}

void capture_close(struct capture *capture)
{
	darkroom_close(&capture->darkroom);
	unmount(&capture->present);
	unmount(&capture->next);
	settings_unref(TAKE(capture->settings));
}

static void change_cameras(struct capture *capture)
{
	if (capture->is_grabbing || !capture->next.camera)
		return;
	unmount(&capture->present);
	capture->present = capture->next;
	capture->next = (struct mounted_camera){ 0 };
}

void capture_configure(struct capture *capture, const struct service_settings *settings,
		       struct camera *camera)
{
	settings_unref(capture->settings);
	capture->settings = settings_ref(settings);
	if (!camera)
		return;
	unmount(&capture->next);
	capture->next = (struct mounted_camera){ camera, settings_ref(settings) };
	change_cameras(capture);
}

struct camera *capture_camera(const struct capture *capture)
{
	return capture->present.camera;
}

struct camera_status capture_status(const struct capture *capture)
{
	struct camera_status status = camera_status(capture->present.camera);

	status.size = capture->darkroom.size;
	return status;
}

const char *capture_flaw(const struct capture *capture)
{
	const struct problem *flaw = &capture->darkroom.flaw;

	return problem_is_present(flaw) ? flaw->cause.text : NULL;
}

static int grab_and_develop(struct capture *capture, bool is_preview, struct picture *picture,
			    struct image *ret, struct error *error)
{
	TRY(camera_grab(capture->present.camera, ret, error));

	bool is_time_wrong = store_clock_is_wrong(capture->context.store);
	bool may_be_set = is_time_wrong || !clock_is_synchronized();
	picture->taken = date_from_unix(clock_wall());
	picture->uptime = may_be_set ? clock_since_boot() : 0;
	/* The live view may well ask more often than the camera has new frames. */
	if (!is_preview)
		TRY(camera_compare(capture->present.camera, ret));
	return darkroom_develop(&capture->darkroom, capture->settings, picture, is_time_wrong, ret,
				error);
}

/* Turning a frame or giving it a caption can show damage that its segments do not. */
static int take_sound_frame(struct capture *capture, bool is_preview, struct picture *picture,
			    struct image *ret, struct error *error)
{
	msec_t began = task_now_ms();
	int r;

	while ((r = grab_and_develop(capture, is_preview, picture, ret, error)) == -EBADMSG)
		TRY(camera_discard(capture->present.camera, task_now_ms() - began, error));
	return r;
}

static int expose(struct capture *capture, bool is_preview, struct picture *picture,
		  struct image *ret, struct error *error)
{
	const struct capture_context *context = &capture->context;
	CLEANUP(task_lock_releasep) struct task_lock *turn = NULL;

	TRY(task_lock_acquire(&capture->turn, "its turn at the camera", &turn));
	while (!is_preview && !context->may_grab(context->arg))
		TRY(task_event_wait(context->news, "earlier pictures to be stored"));
	capture->is_grabbing = true;
	int r = take_sound_frame(capture, is_preview, picture, ret, error);
	capture->is_grabbing = false;
	change_cameras(capture);
	if (r < 0)
		image_clear(ret);
	TRY(r);

	/* Whoever it was taken for, it serves as a preview too. */
	if (capture->preview && !capture->preview->jpeg)
		*capture->preview = (struct image){ blob_ref(ret->jpeg), ret->size };
	return 0;
}

int capture_picture(struct capture *capture, struct picture *picture, struct image *ret,
		    struct error *error)
{
	capture->wanted++;
	task_deadline_set(&capture->until_wanted, 0);
	int r = expose(capture, false, picture, ret, error);
	capture->wanted--;
	task_event_pulse(capture->context.news);
	return r;
}

void capture_expect(struct capture *capture, msec_t due)
{
	capture->next_due = due;
	task_event_pulse(capture->context.news);
}

/* How long a preview may have the camera. A program that is cut short needs time to let go. */
static msec_t leeway(const struct capture *capture)
{
	if (capture->wanted > 0)
		return 0;
	if (!capture->next_due)
		return FOREVER;
	return capture->next_due - clock_wall() -
	       MIN(CHILD_GRACE, capture->settings->schedule.interval / 4);
}

static int try_preview(struct capture *capture, struct error *error)
{
	CLEANUP(image_clear) struct image image = { 0 };
	struct picture picture = { 0 };
	msec_t began = task_now_ms();
	msec_t limit = leeway(capture);

	/* With no time at all, the camera is not started only to be stopped. */
	int r = WAIT_WITHIN(&capture->until_wanted, limit,
			    limit > 0 ? expose(capture, true, &picture, &image, error)
				      : task_yield());
	capture->preview_took = r >= 0 ? task_now_ms() - began : 0;
	return r == -ETIME ? 0 : r;
}

static int await_preview(struct capture *capture, struct error *error)
{
	while (!capture->preview->jpeg) {
		if (leeway(capture) > capture->preview_took)
			TRY(try_preview(capture, error));
		else
			TRY(task_event_wait(capture->context.news, "the next picture"));
	}
	return 0;
}

int capture_preview(struct capture *capture, struct image *ret, struct error *error)
{
	CLEANUP(task_lock_releasep) struct task_lock *turn = NULL;
	CLEANUP(image_clear) struct image image = { 0 };

	TRY(task_lock_acquire(&capture->preview_turn, "another preview", &turn));
	capture->preview = &image;
	int r = await_preview(capture, error);
	capture->preview = NULL;
	/* So that one slow preview does not keep all later ones from being tried. */
	capture->preview_took -= capture->preview_took / 8;
	TRY(r);
	*ret = (struct image){ TAKE(image.jpeg), image.size };
	return 0;
}
