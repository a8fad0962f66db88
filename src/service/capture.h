/* The camera and the darkroom, and whose turn it is at them. */
#pragma once

#include "base/tasks.h"
#include "service/darkroom.h"

struct mounted_camera {
	struct camera *camera;
	const struct service_settings *settings; /* a reference, for the camera */
};

/* What it has to know of the rest. `news` is pulsed when `may_grab` may have come true. */
struct capture_context {
	struct task_event *news; /* it is also pulsed after each picture */
	const struct store *store;
	bool (*may_grab)(void *arg); /* for a picture that is no preview */
	void *arg;
};

/* Its fields are capture.c's alone. */
struct capture {
	struct capture_context context;
	const struct service_settings *settings; /* a reference, for the darkroom */
	struct mounted_camera present;
	struct mounted_camera next; /* takes over once the grab under way has ended */
	bool is_grabbing;
	struct darkroom darkroom;
	/* Held from before a grab until the picture is developed, so that frames cannot pile up in
	 * memory where the camera is the quicker of the two. */
	struct task_lock turn;
	unsigned wanted; /* pictures that have or await the turn, and are no previews */
	msec_t next_due;

	struct task_lock preview_turn;
	struct image *preview; /* of whoever has that, to be filled in */
	struct task_deadline until_wanted;
	msec_t preview_took;
};

/* All in the context must outlive it. */
MUST_CHECK int capture_open(struct capture *capture, struct capture_context context);

/* Does not wait. It may be given a zeroed one. */
void capture_close(struct capture *capture);

/* Takes over a camera that was made from those settings, or keeps the one it has if that is NULL.
 * A grab under way ends on the old one. */
void capture_configure(struct capture *capture, const struct service_settings *settings,
		       struct camera *camera);

/* Lends the camera until the caller next waits. */
struct camera *capture_camera(const struct capture *capture);

/* Its size is that of the last picture as it was developed. */
struct camera_status capture_status(const struct capture *capture);

/* Why the last picture was not turned or has no caption, or NULL. */
const char *capture_flaw(const struct capture *capture);

/* Waits for its turn, and for a developed picture. Fills in when that was taken. */
MUST_CHECK int capture_picture(struct capture *capture, struct picture *picture, struct image *ret,
			       struct error *error);

/* Keeps previews out of the way of a picture that is due then by the wall clock. 0 is none. */
void capture_expect(struct capture *capture, msec_t due);

/* As service_preview(). */
MUST_CHECK int capture_preview(struct capture *capture, struct image *ret, struct error *error);
