/* The camera. One task at a time may grab, and another may keep its stream open. A missing camera
 * is a state in which grabs fail, so the object can be made before the device is there. */
#pragma once

#include <stdio.h>

#include "base/clock.h"
#include "camera/frame.h"
#include "camera/v4l2-controls.h"
#include "image/image.h"
#include "net/http.h"

#define RTSP_NEEDS_FFMPEG "an RTSP camera needs ffmpeg. Install the package ffmpeg."

struct camera_settings {
	char *source;		      /* a keyword, a device's path or a URL */
	struct resolution resolution; /* 0x0 for the largest */
	int quality;
	msec_t timeout;
	msec_t warmup;
	struct credentials credentials;
	bool allows_unverified_rtsps;
	const struct pixel_format *format; /* NULL for the best */
	struct controls controls;
	char *command;
	char *arguments; /* for rpicam-still and rpicam-vid */
};

struct camera_status {
	const char *name;	/* holds no secret; lasts until the caller next waits */
	struct resolution size; /* of the last picture; only capture_status() knows it */
	uint64_t damaged;	/* frames that were thrown away */
	const char *problem;	/* that does not stop pictures, or NULL; lasts as `name` */
};

struct camera;

/* The settings must outlive the camera. */
MUST_CHECK int camera_new(const struct camera_settings *settings, struct camera **ret);

/* Does not wait, even for a device that hangs. No grab or stream may be under way. */
void camera_free(struct camera *camera);

/* Waits for an undamaged picture that was exposed after this call. The caller owns *ret. -ETIMEDOUT
 * after the camera's `timeout`, -ENODEV missing, -EBUSY in use elsewhere. While the stream is open
 * the picture comes from there, and if the stream ends, from the camera itself. */
MUST_CHECK int camera_grab(struct camera *camera, struct image *ret, struct error *error);

/* Compares a frame with the one before: many identical frames in a row are a problem in the status.
 * May wait for the camera's thread, and fails only when cancelled. */
MUST_CHECK int camera_compare(struct camera *camera, const struct image *image);

/* Counts a frame that proved damaged after its grab, `spent` after the first grab for its picture
 * began. Waits until another frame may be grabbed, or fails with -ETIMEDOUT. */
MUST_CHECK int camera_discard(struct camera *camera, msec_t spent, struct error *error);

/* Counts a frame of the stream that proved damaged. */
void camera_count_damaged(struct camera *camera);

/* Where a stream's frames go. */
struct frame_sink {
	/* Is lent the frames from `due` on, and any that a grab gets. It must not wait. */
	void (*take)(struct frame_sink *sink, const struct camera_frame *frame);
	msec_t due;		   /* by task_now_ms(), or FOREVER */
	struct task_event changed; /* pulse it when `due` has moved */
	msec_t period;		   /* for a camera that must be told a rate */
	bool is_paced;		   /* set by a stream that keeps the period that it began with */
};

/* If not, frames are had by grabbing. Any grab or stream may change the answer. */
bool camera_can_stream(const struct camera *camera);

/* Keeps the camera's stream open until it ends or stalls. No grab may be under way at the call. A
 * stream that gives nothing is no failure: it is for a grab to name the cause, and until one has
 * worked camera_can_stream() is false. */
MUST_CHECK int camera_stream(struct camera *camera, struct frame_sink *sink);

/* Waits, for a few seconds at most, until the program of a stream that was cancelled has gone. */
MUST_CHECK int camera_await_release(struct camera *camera);

/* Says that nobody watches any more, so a stream that does not work is no problem. */
void camera_rest(struct camera *camera);

/* How long before a picture is due camera_prepare() should be called; 0 if it need not be. */
msec_t camera_lead_time(const struct camera *camera);

/* Starts the camera warming up. Does not wait, and leaves errors to the grab. */
void camera_prepare(struct camera *camera);

struct camera_status camera_status(const struct camera *camera);

/* Prints a line for each camera that `auto` could use, and returns how many. Blocks, so no task may
 * call it. */
int camera_list(FILE *output);
