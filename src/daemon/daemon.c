/* The main task: start, wait for a reason to stop, stop in order. */
#include "daemon/daemon.h"

#include "base/log.h"
#include "base/tasks.h"
#include "base/units.h"
#include "buildinfo.h"
#include "control/control.h"
#include "control/listener.h"
#include "daemon/notify.h"
#include "daemon/reread.h"
#include "daemon/signals.h"
#include "daemon/summary.h"

/* Beyond the grace, what systemd is asked to allow for the rest of a stop. */
#define STOP_MARGIN (10 * SECOND)

struct daemon {
	const struct config *config; /* as it was at the start */
	struct rereader rereader;
	struct listener listener;
	struct notifier notifier;
	struct signals signals;
	struct service *service;
	struct control *control;
	struct error error;
};

static void announce(struct daemon *daemon)
{
	const struct service_settings *settings = &daemon->config->service;
	msec_t interval = settings->schedule.interval;
	char rhythm[64] = "pictures on request";
	struct status status;

	if (interval != INTERVAL_OFF)
		text_format(rhythm, sizeof(rhythm), "a picture every %s",
			    duration_format(interval).text);
	service_status(daemon->service, &status);
	log_info("%s is ready: camera %s, %s, stored in %s, %zu uplink%s.", PACKAGE_STRING,
		 status.camera.name, rhythm, settings->store.directory, settings->uplink_count,
		 plural((int64_t)settings->uplink_count));
	notifier_ready(&daemon->notifier);
}

/* A reload that a stop cuts short must not make camd pass for ready again. */
static void announce_reload(bool is_under_way, void *arg)
{
	struct daemon *daemon = arg;
	struct status status;

	service_status(daemon->service, &status);
	if (status.stopping)
		return;
	if (is_under_way)
		notifier_reloading(&daemon->notifier);
	else
		notifier_ready(&daemon->notifier);
}

static int run_summary(void *arg)
{
	struct daemon *daemon = arg;

	return summary_loop(daemon->service, &daemon->notifier);
}

static int serve(struct daemon *daemon)
{
	CLEANUP(task_endp) struct task *summary = NULL;

	int r = service_start(daemon->service, &daemon->error);
	if (r < 0)
		return r == -ESHUTDOWN ? 0 : r;
	TRY(control_start(daemon->listener.fd, daemon->service, &daemon->control));
	if (daemon->notifier.fd >= 0)
		TRY(task_spawn(
			&(struct task_spec){ .name = "systemd", .run = run_summary, .arg = daemon },
			&summary));
	signals_serve(&daemon->signals);
	announce(daemon);
	return service_await_stop_request(daemon->service);
}

/* The control socket goes last, because a commit's client is still waiting there. */
static int stop(struct daemon *daemon)
{
	notifier_stopping(&daemon->notifier,
			  service_settings(daemon->service)->grace + STOP_MARGIN);
	int r = service_stop(daemon->service);
	control_end(TAKE(daemon->control));
	return r;
}

static enum exit_status status_for(const struct ending *ending)
{
	if (ending->picture_lost)
		log_error("A picture that was promised has not been stored.");
	if (ending->poweroff)
		return EXIT_POWEROFF;
	return ending->picture_lost ? EXIT_PICTURE_LOST : EXIT_CLEAN;
}

/* The task has been named already, a second after its cancel. What is stored is safe as after a
 * kill. */
static void exit_regardless(const struct ending *ending)
{
	log_error("A task would not stop. camd exits without it.");
	_exit((int)status_for(ending) ?: EXIT_FAILED);
}

static int run_main(void *arg)
{
	struct daemon *daemon = arg;
	CLEANUP(service_freep) struct service *service = NULL;

	TRY(service_new(&daemon->config->service, &service));
	daemon->service = service;
	service_on_stuck(service, exit_regardless);
	service_set_reread(service, reread, &daemon->rereader);
	service_observe_reloads(service, announce_reload, daemon);
	TRY(signals_start(&daemon->signals, service));
	notifier_open(&daemon->notifier);

	int r = FINALLY(serve(daemon), stop(daemon));

	signals_stop(&daemon->signals);
	notifier_close(&daemon->notifier);
	rereader_close(&daemon->rereader);
	return r < 0 ? r : (int)status_for(service_ending(service));
}

enum exit_status daemon_run(struct config *config, const struct config_sources *sources)
{
	struct daemon daemon = {
		.config = config,
		.rereader.sources = sources,
		.listener = LISTENER_CLOSED,
	};

	attach_doors(config);
	log_name_tasks(tasks_current_name);
	signals_hold();
	int r = listener_open(&daemon.listener, config->socket, &daemon.error);
	if (r >= 0 && curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK)
		r = FAIL(&daemon.error, -EIO, "libcurl does not start.");
	/* The service gives shielded tasks their grace itself, while it can still serve them. */
	if (r >= 0)
		r = tasks_run(run_main, &daemon);
	listener_close(&daemon.listener);

	if (r >= 0)
		return (enum exit_status)r;
	log_error("%s", error_text(&daemon.error, r));
	return EXIT_FAILED;
}
