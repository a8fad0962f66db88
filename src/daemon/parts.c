/* The wiring: which part gets which handles and which settings. */
#include "base/log.h"
#include "daemon/daemon.h"

static void on_stop_request(const char *why, void *events)
{
	log_info("Stopping: %s.", why);
	events_post(events, EVENT_STOPPING, 0, NULL, why);
}

static void on_delivered(const char *uplink, const struct picture *picture, void *events)
{
	events_post(events, EVENT_DELIVERED, picture->id, uplink, NULL);
}

/* Each member reports its own failure, as a problem or to whoever waits for it. */
static void open_group(struct task_group *group)
{
	*group = (struct task_group){ .supervises = true, .on_failure = tasks_ignore_failure };
	task_group_open(group);
}

int parts_make(struct daemon *daemon, struct config *config)
{
	struct camera *camera;

	open_group(&daemon->running);
	open_group(&daemon->promised);
	daemon->stop = (struct stop){ on_stop_request, .arg = &daemon->events };
	daemon->events = (struct events){ .watchers = LIST_EMPTY_AT(daemon->events.watchers) };
	daemon->commits = (struct commits){ &daemon->pipeline, LIST_EMPTY_AT(daemon->commits.all) };
	daemon->figures = (struct picture_figures){ .overdue_since = FOREVER };
	daemon->reloader =
		(struct reloader){ reload_apply, daemon, &daemon->promised, .stop = &daemon->stop };

	TRY(store_new(&config->store, &daemon->store));
	TRY(capture_new(&store_ledger(daemon->store)->clock, &daemon->capture));
	TRY(uplinks_new(daemon->store, on_delivered, &daemon->events, &daemon->uplinks));
	TRY(supervisor_new(&daemon->running, &daemon->stop, &daemon->supervisor));

	daemon->pipeline = (struct pipeline){
		daemon->capture,  daemon->store,     daemon->uplinks,
		&daemon->events,  &daemon->figures,  &daemon->stop,
		&daemon->running, &daemon->promised, .camera_name = NULL,
	};
	list_init(&daemon->pipeline.unnumbered);
	daemon->health = (struct health){
		daemon->capture,
		daemon->store,
		daemon->uplinks,
		daemon->supervisor,
		&daemon->stop,
		&daemon->figures,
		.started_at = task_now_ms(),
	};
	daemon->api = (struct api){
		daemon->store,	   daemon->uplinks,  daemon->supervisor,
		&daemon->pipeline, &daemon->commits, &daemon->reloader,
		&daemon->events,   &daemon->health,  &daemon->stop,
	};

	TRY(parts_prepare(daemon, config, NULL, &camera));
	parts_configure(daemon, config, NULL, camera);
	return 0;
}

void parts_free(struct daemon *daemon)
{
	task_group_end(&daemon->running);
	task_group_end(&daemon->promised);
	commits_clear(&daemon->commits);
	supervisor_free(daemon->supervisor);
	uplinks_free(daemon->uplinks);
	capture_free(daemon->capture);
	store_free(daemon->store);
	rereader_close(&daemon->rereader);
	config_unref(daemon->config);
}

int parts_prepare(struct daemon *daemon, const struct config *config, const struct changes *changes,
		  struct camera **ret)
{
	*ret = NULL;
	TRY(uplinks_prepare(daemon->uplinks, config->uplinks, config->uplink_count));
	return !changes || changes_include(changes, "camera") ? camera_new(&config->camera, ret)
							      : 0;
}

void parts_configure(struct daemon *daemon, struct config *config, const struct changes *changes,
		     struct camera *camera)
{
	config_unref(daemon->config);
	refcount_ref(&config->refcount);
	daemon->config = config;

	daemon->pipeline.camera_name = config->file_name;
	daemon->health.name = config->name;
	daemon->health.schedule = &config->schedule;
	daemon->health.held_back = &config->held_back;
	capture_configure(daemon->capture, (struct capture_settings){
						   config->name, &config->edits, &config->light,
						   config->schedule.interval, &config->refcount });
	if (camera)
		capture_set_camera(daemon->capture, camera, &config->refcount);
	uplinks_configure(daemon->uplinks, config->uplinks, config->uplink_count, changes,
			  &config->refcount);
	jobs_configure(daemon);
}
