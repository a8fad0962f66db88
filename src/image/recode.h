/* Turns a JPEG and gives it a caption by editing its coefficients, so that nothing outside the
 * caption loses any quality. */
#pragma once

#include "image/caption.h"
#include "image/turn.h"

/* What the work may take. */
struct allowance {
	size_t memory;		      /* for coefficients, of which a pixel has 2 to 6 bytes */
	const atomic_bool *withdrawn; /* once set, the work soon ends with -ECANCELED */
};

struct edit {
	struct turn turn;
	const struct caption *caption; /* may be NULL; it is placed on the turned picture */
	struct allowance allowance;
};

/* Appends the edited picture to `output`, as a sequential JPEG with the same metadata. After a
 * failure, a part of it may be there. -EBADMSG if the picture has lost data. */
MUST_CHECK int recode(const struct layout *picture, const struct edit *edit, struct blob *output,
		      struct error *error);

/* The same for a band that was cut from a picture at the row `top`, and whose coded data is to go
 * back there. -EAGAIN if that would not fit the picture's tables. */
MUST_CHECK int recode_band(const struct layout *band, unsigned top, const struct edit *edit,
			   struct blob *output, struct error *error);
