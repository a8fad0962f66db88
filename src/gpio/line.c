#include "gpio/line.h"

#include <fcntl.h>
#include <sys/epoll.h>

#include "base/job.h"
#include "base/tasks.h"
#include "gpio/lookup.h"

#define PATIENCE (10 * SECOND)

/* A cancel waits for this, so it is short. */
#define CLOSE_PATIENCE 250

/* The line holds the job that closes and frees it. That cannot fail for want of memory, and as it
 * runs after every other job on the line, those need no reference of their own. */
struct line {
	struct job closing;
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
	int bell;
};

struct step_call {
	struct line *line;
	int (*step)(struct line *line, struct error *error);
	struct error error;
};

/* On the worker */

static int explain(int r, const char *verb, struct error *error)
{
	if (r == -EBUSY)
		return FAIL(error, r, "the line is in use. gpioinfo shows by what.");
	if (r < 0)
		return FAIL(error, r, "cannot %s the line: %s. Check its chip.", verb,
			    strerror(-r));
	return r;
}

static int take_input(struct line *line, struct error *error)
{
	int offset = line_lookup(line->chip_name, line->name, &line->chip, error);
	TRY(offset);
	int level = explain(chip_watch(line->chip, (unsigned)offset, line->bias), "watch", error);
	TRY(level);

	int fd = chip_edge_fd(line->chip);
	line->bell = epoll_create1(EPOLL_CLOEXEC);
	if (line->bell < 0 || fcntl(fd, F_SETFL, O_NONBLOCK) < 0 ||
	    epoll_ctl(line->bell, EPOLL_CTL_ADD, fd, &(struct epoll_event){ .events = EPOLLIN }) <
		    0)
		return last_error();
	return level == line->is_active_high;
}

static int take_output(struct line *line, struct error *error)
{
	int offset = line_lookup(line->chip_name, line->name, &line->chip, error);
	TRY(offset);
	TRY(explain(chip_drive(line->chip, (unsigned)offset, !line->is_active_high), "set", error));
	line->is_driven = true;
	return 0;
}

static int sense(struct line *line, struct error *error)
{
	int level = explain(chip_get(line->chip), "read", error);

	return level < 0 ? level : level == line->is_active_high;
}

static int activate(struct line *line, struct error *error)
{
	return explain(chip_set(line->chip, line->is_active_high), "set", error);
}

static int deactivate(struct line *line, struct error *error)
{
	return explain(chip_set(line->chip, !line->is_active_high), "set", error);
}

static int step_run(void *arg)
{
	struct step_call *call = arg;

	return call->step(call->line, &call->error);
}

static int close_run(struct job *job)
{
	struct line *line = (struct line *)job;

	/* Many chips keep driving a line that has been given back. */
	if (line->is_driven)
		ignore_result(chip_set(line->chip, !line->is_active_high));
	chip_close(line->chip);
	return 0;
}

/* On the loop's thread */

static void close_release(struct job *job)
{
	closep(&((struct line *)job)->bell);
}

static const struct job_type close_type = {
	.what = "the GPIO chip",
	.run = close_run,
	.release = close_release,
};

static int no_answer(struct error *error)
{
	return FAIL(error, -ETIMEDOUT, "the GPIO chip does not answer. Check its wiring.");
}

static int run_step(struct line *line, int (*step)(struct line *line, struct error *error),
		    struct error *error)
{
	struct step_call call = { line, .step = step };

	int r = WAIT_FOR_MS(
		PATIENCE, TASK_CALL(line->worker, &call, .what = "the GPIO chip", .run = step_run));
	if (r == -ETIME)
		return no_answer(error);
	if (r < 0 && r != -ECANCELED)
		*error = call.error;
	return r;
}

static int open_line(const struct line_settings *settings, enum bias bias,
		     int (*take)(struct line *line, struct error *error),
		     struct task_worker *worker, struct line **ret, struct error *error)
{
	/* Each try would leave one more job in the queue. */
	if (task_worker_stuck_for(worker) >= PATIENCE)
		return no_answer(error);

	CLEANUP(line_closep) struct line *line = job_new(&close_type, sizeof(*line));
	if (!line)
		return -ENOMEM;
	line->worker = worker;
	text_copy(line->chip_name, sizeof(line->chip_name), settings->chip ?: "");
	text_copy(line->name, sizeof(line->name), settings->name);
	line->is_active_high = settings->active == ACTIVE_HIGH;
	line->bias = bias;
	line->bell = -1;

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
	job_post(line->worker, &line->closing);
	job_unref(&line->closing);
}

int line_close_and_wait(struct line *line)
{
	CLEANUP(job_unrefp) struct job *closing = &line->closing;

	job_post(line->worker, closing);
	int r = WAIT_FOR_MS(CLOSE_PATIENCE, job_wait(closing));
	return r == -ETIME ? 0 : r;
}

int line_get(struct line *line, struct error *error)
{
	return run_step(line, sense, error);
}

int line_set(struct line *line, bool active, struct error *error)
{
	return run_step(line, active ? activate : deactivate, error);
}

int line_await_edge(struct line *line, const char *what)
{
	return task_wait_fd(line->bell, TASK_READABLE, what);
}

int line_read_edge(struct line *line, struct edge *ret)
{
	return chip_read_edge(line->chip, ret);
}
