/* What comes from the broker is only noted, so a flood of it takes no memory. */
#include <strings.h>

#include "base/log.h"
#include "mqtt/visit.h"

#define PRESSES_MAX 8

int commands_subscribe(struct visit *visit)
{
	TRY(link_subscribe(visit->link, visit->topics.snap, visit->error));
	TRY(link_subscribe(visit->link, visit->topics.snapshots, visit->error));
	if (!visit->settings->discovery)
		return 0;
	return link_subscribe(visit->link, visit->topics.birth, visit->error);
}

static void press(struct visit *visit)
{
	if (visit->presses < PRESSES_MAX) {
		visit->presses++;
		task_event_set(&visit->pressed);
	} else if (!visit->is_flooded) {
		visit->is_flooded = true;
		log_warning("MQTT: %d presses are waiting for the camera, and more are ignored.",
			    PRESSES_MAX);
	}
}

void commands_receive(const char *topic, const char *text, void *arg)
{
	struct visit *visit = arg;
	bool is_on = strcasecmp(text, "ON") == 0;

	if (text_equal(topic, visit->topics.snap) && strcasecmp(text, "PRESS") == 0) {
		press(visit);
	} else if (text_equal(topic, visit->topics.snapshots) &&
		   (is_on || strcasecmp(text, "OFF") == 0)) {
		visit->wants_snapshots = is_on;
		task_event_set(&visit->switched);
	} else if (text_equal(topic, visit->topics.birth) && text_equal(text, "online")) {
		feed_repeat(&visit->state);
	} else {
		log_debug("MQTT: \"%.32s\" on %s is no command.", text, topic);
	}
}

int snap_loop(void *arg)
{
	struct visit *visit = arg;

	for (;;) {
		struct error error = { 0 };
		struct picture picture;

		TRY(task_event_wait(&visit->pressed, "a press"));
		int r = service_snap(visit->service, NULL, &picture, &error);
		if (task_is_unwinding())
			return -ECANCELED;
		if (r < 0)
			log_warning("MQTT: a press came to nothing: %s", error_text(&error, r));
		if (--visit->presses == 0) {
			visit->pressed.is_set = false;
			visit->is_flooded = false;
		}
	}
}

int switch_loop(void *arg)
{
	static const char *const snapshot = "snapshot";
	struct visit *visit = arg;

	for (;;) {
		struct error error = { 0 };

		TRY(task_event_wait(&visit->switched, "the switch"));
		visit->switched.is_set = false;
		int r = visit->wants_snapshots
				? service_resume(visit->service, &snapshot, 1, &error)
				: service_cancel(visit->service, &snapshot, 1, &error);
		if (task_is_unwinding())
			return -ECANCELED;
		if (r < 0)
			log_warning("MQTT: the switch came to nothing: %s", error_text(&error, r));
	}
}
