#include "jobs/led.h"

#define FLASH 100
#define BLINK 500

static int stop_at_first(const char *problem, size_t topic_length, void *arg)
{
	(void)problem;
	(void)topic_length;
	(void)arg;
	return -EALREADY;
}

static int pulse(struct line *led, msec_t length, const char *what, struct error *error)
{
	TRY(line_set(led, true, error));
	TRY(task_sleep_ms(length, what));
	TRY(line_set(led, false, error));
	return task_sleep_ms(length, what);
}

/* `shown` is how many pictures need no flash. */
static int show_state(const struct led_handles *handles, struct line *led, uint64_t shown,
		      struct error *error)
{
	for (;;) {
		if (shown != handles->figures->taken) {
			shown = handles->figures->taken;
			TRY(pulse(led, FLASH, "the end of a flash", error));
		}
		if (health_list_problems(handles->health, stop_at_first, NULL) < 0)
			TRY(pulse(led, BLINK, "the next blink", error));
		else if (shown == handles->figures->taken)
			TRY(health_await_change(handles->health, "a picture or a problem"));
	}
}

static int drive_led(struct job *job, const struct led_handles *handles, struct error *error)
{
	uint64_t shown = handles->figures->taken;
	struct task_worker *worker;
	struct line *led;

	TRY(job_worker(job, "camd-led", &worker));
	TRY(line_open_output(handles->settings, worker, &led, error));
	job_ready(job);
	return FINALLY(show_state(handles, led, shown, error), line_close_and_wait(led));
}

static int run_led(struct job *job, void *arg, struct error *error)
{
	const struct led_handles *handles = arg;

	return error_about(error, drive_led(job, handles, error), "LED on line %s",
			   handles->settings->name);
}

const struct job_type led_job = { .run = run_led };
