/* What the streams of all kinds of camera share: who wants a frame, and when a stream has stalled.
 * Times are by task_now_ms(). */
#pragma once

#include "base/problem.h"
#include "camera/camera.h"

struct source;
struct stream_request;

/* It starts zeroed. */
struct stream {
	enum {
		STREAM_UNTRIED,
		STREAM_LIKELY, /* as a grab has shown */
		STREAM_UNLIKELY,
	} outlook;
	msec_t pause;		/* after the last stream that was likely, and did not work */
	msec_t not_before;	/* the end of that pause */
	struct problem refusal; /* why that stream did not work */

	/* While it is open. */
	struct frame_sink *sink;
	struct stream_request *request; /* of the grab that waits for a frame */
	struct task_deadline stall;
	bool may_fail_alone; /* so its silence does not show that a grab would fail */
	struct stream_progress {
		uint64_t frames; /* since the warm-up, wanted or not */
		msec_t last_seen;
		msec_t longest_gap; /* between frames; it fades with each frame */
		bool was_damaged;   /* the last frame */
	} progress;
};

/* For camera.c. */

bool stream_is_worth_a_try(const struct stream *stream);

/* As camera_stream(). */
MUST_CHECK int stream_run(struct source *source, struct frame_sink *sink);

/* As a kind's grab, from the stream. -ENOSTR if that is closed, or once it closes. */
MUST_CHECK int stream_grab(struct source *source, msec_t asked, struct image *ret,
			   struct error *error);

/* For a kind's stream. Each frame goes to stream_give() or to one of the stream_skip functions,
 * none of which waits. */

/* A stream ends with this if frames come so fast that polling costs less. */
#define EFLOOD EOVERFLOW

/* Whether anybody wants a frame that has come now, and whose exposure began after `earliest`. */
bool stream_wants(const struct source *source, msec_t earliest);

/* For a camera that drops frames by itself: waits until one is wanted. Its exposure must begin
 * after *ret, unless that is 0. */
MUST_CHECK int stream_await_demand(struct source *source, msec_t *ret);

/* For a frame of the warm-up, whose time does not count towards `timeout`. */
void stream_skip_cold(struct source *source);

/* For a frame that has been held up on its way. */
void stream_skip_backlog(struct source *source);

/* For a frame that nobody wants. */
void stream_skip(struct source *source);

/* Lends the frame to those who want it. `outcome` is that of making it: a damaged frame is counted,
 * and any other failure is returned. */
MUST_CHECK int stream_give(struct source *source, const struct camera_frame *frame, int outcome);

/* For a stream that reaches the camera in another way than a grab does. */
void stream_note_own_way(struct source *source);

/* The period to ask of a program that makes frames at a fixed rate. */
msec_t stream_fix_period(struct source *source);
