/* Running another program while the task waits. */
#pragma once

#include "base/blob.h"
#include "base/error.h"
#include "base/last-line.h"
#include "base/tasks.h"

/* How long a program has between SIGTERM and SIGKILL. */
#define CHILD_GRACE SECOND

struct child_spec {
	const char *name;	      /* for messages, which never show the arguments */
	const char *const *arguments; /* ends with NULL; the first is looked for in PATH */
	const char *const *variables; /* NAME=VALUE, ending with NULL; optional */
	const char *secret;	      /* to keep out of messages; optional */
	size_t output_limit;
};

/* Zero it first. */
struct child_result {
	struct blob *output;	 /* only after success */
	struct quote last_words; /* from its standard error, even after a cancel */
};

static inline void child_result_clear(struct child_result *result)
{
	blob_unref(TAKE(result->output));
}

/* Runs the program in a session of its own, with no input, default signals and no other descriptor,
 * and collects its output. Its environment lacks systemd's variables for notifications and the
 * journal. -ENOENT not installed, -EFBIG past the limit, -ECHILD for any other failure of its own.
 *
 * A cancel returns at once. However the run ends, the worker stops what is left of the process
 * group and reaps the program before it takes its next call, so two on one worker never compete for
 * a device. If camd crashes, the kernel kills the group. A descendant that makes a group of its own
 * escapes. */
MUST_CHECK int child_run(struct task_worker *worker, const struct child_spec *spec,
			 struct child_result *ret, struct error *error);
