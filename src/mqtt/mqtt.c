/* One visit to the broker. When it fails, the service starts the next. */
#include "mqtt/mqtt.h"

#include "base/log.h"
#include "mqtt/visit.h"

const bool mqtt_is_built = true;

static int watch_link(void *arg)
{
	struct visit *visit = arg;

	return link_await_loss(visit->link, visit->error);
}

/* Each has a task, so that a hung camera or a stuck disk holds up only what needs it. */
static const struct task_spec duties[] = {
	{ "mqtt:link", .run = watch_link },	 { "mqtt:state", .run = state_loop },
	{ "mqtt:picture", .run = picture_loop }, { "mqtt:snap", .run = snap_loop },
	{ "mqtt:switch", .run = switch_loop },
};

static void on_end(void *arg)
{
	struct visit *visit = arg;

	task_event_set(&visit->tried);
	task_event_set(&visit->broken);
}

static int run_duties(struct visit *visit, struct task_group *group)
{
	TRY(commands_subscribe(visit));
	for (size_t i = 0; i < ARRAY_SIZE(duties); i++) {
		struct task_spec spec = duties[i];

		spec.arg = visit;
		spec.release = on_end;
		TRY(task_group_spawn(group, &spec, NULL));
	}
	/* Only then, so that the pauses grow between visits that each end at the picture. */
	TRY(task_event_wait(&visit->tried, "the first messages"));
	if (visit->works)
		service_door_is_open(visit->service);
	/* A duty that a user cancels ends the connection, as one that fails does. */
	return task_event_wait(&visit->broken, "its tasks") ?: -ECANCELED;
}

static int pay_visit(struct visit *visit)
{
	CLEANUP(link_closep) struct link *link = NULL;
	const struct login login = { visit->settings, visit->topics.device,
				     visit->topics.availability, "offline" };

	TRY(link_open(&login, commands_receive, visit, &link, visit->error));
	log_debug(MQTT_SUBJECT " %s: connected as %s.", visit->settings->url, login.client_id);
	visit->link = link;

	TASK_GROUP(group, .on_failure = tasks_ignore_failure);
	return task_group_close(&group, run_duties(visit, &group));
}

int mqtt_run(struct service *service, const void *settings, struct error *error)
{
	struct visit visit = { .service = service, .settings = settings, .error = error };

	topics_init(&visit.topics, settings, service_settings(service));
	return error_about(error, pay_visit(&visit), MQTT_SUBJECT " %s", visit.settings->url);
}
