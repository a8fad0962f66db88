/* Pictures on request. */
#pragma once

#include "jobs/pipeline.h"

/* Waits until a new picture is stored. A cancel stops that, unless the write has begun; `error`
 * then says which. `note` may be NULL. */
MUST_CHECK int snap_and_wait(struct pipeline *pipeline, const char *note, struct picture *ret,
			     struct error *error);

/* Takes a picture with nobody waiting for it. */
void snap_soon(struct pipeline *pipeline, enum trigger trigger);
