#include "gpio/line.h"

#include <fcntl.h>
#include <sys/epoll.h>

#include "base/process.h"
#include "gpio/lookup.h"

#define CALL_TIMEOUT (10 * SECOND)

/* A cancel waits for the line to close, so this is short. */
#define CLOSE_TIMEOUT 250

/* `closing` closes the line and frees it. Being part of the line, it cannot fail for want of
 * memory. It runs after every other call on the line, so those need no reference of their own. */
struct line {
	struct task_job closing;
	struct task_event *closed; /* of a task that waits for that, or NULL */
	struct task_worker *worker;
	char chip_name[GPIO_NAME_MAX + 1];
	char name[GPIO_NAME_MAX + 1];
	bool is_active_high;
	enum bias bias;

	/* Set on the worker. */
	struct chip *chip;
	bool is_driven;
	/* Readable when the chip's descriptor is. libev holds on to what it has watched until that
	 * is closed, so it is given this one, which can be closed on its own thread. */
	int epoll_fd;
};

struct step_call {
	struct line *line;
	int (*step)(struct line *line, struct error *error);
	struct error error;
};

/* On the worker */

static int describe_failure(int r, const char *verb, struct error *error)
{
	if (r == -EBUSY)
		return FAIL(error, r, "the line is in use. gpioinfo shows by what.");
	if (r < 0)
		return FAIL(error, r, "cannot %s the line: %s. Check its chip.", verb,
			    strerror(-r));
	return r;
}

static int watch(struct line *line, unsigned offset)
{
	return chip_watch(line->chip, offset, line->bias);
}

static int drive(struct line *line, unsigned offset)
{
	return chip_drive(line->chip, offset, !line->is_active_high);
}

/* A line that was just given back stays busy while a starting program has its descriptor. */
static int request(struct line *line, int (*take)(struct line *line, unsigned offset),
		   const char *verb, struct error *error)
{
	int offset = line_lookup(line->chip_name, line->name, &line->chip, error);
	TRY(offset);

	int r = take(line, (unsigned)offset);
	if (r == -EBUSY) {
		process_await_starts();
		r = take(line, (unsigned)offset);
	}
	return describe_failure(r, verb, error);
}

static int take_input(struct line *line, struct error *error)
{
	int level = request(line, watch, "watch", error);
	TRY(level);

	int fd = chip_edge_fd(line->chip);
	line->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
	if (line->epoll_fd < 0 || fcntl(fd, F_SETFL, O_NONBLOCK) < 0 ||
	    epoll_ctl(line->epoll_fd, EPOLL_CTL_ADD, fd,
		      &(struct epoll_event){ .events = EPOLLIN }) < 0)
		return last_error();
	return level == line->is_active_high;
}

static int take_output(struct line *line, struct error *error)
{
	TRY(request(line, drive, "set", error));
	line->is_driven = true;
	return 0;
}

static int read_level(struct line *line, struct error *error)
{
	int level = describe_failure(chip_get(line->chip), "read", error);

	return level < 0 ? level : level == line->is_active_high;
}

static int activate(struct line *line, struct error *error)
{
	return describe_failure(chip_set(line->chip, line->is_active_high), "set", error);
}

static int deactivate(struct line *line, struct error *error)
{
	return describe_failure(chip_set(line->chip, !line->is_active_high), "set", error);
}

static int step_run(void *arg)
{
	struct step_call *call = arg;

	return call->step(call->line, &call->error);
}

static int close_run(void *arg)
{
	struct line *line = arg;

	/* Many chips keep driving a line that has been given back. */
	if (line->is_driven)
		ignore_result(chip_set(line->chip, !line->is_active_high));
	chip_close(line->chip);
	return 0;
}

/* On the loop's thread */

static void close_release(void *arg)
{
	struct line *line = arg;

	if (line->closed)
		task_event_set(line->closed);
	closep(&line->epoll_fd);
	free(line);
}

static int run_step(struct line *line, int (*step)(struct line *line, struct error *error),
		    struct error *error)
{
	struct step_call call = { line, .step = step };

	int r = WAIT_FOR_MS(CALL_TIMEOUT, TASK_CALL(line->worker, &call, .what = "the GPIO chip",
						    .run = step_run));
	if (r == -ETIME)
		return FAIL(error, -ETIMEDOUT, LINE_NO_ANSWER);
	if (r < 0 && r != -ECANCELED)
		*error = call.error;
	return r;
}

static int open_line(const struct line_settings *settings, enum bias bias,
		     int (*take)(struct line *line, struct error *error),
		     struct task_worker *worker, struct line **ret, struct error *error)
{
	/* Each try would leave one more call in the worker's queue. */
	if (task_worker_stuck_for(worker) >= CALL_TIMEOUT)
		return FAIL(error, -ETIMEDOUT, LINE_NO_ANSWER);

	CLEANUP(line_closep) struct line *line = calloc(1, sizeof(*line));
	if (!line)
		return -ENOMEM;
	line->worker = worker;
	text_copy(line->chip_name, sizeof(line->chip_name), settings->chip ?: "");
	text_copy(line->name, sizeof(line->name), settings->name);
	line->is_active_high = settings->active == ACTIVE_HIGH;
	line->bias = bias;
	line->epoll_fd = -1;

	int r = run_step(line, take, error);
	if (r >= 0)
		*ret = TAKE(line);
	return r;
}

int line_open_input(const struct line_settings *settings, enum bias bias,
		    struct task_worker *worker, struct line **ret, struct error *error)
{
	if (bias == BIAS_AUTO)
		bias = settings->active == ACTIVE_LOW ? BIAS_PULL_UP : BIAS_PULL_DOWN;
	return open_line(settings, bias, take_input, worker, ret, error);
}

int line_open_output(const struct line_settings *settings, struct task_worker *worker,
		     struct line **ret, struct error *error)
{
	return open_line(settings, BIAS_NONE, take_output, worker, ret, error);
}

void line_close(struct line *line)
{
	if (!line)
		return;
	line->closing =
		(struct task_job){ "the GPIO chip", close_run, line, .release = close_release };
	task_worker_post(line->worker, &line->closing);
}

int line_close_and_wait(struct line *line)
{
	struct task_event closed = { 0 };

	line->closed = &closed;
	line_close(line);
	int r = WAIT_FOR_MS(CLOSE_TIMEOUT, task_event_wait(&closed, "the GPIO chip"));
	if (!closed.is_set)
		line->closed = NULL;
	return r == -ETIME ? 0 : r;
}

int line_get(struct line *line, struct error *error)
{
	return run_step(line, read_level, error);
}

int line_set(struct line *line, bool active, struct error *error)
{
	return run_step(line, active ? activate : deactivate, error);
}

int line_await_edge(struct line *line, const char *what)
{
	return task_wait_fd(line->epoll_fd, TASK_READABLE, what);
}

int line_read_edge(struct line *line, struct edge *ret)
{
	return chip_read_edge(line->chip, ret);
}
