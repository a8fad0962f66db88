/* Rotates or flips a JPEG and gives it a caption by editing its coefficients, so that nothing
 * outside the caption loses any quality. */
#pragma once

#include "image/caption.h"
#include "image/transform.h"

/* What an edit may use, and how it is stopped. */
struct edit_limits {
	size_t memory;		      /* for coefficients, of which a pixel has 2 to 6 bytes */
	const atomic_bool *withdrawn; /* once set, the work soon ends with -ECANCELED */
};

struct recode_options {
	struct transform transform;
	const struct overlay *overlay; /* is placed after the transform */
	struct edit_limits limits;
	/* The picture is a band that was cut from another at the row `band_top`, and its coded data
	 * is to go back there. -EAGAIN if that data would not fit the other's tables. */
	bool is_band;
	unsigned band_top;
};

/* Appends the edited picture to `output`, as a sequential JPEG with the same metadata. After a
 * failure, a part of it may be there. -EBADMSG if the picture has lost data. */
MUST_CHECK int recode(const struct layout *picture, const struct recode_options *options,
		      struct blob *output, struct error *error);

/* Does what recode() does, at the cost of only the caption's rows. -EAGAIN, with nothing appended,
 * if this picture or these options need recode(). */
MUST_CHECK int splice_caption(const struct layout *picture, const struct recode_options *options,
			      struct blob *output, struct error *error);
