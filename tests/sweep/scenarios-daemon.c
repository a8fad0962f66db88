/* Starting, reloading and stopping, and the jobs that come and go with a reload. */
#include "../unit/support/scratch.h"
#include "caller.h"
#include "panel.h"
#include "run.h"
#include "scenarios.h"
#include "server.h"

/* As if camd had been killed in the middle of picture 2. */
static void crash(void)
{
	run_tamper("UPDATE pictures SET settled = 0;"
		   "INSERT INTO pictures (id, taken, utc_offset, stamp, camera, path, bytes, cause,"
		   " note, committed) VALUES (2, 0, 0, 0, 'x', 'pictures/day/2.jpg', 9, '', '', 0);"
		   "INSERT INTO debts (picture, uplink) SELECT 2, id FROM uplinks");
	scratch_write(RUN_STORE "/pictures/day/.000000002.part", "half");
}

static void restart(void)
{
	EXPECT(EVENTUALLY(archive_has(1)));
}

static void first_picture(void)
{
	fault_arm();
	warm_up();
}

/* Each kind of part is replaced or added, under a commit that hangs at the old uplink. */
static void reload(void)
{
	warm_up();
	server_plan(ROUTE_NAS, SERVER_HANGS, 1);
	struct caller *committer = send_request("commit", "'progress':true");
	EXPECT(EVENTUALLY(server_hanging()));
	scratch_write(RUN_DROP_IN,
		      "[camera]\nquality = 50\n[uplink nas]\ntimeout = 21s\n"
		      "[store]\nmax_age = 1d\n[snapshot]\ndays = mon\n" PANEL_SETTINGS);
	fault_arm();
	EXPECT(call("reload", "") == DONE);
	EXPECT(await_answer(committer) == DONE);
}

static void reloads_in_a_row(void)
{
	scratch_write(RUN_DROP_IN, "[button]\nline = none\n[led]\nline = 2");
	fault_arm();
	struct caller *first = send_request("reload", "");
	struct caller *second = send_request("reload", "");
	EXPECT(call("reload", "") == DONE);
	EXPECT(await_answer(first) == DONE && await_answer(second) == DONE);
	scratch_write(RUN_DROP_IN, "[daemon]\nsocket = elsewhere");
	EXPECT(call("reload", "") == OUTCOME_FAILED);
}

/* One hook is added and one changed by a reload, one is cancelled, and one runs at the stop. */
static void hooks(void)
{
	warm_up();
	scratch_remove("ran");
	scratch_write(RUN_DROP_IN, "[hook a]\ncommand = false\n[hook b]\non = problem, stopping\n"
				   "command = touch ran");
	fault_arm();
	EXPECT(call("reload", "") == DONE);
	EXPECT(call("commit", "") == DONE);
	EXPECT(EVENTUALLY(scratch_exists("ran")));
	EXPECT(call("status", "") == DONE);
	EXPECT(call("cancel", "'tasks':['hook:a']") == DONE);
	stop_at_once();
}

static void shutdown_with_work(void)
{
	warm_up_and_arm();
	struct caller *committer = send_request("commit", "'progress':true");
	struct caller *snapper = send_request("snap", "'note':'late'");
	EXPECT(call("shutdown", "") == DONE);
	EXPECT(await_answer(committer) == DONE);
	EXPECT(await_answer(snapper) != NO_ANSWER);
	await_exit();
}

static void grace_runs_out(void)
{
	warm_up();
	server_plan(ROUTE_NAS, SERVER_HANGS, ALWAYS);
	struct caller *stored = send_request("commit", "'progress':true");
	EXPECT(EVENTUALLY(server_hanging() == 1));
	server_plan(ROUTE_CAMERA, SERVER_HANGS, ALWAYS);
	struct caller *lost = send_request("commit", "'progress':true");
	EXPECT(EVENTUALLY(server_hanging() == 2));
	fault_arm();
	run_signal(false);
	EXPECT(await_answer(stored) == DONE);
	EXPECT(await_answer(lost) == OUTCOME_CANCELLED);
	await_exit();
}

const struct scenario daemon_scenarios[] = {
	{ "start-and-stop", stop_at_once, .sweeps_start = true, .has_http_camera = true },
	{ "restart", restart, .history = leave_debts, .meanwhile = crash, .sweeps_start = true },
	{ "first-picture", .script = first_picture },
	{ "reload", .script = reload },
	{ "reloads-in-a-row", reloads_in_a_row, .settings = PANEL_SETTINGS },
	{ "hooks", hooks, .settings = "[hook a]\non = stored\ncommand = true" },
	{ "shutdown", shutdown_with_work, .keeps_socket = true },
	{ "grace-runs-out", grace_runs_out, .settings = "[daemon]\ngrace = 2s",
	  .has_http_camera = true, .loses_commits = true },
	{ 0 },
};
