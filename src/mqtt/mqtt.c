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

struct crew {
	struct task *tasks[ARRAY_SIZE(duties)];
};

static void crew_end(struct crew *crew)
{
	for (size_t i = 0; i < ARRAY_SIZE(duties); i++)
		if (crew->tasks[i])
			task_cancel_once(crew->tasks[i]);
	for (size_t i = 0; i < ARRAY_SIZE(duties); i++)
		task_endp(&crew->tasks[i]);
}

static void on_end(void *arg)
{
	struct visit *visit = arg;

	task_event_set(&visit->tried);
}

static int serve(struct visit *visit)
{
	CLEANUP(crew_end) struct crew crew = { 0 };

	TRY(commands_subscribe(visit));
	for (size_t i = 0; i < ARRAY_SIZE(duties); i++) {
		struct task_spec spec = duties[i];

		spec.arg = visit;
		spec.release = on_end;
		TRY(task_spawn(&spec, &crew.tasks[i]));
	}
	/* Only then, so that the pauses grow between visits that each end at the picture. */
	TRY(task_event_wait(&visit->tried, "the first messages"));
	if (visit->works)
		service_door_is_open(visit->service);
	return task_gather(crew.tasks, ARRAY_SIZE(duties));
}

static int pay_visit(struct visit *visit)
{
	CLEANUP(link_closep) struct link *link = NULL;
	const struct login login = { visit->settings, visit->topics.device,
				     visit->topics.availability, "offline" };

	TRY(link_open(&login, commands_receive, visit, &link, visit->error));
	log_debug(MQTT_SUBJECT " %s: connected as %s.", visit->settings->url, login.client_id);
	visit->link = link;
	return serve(visit);
}

int mqtt_run(struct service *service, const void *settings, struct error *error)
{
	struct visit visit = { .service = service, .settings = settings, .error = error };

	topics_init(&visit.topics, settings, service_settings(service));
	return error_about(error, pay_visit(&visit), MQTT_SUBJECT " %s", visit.settings->url);
}
