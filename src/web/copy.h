/* A picture as a client gets it: as wide as it asks, and without what it may not know. */
#pragma once

#include "web/exchange.h"

struct copy_options {
	unsigned width;	  /* 0 for the picture's own */
	bool is_stripped; /* see image_strip(). A picture that is scaled down is stripped too. */
	bool yields;	  /* gives the worker the lowest priority, for good */
};

/* Reads `width` from the URL. Only the owner gets a picture's metadata. */
MUST_CHECK int copy_options_read(struct exchange *exchange, struct copy_options *ret);

/* Replaces *jpeg with such a copy, and waits if there is anything to do. After a failure *jpeg is
 * NULL. */
MUST_CHECK int copy_options_apply(struct copy_options options, struct task_worker *worker,
				  struct blob **jpeg, struct error *error);
