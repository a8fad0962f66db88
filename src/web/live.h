/* The live view. Frames are taken only when a viewer is ready for one, and all viewers share
 * them. */
#pragma once

#include "capture/capture.h"
#include "web/exchange.h"

#define VIEWERS_MAX 8

/* Zero it, and set `capture` and `interval`. There is nothing to release. */
struct live {
	struct capture *capture;
	msec_t interval;
	unsigned viewers;
	struct task_lock camera;
	msec_t not_before;    /* for the next frame */
	uint64_t number;      /* of the newest frame */
	struct blob *jpeg;    /* that frame, while there are viewers */
	uint64_t view_number; /* the capture's, when that frame was taken */
};

/* Sends frames until the task is cancelled or the camera fails. */
MUST_CHECK int live_serve(struct live *live, struct exchange *exchange);
