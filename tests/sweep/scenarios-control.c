/* The control socket: what clients ask about camd, and clients that misbehave. */
#include "base/tasks.h"
#include "base/text.h"
#include "caller.h"
#include "panel.h"
#include "run.h"
#include "scenarios.h"
#include "server.h"

static void commit_earlier(void)
{
	server_plan(ROUTE_WEB, 503, ALWAYS);
	EXPECT(call("commit", "") == DONE);
}

static void control(void)
{
	EXPECT(call("wait", "'task':'commit:1'") == DONE);
	fault_arm();
	EXPECT(call("status", "") == DONE);
	EXPECT(call("tasks", "") == DONE);
	EXPECT(call("wait", "'task':'commit:1'") == DONE);
	EXPECT(call("wait", "'task':'snapshot','timeout_ms':10") == OUTCOME_TIMED_OUT);
}

static void watch(void)
{
	warm_up_and_arm();
	struct caller *watcher = send_request("watch", "");
	server_plan(ROUTE_NAS, 503, 1);
	EXPECT(call("commit", "") == DONE);
	EXPECT(call("flush", "") == DONE);
	run_signal(false);
	EXPECT(await_answer(watcher) == DONE);
	await_exit();
}

static void doctor(void)
{
	warm_up_and_arm();
	EXPECT(call("doctor", "") == DONE);
}

static void bad_requests(void)
{
	static char overlong[RPC_MAX_MESSAGE + 100];

	fault_arm();
	struct caller *caller = send_text(
		"nonsense\n"
		"[{\"jsonrpc\":\"2.0\",\"method\":\"cancel\"},7,"
		"{\"jsonrpc\":\"2.0\",\"id\":\"an id that is not short\",\"method\":\"dance\"}]\n");
	EXPECT(await_answer(caller) == RPC_PARSE_ERROR);
	EXPECT(await_answer(caller) == RPC_METHOD_NOT_FOUND);
	memset(overlong, 'x', sizeof(overlong) - 1);
	EXPECT(await_answer(send_text(overlong)) == RPC_INVALID_REQUEST);
}

static bool client_is_stuck(void)
{
	const struct task *client = task_find("client:1");

	return client && text_equal(task_inspect(client).waiting_on ?: "", "the client to read");
}

/* It asks and asks, and reads none of the answers. */
static void stuck_client(void)
{
	static char requests[40001];

	for (size_t i = 0; i + 1 < sizeof(requests); i++)
		requests[i] = i % 2 ? '\n' : '7';
	send_text(requests);
	EXPECT(EVENTUALLY(client_is_stuck()));
	fault_arm();
	EXPECT(call("tasks", "") == DONE);
	stop_at_once();
}

const struct scenario control_scenarios[] = {
	{ "control", control, .history = commit_earlier },
	{ "watch", .script = watch },
	{ "doctor", doctor, .settings = PANEL_SETTINGS },
	{ "bad-requests", .script = bad_requests },
	{ "stuck-client", .script = stuck_client },
	{ 0 },
};
