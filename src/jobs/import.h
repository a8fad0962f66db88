/* An old picture's way into the store. It passes neither the camera nor the uplinks, and raises no
 * event. */
#pragma once

#include "image/dating.h"
#include "jobs/pipeline.h"

/* What old pictures show, and so what is done to them. */
enum import_masks {
	MASKS_AUTO,    /* as MASKS_UPRIGHT, where that is beyond doubt */
	MASKS_RAW,     /* what the camera gives: they are turned, masked and cropped */
	MASKS_UPRIGHT, /* the whole scene, already turned: they are masked */
	MASKS_NONE,    /* nothing that a mask should cover: they stay as they are */
};

struct import_request {
	struct old_file file;
	enum import_masks masks;
	/* Waits for the file's bytes, which the caller then owns. */
	int (*receive)(void *arg, struct blob **ret);
	void *arg;
};

struct import_outcome {
	enum {
		IMPORT_SKIPPED, /* for the `cause`, which concerns this file alone */
		IMPORT_DUPLICATE,
		IMPORT_STORED,
	} kind;
	struct picture picture; /* unless it was skipped */
	const char *dated_by;	/* these two if it was stored */
	bool was_masked;
	struct error cause;
};

/* Waits for earlier imports, so that memory holds one file at a time, and then for this one. A
 * failure would befall the next file too. */
MUST_CHECK int import_picture(struct pipeline *pipeline, const struct import_request *request,
			      struct import_outcome *ret, struct error *error);
