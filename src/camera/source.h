/* What each kind of camera implements. */
#pragma once

#include "base/child.h"
#include "base/problem.h"
#include "camera/camera.h"
#include "camera/stream.h"

/* The camera has no picture at present, and may have one in a moment. */
#define ENOTREADY ENODATA

/* What is known of a ribbon camera. */
struct ribbon {
	bool is_listed; /* so the next two are known */
	bool has_focus_motor;
	msec_t frame_time;	/* of its slowest mode, or 0 */
	struct resolution size; /* of its last still, or 0x0 */
	bool has_old_programs;	/* libcamera-still took that */
};

/* What all kinds of camera share: the first member of each kind's own struct. */
struct source {
	const struct source_type *type;
	const struct camera_settings *settings;
	struct task_worker *worker; /* for the device or the program */
	/* Checks frames while a stream occupies `worker`. NULL until the first stream. */
	struct task_worker *checker;
	struct stream stream;
	uint64_t damaged;
	char name[256];
	nsec_t asked;		  /* for the picture under way, on the monotonic clock */
	struct problem problem;	  /* that does not stop its pictures */
	struct quote last_stderr; /* of the program that the last grab ran */
	msec_t retry_after;	  /* if the last grab was asked to wait */
	struct {
		struct task_deadline deadline;
		msec_t restart_to; /* from now; 0 once this picture may restart it no more */
	} timeout;
	struct ribbon ribbon; /* which `auto` may come to use too */
};

struct source_type {
	size_t size; /* of the kind's own struct, which starts zeroed */
	int (*open)(struct source *source);
	void (*close)(struct source *source);
	bool warms_up;	       /* so a picture has `warmup` on top of `timeout` */
	msec_t implied_warmup; /* the part of `warmup` that takes it no time */
	bool is_on_network;
	bool stays_on; /* so another attempt costs the camera nothing */
	/* Starts warming up. NULL for a kind that cannot do so ahead of a grab. */
	void (*prepare)(struct source *source);
	/* Waits for a frame that was exposed after `asked`. After -EBADMSG or -ENOTREADY it is
	 * called again with the same time. */
	int (*grab)(struct source *source, struct image *ret, struct error *error);
	/* Hands on frames as stream.h says, until it fails or the camera has no more. NULL for a
	 * kind that is polled. A grab that works says in `stream.outlook` whether this would. */
	int (*stream)(struct source *source, struct error *error);
};

extern const struct source_type command_source;
extern const struct source_type http_source;
extern const struct source_type pattern_source;
extern const struct source_type rpicam_source;
extern const struct source_type rtsp_source;
extern const struct source_type v4l2_source; /* also for "auto" */

/* Starts `timeout` anew, since the time for a frame that is thrown away does not count. */
static inline void source_restart_timeout(struct source *source)
{
	if (source->timeout.restart_to > 0)
		task_deadline_set(&source->timeout.deadline,
				  task_now_ms() + source->timeout.restart_to);
}

/* The time for one picture: `timeout`, and the warm-up. */
msec_t source_time_limit(const struct source *source);

/* Each describes why that time has passed without a picture, and returns -ETIMEDOUT. */
int source_only_damaged(const struct source *source, struct error *error);
int source_kept_silent(const struct source *source, struct error *error);

/* The first member of the argument of a call that makes an image. */
struct image_call {
	struct image image;
	struct error error;
};

/* As task_call(). Hands over the call's image or its error, and calls `release` in any case. */
MUST_CHECK int source_call(struct task_worker *worker, const struct task_job *spec,
			   struct image *ret, struct error *error);

/* Frees a call's image. It serves as that `release`, or is called from there. */
void image_call_clear(void *call);

/* Does image_accept_in_place(), and waits for the worker unless that is quick. The caller clears
 * `image` even after a failure. */
MUST_CHECK int source_accept(struct source *source, struct image *image, size_t offset,
			     struct known_scan known, struct error *error);

/* Waits while the worker does inspect_is_flat(). */
MUST_CHECK int source_is_flat(struct source *source, struct blob *jpeg);

/* As source_accept(), for all that the program `name` has printed. */
MUST_CHECK int source_accept_output(struct source *source, const char *name, struct blob *output,
				    struct image *ret, struct error *error);

/* Adds the last program's last line on standard error, if there was one, to the error. */
void source_append_stderr(const struct source *source, struct error *error);

/* A Raspberry Pi's ribbon camera. All its state is in the source, so "auto" can use these. */
MUST_CHECK int rpicam_grab(struct source *source, struct image *ret, struct error *error);
MUST_CHECK int rpicam_stream(struct source *source, struct error *error);

/* Waits for rpicam-still, prints a line for each of its cameras, and returns how many. */
MUST_CHECK int rpicam_list(FILE *output, struct error *error);
