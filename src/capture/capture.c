#include "capture/capture.h"

#include "base/child.h"
#include "capture/editor.h"

struct configured_camera {
	struct camera *camera;
	struct refcount *config;
};

struct capture {
	struct capture_settings settings;
	const struct wall_clock *clock;
	struct task_event changed;
	struct configured_camera current;
	struct configured_camera next; /* takes over once the grab under way has ended */
	bool is_grabbing;
	struct editor editor;
	/* Is held from before a grab until the frame is edited, so that frames cannot pile up in
	 * memory where the camera is quicker than the editor. */
	struct task_lock lock;
	unsigned requests; /* that hold or await the lock, and are not previews */
	msec_t next_due;
	struct task_timer warm_up;

	struct task_lock preview_lock;
	struct frame *preview;	     /* of the task that holds preview_lock, to be filled in */
	struct task_event requested; /* ends a preview */
	msec_t preview_took;
};

static void on_warm_up(struct task_timer *timer)
{
	camera_prepare(CONTAINER_OF(timer, struct capture, warm_up)->current.camera);
}

static void plan_warm_up(struct capture *capture)
{
	msec_t lead = capture->next_due ? camera_lead_time(capture->current.camera) : 0;

	task_timer_set(&capture->warm_up,
		       lead > 0 ? MAX(capture->next_due - lead - clock_wall(), 0) : FOREVER);
}

int capture_new(const struct wall_clock *clock, struct capture **ret)
{
	CLEANUP(freep) struct capture *capture = malloc(sizeof(*capture));

	if (!capture)
		return -ENOMEM;
	*capture = (struct capture){ .clock = clock, .warm_up.fire = on_warm_up };
	TRY(task_worker_new("camd-editor", &capture->editor.worker));
	*ret = TAKE(capture);
	return 0;
}

static void drop_camera(struct configured_camera *configured)
{
	camera_free(TAKE(configured->camera));
	refcount_unref(TAKE(configured->config));
}

void capture_free(struct capture *capture)
{
	if (!capture)
		return;
	task_timer_set(&capture->warm_up, FOREVER);
	task_worker_free(capture->editor.worker);
	drop_camera(&capture->current);
	drop_camera(&capture->next);
	free(capture);
}

static void switch_camera(struct capture *capture)
{
	if (capture->is_grabbing || !capture->next.camera)
		return;
	drop_camera(&capture->current);
	capture->current = capture->next;
	capture->next = (struct configured_camera){ 0 };
	plan_warm_up(capture);
}

void capture_configure(struct capture *capture, struct capture_settings settings)
{
	capture->settings = settings;
}

void capture_set_camera(struct capture *capture, struct camera *camera, struct refcount *config)
{
	drop_camera(&capture->next);
	capture->next = (struct configured_camera){ camera, refcount_ref(config) };
	switch_camera(capture);
}

struct camera_status capture_status(const struct capture *capture)
{
	struct camera_status status = camera_status(capture->current.camera);

	status.size = capture->editor.size;
	return status;
}

const char *capture_flaw(const struct capture *capture)
{
	return problem_text(&capture->editor.flaw);
}

struct task_event *capture_changed(struct capture *capture)
{
	return &capture->changed;
}

/* A request is a preview if it is this very object. */
static const struct frame_request preview_request = { .trigger = "schedule" };

static int grab_and_edit(struct capture *capture, const struct frame_request *request,
			 struct frame *ret, struct error *error)
{
	TRY(camera_grab(capture->current.camera, &ret->image, error));

	bool is_time_wrong = wall_clock_is_wrong(capture->clock);
	ret->exposed = date_from_unix(clock_wall());
	ret->uptime = is_time_wrong || !clock_is_synchronized() ? clock_since_boot() : 0;
	/* The live view may well ask more often than the camera has new frames. */
	if (request != &preview_request)
		TRY(camera_compare(capture->current.camera, &ret->image));

	struct label label = {
		ret->exposed,
		.camera = capture->settings.camera_name,
		.note = request->note ?: "",
		.trigger = request->trigger,
		.is_commit = request->is_commit,
		.is_time_wrong = is_time_wrong,
	};
	return editor_apply(&capture->editor, capture->settings.edits, capture->settings.config,
			    &label, &ret->image, error);
}

/* Rotating a frame or giving it a caption can show damage that its segments do not. */
static int take_undamaged_frame(struct capture *capture, const struct frame_request *request,
				struct frame *ret, struct error *error)
{
	msec_t began = task_now_ms();
	int r;

	while ((r = grab_and_edit(capture, request, ret, error)) == -EBADMSG)
		TRY(camera_discard(capture->current.camera, task_now_ms() - began, error));
	return r;
}

static int take_with_lock(struct capture *capture, const struct frame_request *request,
			  struct frame *ret, struct error *error)
{
	CLEANUP(task_lock_releasep) struct task_lock *held = NULL;

	TRY(task_lock_acquire(&capture->lock, "its turn at the camera", &held));
	if (request->await_room)
		TRY(request->await_room(request->arg));
	capture->is_grabbing = true;
	int r = take_undamaged_frame(capture, request, ret, error);
	capture->is_grabbing = false;
	switch_camera(capture);
	if (r < 0)
		frame_clear(ret);
	TRY(r);

	/* Whoever the frame was taken for, it serves as a preview too. */
	if (capture->preview && !capture->preview->image.jpeg) {
		*capture->preview = *ret;
		blob_ref(ret->image.jpeg);
	}
	return 0;
}

int capture_frame(struct capture *capture, const struct frame_request *request, struct frame *ret,
		  struct error *error)
{
	capture->requests++;
	task_event_pulse(&capture->requested);
	int r = take_with_lock(capture, request, ret, error);
	capture->requests--;
	task_event_pulse(&capture->changed);
	return r;
}

void capture_expect(struct capture *capture, msec_t due)
{
	capture->next_due = due;
	plan_warm_up(capture);
	task_event_pulse(&capture->changed);
}

/* How long a preview may have the camera. A program that is cut short needs time to let go. */
static msec_t time_for_preview(const struct capture *capture)
{
	if (capture->requests > 0)
		return 0;
	if (!capture->next_due)
		return FOREVER;
	return capture->next_due - clock_wall() - MIN(CHILD_GRACE, capture->settings.interval / 4);
}

static int try_preview(struct capture *capture, struct error *error)
{
	CLEANUP(frame_clear) struct frame frame = { 0 };
	msec_t began = task_now_ms();
	msec_t limit = time_for_preview(capture);

	/* With no time at all, the camera is not started only to be stopped. */
	int r = WAIT_UNLESS(&capture->requested,
			    WAIT_FOR_MS(limit, limit > 0 ? take_with_lock(capture, &preview_request,
									  &frame, error)
							 : task_yield()));
	capture->preview_took = r >= 0 ? task_now_ms() - began : 0;
	return r == -ETIME || r == -EINTR ? 0 : r;
}

static int await_preview(struct capture *capture, struct error *error)
{
	while (!capture->preview->image.jpeg) {
		if (time_for_preview(capture) > capture->preview_took)
			TRY(try_preview(capture, error));
		else
			TRY(task_event_wait(&capture->changed, "the next picture"));
	}
	return 0;
}

int capture_preview(struct capture *capture, struct frame *ret, struct error *error)
{
	CLEANUP(task_lock_releasep) struct task_lock *held = NULL;
	CLEANUP(frame_clear) struct frame frame = { 0 };

	TRY(task_lock_acquire(&capture->preview_lock, "another preview", &held));
	capture->preview = &frame;
	int r = await_preview(capture, error);
	capture->preview = NULL;
	/* The estimate decays, so that one slow preview does not rule out all later ones. */
	capture->preview_took -= capture->preview_took / 8;
	TRY(r);
	*ret = frame;
	frame.image.jpeg = NULL;
	return 0;
}
