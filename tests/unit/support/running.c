#include "running.h"

struct service *running;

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

void running_start(const char *settings)
{
	struct error error = { 0 };

	running_stop();
	assert_ok(service_new(&LOAD(running_configuration(settings))->service, &running));
	assert_ok(service_start(running, &error));
}

void running_stop(void)
{
	if (!running)
		return;
	assert_ok(service_stop(running));
	service_free(TAKE(running));
	assert_ok(task_wait_idle());
}

const struct status *running_status(void)
{
	static struct status status;

	service_status(running, &status);
	return &status;
}

static int add_problem(const char *problem, void *arg)
{
	(void)arg;
	text_append(problems, sizeof(problems), "%s\n", problem);
	return 0;
}

const char *running_problems(void)
{
	problems[0] = '\0';
	assert_ok(service_list_problems(running, add_problem, NULL));
	return problems;
}

void running_cancel(const char *task)
{
	assert_ok(service_cancel(running, &task, 1, &(struct error){ 0 }));
}

void running_resume(const char *task)
{
	assert_ok(service_resume(running, &task, 1, &(struct error){ 0 }));
}
