/* One line for each event, on standard error or, if standard error is the journal, as an entry with
 * its priority and task. Safe on any thread. */
#pragma once

#include <stdbool.h>

#include "base/macros.h"

/* The values are syslog's priorities. */
enum log_level {
	LEVEL_ERROR = 3,
	LEVEL_WARNING = 4,
	LEVEL_INFO = 6,
	LEVEL_DEBUG = 7,
};

/* Call before any thread starts. Debug lines are shown only if `verbose`. */
void log_setup(bool verbose);

/* On the calling thread, `current` gives the name of the task that logs, or NULL. */
void log_name_tasks(const char *(*current)(void));

/* Never waits for the reader: a line that does not fit in the reader's queue is dropped and
 * counted. */
void log_line(enum log_level level, const char *format, ...) PRINTF_LIKE(2, 3);

#define log_error(...) log_line(LEVEL_ERROR, __VA_ARGS__)
#define log_warning(...) log_line(LEVEL_WARNING, __VA_ARGS__)
#define log_info(...) log_line(LEVEL_INFO, __VA_ARGS__)
#define log_debug(...) log_line(LEVEL_DEBUG, __VA_ARGS__)
