/* Commits, and the queue behind them: outages, cancels and flushes. */
#include "audit.h"
#include "caller.h"
#include "run.h"
#include "scenarios.h"
#include "server.h"

static void commit(void)
{
	warm_up_and_arm();
	EXPECT(call("commit", "'note':'kept','progress':true") == DONE);
	EXPECT(call("commit", "'no_wait':true") == DONE);
	EXPECT(call("wait", "'task':'commit:3'") == DONE);
}

static void commit_overtakes(void)
{
	warm_up();
	server_plan(ROUTE_NAS, SERVER_HANGS, 1);
	EXPECT(call("snap", "") == DONE);
	EXPECT(EVENTUALLY(server_hanging()));
	fault_arm();
	server_plan(ROUTE_WEB, 503, 1);
	EXPECT(call("commit", "'progress':true") == DONE);
	EXPECT(EVENTUALLY(archive_has(2)));
}

static void outage(void)
{
	warm_up_and_arm();
	server_plan(ROUTE_NAS, 503, 2);
	server_plan(ROUTE_WEB, SERVER_HANGS, 1);
	EXPECT(call("snap", "") == DONE);
	EXPECT(EVENTUALLY(archive_has(2) && server_answered(ROUTE_WEB, 2, SERVER_WELL)));
}

static void cancel_and_start(void)
{
	warm_up();
	server_plan(ROUTE_NAS, SERVER_HANGS, 1);
	EXPECT(call("snap", "") == DONE);
	EXPECT(EVENTUALLY(server_hanging()));
	fault_arm();
	EXPECT(call("cancel", "'tasks':['uplink','snapshot']") == DONE);
	EXPECT(call("flush", "") == OUTCOME_FAILED);
	EXPECT(call("start", "'tasks':['uplink:nas','snapshot']") == DONE);
	EXPECT(EVENTUALLY(archive_has(2)));
}

static void flush(void)
{
	warm_up();
	server_plan(ROUTE_NAS, 413, 2);
	EXPECT(call("commit", "") == DONE);
	EXPECT(call("commit", "") == DONE);
	fault_arm();
	server_plan(ROUTE_NAS, 503, 1);
	EXPECT(call("flush", "'progress':true") == OUTCOME_FAILED);
	server_plan(ROUTE_NAS, 413, 1);
	EXPECT(call("flush", "'retry':true") == OUTCOME_FAILED);
	EXPECT(call("flush", "'uplink':'nas'") == DONE);
}

static void resend_and_forget(void)
{
	warm_up();
	leave_debts();
	fault_arm();
	EXPECT(call("resend", "'uplink':'nas'") == DONE);
	audit_excuse_web();
	EXPECT(call("forget", "'uplink':'web'") == DONE);
}

const struct scenario queue_scenarios[] = {
	{ "commit", .script = commit },
	{ "commit-overtakes", .script = commit_overtakes },
	{ "outage", .script = outage },
	{ "cancel-and-start", .script = cancel_and_start },
	{ "flush", .script = flush },
	{ "resend-and-forget", .script = resend_and_forget },
	{ 0 },
};
