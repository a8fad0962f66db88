/* Turns, masks and crops each frame, and adds its overlay and EXIF data. The editor has its own
 * thread, which it uses unless the call would cost more than the work. */
#pragma once

#include "base/problem.h"
#include "base/refcount.h"
#include "base/tasks.h"
#include "camera/frame.h"
#include "image/edit.h"

struct editor {
	struct task_worker *worker;
	size_t memory_limit;
	struct resolution size; /* of the last frame */
	struct framing framing; /* of that frame */
	struct problem flaw;	/* why that frame lacks one of its edits, or was refused */
};

/* Waits while a frame of the stream is checked or encoded. The caller owns *ret, which is not yet
 * masked. -EBADMSG, -ETIMEDOUT. */
MUST_CHECK int editor_convert(struct editor *editor, const struct camera_frame *frame,
			      struct image *ret, struct error *error);

/* Edits `image` in place, and may wait. After a failure the image is empty, so that no unmasked
 * frame is left. -EBADMSG if the image proves damaged. */
MUST_CHECK int editor_apply(struct editor *editor, const struct edit_settings *settings,
			    struct refcount *config, const struct label *label, struct image *image,
			    struct error *error);

/* The most memory that one picture's edits may take. */
size_t editor_spare_memory(void);
