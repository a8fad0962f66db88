/* The main task: start, wait for a reason to stop, and stop in order. */
#include "daemon/daemon.h"

#include "base/log.h"
#include "base/units.h"
#include "buildinfo.h"
#include "control/control.h"
#include "daemon/parts.h"
#include "daemon/summary.h"

/* Cancelled tasks end at once. This is only so that a bug cannot keep camd from exiting. */
#define CLEANUP_LIMIT (2 * SECOND)

static int open_doors(struct daemon *daemon, struct task **summary);
static void announce_grace(struct daemon *daemon, msec_t grace);
static void cancel_shielded(struct daemon *daemon);
static int close_store(struct daemon *daemon, msec_t grace_ends);

static int serve(struct daemon *daemon)
{
	CLEANUP(task_endp) struct task *summary = NULL;

	int r = daemon_start(daemon) ?: open_doors(daemon, &summary);
	if (r < 0)
		return r == -ESHUTDOWN ? 0 : r;
	return task_event_wait(&daemon->stop.requested, "a reason to stop");
}

static int run_camd(struct daemon *daemon)
{
	TRY(signals_start(&daemon->signals, &daemon->stop, &daemon->pipeline, &daemon->reloader));
	int r = FINALLY(serve(daemon), daemon_stop(daemon));

	/* The control socket goes last, because a commit's client is still waiting there. */
	control_end(daemon->control);
	signals_stop(&daemon->signals);
	return r;
}

/* The tasks that run are cancelled. Those that are shielded get the grace, and then a cancel too.
 * Nothing that a task can touch is closed before all have ended. */
int daemon_stop(struct daemon *daemon)
{
	msec_t grace = daemon->stop.skips_grace ? 0 : daemon->config->grace;
	msec_t grace_ends = task_now_ms() + grace;

	task_event_set(&daemon->stop.requested);
	supervisor_cancel_jobs(daemon->supervisor);
	task_group_cancel(&daemon->running);
	light_begin_grace(capture_light(daemon->capture), daemon->config->grace);

	announce_grace(daemon, grace);
	ignore_result(WAIT_WITHIN(&daemon->stop.grace, grace, tasks_drain()));
	hooks_close(&daemon->hooks);
	cancel_shielded(daemon);

	task_timer_set(&daemon->cleanup_limit, CLEANUP_LIMIT);
	task_group_end(&daemon->running);
	task_group_end(&daemon->promised);
	task_timer_set(&daemon->cleanup_limit, FOREVER);
	capture_stop(daemon->capture);
	budget_close(daemon->budget);
	return close_store(daemon, grace_ends);
}

int daemon_start(struct daemon *daemon)
{
	struct uplink_account accounts[UPLINKS_MAX];
	size_t count = daemon->config->uplink_count;

	/* A press must not go unseen while the disk is slow. */
	TRY(supervisor_resume(daemon->supervisor, "button"));
	uplinks_describe_accounts(daemon->config->uplinks, count, accounts);
	int r = WAIT_UNLESS_STOPPING(&daemon->stop, DISK_TIMEOUT, &daemon->error,
				     store_open(daemon->store, accounts, count, &daemon->error));
	if (r != -ETIME)
		TRY(r);
	budget_open(daemon->budget);
	TRY(power_recall(&daemon->power));
	return supervisor_resume(daemon->supervisor, NULL);
}

static void announce_ready(struct daemon *daemon)
{
	const struct config *config = daemon->active;
	msec_t interval = config->schedule.interval;
	char rhythm[64] = "pictures on request";

	if (interval != INTERVAL_OFF)
		text_format(rhythm, sizeof(rhythm), "a picture every %s",
			    duration_format(interval).text);
	log_info("%s is ready: camera %s, %s, stored in %s, %zu uplink%s.", PACKAGE_STRING,
		 capture_status(daemon->capture).name, rhythm, config->store.directory,
		 config->uplink_count, plural((int64_t)config->uplink_count));
	notifier_ready(&daemon->notifier);
}

static int run_summary(void *arg)
{
	struct daemon *daemon = arg;

	return summary_loop(&daemon->health, &daemon->notifier);
}

static int open_doors(struct daemon *daemon, struct task **summary)
{
	TRY(control_start(daemon->listener.fd, &daemon->api, &daemon->control));
	if (daemon->notifier.fd >= 0)
		TRY(task_spawn(&(struct task_spec){ "systemd", run_summary, .arg = daemon },
			       summary));
	signals_serve(&daemon->signals);
	announce_ready(daemon);
	return 0;
}

/* Names the shielded tasks in `ending`, and returns how many there are. */
static size_t list_shielded(struct ending *ending)
{
	ending->cut_count = 0;
	FOR_EACH_TASK (task) {
		struct task_info info = task_inspect(task);

		if (info.shielded && ending->cut_count < ARRAY_SIZE(ending->cut))
			text_copy(ending->cut[ending->cut_count++].text, TASK_NAME_SIZE, info.name);
	}
	return ending->cut_count;
}

/* Beyond the grace, what systemd is asked to allow for the rest of a stop. */
#define STOP_MARGIN (10 * SECOND)

static void announce_grace(struct daemon *daemon, msec_t grace)
{
	struct ending waiting;

	notifier_stopping(&daemon->notifier, daemon->config->grace + STOP_MARGIN);
	if (list_shielded(&waiting) > 0 && grace > 0)
		log_info("Waiting up to %s for %s%s.", duration_format(grace).text,
			 waiting.cut[0].text, waiting.cut_count > 1 ? " and others" : "");
}

static void cancel_shielded(struct daemon *daemon)
{
	if (list_shielded(&daemon->stop.ending) == 0)
		return;
	daemon->stop.skips_grace = true;
	daemon->stop.ending.picture_lost = daemon->pipeline.promises > 0;
	tasks_cancel_shielded();
}

/* What the store is given to close in when no grace is left. */
#define CLOSE_MINIMUM 250

/* What was stored is safe already. Closing only spares the next start some work. */
static int close_store(struct daemon *daemon, msec_t grace_ends)
{
	msec_t left = daemon->stop.skips_grace ? 0 : grace_ends - task_now_ms();

	int r = WAIT_WITHIN(&daemon->stop.grace, MAX(left, CLOSE_MINIMUM),
			    store_close(daemon->store) ?: budget_await_saved(daemon->budget));
	if (r == -ETIME)
		log_warning("Store %s: not waiting for the disk any longer.",
			    store_directory(daemon->store));
	task_event_set(&daemon->stop.ended);
	return r == -ETIME ? 0 : r;
}

static enum exit_status status_for(const struct ending *ending)
{
	if (ending->picture_lost)
		log_error("A picture that was promised has not been stored.");
	if (ending->poweroff)
		return EXIT_POWEROFF;
	if (ending->sleeps)
		return EXIT_SLEEP;
	return ending->picture_lost ? EXIT_PICTURE_LOST : EXIT_CLEAN;
}

/* The runtime has logged the name of the task that is stuck. What is stored is safe, as after a
 * kill. */
static void exit_regardless(struct task_timer *timer)
{
	log_error("A task would not stop. camd exits without it.");
	_exit((int)status_for(&CONTAINER_OF(timer, struct daemon, cleanup_limit)->stop.ending)
		      ?: EXIT_FAILED);
}

static int run_main(void *arg)
{
	struct daemon *daemon = arg;

	notifier_open(&daemon->notifier);
	int r = parts_make(daemon, TAKE(daemon->config)) ?: run_camd(daemon);
	notifier_close(&daemon->notifier);
	parts_free(daemon);
	return r;
}

enum exit_status daemon_run(struct config *config, const struct config_sources *sources)
{
	struct daemon daemon = {
		.config = config,
		.rereader.sources = sources,
		.listener = LISTENER_CLOSED,
		.cleanup_limit.fire = exit_regardless,
	};

	log_name_tasks(tasks_current_name);
	signals_hold();
	int r = listener_open(&daemon.listener, config->socket, &daemon.error);
	if (r >= 0 && curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK)
		r = FAIL(&daemon.error, -EIO, "libcurl does not start.");
	if (r >= 0)
		r = tasks_run(run_main, &daemon);
	listener_close(&daemon.listener);

	if (r >= 0)
		return status_for(&daemon.stop.ending);
	log_error("%s", error_text(&daemon.error, r));
	return EXIT_FAILED;
}
