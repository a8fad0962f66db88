/* The overlay's logo. Both calls block, and each error is the end of a sentence. They fail with
 * -EBADMSG for a file that is no sound PNG, -EFBIG, -ENOTSUP, or as timed_read() does. */
#pragma once

#include "image/overlay.h"

struct logo_fit {
	unsigned height;	/* 0 for the file's own */
	struct resolution room; /* a logo that needs more is made smaller */
};

/* Sets the layer's size and pixels. The calling thread keeps them until it ends, or until the file
 * or the fit is another. */
MUST_CHECK int logo_get(const char *path, struct logo_fit fit, struct layer *ret,
			struct error *error);

MUST_CHECK int logo_check(const char *path, struct error *error);
