/* What the files of the capture share. */
#pragma once

#include "capture/capture.h"
#include "capture/editor.h"
#include "look/lens-history.h"

struct exposure {
	atomic_uint references;
	struct camera_frame frame;
	uint64_t run;
	uint64_t scene;
};

/* Shares the frame's bytes. NULL if memory ran out. */
struct exposure *exposure_new(const struct camera_frame *frame, uint64_t run, uint64_t scene);

/* A watch's times are by task_now_ms(). */
struct watch {
	struct list link;
	struct capture *capture;
	msec_t period;
	msec_t due;	/* for its next frame */
	msec_t since;	/* that frame's exposure must not begin earlier */
	bool is_single; /* after a frame, it wants no other until `due` is set */

	struct exposure *exposure;
	int failure;
	struct error error;
	struct task_event changed;
};

/* The watches, and the task that gets their frames. */
struct feed {
	struct list watches;
	struct frame_sink sink;
	struct task_group group;
	struct task *task;	  /* or NULL */
	bool is_streaming;	  /* so the camera must stay */
	struct task_event closed; /* ends the stream */
	struct task_event retry;  /* ends the pause after a failure */
	struct task_timer review; /* of whether the stream is still the one that is wanted */
	uint64_t run;		  /* see exposure_run() */
	msec_t poll_took;	  /* 0 if that is not known */

	struct watch preview; /* stays among the watches for a moment after each preview */
	struct task_lock preview_lock;
	msec_t preview_ends; /* when that moment is over */
	msec_t lit_since;    /* when a preview last had to wait for the light */
};

struct lens_check {
	struct lens_history history;
	msec_t next_look;
	struct problem problem;
};

struct configured_camera {
	struct camera *camera;
	struct refcount *config;
};

struct capture {
	struct capture_settings settings;
	const struct wall_clock *clock;
	struct task_event changed;
	struct configured_camera current;
	struct configured_camera next; /* takes over once the grab and the stream have ended */
	bool is_grabbing;
	bool is_frame_outdated; /* by settings that came after its grab began */
	uint64_t view_number;
	uint64_t scene; /* counts new views and new cameras */
	struct light *light;
	struct editor editor;
	/* Is held from before a grab until the frame is edited, so that frames cannot pile up in
	 * memory where the camera is quicker than the editor. */
	struct task_lock lock;
	unsigned requests;	     /* that hold or await the lock, and are not polls */
	struct task_event requested; /* ends a poll */
	msec_t next_due;	     /* see capture_expect() */
	struct task_timer warm_up;
	struct feed feed;
	struct lens_check lens;
	struct problem failure; /* of the last picture or preview */
};

/* Lets the next camera take over, if there is one. A stream is told to end first, and calls this
 * again. Does not wait. */
void capture_switch_camera(struct capture *capture);

void feed_open(struct capture *capture);

/* Waits for the feed's task to end. No watch but the preview's may be left. */
void feed_close(struct capture *capture);

/* Gives the watches that are due a copy of a grab's picture. `began` is when that grab did. */
void feed_offer(struct capture *capture, const struct image *image, msec_t began);

/* Waits for one frame, and keeps the stream open for a moment or as the request says. One task at a
 * time may call this. */
MUST_CHECK int feed_next_preview(struct capture *capture, const struct preview_request *request,
				 struct exposure **ret, struct error *error);

/* As capture_check_lens(), for a picture that is not yet edited. With `skips_dark` it looks in any
 * case, and fails with -EDARK if the picture is too dark to keep. */
MUST_CHECK int lens_check_image(struct capture *capture, const struct image *image,
				bool skips_dark);
