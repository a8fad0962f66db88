/* A program's whole life is one call on a worker. Starting it reads the disk, which the loop must
 * not wait for, and a worker takes its calls in order, so no program meets the remains of the one
 * before. */
#include "base/child.h"

#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/wait.h>

#include "base/process.h"

/* No descriptor tells of the end of a process group, so one that is being stopped is polled this
 * often, in ms. */
#define TICK 10

#define READ_SIZE 65536

struct child {
	char **arguments;
	char **variables;
	size_t output_limit;
	int abort_fd;

	struct process process;
	struct blob *output;
	int output_failure;

	pthread_mutex_t
		mutex; /* a cancelled task reads `errors` while the worker still writes it */
	struct last_line errors;
};

/* Returns how many bytes it read, and closes the pipe at its end. */
static size_t read_some(int *fd, char *buffer)
{
	ssize_t size = *fd >= 0 ? read(*fd, buffer, READ_SIZE) : 0;

	if (size == 0)
		closep(fd);
	return (size_t)MAX(size, 0);
}

/* Returns whether it read anything. What is past the limit is read too, so that a program which
 * is being stopped does not block in a write. */
static bool read_pipes(struct child *child)
{
	char buffer[READ_SIZE];
	size_t output_size = read_some(&child->process.output, buffer);

	if (output_size > child->output_limit - child->output->size)
		child->output_failure = -EFBIG;
	if (child->output_failure == 0)
		child->output_failure = blob_append(child->output, buffer, output_size);

	size_t error_size = read_some(&child->process.errors, buffer);
	pthread_mutex_lock(&child->mutex);
	last_line_feed(&child->errors, buffer, error_size);
	pthread_mutex_unlock(&child->mutex);
	return output_size + error_size > 0;
}

/* Waits for output; with `is_running`, also for the program's end and for an abort. Returns true
 * for an abort. */
static bool await_pipes(const struct child *child, bool is_running)
{
	int ended = is_running ? child->process.ended : -1;
	struct pollfd watched[] = {
		{ is_running ? child->abort_fd : -1, POLLIN, 0 },
		{ ended, POLLIN, 0 },
		{ child->process.output, POLLIN, 0 },
		{ child->process.errors, POLLIN, 0 },
	};

	return poll(watched, ARRAY_SIZE(watched), ended >= 0 ? -1 : TICK) > 0 && watched[0].revents;
}

/* The end of the pipes says nothing: something that the program left behind may hold them. */
static int await_exit(struct child *child)
{
	while (!process_has_ended(&child->process)) {
		if (await_pipes(child, true))
			return -EINTR;
		read_pipes(child);
		TRY(child->output_failure);
	}
	return 0;
}

static void stop_with(struct child *child, int signal)
{
	nsec_t limit = clock_monotonic() + nsec_from_msec(CHILD_GRACE);

	if (!process_is_gone(&child->process))
		kill(-child->process.pid, signal);
	while (!process_is_gone(&child->process) && clock_monotonic() < limit) {
		await_pipes(child, false);
		read_pipes(child);
	}
}

/* The next three are given the address of a pointer to the child. */
static int run(void *ref)
{
	struct child *child = *(struct child **)ref;
	CLEANUP(process_closep) struct process *process = &child->process;

	TRY(process_start(process, child->arguments, child->variables));
	int r = await_exit(child);
	stop_with(child, SIGTERM);
	stop_with(child, SIGKILL);

	/* A pipe holds 1 MiB at most. Past that, the writer is one that has left the group. */
	for (unsigned i = 0; i < 1024 * 1024 / READ_SIZE && read_pipes(child); i++)
		continue;
	return r < 0 ? r : child->output_failure;
}

static void abort_run(void *ref)
{
	eventfd_write((*(struct child **)ref)->abort_fd, 1);
}

static void child_freep(void *ref)
{
	struct child *child = *(struct child **)ref;

	if (!child)
		return;
	free(child->arguments);
	free(child->variables);
	closep(&child->abort_fd);
	blob_unref(child->output);
	free(child);
}

/* One allocation holds the list and its strings. */
static char **copy_list(const char *const *list)
{
	size_t count = 0;
	size_t size = 0;

	for (; list && list[count]; count++)
		size += strlen(list[count]) + 1;
	char **copy = malloc((count + 1) * sizeof(*copy) + size);
	if (!copy)
		return NULL;

	char *text = (char *)(copy + count + 1);
	for (size_t i = 0; i < count; i++) {
		copy[i] = text;
		text = stpcpy(text, list[i]) + 1;
	}
	copy[count] = NULL;
	return copy;
}

static int prepare(struct child *child, const struct child_spec *spec)
{
	child->mutex = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
	child->process = PROCESS_NONE;
	child->output_limit = spec->output_limit;
	child->abort_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (child->abort_fd < 0)
		return last_error();
	child->arguments = copy_list(spec->arguments);
	child->variables = copy_list(spec->variables);
	child->output = blob_new(0);
	return child->arguments && child->variables && child->output ? 0 : -ENOMEM;
}

static int check_status(const char *name, int status, const struct quote *last_words,
			struct error *error)
{
	if (status == 0)
		return 0;
	if (WIFSIGNALED(status))
		FAIL(error, 0, "%s died of signal %d (%s)", name, WTERMSIG(status),
		     strsignal(WTERMSIG(status)));
	else
		FAIL(error, 0, "%s failed with status %d", name, WEXITSTATUS(status));
	text_append(error->text, sizeof(error->text), last_words->text[0] ? ": \"%s\"." : ".%s",
		    last_words->text);
	/* POSIX lets a failure to start show in this way too. */
	return status == W_EXITCODE(127, 0) && !last_words->text[0] ? -ENOENT : -ECHILD;
}

int child_run(struct task_worker *worker, const struct child_spec *spec, struct child_result *ret,
	      struct error *error)
{
	struct child *child = calloc(1, sizeof(*child));
	/* A cancel hands `owned` to the worker. `child` then lasts until this task next waits. */
	CLEANUP(child_freep) struct child *owned = child;

	if (!child)
		return -ENOMEM;
	TRY(prepare(child, spec));

	int r = TASK_CALL(worker, &owned, .what = "a program", .run = run, .abort = abort_run,
			  .release = child_freep, .grace = 3 * CHILD_GRACE);
	pthread_mutex_lock(&child->mutex);
	ret->last_words = last_line_quote(&child->errors, spec->secret);
	pthread_mutex_unlock(&child->mutex);

	if (r == -ECANCELED || r == -ENOMEM)
		return r;
	if (r == -EFBIG)
		return FAIL(error, r, "%s printed more than %zu bytes.", spec->name,
			    spec->output_limit);
	if (r < 0)
		return FAIL(error, r == -ENOENT ? r : -ECHILD, "cannot run %s: %s.", spec->name,
			    strerror(-r));
	TRY(check_status(spec->name, child->process.status, &ret->last_words, error));
	ret->output = TAKE(child->output);
	return 0;
}
