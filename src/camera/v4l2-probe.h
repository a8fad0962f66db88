/* Finding a V4L2 camera, and choosing its format. These functions block. */
#pragma once

#include <glob.h>

#include "camera/v4l2-format.h"

/* An errno: the node only receives a Raspberry Pi ribbon camera's signal, for libcamera. */
#define ERIBBON EMEDIUMTYPE

struct v4l2_preference {
	struct resolution size;		   /* 0x0 for the largest */
	const struct pixel_format *format; /* NULL for any */
};

struct v4l2_choice {
	char path[128];
	char card[sizeof(((struct v4l2_capability *)0)->card)];
	enum v4l2_buf_type type;
	const struct pixel_format *format;
	struct resolution size;
};

/* Opens the device at `source`, or the first usable one for "auto", and chooses the format that is
 * closest to the preference. Returns a non-blocking descriptor. -ENOTSUP if the device is no usable
 * camera, and -ERIBBON. */
MUST_CHECK int v4l2_probe(const char *source, struct v4l2_preference preference,
			  struct v4l2_choice *ret, struct error *error);

/* All video nodes, in the order that "auto" tries them. The caller frees them with globfree(). */
void v4l2_find_nodes(glob_t *nodes);

/* Describes the failure of the call that was just made, as -EACCES, -EBUSY, -ENODEV or -EIO. */
int v4l2_error(const char *action, struct error *error);
