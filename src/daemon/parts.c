/* The wiring: which part gets which handles and which settings. */
#include "daemon/parts.h"

#include "base/log.h"
#include "config/compare.h"

/* For a camera to start, or a light to be switched. */
#define SWITCH_MARGIN (2 * SECOND)

static void on_stop_request(const char *why, void *events)
{
	log_info("Stopping: %s.", why);
	events_post(events, EVENT_STOPPING, 0, NULL, why);
}

static void on_delivered(const char *uplink, const struct picture *picture, void *events)
{
	events_post_picture(events, EVENT_DELIVERED, picture, uplink);
}

static int switch_profile(void *arg)
{
	struct daemon *daemon = arg;
	struct pending_settings pending;

	TRY(parts_prepare(daemon, daemon->config, &pending));
	parts_configure(daemon, &pending, NULL);
	return 0;
}

/* Each member reports its own failure, as a problem or to whoever waits for it. */
static void open_group(struct task_group *group)
{
	*group = (struct task_group){ .supervises = true, .on_failure = tasks_ignore_failure };
	task_group_open(group);
}

/* These cannot fail, and come first so that parts_free() can follow any failure. */
static void init_state(struct daemon *daemon)
{
	open_group(&daemon->running);
	open_group(&daemon->promised);
	daemon->stop = (struct stop){ on_stop_request, .arg = &daemon->events };
	daemon->commits = (struct commits){ &daemon->pipeline, LIST_EMPTY_AT(daemon->commits.all) };
	daemon->events = (struct events){ LIST_EMPTY_AT(daemon->events.subscriptions) };
	daemon->figures = (struct picture_figures){ .overdue_since = FOREVER };
	daemon->heartbeat = (struct heartbeat_figures){ .due = FOREVER };
	daemon->profile_switch = (struct profile_switch){ switch_profile, .arg = daemon };
	daemon->reloader =
		(struct reloader){ reload_apply, daemon, &daemon->promised, .stop = &daemon->stop };
}

static int make_resources(struct daemon *daemon, const struct config *config)
{
	TRY(store_new(&config->store, &daemon->store));
	TRY(capture_new(&store_ledger(daemon->store)->clock, &daemon->capture));
	TRY(budget_new(&daemon->budget));
	TRY(uplinks_new(daemon->store, daemon->budget, on_delivered, &daemon->events,
			&daemon->uplinks));
	return supervisor_new(&daemon->running, &daemon->stop, &daemon->supervisor);
}

/* What the jobs keep across their restarts. */
static void wire_jobs(struct daemon *daemon)
{
	daemon->pipeline = (struct pipeline){
		.capture = daemon->capture,
		.store = daemon->store,
		.uplinks = daemon->uplinks,
		.events = &daemon->events,
		.figures = &daemon->figures,
		.stop = &daemon->stop,
		.running = &daemon->running,
		.promised = &daemon->promised,
		.unnumbered = LIST_EMPTY_AT(daemon->pipeline.unnumbered),
	};
	daemon->film_maker = (struct film_maker){
		.store = daemon->store,
		.events = &daemon->events,
		.changed = &daemon->figures.changed,
		.stop = &daemon->stop,
		.running = &daemon->running,
		.jobs = LIST_EMPTY_AT(daemon->film_maker.jobs),
	};
	daemon->power = (struct power){
		.store = daemon->store,
		.uplinks = daemon->uplinks,
		.pipeline = &daemon->pipeline,
		.film_maker = &daemon->film_maker,
		.supervisor = daemon->supervisor,
		.heartbeat = &daemon->heartbeat,
		.stop = &daemon->stop,
		.changed = &daemon->figures.changed,
		.planned = FOREVER,
	};
	daemon->hooks = (struct hooks){
		.events = &daemon->events,
		.health = &daemon->health,
		.supervisor = daemon->supervisor,
		.stop = &daemon->stop,
		.promised = &daemon->promised,
	};
}

static void wire_health(struct daemon *daemon)
{
	daemon->health = (struct health){
		.capture = daemon->capture,
		.store = daemon->store,
		.uplinks = daemon->uplinks,
		.supervisor = daemon->supervisor,
		.stop = &daemon->stop,
		.figures = &daemon->figures,
		.profile = &daemon->profile_switch.choice,
		.hooks = &daemon->hooks.list,
		.motion = &daemon->motion.figures,
		.film_jobs = &daemon->film_maker.jobs,
		.budget = daemon->budget,
		.film_request = &daemon->film_maker.request,
		.power = &daemon->power.figures,
		.heartbeat = &daemon->heartbeat,
		.started_at = task_now_ms(),
	};
}

static void wire_api(struct daemon *daemon)
{
	daemon->api = (struct api){
		.capture = daemon->capture,
		.store = daemon->store,
		.uplinks = daemon->uplinks,
		.supervisor = daemon->supervisor,
		.pipeline = &daemon->pipeline,
		.commits = &daemon->commits,
		.reloader = &daemon->reloader,
		.events = &daemon->events,
		.health = &daemon->health,
		.stop = &daemon->stop,
		.profile_switch = &daemon->profile_switch,
		.film_maker = &daemon->film_maker,
		.motion = &daemon->motion,
		.power = &daemon->power,
	};
}

int parts_make(struct daemon *daemon, struct config *config)
{
	struct pending_settings pending;

	init_state(daemon);
	TRY(make_resources(daemon, config));
	wire_jobs(daemon);
	wire_health(daemon);
	wire_api(daemon);
	TRY(parts_prepare(daemon, config, &pending));
	parts_configure(daemon, &pending, NULL);
	return 0;
}

void parts_free(struct daemon *daemon)
{
	task_group_end(&daemon->running);
	task_group_end(&daemon->promised);
	film_maker_clear(&daemon->film_maker);
	commits_clear(&daemon->commits);
	supervisor_free(daemon->supervisor);
	hooks_clear(&daemon->hooks);
	uplinks_free(daemon->uplinks);
	budget_free(daemon->budget);
	capture_free(daemon->capture);
	store_free(daemon->store);
	rereader_close(&daemon->rereader);
	config_unref(daemon->config);
}

int parts_prepare(struct daemon *daemon, struct config *config, struct pending_settings *ret)
{
	*ret = (struct pending_settings){
		config, .choice = profile_switch_choose(&daemon->profile_switch, &config->profiles)
	};
	struct config *active = config_under(config, ret->choice.current);

	/* New files may no longer name the controls that the last profile has set. */
	if (config != daemon->config && daemon->active != daemon->config)
		controls_undo(&active->camera.controls, &daemon->active->camera.controls);
	TRY(uplinks_prepare(daemon->uplinks, config->uplinks, config->uplink_count));
	TRY(hooks_prepare(&daemon->hooks, config->hooks, config->hook_count));
	if (daemon->active && !config_section_differs(daemon->active, active, "camera"))
		return 0;
	return camera_new(&active->camera, &ret->camera);
}

static const char *name_of(const struct profile *profile)
{
	return profile ? profile->name : PROFILE_NONE;
}

static msec_t time_to_get_ready(const struct config *config)
{
	const struct light_settings *light = &config->light;
	msec_t light_lead = light_switch_exists(light) && light->is_enabled ? light->lead : 0;

	return MAX(config->camera.warmup, light_lead) + SWITCH_MARGIN;
}

static struct duties add_duties(struct agenda *agenda, const struct config *config)
{
	bool watches = config->motion.is_enabled || config_has_motion_trigger(config);

	agenda->warmup = MAX(agenda->warmup, time_to_get_ready(config));
	return (struct duties){ &config->schedule, watches ? &config->motion.calendar : NULL };
}

static void configure_power(struct power *power, const struct config *config)
{
	struct agenda *agenda = &power->agenda;

	power->settings = &config->power;
	*agenda = (struct agenda){ .profiles = &config->profiles };
	agenda->plain = add_duties(agenda, config);
	for (size_t i = 0; i < config->profiles.count; i++)
		agenda->under[i] = add_duties(agenda, config->variants[i]);
}

static void configure_health(struct health *health, struct config *config,
			     const struct config *active)
{
	health->name = config->name;
	health->file_name = config->file_name;
	health->schedule = &active->schedule;
	health->profiles = &config->profiles;
	health->held_back = &config->held_back;
	health->store_settings = &config->store;
	health->traffic_plan = config_plan_traffic(config, clock_wall());
}

/* Takes over `camera`, which is NULL if the present one stays. */
static void configure_capture(struct daemon *daemon, struct camera *camera)
{
	struct config *config = daemon->config;
	const struct config *active = daemon->active;
	uint64_t view_number = capture_view_number(daemon->capture);

	capture_configure(daemon->capture,
			  (struct capture_settings){ config->name, &active->edits, &active->light,
						     active->schedule.interval, &config->refcount,
						     active->checks_lens,
						     active->schedule.calendar.location });
	/* A picture that is only in memory may lack a new mask. */
	if (capture_view_number(daemon->capture) != view_number)
		uplinks_drop_unstored(daemon->uplinks);
	if (camera)
		capture_set_camera(daemon->capture, camera, &config->refcount);
}

static void configure_hooks(struct hooks *hooks, struct config *config,
			    const struct changes *changes)
{
	struct hooks_settings settings = {
		.items = config->hooks,
		.count = config->hook_count,
		.facts = { config->file_name, config->store.directory, config->socket },
		.grace = config->grace,
		.config = &config->refcount,
	};

	hooks_configure(hooks, settings, changes);
}

/* Returns whether that is news: another profile, or the first choice among any. */
static bool take_choice(struct profile_switch *switcher, const struct pending_settings *pending)
{
	bool is_news = switcher->profiles ? !text_equal(name_of(pending->choice.current),
							name_of(switcher->choice.current))
					  : pending->config->profiles.count > 0;

	/* A forced profile that a reload has removed must not come back with its name. */
	if (!pending->choice.is_forced || pending->config->profiles.count == 0)
		switcher->forced[0] = '\0';
	switcher->profiles = &pending->config->profiles;
	switcher->choice = pending->choice;
	switcher->lead = time_to_get_ready(config_under(pending->config, pending->choice.next));
	return is_news;
}

void parts_configure(struct daemon *daemon, const struct pending_settings *pending,
		     const struct changes *changes)
{
	struct config *config = pending->config;
	const struct config *active = config_under(config, pending->choice.current);
	bool has_new_profile = take_choice(&daemon->profile_switch, pending);

	refcount_ref(&config->refcount);
	config_unref(daemon->config);
	daemon->config = config;
	daemon->active = active;

	daemon->pipeline.camera_name = config->file_name;
	daemon->film_maker.camera_name = config->file_name;
	daemon->api.films = (struct film_catalog){ config->films, config->film_count,
						   config->schedule.calendar.location };
	daemon->api.motion_settings = &active->motion;
	configure_health(&daemon->health, config, active);
	configure_capture(daemon, pending->camera);
	budget_configure(daemon->budget, &config->budget);
	uplinks_configure(daemon->uplinks, config->uplinks, config->uplink_count, changes,
			  &config->refcount);
	configure_hooks(&daemon->hooks, config, changes);
	configure_power(&daemon->power, config);
	jobs_configure(daemon);
	if (has_new_profile) {
		log_info("The profile is now %s.", name_of(pending->choice.current));
		events_post(&daemon->events, EVENT_PROFILE, 0, name_of(pending->choice.current),
			    NULL);
	}
}
