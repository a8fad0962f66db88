/* Turns each frame and adds its caption and EXIF data: on the editor's own thread, unless that
 * would cost more than the work. */
#pragma once

#include "base/problem.h"
#include "base/tasks.h"
#include "image/develop.h"

struct editor {
	struct task_worker *worker;
	size_t memory_limit;
	struct resolution size; /* of the last frame */
	struct problem flaw;	/* why that frame was not turned, or has no caption */
};

/* Waits until `image` has been replaced by what is to be stored. -EBADMSG if it is damaged. */
MUST_CHECK int editor_apply(struct editor *editor, const struct develop_settings *settings,
			    const struct label *label, struct image *image, struct error *error);
