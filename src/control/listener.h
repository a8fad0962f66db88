/* The control socket's file and its lock. Both functions block. */
#pragma once

#include "base/error.h"

struct listener {
	int fd;
	int lock;
	const char *path; /* set once the socket there is ours */
};

#define LISTENER_CLOSED ((struct listener){ .fd = -1, .lock = -1 })

/* Replaces a socket that a dead camd left, but neither a live one nor any other file. `path`
 * must outlive the listener, which needs closing even if this fails. */
MUST_CHECK int listener_open(struct listener *listener, const char *path, struct error *error);
void listener_close(struct listener *listener);
