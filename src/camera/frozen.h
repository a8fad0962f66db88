/* Notices a camera that gives the same frame again and again, as one does that has hung or that is
 * behind a cache. */
#pragma once

#include "camera/source.h"

/* Zero it first. */
struct frozen {
	uint32_t checksum;
	unsigned count; /* of the frames in a row with that checksum */
	struct problem problem;
};

/* Waits while the worker does inspect_is_flat(). */
MUST_CHECK int source_is_flat(struct source *source, struct blob *jpeg);

/* Raises or resolves the problem. It waits only at the frame that could raise it. */
MUST_CHECK int frozen_observe(struct frozen *frozen, struct source *source, struct blob *jpeg);
