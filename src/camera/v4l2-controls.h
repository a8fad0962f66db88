/* A V4L2 camera's controls, such as its exposure, by the names that v4l2-ctl gives them. */
#pragma once

#include "base/error.h"

#define CONTROLS_MAX 32
#define CONTROL_TEXT_MAX 63

/* The settings hold no pointer, so that they can be copied to a worker. */
struct controls {
	struct control_setting {
		char name[CONTROL_TEXT_MAX + 1];
		char value[CONTROL_TEXT_MAX + 1]; /* empty for the driver's default */
	} items[CONTROLS_MAX];
	size_t count;
};

/* Adds or replaces a setting, or removes it if `value` is empty. On failure, `error` has the end
 * of a sentence. */
MUST_CHECK int controls_put(struct controls *controls, const char *name, const char *value,
			    struct error *error);

/* Has each control that only `other` sets go back to the driver's default, since a camera keeps
 * what it was last told. -E2BIG if some found no room. */
int controls_undo(struct controls *controls, const struct controls *other);

/* Sets the controls that can be set, and describes the others in `control_errors`, which is
 * otherwise left empty. Blocks. */
void controls_apply(const struct controls *controls, int fd, struct error *control_errors);
