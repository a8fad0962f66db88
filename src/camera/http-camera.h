/* What an HTTP camera's grab, in http.c, shares with its stream, in http-stream.c. */
#pragma once

#include "camera/source.h"

/* Throwing the first answer away stands for this much of `warmup`. */
#define HTTP_WARMUP_IMPLIED SECOND

/* How long to retry a fault that either passes in a moment or lasts. `ffmpeg -listen` and cameras
 * that take one client refuse connections this long, and a proxy's copy may be about to expire. */
#define BRIEF_RETRY_TIME (3 * SECOND)

struct http_camera {
	struct source source;
	struct session *session;
	msec_t warm_until;     /* by clock_since_boot() */
	bool length_is_short;  /* its Content-Length may be too small */
	nsec_t refused_since;  /* 0 unless it refused the last connection */
	nsec_t old_since;      /* 0 unless its last picture was old */
	uint32_t old_checksum; /* of the last frame, if that said it was modified long ago */
};

static inline struct http_camera *http_camera_of(struct source *source)
{
	return CONTAINER_OF(source, struct http_camera, source);
}

bool response_may_be_stream(const struct http_response *response);
bool response_is_from_cache(const struct http_response *response);

/* -ENOTREADY for a status that may pass in a moment. Sets the source's `retry_after`. */
MUST_CHECK int response_check_status(struct source *source, const struct http_response *response,
				     struct error *error);

/* Whether the header before a frame says that uStreamer has no camera. */
bool is_ustreamer_placeholder(const uint8_t *head, size_t size);

/* The `stream` of struct source_type. */
MUST_CHECK int http_camera_stream(struct source *source, struct error *error);
