/* Finding a frame in a camera's answer as that arrives: one JPEG, or an MJPEG stream. */
#pragma once

#include "image/image.h"

/* The state of the search. Zero it first. */
struct mjpeg_scan {
	bool is_single; /* not a stream, which may be joined in the middle of a frame */
	size_t origin;	/* where the search begins */
	bool has_begun;
	size_t start; /* of the frame, once it has begun */
	size_t at;
	struct known_scan known; /* of the frame */
};

bool mjpeg_is_stream(const char *content_type);

/* Whether the frame, whole or damaged, has ended. Pass all of the answer so far: the search goes on
 * from where it was. */
bool mjpeg_find_frame(struct mjpeg_scan *scan, const uint8_t *data, size_t size);

/* Moves on from a frame that has ended to the next. */
void mjpeg_skip_frame(struct mjpeg_scan *scan, const uint8_t *data);
