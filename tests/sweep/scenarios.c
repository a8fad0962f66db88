/* The list of all scenarios, and the steps that their scripts share. */
#include "scenarios.h"

#include <sys/stat.h>

#include "../unit/support/scratch.h"
#include "buildinfo.h"
#include "caller.h"
#include "server.h"

static const struct scenario *const tables[] = {
	daemon_scenarios, capture_scenarios,	motion_scenarios,  film_scenarios,
	power_scenarios,  queue_scenarios,	control_scenarios, catalog_scenarios,
	uplink_scenarios, everything_scenarios,
#ifdef HAVE_MHD
	web_scenarios,
#endif
#ifdef HAVE_MOSQUITTO
	mqtt_scenarios,
#endif
};

const struct scenario *scenario_at(size_t index)
{
	FOR_EACH_CASE (table, tables)
		for (const struct scenario *scenario = *table; scenario->name; scenario++)
			if (index-- == 0)
				return scenario;
	return NULL;
}

size_t scenario_count(void)
{
	size_t count = 0;

	while (scenario_at(count))
		count++;
	return count;
}

void warm_up(void)
{
	server_plan(ROUTE_NAS, 413, 1);
	EXPECT(call("commit", "") == DONE);
	EXPECT(call("flush", "") == DONE);
	EXPECT(call("wait", "'task':'commit:9'") == OUTCOME_FAILED);
}

void warm_up_and_arm(void)
{
	warm_up();
	fault_arm();
}

void leave_debts(void)
{
	EXPECT(call("cancel", "'tasks':['uplink']") == DONE);
	EXPECT(call("snap", "") == DONE);
}

void await_exit(void)
{
	EXPECT(EVENTUALLY(run_is_over()));
}

void stop_at_once(void)
{
	run_signal(false);
	await_exit();
}

bool archive_has(int64_t id)
{
	return server_answered(ROUTE_NAS, id, SERVER_WELL);
}

void install_ffmpeg(void)
{
	scratch_write("ffmpeg", "#!/bin/sh\nexec cat\n");
	chmod("ffmpeg", 0755);
}
