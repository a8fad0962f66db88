/* Develops each picture on a thread of its own, between the camera and the store. */
#pragma once

#include "base/problem.h"
#include "base/tasks.h"
#include "service/settings.h"

struct darkroom {
	struct task_worker *worker;
	struct resolution size; /* of the last picture */
	struct problem flaw;	/* why that was not turned, or has no caption */
};

MUST_CHECK int darkroom_open(struct darkroom *darkroom);

/* Does not wait. It may be given a zeroed one. */
void darkroom_close(struct darkroom *darkroom);

/* Waits until `image` has been replaced by what is to be stored. */
MUST_CHECK int darkroom_develop(struct darkroom *darkroom, const struct service_settings *settings,
				const struct picture *picture, bool is_time_wrong,
				struct image *image, struct error *error);
