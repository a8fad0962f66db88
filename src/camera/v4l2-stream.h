/* A V4L2 device that streams into mapped buffers. The functions block, and belong to one thread. */
#pragma once

#include "base/clock.h"
#include "camera/v4l2-controls.h"
#include "camera/v4l2-probe.h"

#define STREAM_MAX_BUFFERS 32

/* Zero a stream, and fill in the first group of its fields. */
struct v4l2_stream {
	char *source;
	struct v4l2_preference preference;
	struct controls controls;
	int quality;
	msec_t warmup;
	msec_t stall; /* a silence after which an abort closes the stream */

	bool is_on;
	int fd;
	struct v4l2_choice choice;
	struct error control_errors; /* about the controls, when they were last set */
	struct v4l2_pix_format_mplane format;
	struct mapping {
		uint8_t *data;
		size_t size;
	} buffers[STREAM_MAX_BUFFERS][RAW_MAX_PLANES];
	unsigned buffer_count;
	nsec_t warm_at;
	nsec_t silence;	  /* the time spent waiting since the last frame */
	nsec_t stamps[3]; /* of the last frames that were waited for, the latest first */
};

/* Starts the stream and sets the controls. The device is found afresh, since it may have returned
 * under another number. Does nothing if the stream is on and its device is still there. */
MUST_CHECK int v4l2_stream_start(struct v4l2_stream *stream, struct error *error);

/* Stops the stream and closes the device. Does nothing if the stream is off. */
void v4l2_stream_stop(struct v4l2_stream *stream);

/* Zero it, and fill in the first group of its fields. Times are on the monotonic clock. */
struct v4l2_take {
	nsec_t since;
	int abort_fd;
	bool is_for_stream; /* so it makes a frame, and not an image */

	struct image image;
	struct camera_frame frame; /* without its times */
	nsec_t exposed;
	nsec_t earliest; /* for the beginning of the exposure */
};

/* Takes the next frame that was exposed after `since` and after the warm-up, starting the stream if
 * need be. -EBADMSG for a damaged frame; -EINTR as soon as `abort_fd` is readable. */
MUST_CHECK int v4l2_stream_take(struct v4l2_stream *stream, struct v4l2_take *take,
				struct error *error);
