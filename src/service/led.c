/* The LED's task: a flash for a stored picture, and a slow blink while there is a problem. */
#include "service/internal.h"

#define FLASH 100
#define BLINK 500

static int stop_at_first(const char *problem, void *arg)
{
	(void)problem;
	(void)arg;
	return -EALREADY;
}

static bool is_healthy(struct service *service)
{
	return service_list_problems(service, stop_at_first, NULL) >= 0;
}

static int pulse(struct line *led, msec_t length, const char *what, struct error *error)
{
	TRY(line_set(led, true, error));
	TRY(task_sleep_ms(length, what));
	TRY(line_set(led, false, error));
	return task_sleep_ms(length, what);
}

/* `shown` is how many pictures need no flash. */
static int show_state(struct service *service, struct line *led, uint64_t shown,
		      struct error *error)
{
	for (;;) {
		if (shown != service->shots.taken) {
			shown = service->shots.taken;
			TRY(pulse(led, FLASH, "the end of a flash", error));
		}
		if (!is_healthy(service))
			TRY(pulse(led, BLINK, "the next blink", error));
		else if (shown == service->shots.taken)
			TRY(task_event_wait(store_changed(service->store),
					    "a picture or a problem"));
	}
}

static int drive_led(struct service *service, struct error *error)
{
	uint64_t shown = service->shots.taken;
	struct line *led;

	TRY(line_open_output(&service->settings->led, service->led_worker, &led, error));
	unit_ready(&service->units[UNIT_LED]);
	return FINALLY(show_state(service, led, shown, error), line_close_and_wait(led));
}

int led_loop(void *arg, struct error *error)
{
	struct service *service = arg;
	CLEANUP(settings_unrefp)
	const struct service_settings *settings = settings_ref(service->settings);

	return error_about(error, drive_led(service, error), "LED on line %s", settings->led.name);
}
