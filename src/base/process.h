/* A program and all that it starts, as one process group, for child.c. All calls but
 * process_open() block. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "base/cleanup.h"

struct process {
	pid_t pid;  /* also that of its group */
	int output; /* the reading ends of its standard output and error, non-blocking */
	int errors;
	int input;     /* the writing end of its standard input, non-blocking; -1 if it has none */
	int theirs[3]; /* the other ends, until it has started */
	int ended;     /* readable once the program itself has ended; -1 on a kernel before 5.3 */
	int kill_pipe[2];   /* when camd dies and this closes, the kernel kills the group */
	bool is_background; /* see priority_lower_process(); set it before the start */
	bool is_reaped;
	int status; /* as waitpid() gives it */
};

#define PROCESS_NONE                                 \
	((struct process){ .output = -1,             \
			   .errors = -1,             \
			   .input = -1,              \
			   .theirs = { -1, -1, -1 }, \
			   .ended = -1,              \
			   .kill_pipe = { -1, -1 } })

/* Makes the pipes for the program's output and errors, and perhaps for its input. */
MUST_CHECK int process_open(struct process *process, bool has_input);

/* Has the output go to a file that exists, in place of the pipe. */
MUST_CHECK int process_redirect(struct process *process, const char *path);

/* The program gets `variables` and the rest of our environment, and nothing else of ours: no
 * descriptor, signal mask, ignored signal or terminal. */
MUST_CHECK int process_start(struct process *process, char *const *arguments,
			     char *const *variables);

/* For a moment, a program that is being started has copies of all our descriptors, so closing one
 * does not yet release its port, lock or device. This returns once no program has such copies. */
void process_await_starts(void);

/* Whether the program itself has ended, in which case it is reaped. */
bool process_has_ended(struct process *process);

/* Whether the program and all of its group have ended. */
bool process_is_gone(struct process *process);

/* Kills what is left, and waits for the program itself however long the kernel holds it. */
void process_close(struct process *process);
DEFINE_CLEANUP(struct process *, process_close)
