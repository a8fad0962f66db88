/* What a reload does. All that can fail comes first, and then the change is one step. */
#include "base/log.h"
#include "base/units.h"
#include "daemon/parts.h"

#define READ_LIMIT (20 * SECOND)

static int read_files(struct daemon *daemon, struct reloaded *outcome, struct config **ret,
		      struct error *error)
{
	int r = WAIT_UNLESS_STOPPING(&daemon->stop, READ_LIMIT, error,
				     reread(&daemon->rereader, daemon->config, outcome, ret));

	for (size_t i = 0; i < outcome->message_count; i++)
		log_line(outcome->messages[i].is_mistake ? LEVEL_ERROR : LEVEL_WARNING, "%s",
			 outcome->messages[i].text);
	if (r == -ETIME)
		return FAIL(error, -ETIMEDOUT,
			    "The configuration could not be read within %s. Check its disk.",
			    duration_format(READ_LIMIT).text);
	if (r == -EINVAL)
		return FAIL(error, r, "The configuration cannot be applied.");
	return r;
}

static bool concern_store(const struct changes *changes)
{
	for (size_t i = 0; i < changes->count; i++)
		if (text_starts_with(changes->sections[i].text, "uplink:") ||
		    text_starts_with(changes->sections[i].text, "film:"))
			return true;
	return changes_include(changes, "store");
}

/* The forecast has to come first, since the new limits begin to delete at once. */
static int forecast_retention(struct daemon *daemon, const struct config *config,
			      const struct proposal *proposal, struct forecast_lines *ret)
{
	struct forecast forecast = { 0 };
	struct error ignored;

	int r = store_is_stuck(daemon->store)
			? 0
			: WAIT_UNLESS_STOPPING(
				  &daemon->stop, DISK_TIMEOUT, &ignored,
				  store_forecast(daemon->store, proposal, &forecast, &ignored));
	forecast_describe(&forecast, &config->store, &config->limit_origins, false, ret);
	return r == -ECANCELED ? r : 0;
}

static int pause_jobs(struct daemon *daemon, const struct config *config,
		      const struct changes *changes)
{
	for (size_t i = 0; i < changes->count; i++)
		supervisor_pause(daemon->supervisor, changes->sections[i].text);
	if (config->profiles.count == 0)
		supervisor_retire(daemon->supervisor, "profile");
	if (!config_watches(config))
		supervisor_retire(daemon->supervisor, "motion");
	/* MQTT has the camera's name in its topics, and tells Home Assistant of a motion sensor. */
	if (!text_equal(config->name, daemon->config->name) ||
	    config_watches(config) != config_watches(daemon->config))
		supervisor_pause(daemon->supervisor, "mqtt");
	return supervisor_await_paused(daemon->supervisor);
}

static int apply(struct daemon *daemon, struct config *config, struct reloaded *outcome)
{
	const struct changes *changes = &outcome->changes;
	struct proposal proposal = { .settings = config->store,
				     .uplink_count = config->uplink_count };
	struct pending_settings pending = { 0 };

	uplinks_describe_accounts(config->uplinks, config->uplink_count, proposal.uplink_accounts);
	if (concern_store(changes))
		TRY(forecast_retention(daemon, config, &proposal, &outcome->retention));

	int r = pause_jobs(daemon, config, changes) ?: parts_prepare(daemon, config, &pending);
	if (r >= 0 && concern_store(changes))
		r = store_reconfigure(daemon->store, &config->store, proposal.uplink_accounts,
				      proposal.uplink_count);
	if (r >= 0)
		parts_configure(daemon, &pending, changes);
	else
		camera_free(pending.camera);
	/* A job that cannot be spawned shows as cancelled, and can be started. */
	ignore_result(supervisor_resume(daemon->supervisor, NULL));
	return r;
}

static void log_outcome(const struct reloaded *outcome)
{
	char list[512] = "";

	for (size_t i = 0; i < outcome->changes.count; i++)
		text_append(list, sizeof(list), "%s%s", i ? ", " : "",
			    outcome->changes.sections[i].text);
	log_info("Reloaded the configuration. Changed: %s.", list[0] ? list : "nothing");
	for (size_t i = 0; i < outcome->retention.count; i++)
		log_info("%s", outcome->retention.text[i]);
}

static int read_and_apply(struct daemon *daemon, struct reloaded *outcome, struct error *error)
{
	CLEANUP(config_unrefp) struct config *config = NULL;
	struct error ignored;

	TRY(read_files(daemon, outcome, &config, error));
	TRY(config ? apply(daemon, config, outcome) : -EINVAL);
	log_outcome(outcome);
	film_maker_retry(&daemon->film_maker);
	events_post(&daemon->events, EVENT_RELOADED, 0, NULL, NULL);
	/* The store names its own problems, and the new settings hold whatever it does. */
	ignore_result(WAIT_UNLESS_STOPPING(
		&daemon->stop, DISK_TIMEOUT, &ignored,
		store_refresh(daemon->store, &ignored)
			?: uplinks_retry(daemon->uplinks, NULL, false, &ignored)));
	return 0;
}

/* NULL if there is none. */
static const char *first_mistake(const struct reloaded *outcome)
{
	for (size_t i = 0; i < outcome->message_count; i++)
		if (outcome->messages[i].is_mistake)
			return outcome->messages[i].text;
	return NULL;
}

/* Whoever has only sent a signal must still learn that, say, a new mask is not in force. */
static void report_outcome(struct daemon *daemon, const struct reloaded *outcome, int result,
			   const struct error *error)
{
	struct problem *problem = &daemon->health.refused_reload;

	if (result >= 0)
		*problem = (struct problem){ 0 };
	else if (!is_stopping(&daemon->stop))
		FAIL(&problem->cause, 0,
		     "The last reload was refused, and the earlier settings hold until one "
		     "succeeds: %s",
		     first_mistake(outcome) ?: error_text(error, result));
	task_event_pulse(&daemon->figures.changed);
}

/* A reload that a stop cuts short must not make camd pass for ready again. */
int reload_apply(void *arg, struct reloaded *outcome, struct error *error)
{
	struct daemon *daemon = arg;

	if (!is_stopping(&daemon->stop))
		notifier_reloading(&daemon->notifier);
	int r = read_and_apply(daemon, outcome, error);
	report_outcome(daemon, outcome, r, error);
	if (!is_stopping(&daemon->stop))
		notifier_ready(&daemon->notifier);
	return r;
}
