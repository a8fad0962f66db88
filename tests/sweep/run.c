#include "run.h"

#include <inttypes.h>
#include <signal.h>
#include <sqlite3.h>
#include <sys/wait.h>

#include "../unit/support/fake-disk.h"
#include "../unit/support/jpeg.h"
#include "../unit/support/new-index.h"
#include "../unit/support/scratch.h"
#include "../unit/support/wrap.h"
#include "audit.h"
#include "base/tasks.h"
#include "caller.h"
#include "daemon/daemon.h"
#include "daemon/signals.h"
#include "memory.h"
#include "privacy.h"
#include "server.h"
#include "verdict.h"

#define CONFIG_FILE "camd.conf"

WRAP(task_run);

/* One life of the daemon. */
static struct life {
	void (*script)(void);
	bool is_swept; /* and not a history or a sequel */
	int (*main)(void *arg);
	struct stop *stop;
	bool is_signalled;
	bool hurry;
	bool is_ready;
	bool is_over;
	struct task_event signal;
	struct task_event ready_or_over;
} life;

/* The sweep's own tasks. No other thread may ask the runtime which task is current. */
static _Thread_local struct task *script_task;
static _Thread_local struct task *signal_task;

/* These stand in for daemon/signals.c. A real signal could not be aimed at one wait, and would
 * take Ctrl-C away from whoever runs the sweep. */

void signals_hold(void)
{
	signal(SIGPIPE, SIG_IGN);
}

int signals_start(struct signals *signals, struct stop *stop, struct pipeline *pipeline,
		  struct reloader *reloader)
{
	(void)signals;
	(void)pipeline;
	(void)reloader;
	life.stop = stop;
	return 0;
}

void signals_serve(struct signals *signals)
{
	(void)signals;
	life.is_ready = true;
	task_event_set(&life.ready_or_over);
}

void signals_stop(struct signals *signals)
{
	(void)signals;
	life.stop = NULL;
}

void run_signal(bool again)
{
	life.is_signalled = true;
	life.hurry |= again;
	task_event_pulse(&life.signal);
}

/* A signal comes between tasks, never while one is half way into a wait. */
static int deliver_signals(void *arg)
{
	(void)arg;
	for (;;) {
		if (life.stop && life.is_signalled)
			stop_request(life.stop, "SIGTERM", life.hurry);
		TRY(task_event_wait(&life.signal, "a signal"));
	}
}

bool run_is_script(void)
{
	return script_task && (task_current() == script_task || task_current() == signal_task);
}

bool run_is_over(void)
{
	return life.is_over;
}

bool run_pause(msec_t *waited)
{
	msec_t pause = *waited / 4 + 1;

	*waited += pause;
	return !life.is_over && *waited < PATIENCE && task_sleep_ms(pause, "a condition") == 0;
}

void run_expect(bool holds, const char *condition)
{
	REQUIRE(holds || fault_strikes().first, "expected %s", condition);
}

void run_tamper(const char *statements)
{
	sqlite3 *index;

	sqlite3_open(RUN_STORE "/index.db", &index);
	REQUIRE(sqlite3_exec(index, statements, NULL, NULL, NULL) == SQLITE_OK, "%s",
		sqlite3_errmsg(index));
	sqlite3_close(index);
}

static bool is_serving(void)
{
	return life.stop && !fault_strikes().hit_control && !is_stopping(life.stop) &&
	       !life.is_signalled;
}

/* A lock, a hold or a count that the fault left wrong would show here. */
static void require_recovery(void)
{
	narrate("The fault is lifted.");
	server_heal();
	REQUIRE(call("start", "'tasks':['uplink']") == OUTCOME_DONE, "the uplinks do not start");
	REQUIRE(EVENTUALLY(audit_archive_has_all()), "the queue does not drain by itself");
	REQUIRE(call("commit", "") == OUTCOME_DONE, "no picture can be taken any more");
	REQUIRE(call("flush", "'retry':true") == OUTCOME_DONE, "the queue cannot be flushed");
}

static int run_script(void *arg)
{
	(void)arg;
	TRY(task_event_wait(&life.ready_or_over, "the start"));
	if (life.is_ready)
		life.script();
	if (fault_lift() && is_serving() && life.is_swept)
		require_recovery();
	run_signal(false);
	return 0;
}

static int run_main(void *arg)
{
	struct task *script;

	/* This is the sweep's own work, which the fault must neither count nor spoil. */
	script_task = task_current();
	life.ready_or_over = (struct task_event){ 0 };
	life.signal = (struct task_event){ 0 };
	server_start();
	assert_ok(task_spawn(&(struct task_spec){ .name = "signals", .run = deliver_signals },
			     &signal_task));
	assert_ok(task_spawn(&(struct task_spec){ .name = "script", .run = run_script }, &script));
	script_task = script;

	int r = life.main(arg);

	fault_end();
	task_end(TAKE(signal_task));
	FOR_EACH_TASK (task)
		REQUIRE(task == tasks_main() || task == script, "%s has outlived the daemon",
			task_inspect(task).name);
	life.is_over = true;
	task_event_set(&life.ready_or_over);
	callers_hang_up();
	REQUIRE(task_join(script) == 0, "the script was cut short");
	task_unref(TAKE(script_task));
	callers_end();
	server_stop();
	return r;
}

int wrap_task_run(const struct task_options *options, int (*run)(void *arg), void *arg)
{
	struct task_options virtual = *options;

	virtual.virtual_clock = true;
	life.main = run;
	return real_task_run(&virtual, run_main, arg);
}

static void write_config(const struct scenario *scenario, unsigned port)
{
	char source[64] = "pattern";
	char text[1024];

	if (scenario->has_http_camera)
		text_format(source, sizeof(source), "http://127.0.0.1:%u/camera", port);
	text_format(
		text, sizeof(text),
		"[daemon]\nsocket = " RUN_SOCKET "\n"
		"[store]\ndirectory = " RUN_STORE "\n"
		"[camera]\nsource = %s\nresolution = 32x32\n"
		"[snapshot]\ninterval = off\n"
		"[uplink nas]\nurl = http://127.0.0.1:%u/nas/{id}\ntimeout = 20s\ntoken = t\n"
		"[uplink web]\nurl = http://127.0.0.1:%u/web/{id}\ntimeout = 20s\nmode = latest\n"
		"%s",
		source, port, port, scenario->settings ?: "");
	scratch_write(CONFIG_FILE, text);
}

static void write_frame(const struct blob *jpeg)
{
	CLEANUP(fclosep) FILE *file = fopen(RUN_FRAME, "we");

	assert_true(file && fwrite(jpeg->data, jpeg->size, 1, file) == 1);
}

static void on_report(bool is_mistake, const char *message, void *arg)
{
	(void)is_mistake;
	(void)arg;
	narrate("configuration: %s", message);
}

static enum exit_status live(void (*script)(void), bool is_swept)
{
	static const struct config_sources sources = { CONFIG_FILE, .report = on_report };
	CLEANUP(config_unrefp) struct config *config = NULL;

	life = (struct life){ .script = script, .is_swept = is_swept };
	int r = config_load(&sources, &config);
	REQUIRE(r != -EINVAL, "a sound configuration was blamed, so camd would not be restarted");

	enum exit_status status = r < 0 ? EXIT_FAILED : daemon_run(config, &sources);
	fault_end();
	narrate("camd exits with %d.", status);
	return status;
}

static void check_status(const struct scenario *scenario, enum exit_status status)
{
	struct strikes strikes = fault_strikes();

	REQUIRE(status == EXIT_CLEAN || (status == EXIT_SLEEP && scenario->sleeps) ||
			(status == EXIT_FAILED && strikes.hit_memory && !life.is_ready) ||
			(status == EXIT_PICTURE_LOST &&
			 (strikes.ended_grace || scenario->loses_commits)),
		"that exit status has no cause");
}

static void check_descriptors(const struct scenario *scenario, uint64_t before)
{
	uint64_t leaked = open_descriptors() & ~before;

	REQUIRE(__builtin_popcountll(leaked) <= scenario->keeps_socket,
		"descriptors were left open: mask %#" PRIx64, leaked);
	for (; leaked; leaked &= leaked - 1)
		close(__builtin_ctzll(leaked));
}

void run_scenario(const struct scenario *scenario, struct point point)
{
	CLEANUP(blob_unrefp) struct blob *jpeg = jpeg_make((struct recipe){ .size = { 16, 16 } });

	/* A script may have set these. */
	unsetenv("STATE_DIRECTORY");
	unsetenv("RUNTIME_DIRECTORY");
	scratch_remove(RUN_STORE);
	scratch_remove(RUN_DROP_IN);
	write_frame(jpeg);
	fake_disk_reset();
	if (!scenario->sweeps_start || scenario->history)
		new_index_write(RUN_STORE "/index.db");
	verdict_reset();
	privacy_reset(scenario->is_masked);
	audit_reset(scenario->deletes_archived);
	fault_prepare(point);
	write_config(scenario, server_open(jpeg));

	uint64_t descriptors = open_descriptors();
	memory_mark();
	if (scenario->history)
		REQUIRE(live(scenario->history, false) == EXIT_CLEAN, "the earlier run failed");
	if (scenario->meanwhile)
		scenario->meanwhile();
	if (scenario->sweeps_start)
		fault_arm();
	enum exit_status status = live(scenario->script, true);

	check_status(scenario, status);
	REQUIRE(waitpid(-1, NULL, WNOHANG) < 0, "a program was not reaped");
	REQUIRE(!scratch_exists(RUN_SOCKET), "the socket was left behind");
	if (life.is_ready)
		audit_no_temporary_files();
	if (scenario->sequel)
		REQUIRE(live(scenario->sequel, false) == EXIT_CLEAN, "the later run failed");
	server_close();

	memory_check();
	check_descriptors(scenario, descriptors);
	privacy_check();
	audit_store(status == EXIT_PICTURE_LOST || scenario->loses_commits ||
		    fault_strikes().hit_shielded || fault_strikes().hit_memory);
}
