/* A picture waits for its turn at the camera and for the light, is grabbed, and is edited before
 * anybody else sees it: capture_frame(). A reload may come at any of those waits. A new camera then
 * takes over once the old one is idle, and a frame that was begun under other masks is taken again.
 *
 * Previews and the frames of motion are grabbed by feed.c, and edited here in develop(). */
#include "capture/internal.h"

/* However quick the schedule, a picture waits this long for the light to be switched. */
#define LIGHT_PATIENCE_MIN SECOND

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
	CLEANUP(task_worker_freep) struct task_worker *worker = NULL;

	if (!capture)
		return -ENOMEM;
	*capture = (struct capture){ .clock = clock, .warm_up.fire = on_warm_up };
	TRY(task_worker_new("camd-editor", &worker));
	TRY(light_new(&capture->changed, &capture->light));
	capture->editor.worker = TAKE(worker);
	feed_open(capture);
	*ret = TAKE(capture);
	return 0;
}

static void drop_camera(struct configured_camera *configured)
{
	camera_free(TAKE(configured->camera));
	refcount_unref(TAKE(configured->config));
}

void capture_stop(struct capture *capture)
{
	feed_close(capture);
	light_stop(capture->light);
}

void capture_free(struct capture *capture)
{
	if (!capture)
		return;
	feed_close(capture);
	task_timer_set(&capture->warm_up, FOREVER);
	light_free(capture->light);
	task_worker_free(capture->editor.worker);
	drop_camera(&capture->current);
	drop_camera(&capture->next);
	refcount_unref(capture->settings.config);
	free(capture);
}

void capture_switch_camera(struct capture *capture)
{
	if (!capture->next.camera)
		return;
	task_event_pulse(&capture->feed.closed);
	if (capture->feed.is_streaming)
		return;
	drop_camera(&capture->current);
	capture->current = capture->next;
	capture->editor.framing = (struct framing){ 0 };
	capture->next = (struct configured_camera){ 0 };
	plan_warm_up(capture);
	capture->feed.run++;
	task_event_pulse(&capture->feed.retry);
	task_event_pulse(&capture->feed.sink.changed);
}

void capture_configure(struct capture *capture, struct capture_settings settings)
{
	CLEANUP(refcount_unrefp) struct refcount *old_config = capture->settings.config;

	if (old_config &&
	    edit_view_checksum(capture->settings.edits) != edit_view_checksum(settings.edits)) {
		capture->view_number++;
		capture->scene++;
		capture->editor.framing = (struct framing){ 0 };
		capture->is_frame_outdated = true;
	}
	if (light_configure(capture->light, settings.light, settings.config))
		capture->is_frame_outdated = true;
	if (!settings.checks_lens)
		capture->lens = (struct lens_check){ 0 };
	refcount_ref(settings.config);
	capture->settings = settings;
}

uint64_t capture_view_number(const struct capture *capture)
{
	return capture->view_number;
}

const struct capture_settings *capture_settings(const struct capture *capture)
{
	return &capture->settings;
}

struct framing capture_framing(const struct capture *capture)
{
	return capture->editor.framing;
}

struct light *capture_light(const struct capture *capture)
{
	return capture->light;
}

void capture_set_camera(struct capture *capture, struct camera *camera, struct refcount *config)
{
	drop_camera(&capture->next);
	capture->scene++;
	capture->next = (struct configured_camera){ camera, refcount_ref(config) };
	if (!capture->is_grabbing)
		capture_switch_camera(capture);
}

struct camera_status capture_status(const struct capture *capture)
{
	struct camera_status status = camera_status(capture->current.camera);

	status.size = capture->editor.size;
	return status;
}

void capture_raise_failure(struct capture *capture, int code, struct error *error)
{
	if (!error->text[0])
		error_about(error, code, "Cannot take a picture");
	problem_raise(&capture->failure, error);
	task_event_pulse(&capture->changed);
}

void capture_resolve_failure(struct capture *capture)
{
	if (problem_is_present(&capture->failure))
		task_event_pulse(&capture->changed);
	problem_resolve(&capture->failure, "The camera gives pictures again.");
}

const char *capture_failure(const struct capture *capture)
{
	return problem_text(&capture->failure);
}

const char *capture_flaw(const struct capture *capture)
{
	return problem_text(&capture->editor.flaw);
}

struct task_event *capture_changed(struct capture *capture)
{
	return &capture->changed;
}

/* A light that hangs must not make the schedule miss a picture. */
static msec_t patience_for_light(const struct capture *capture)
{
	msec_t interval = capture->settings.interval;

	return interval > 0 ? MAX(interval / 2, LIGHT_PATIENCE_MIN) : FOREVER;
}

/* `age` is the time since the exposure. */
static int edit_frame(struct capture *capture, const struct frame_request *request, msec_t age,
		      struct frame *ret, struct error *error)
{
	bool is_time_wrong = wall_clock_is_wrong(capture->clock);
	ret->exposed = date_from_unix(clock_wall() - age);
	ret->uptime = is_time_wrong || !clock_is_synchronized() ? clock_since_boot() - age : 0;

	struct label label = {
		ret->exposed,
		.camera = capture->settings.camera_name,
		.note = request->note ?: "",
		.trigger = request->trigger,
		.is_commit = request->is_commit,
		.is_time_wrong = is_time_wrong,
		.motion = request->motion,
		.series = request->series,
	};
	uint64_t scene = capture->scene;

	int r = editor_apply(&capture->editor, capture->settings.edits, capture->settings.config,
			     &label, &ret->image, error);
	if (capture->scene != scene)
		capture->editor.framing = (struct framing){ 0 };
	return r;
}

static int await_new_camera(struct capture *capture)
{
	for (;;) {
		capture_switch_camera(capture);
		if (!capture->next.camera)
			return 0;
		TRY(task_event_wait(&capture->changed, "the old camera's stream to end"));
	}
}

/* May stop short once the frame is outdated. */
static int check_and_edit(struct capture *capture, const struct frame_request *request,
			  struct frame *frame, struct error *error)
{
	msec_t exposed = task_now_ms();

	TRY(camera_compare(capture->current.camera, &frame->image));
	if (capture->is_frame_outdated)
		return 0;
	TRY(lens_check_image(capture, &frame->image, request->skips_dark));
	return edit_frame(capture, request, task_now_ms() - exposed, frame, error);
}

/* An outdated frame is not just edited anew, since new masks may be meant for a new camera. */
static int grab_and_edit(struct capture *capture, const struct frame_request *request,
			 struct frame *ret, struct error *error)
{
	for (;;) {
		TRY(light_await(capture->light, patience_for_light(capture)));
		TRY(await_new_camera(capture));
		capture->is_frame_outdated = false;
		msec_t began = task_now_ms();
		TRY(camera_grab(capture->current.camera, &ret->image, error));
		feed_offer(capture, &ret->image, began);

		int r = check_and_edit(capture, request, ret, error);
		if (!capture->is_frame_outdated || task_is_unwinding())
			return r;
		frame_clear(ret);
		*error = (struct error){ 0 };
	}
}

/* Rotating a frame or giving it a caption can show damage that its segments do not. */
static int take_undamaged_frame(struct capture *capture, const struct frame_request *request,
				struct frame *ret, struct error *error)
{
	CLEANUP(light_releasep) struct light *light = light_hold(capture->light);
	int r;

	TRY(light_await(light, patience_for_light(capture)));
	msec_t began = task_now_ms();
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
	capture_switch_camera(capture);
	if (r < 0)
		frame_clear(ret);
	return r;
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
	light_expect(capture->light, due);
	task_event_pulse(&capture->changed);
}

int capture_await_gap(struct capture *capture, msec_t time)
{
	CLEANUP(task_lock_releasep) struct task_lock *held = NULL;

	while (capture->next_due && capture->next_due < time)
		TRY(task_event_wait(&capture->changed, "the next picture"));
	capture->requests++;
	task_event_pulse(&capture->requested);
	int r = task_lock_acquire(&capture->lock, "the picture under way", &held);
	capture->requests--;
	task_event_pulse(&capture->changed);
	return r;
}

static int check_scene(const struct capture *capture, const struct exposure *exposure,
		       struct error *error)
{
	if (exposure->scene == capture->scene)
		return 0;
	return FAIL(error, -ESTALE, "The camera or its view has changed since the exposure.");
}

static int develop(struct capture *capture, struct exposure *exposure,
		   const struct frame_request *request, struct frame *ret, struct error *error)
{
	CLEANUP(frame_clear) struct frame frame = { 0 };

	TRY(check_scene(capture, exposure, error));
	int r = editor_convert(&capture->editor, &exposure->frame, &frame.image, error)
			?: check_scene(capture, exposure, error)
			?: edit_frame(capture, request, task_now_ms() - exposure_time(exposure),
				      &frame, error);
	if (r == -ECANCELED)
		return r;
	TRY(check_scene(capture, exposure, error));
	TRY(r);
	*ret = frame;
	frame.image.jpeg = NULL;
	return 0;
}

int capture_develop(struct capture *capture, struct exposure *exposure,
		    const struct frame_request *request, struct frame *ret, struct error *error)
{
	if (request->await_room)
		TRY(request->await_room(request->arg));
	int r = develop(capture, exposure, request, ret, error);
	if (r == -EBADMSG) {
		camera_count_damaged(capture->current.camera);
		FAIL(error, r, "Camera %s: a frame is damaged.",
		     camera_status(capture->current.camera).name);
	}
	task_event_pulse(&capture->changed);
	return r;
}

static int try_preview(struct capture *capture, struct preview_request request, struct frame *ret,
		       struct error *error)
{
	CLEANUP(exposure_unrefp) struct exposure *exposure = NULL;
	msec_t began = task_now_ms();

	TRY(light_await(capture->light, patience_for_light(capture)));
	if (light_is_configured(capture->light) && task_now_ms() > began)
		capture->feed.lit_since = task_now_ms();
	request.since = MAX(request.since, capture->feed.lit_since);
	TRY(feed_next_preview(capture, &request, &exposure, error));

	int r = develop(capture, exposure, &(struct frame_request){ .trigger = "schedule" }, ret,
			error);
	return r == -ESTALE ? -ERESTART : r;
}

static int take_preview(struct capture *capture, const struct preview_request *request,
			struct frame *ret, struct error *error)
{
	CLEANUP(task_lock_releasep) struct task_lock *held = NULL;
	int r;

	TRY(task_lock_acquire(&capture->feed.preview_lock, "another preview", &held));
	CLEANUP(light_releasep) struct light *light = light_hold(capture->light);
	msec_t began = task_now_ms();
	while ((r = try_preview(capture, *request, ret, error)) == -ERESTART || r == -EBADMSG) {
		*error = (struct error){ 0 };
		if (r == -EBADMSG)
			TRY(camera_discard(capture->current.camera, task_now_ms() - began, error));
	}
	return r;
}

int capture_preview(struct capture *capture, const struct preview_request *request,
		    struct frame *ret, struct error *error)
{
	int r = take_preview(capture, request, ret, error);

	if (r >= 0)
		capture_resolve_failure(capture);
	else if (r != -ECANCELED)
		capture_raise_failure(capture, r, error);
	return r;
}
