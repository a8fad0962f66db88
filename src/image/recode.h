/* Turns, masks and crops a JPEG, and paints on it, by editing its coefficients, so that nothing
 * outside the masks and the overlay loses any quality. */
#pragma once

#include "image/mask.h"
#include "image/overlay.h"
#include "image/transform.h"

/* What an edit may use, and how it is stopped. */
struct edit_limits {
	size_t memory;		      /* a progressive picture needs 2 to 6 bytes a pixel */
	const atomic_bool *withdrawn; /* once set, the work soon ends with -ECANCELED */
};

/* A rectangle within the upright picture, which begins at the corner of a unit. */
struct crop {
	unsigned x, y;
	struct resolution size; /* zero for the whole picture */
};

/* The edits, in their order. */
struct recode_options {
	struct transform transform;
	const struct cover *cover; /* NULL for no masks */
	struct crop crop;
	const struct overlay *overlay;
	struct edit_limits limits;
};

static inline struct resolution recode_size(const struct layout *picture,
					    const struct recode_options *options)
{
	return options->crop.size.width ? options->crop.size
					: transform_size(options->transform, picture);
}

/* Appends the edited picture to `output`, as a sequential JPEG with the same metadata. After a
 * failure, a part of it may be there. -EBADMSG if the picture has lost data. */
MUST_CHECK int recode(const struct layout *picture, const struct recode_options *options,
		      struct blob *output, struct error *error);

/* Does what recode() does at a fraction of the cost, for a sequential picture that is neither
 * turned nor cropped. -EAGAIN, with nothing appended, if it takes recode(), as when the picture's
 * Huffman tables lack a code that the edits need. */
MUST_CHECK int splice_edits(const struct layout *picture, const struct recode_options *options,
			    struct blob *output, struct error *error);
