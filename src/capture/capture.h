/* The camera's only user. It gives out frames one at a time, and only once they have been edited.
 * Frames that will be stored go before those for the live view. */
#pragma once

#include "base/refcount.h"
#include "base/tasks.h"
#include "base/wall-clock.h"
#include "camera/camera.h"
#include "capture/exposure.h"
#include "capture/light.h"
#include "image/edit.h"
#include "schedule/sun.h"

/* The picture was too dark for a request that skips those. */
#define EDARK ENOMEDIUM

/* A frame's bytes are counted by references, so several tasks can share one exposure. */
struct frame {
	struct image image;
	struct date exposed;
	msec_t uptime; /* that moment by clock_since_boot(), if the wall clock may be wrong; or 0 */
};

static inline void frame_clear(struct frame *frame)
{
	image_clear(&frame->image);
}

struct capture_settings {
	const char *camera_name;
	const struct edit_settings *edits;
	const struct light_settings *light;
	msec_t interval;	 /* of the schedule */
	struct refcount *config; /* that holds these */
	bool checks_lens;
	struct location location;
};

struct capture;

/* `clock` tells whether the wall clock is wrong, and must outlive the capture. */
MUST_CHECK int capture_new(const struct wall_clock *clock, struct capture **ret);

/* Waits until the stream is closed and the light is off. Only the task that made the capture may
 * call this, and no watch may be left. */
void capture_stop(struct capture *capture);

/* Stops the capture unless that was done, and frees the cameras and the light too. */
void capture_free(struct capture *capture);

/* Takes a reference to the settings' configuration, and does not wait. Once the masks, the crop,
 * the rotation or the flip have changed, no frame with the old ones is given out. */
void capture_configure(struct capture *capture, struct capture_settings settings);

/* Counts the changes of the masks, the crop, the rotation and the flip. Whoever keeps a frame must
 * not show it once this has moved on. */
uint64_t capture_view_number(const struct capture *capture);

/* Lends the settings until the caller next waits. */
const struct capture_settings *capture_settings(const struct capture *capture);

/* The framing of the last frame. Zeroes until one has been edited with this camera and this view.
 */
struct framing capture_framing(const struct capture *capture);

/* Lends the light, for its problem, the doctor and the stop. */
struct light *capture_light(const struct capture *capture);

/* Takes over a camera, and a reference to the configuration that holds the camera's settings. A
 * grab under way ends on the old camera. */
void capture_set_camera(struct capture *capture, struct camera *camera, struct refcount *config);

struct frame_request {
	/* For the caption and the EXIF data. `note` may be NULL. */
	const char *trigger;
	const char *note;
	bool is_commit;
	bool skips_dark;
	/* If set, is called when the request's turn has come, and may wait until there is memory
	 * for one more frame. */
	int (*await_room)(void *arg);
	void *arg;
	struct event_facts motion; /* for the EXIF data */
	struct series_facts series;
};

/* Waits for its turn, for the light, and then for a frame. Only the last counts towards the
 * camera's `timeout`. The caller owns *ret. */
MUST_CHECK int capture_frame(struct capture *capture, const struct frame_request *request,
			     struct frame *ret, struct error *error);

struct preview_request {
	msec_t period;	  /* after which the caller will ask again */
	msec_t since;	  /* the exposure begins after this time of task_now_ms(); or 0 */
	msec_t stay_open; /* for at least this long after the frame, though not the light */
};

/* As capture_frame(), for the live view. The frame is the stream's next. A camera that is polled
 * serves every other request first, so it may wait long. */
MUST_CHECK int capture_preview(struct capture *capture, const struct preview_request *request,
			       struct frame *ret, struct error *error);

/* Keeps the camera's stream open, with a frame for every `period`, until the watch is freed. */
struct watch;
MUST_CHECK int capture_watch(struct capture *capture, msec_t period, struct watch **ret);
void watch_free(struct watch *watch);
DEFINE_CLEANUP(struct watch *, watch_free)

/* Waits for the watch's next frame; a watcher that is slow misses frames. The caller owns *ret. A
 * failure is the camera's, and comes once for each try at opening the stream, which goes on. */
MUST_CHECK int watch_next(struct watch *watch, struct exposure **ret, struct error *error);

/* As capture_frame(), for a frame of a watch, which stays as it is. The picture bears the time of
 * the exposure. -ESTALE if the view or the camera has changed since then; -EBADMSG. */
MUST_CHECK int capture_develop(struct capture *capture, struct exposure *exposure,
			       const struct frame_request *request, struct frame *ret,
			       struct error *error);

/* Once a minute, looks at whether the frame shows anything, as capture_frame() does unasked. It may
 * wait, and fails only when cancelled. */
MUST_CHECK int capture_check_lens(struct capture *capture, struct exposure *exposure);

/* Says that the lens has seen nothing by day; or NULL. */
const char *capture_lens_problem(const struct capture *capture);

/* Says when the next picture is due by the wall clock, or 0 for never. The camera is warmed up and
 * the light is on by then, and polls keep out of its way. */
void capture_expect(struct capture *capture, msec_t due);

/* Waits for the pictures that are expected before `time`, and then for any frame under way. No
 * other is begun until the caller next waits. */
MUST_CHECK int capture_await_gap(struct capture *capture, msec_t time);

/* The size in the status is that of the last frame, as edited. */
struct camera_status capture_status(const struct capture *capture);

/* Why the last picture or preview failed is one problem, which the success of either ends. A
 * preview reports itself; these two are for whoever takes pictures. An empty `error` is filled. */
void capture_raise_failure(struct capture *capture, int code, struct error *error);
void capture_resolve_failure(struct capture *capture);

/* Why the last picture or preview failed, or NULL. */
const char *capture_failure(const struct capture *capture);

/* Why the last frame was not rotated or flipped, or has no caption; or NULL. */
const char *capture_flaw(const struct capture *capture);

/* An event that is pulsed after each capture_frame(), when the status or the flaw may have changed,
 * by capture_expect(), and when the light's problem changes. */
struct task_event *capture_changed(struct capture *capture);
