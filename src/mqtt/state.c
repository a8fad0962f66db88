/* The state topic: one JSON object, published when it changes. */
#include "api/views.h"
#include "mqtt/connection.h"

/* Home Assistant refuses a longer state. */
#define STATE_MAX 255

/* Home Assistant records every change, and a backlog that drains changes with each picture. */
#define PAUSE 250

/* The caller frees the text, which is NULL if memory ran out, now or for `value`. */
static char *format_json(const json_t *value)
{
	size_t length;
	char *line = value ? rpc_format(value, &length) : NULL;

	if (line)
		line[length - 1] = '\0';
	return line;
}

int publish_json(struct connection *connection, const char *topic, const json_t *value)
{
	CLEANUP(freep) char *text = format_json(value);

	return text ? link_publish_text(connection->link, topic, text, connection->error) : -ENOMEM;
}

static int add_problem(const char *problem, size_t topic_length, void *problems)
{
	(void)topic_length;
	/* The last connection's failure is still listed, but is over if this state arrives. */
	if (text_starts_with(problem, MQTT_SUBJECT))
		return 0;
	return view_append(problems, rpc_text(problem));
}

static json_t *summary(const json_t *problems)
{
	char text[STATE_MAX + 1];

	text_copy(text, sizeof(text), json_string_value(json_array_get(problems, 0)) ?: "OK");
	return json_string(text);
}

static json_t *backlogs(const struct status *status, json_int_t *sum)
{
	CLEANUP(json_decrefp) json_t *uplinks = json_object();

	for (size_t i = 0; i < status->uplink_count; i++) {
		const struct uplink_status *uplink = &status->uplinks[i];

		*sum += uplink->pending;
		if (json_object_set_new(uplinks, uplink->name, json_integer(uplink->pending)) < 0)
			return NULL;
	}
	return TAKE(uplinks);
}

/* NULL if memory ran out. */
static json_t *describe(const struct health *health)
{
	CLEANUP(json_decrefp) json_t *problems = json_array();
	struct status status;
	json_int_t backlog = 0;

	if (health_list_problems(health, add_problem, problems) < 0)
		return NULL;
	health_read_status(health, &status);

	json_t *uplinks = backlogs(&status, &backlog);
	json_t *taken = status.newest ? view_date(status.newest->taken) : json_null();
	bool is_on = status.snapshot_state == TASK_RUNNING || status.snapshot_state == TASK_FAILED;
	bool is_moving = status.motion && status.motion->state == MOTION_EVENT;
	return json_pack("{sb so sO sb so sI so sI sb so}", "healthy",
			 json_array_size(problems) == 0, "health", summary(problems), "problems",
			 problems, "snapshots", is_on, "last_picture", taken, "backlog", backlog,
			 "uplinks", uplinks, "free_bytes", (json_int_t)status.ledger->free_bytes,
			 "motion", is_moving, "zones",
			 view_zones(is_moving ? status.motion->zones.text : ""));
}

/* "online" comes last, or the state that the broker has kept would pass for the present one. */
static int announce(struct connection *connection, json_t **published)
{
	connection->state.is_wanted_again = false;
	if (connection->settings->discovery)
		TRY(discovery_publish(connection));
	json_decref(*published);
	*published = describe(connection->health);
	TRY(publish_json(connection, connection->topics.state, *published));
	TRY(link_publish_text(connection->link, connection->topics.availability, "online",
			      connection->error));
	task_event_set(&connection->announced);
	publication_repeat(&connection->picture);
	return 0;
}

/* The rest changes with each picture, and must not use up what is kept for requests and events. */
static enum rank rank_of_change(const json_t *state, const json_t *published)
{
	static const char *const events[] = { "healthy", "snapshots", "motion", "zones" };

	for (size_t i = 0; i < ARRAY_SIZE(events); i++)
		if (!json_equal(json_object_get(state, events[i]),
				json_object_get(published, events[i])))
			return RANK_URGENT;
	return RANK_LATEST;
}

static bool has_changed(struct connection *connection, const json_t *before)
{
	CLEANUP(json_decrefp) json_t *state = describe(connection->health);

	return !json_equal(state, before);
}

/* Returns 0 if there is nothing to do until the status changes or, where the budget has no room,
 * the claim fits. Otherwise 1. */
static int publish_change(struct connection *connection, struct claim *claim, json_t **published)
{
	CLEANUP(json_decrefp) json_t *state = describe(connection->health);

	if (json_equal(state, *published)) {
		claim_end(claim, 0);
		return 0;
	}
	CLEANUP(freep) char *text = format_json(state);
	if (!text)
		return -ENOMEM;

	int r = link_publish_if_room(connection->link, claim, rank_of_change(state, *published),
				     connection->topics.state, text, strlen(text),
				     connection->error);
	if (r == -EDQUOT)
		return has_changed(connection, state); /* while it waited for its turn */
	TRY(r);
	json_decref(*published);
	*published = TAKE(state);
	return 1;
}

int state_loop(void *arg)
{
	CLEANUP(json_decrefp) json_t *published = NULL;
	CLEANUP(claim_endp) struct claim claim = { 0 };
	struct connection *connection = arg;

	TRY(announce(connection, &published));
	for (;;) {
		int is_busy = connection->state.is_wanted_again
				      ? announce(connection, &published) ?: 1
				      : publish_change(connection, &claim, &published);

		TRY(is_busy);
		if (is_busy)
			TRY(task_sleep_ms(PAUSE, "the next state's turn"));
		else if (!connection->state.is_wanted_again)
			TRY(publication_wait(&connection->state, connection->health,
					     claim_is_waiting(&claim)
						     ? MIN(claim_wait(&claim), CLAIM_RECHECK)
						     : FOREVER));
	}
}
