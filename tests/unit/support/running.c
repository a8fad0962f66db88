#include "running.h"

struct daemon *running;

static const struct config_sources sources = { .file = CONFIG_FILE };

static char problems[2048];

const char *running_configuration(const char *settings)
{
	static char text[1024];

	text_format(text, sizeof(text),
		    "[camera]\nsource = pattern\nresolution = 32x32\n"
		    "[store]\ndirectory = store\nmin_free = none\n"
		    "[snapshot]\ninterval = off\n%s",
		    settings);
	return text;
}

static void ignore_timer(struct task_timer *timer)
{
	(void)timer;
}

void running_start(const char *settings)
{
	static struct daemon daemon;

	running_stop();
	daemon = (struct daemon){ .rereader.sources = &sources,
				  .notifier.fd = -1,
				  .cleanup_limit.fire = ignore_timer };
	running = &daemon;
	assert_ok(parts_make(running, (struct config *)LOAD(running_configuration(settings))));
	assert_ok(daemon_start(running));
}

void running_stop(void)
{
	if (!running)
		return;
	assert_ok(daemon_stop(running));
	running_free();
}

void running_free(void)
{
	parts_free(TAKE(running));
	assert_ok(task_wait_idle());
}

int running_wait(const char *task, struct commit_outcome *ret, struct error *error)
{
	return is_commit_name(task) ? commit_wait(&running->commits, task, ret, error)
				    : supervisor_wait(running->supervisor, task, error);
}

int running_flush(struct params params, struct error *error)
{
	return api_invoke(&running->api, "flush", params, error);
}

const struct status *running_status(void)
{
	static struct status status;

	health_read_status(&running->health, &status);
	return &status;
}

static int add_problem(const char *problem, size_t topic_length, void *arg)
{
	(void)topic_length;
	(void)arg;
	text_append(problems, sizeof(problems), "%s\n", problem);
	return 0;
}

const char *running_problems(void)
{
	problems[0] = '\0';
	assert_ok(health_list_problems(&running->health, add_problem, NULL));
	return problems;
}

void running_cancel(const char *task)
{
	assert_ok(supervisor_cancel(running->supervisor, &task, 1, "by a test",
				    &(struct error){ 0 }));
}

void running_resume(const char *task)
{
	assert_ok(
		supervisor_start(running->supervisor, &task, 1, "by a test", &(struct error){ 0 }));
}
