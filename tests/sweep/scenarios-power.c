/* A waking that ends in sleep. camd only asks for that, and nobody here acts on it. */
#include "../unit/support/scratch.h"
#include "../unit/support/wrap.h"
#include "caller.h"
#include "power/board.h"
#include "run.h"
#include "scenarios.h"

WRAP(board_survey);
WRAP(clock_is_synchronized);

static _Atomic bool has_ntp;

/* camd would wait for NTP by the real uptime, which the virtual clock does not move. */
bool wrap_clock_is_synchronized(void)
{
	return has_ntp || real_clock_is_synchronized();
}

/* Whoever runs the sweep is logged in to the real board. */
void wrap_board_survey(const char *root, struct board *ret)
{
	(void)root;
	real_board_survey(".", ret);
}

static void power_sleep(void)
{
	setenv("STATE_DIRECTORY", scratch_path("notes").text, true);
	setenv("RUNTIME_DIRECTORY", scratch_path("notes").text, true);
	scratch_remove("notes");
	scratch_write("notes/sleep", "");
	scratch_write("boot/stay-on", "");
	scratch_write(RUN_DROP_IN, "[snapshot]\ninterval = 366d\n"
				   "[power]\nsleep = yes\nawake_limit = 1s\nalarm_command = true");
	has_ntp = true;
	warm_up();
	fault_arm();
	EXPECT(call("reload", "") == DONE);
	EXPECT(call("stay-awake", "'duration':'0'") == DONE);
	EXPECT(call("status", "") == DONE);
	scratch_remove("boot");
	EXPECT(EVENTUALLY(run_is_over()));
	EXPECT(scratch_exists("notes/wake"));
	scratch_write("boot/stay-on", "");
	has_ntp = false;
}

const struct scenario power_scenarios[] = {
	{ "sleep", power_sleep, .sleeps = true },
	{ 0 },
};
