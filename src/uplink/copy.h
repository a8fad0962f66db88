/* A copy of a picture for a destination that is not to get it as it is stored. */
#pragma once

#include "base/blob.h"
#include "base/error.h"
#include "base/tasks.h"

struct copy {
	/* What is wanted. */
	bool is_stripped; /* see image_strip() */
	size_t limit;	  /* in bytes; 0 for none */
	unsigned width;	  /* see image_fit(); 0 for any */

	struct blob *jpeg; /* the caller owns it */
	bool was_shrunk; /* for the limit or the width, so it lacks some of the original's detail */
};

static inline bool copy_is_needed(const struct copy *copy, const struct blob *jpeg)
{
	return copy->is_stripped || copy->width > 0 ||
	       (copy->limit > 0 && jpeg->size > copy->limit);
}

/* Waits for the copy. -EBADMSG if none can be made. */
MUST_CHECK int copy_make(struct task_worker *worker, struct blob *jpeg, struct copy *copy,
			 struct error *error);
