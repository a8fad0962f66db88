/* The protocols and the policy of uplinks. Where the audit could not follow, as with a picture that
 * is shrunk or expires, a reload adds the third uplink "aside". */
#include "../unit/support/scratch.h"
#include "caller.h"
#include "ftp-server.h"
#include "run.h"
#include "scenarios.h"
#include "server.h"

static void add_aside(const char *scheme, unsigned port, const char *keys)
{
	char text[256] = "[uplink aside]\n";

	if (scheme)
		text_append(text, sizeof(text), "url = %s://127.0.0.1:%u/aside/\n", scheme, port);
	text_append(text, sizeof(text), "%s", keys);
	scratch_write(RUN_DROP_IN, text);
	EXPECT(call("reload", "") == DONE);
}

static void uplink_backlog(void)
{
	warm_up();
	EXPECT(call("cancel", "'tasks':['uplink']") == DONE);
	for (int i = 0; i < 3; i++)
		EXPECT(call("snap", "") == DONE);
	fault_arm();
	EXPECT(call("start", "'tasks':['uplink']") == DONE);
	EXPECT(EVENTUALLY(server_answered(ROUTE_NAS, 4, SERVER_WELL)));
}

static void uplink_protocols(void)
{
	warm_up();
	fault_arm();
	EXPECT(call("doctor", "") == DONE);
	server_plan(ROUTE_NAS, 409, 1);
	EXPECT(call("commit", "'note':'with a note'") == DONE);
	EXPECT(EVENTUALLY(server_answered(ROUTE_NAS, 2, SERVER_WELL) &&
			  server_answered(ROUTE_WEB, 2, SERVER_WELL)));
}

/* The first picture is shrunk and sent as a form, and the second expires. */
static void uplink_policy(void)
{
	warm_up();
	add_aside("http", server_port(),
		  "form_field = f\nshrink_to = 2kB\nmin_interval = 2min\nexpire = 1ms\n"
		  "timeout = 20s");
	fault_arm();
	EXPECT(call("commit", "") == DONE);
	EXPECT(call("commit", "") == DONE);
	EXPECT(call("flush", "") == DONE);
	EXPECT(server_aside_count() == 1);
}

/* The first commit fits the budget. The second is turned away, until a reload raises it again. */
static void uplink_budget(void)
{
	warm_up();
	add_aside("http", server_port(),
		  "method = POST\nrate = 1MB/s\ndays = sun\nhours = 3:00..3:01");
	fault_arm();
	EXPECT(call("commit", "") == DONE);
	EXPECT(call("doctor", "") == DONE);
	EXPECT(call("status", "") == DONE);
	add_aside("http", server_port(), "method = POST\n[network]\nbudget = 1kB/day");
	EXPECT(call("commit", "") == DONE);
	EXPECT(server_aside_count() == 1);
	fault_lift();
	add_aside("http", server_port(), "method = POST");
}

static void uplink_width(void)
{
	warm_up();
	add_aside("http", server_port(), "method = POST\nwidth = 24\nheader = Title: {file}");
	fault_arm();
	EXPECT(call("doctor", "") == DONE);
	EXPECT(call("commit", "") == DONE);
	EXPECT(server_aside_count() == 1);
}

static void uplink_command(void)
{
	warm_up();
	scratch_remove("copy");
	add_aside(NULL, 0, "command = cp \"$CAMD_PATH\" copy");
	fault_arm();
	EXPECT(call("commit", "") == DONE);
	EXPECT(scratch_exists("copy"));
}

/* The server needs the loop, so it goes before camd does, and takes the uplink with it. */
static void leave_ftp_server(void)
{
	fault_lift();
	ftp_server_stop();
	scratch_remove(RUN_DROP_IN);
	call("reload", "");
}

static void uplink_ftp(void)
{
	warm_up();
	add_aside("ftp", ftp_server_start(), "mode = latest");
	ftp_server_refuse_rename();
	fault_arm();
	EXPECT(call("commit", "") == DONE);
	EXPECT(ftp_server_renames() == 2);
	leave_ftp_server();
}

static void uplink_ftp_archive(void)
{
	warm_up();
	add_aside("ftp", ftp_server_start(), "");
	fault_arm();
	EXPECT(call("commit", "") == DONE);
	EXPECT(ftp_server_renames() == 1);
	leave_ftp_server();
}

/* The archive's names are all another camera's, and a flush breaks off a transfer that hangs. */
static void uplink_taken_name(void)
{
	warm_up();
	server_take_names();
	fault_arm();
	EXPECT(call("commit", "") == DONE);
	server_plan(ROUTE_NAS, SERVER_HANGS, 1);
	EXPECT(call("snap", "") == DONE);
	EXPECT(EVENTUALLY(server_hanging()));
	EXPECT(call("flush", "") == DONE);
}

/* The store refuses a picture, and two uplinks get it from memory. */
static void uplink_from_memory(void)
{
	warm_up();
	scratch_remove("copy");
	add_aside(NULL, 0,
		  "command = cp \"$CAMD_PATH\" copy\nmode = latest\n[store]\nmin_free = 1000T");
	fault_arm();
	EXPECT(call("snap", "") == OUTCOME_FAILED);
	EXPECT(EVENTUALLY(scratch_exists("copy") && server_answered(ROUTE_WEB, 2, SERVER_WELL)));
	fault_lift();
	scratch_remove(RUN_DROP_IN);
	call("reload", "");
}

/* It gets as far as the handshake. */
static void uplink_sftp(void)
{
	warm_up();
	add_aside("sftp", ftp_server_start(), "user = me\npassword = p\nknown_hosts = none");
	EXPECT(call("cancel", "'tasks':['uplink:aside']") == DONE);
	fault_arm();
	EXPECT(call("commit", "") == DONE);
	leave_ftp_server();
}

/* It tells of health, and then of a problem. */
static void heartbeat(void)
{
	char text[128];

	warm_up();
	text_format(text, sizeof(text),
		    "[heartbeat]\nurl = http://127.0.0.1:%u/aside/\ninterval = 1min",
		    server_port());
	scratch_write(RUN_DROP_IN, text);
	fault_arm();
	EXPECT(call("reload", "") == DONE);
	EXPECT(EVENTUALLY(server_aside_count() == 1));
	EXPECT(call("cancel", "'tasks':['snapshot']") == DONE);
	EXPECT(EVENTUALLY(server_aside_count() >= 3));
	EXPECT(call("doctor", "") == DONE);
	fault_lift();
	call("start", "'tasks':['snapshot']");
}

const struct scenario uplink_scenarios[] = {
	{ "backlog", .script = uplink_backlog },
	{ "webdav-and-prusa", uplink_protocols,
	  .settings = "[uplink nas]\ntype = webdav\n[uplink web]\ntype = prusa\ntoken = t" },
	{ "s3-and-headers", uplink_protocols,
	  .settings = "[uplink nas]\ntype = s3\ntoken =\nuser = a\npassword = b\n"
		      "[uplink web]\nheader = A: b" },
	{ "uplink-policy", uplink_policy, .settings = "[camera]\nresolution = 64x64" },
	{ "uplink-width", uplink_width, .settings = "[camera]\nresolution = 64x64" },
	{ "budget", uplink_budget, .settings = "[network]\nbudget = 1GB/day" },
	{ "coarse-first", uplink_backlog,
	  .settings = "[uplink nas]\norder = spread\n[store]\nwhen_full = thin" },
	{ "heartbeat", .script = heartbeat },
	{ "uplink-command", .script = uplink_command },
	{ "from-memory", .script = uplink_from_memory, .loses_commits = true },
	{ "taken-name", .script = uplink_taken_name },
	{ "ftp", .script = uplink_ftp },
	{ "ftp-archive", .script = uplink_ftp_archive },
	{ "sftp", .script = uplink_sftp },
	{ 0 },
};
