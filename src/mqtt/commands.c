/* What comes from the broker is only noted, so a flood of it takes no memory. */
#include <strings.h>

#include "base/log.h"
#include "mqtt/connection.h"

#define PRESSES_MAX 8

int commands_subscribe(struct connection *connection)
{
	TRY(link_subscribe(connection->link, connection->topics.snap, connection->error));
	TRY(link_subscribe(connection->link, connection->topics.snapshots, connection->error));
	if (!connection->settings->discovery)
		return 0;
	return link_subscribe(connection->link, connection->topics.birth, connection->error);
}

static void press(struct connection *connection)
{
	if (connection->presses < PRESSES_MAX) {
		connection->presses++;
		task_event_set(&connection->pressed);
	} else if (!connection->is_flooded) {
		connection->is_flooded = true;
		log_warning("MQTT: %d presses are waiting for the camera, and more are ignored.",
			    PRESSES_MAX);
	}
}

void commands_receive(const char *topic, const char *text, void *arg)
{
	struct connection *connection = arg;
	bool is_on = strcasecmp(text, "ON") == 0;

	if (text_equal(topic, connection->topics.snap) && strcasecmp(text, "PRESS") == 0) {
		press(connection);
	} else if (text_equal(topic, connection->topics.snapshots) &&
		   (is_on || strcasecmp(text, "OFF") == 0)) {
		connection->wants_snapshots = is_on;
		task_event_set(&connection->switched);
	} else if (text_equal(topic, connection->topics.birth) && text_equal(text, "online")) {
		publication_repeat(&connection->state);
	} else {
		log_debug("MQTT: \"%.32s\" on %s is no command.", text, topic);
	}
}

int snap_loop(void *arg)
{
	struct connection *connection = arg;

	for (;;) {
		struct error error = { 0 };

		TRY(task_event_wait(&connection->pressed, "a press"));
		int r = api_invoke(connection->api, "snap", (struct params){ 0 }, &error);
		if (task_is_unwinding())
			return -ECANCELED;
		if (r < 0)
			log_warning("MQTT: a press came to nothing: %s", error_text(&error, r));
		if (--connection->presses == 0) {
			connection->pressed.is_set = false;
			connection->is_flooded = false;
		}
	}
}

int switch_loop(void *arg)
{
	struct connection *connection = arg;

	for (;;) {
		struct error error = { 0 };

		TRY(task_event_wait(&connection->switched, "the switch"));
		connection->switched.is_set = false;
		int r = api_invoke(connection->api,
				   connection->wants_snapshots ? "start" : "cancel",
				   (struct params){ .tasks = { 1, { "snapshot" } } }, &error);
		if (task_is_unwinding())
			return -ECANCELED;
		if (r < 0)
			log_warning("MQTT: the switch came to nothing: %s", error_text(&error, r));
	}
}
