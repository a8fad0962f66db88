/* One GPIO line, for tasks. A chip may sit behind I2C or USB, so all but the reading of edges is
 * done on a worker, under a deadline. */
#pragma once

#include "base/error.h"
#include "base/tasks.h"
#include "gpio/chip.h"

#define GPIO_NAME_MAX 127

#define LINE_NO_ANSWER "the GPIO chip does not answer. Check its wiring."

enum active_level {
	ACTIVE_LOW,
	ACTIVE_HIGH,
};

struct line_settings {
	char *name; /* NULL if there is no such line */
	char *chip; /* NULL for the board's header */
	enum active_level active;
};

struct line;

/* These wait until the line is found and taken. An input returns whether it is active; an output
 * begins inactive. The worker must outlive the line. Use the same worker for each try, so that the
 * line is free by the next, and a chip that hangs costs one thread. */
MUST_CHECK int line_open_input(const struct line_settings *settings, enum bias bias,
			       struct task_worker *worker, struct line **ret, struct error *error);
MUST_CHECK int line_open_output(const struct line_settings *settings, struct task_worker *worker,
				struct line **ret, struct error *error);

/* Makes an output inactive and gives the line back, without waiting. */
void line_close(struct line *line);
DEFINE_CLEANUP(struct line *, line_close)

/* As line_close(), but it waits a moment for that to be done. */
MUST_CHECK int line_close_and_wait(struct line *line);

/* These wait. line_get() returns whether the line is active. */
MUST_CHECK int line_get(struct line *line, struct error *error);
MUST_CHECK int line_set(struct line *line, bool active, struct error *error);

/* For an input. The first waits until an edge is queued; the second gives -EAGAIN if none is. */
MUST_CHECK int line_await_edge(struct line *line, const char *what);
MUST_CHECK int line_read_edge(struct line *line, struct edge *ret);
