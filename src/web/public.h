/* The newest picture for anybody. However many ask, each picture is read from the disk once, and
 * scaled once for each width, on a thread that gives way to all others. */
#pragma once

#include "api/pictures.h"
#include "web/exchange.h"

#define PUBLIC_WIDTHS 4

/* Zero it, and set the first two fields. */
struct public_picture {
	struct api *api;
	struct task_worker *worker; /* lent */
	uint64_t requests;

	struct task_lock reading;
	msec_t not_before; /* for the next request's turn */
	msec_t retry_at;   /* for the disk, after a failure */
	/* A picture as it is published, with what tells it from the next. */
	struct edition {
		int64_t id;
		msec_t taken;
		uint32_t masking;
		struct blob *jpeg; /* stripped; NULL for none */
	} whole;

	struct task_lock scaling;
	unsigned scalings;	    /* requests that hold or await it */
	struct task_worker *scaler; /* NULL until it is needed */
	struct scaled_edition {
		unsigned width;
		struct edition edition;
	} scaled[PUBLIC_WIDTHS]; /* the last that was made comes first */
};

void public_picture_clear(struct public_picture *cache);

/* Waits. */
MUST_CHECK int public_picture_serve(struct public_picture *cache, struct exchange *exchange);
