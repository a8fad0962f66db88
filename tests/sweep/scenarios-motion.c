/* Motion events. */
#include "../unit/support/scratch.h"
#include "base/tasks.h"
#include "caller.h"
#include "panel.h"
#include "run.h"
#include "scenarios.h"
#include "server.h"

static void motion_event(void)
{
	EXPECT(call("cancel", "'tasks':['motion']") == DONE);
	warm_up();
	fault_arm();
	EXPECT(call("start", "'tasks':['motion']") == DONE);
	ignore_result(task_sleep_ms(3 * SECOND, "the frames from before"));
	EXPECT(panel_press(100));
	EXPECT(EVENTUALLY(server_answered(ROUTE_NAS, 3, SERVER_WELL)));
	EXPECT(call("list", "'best':true") == DONE);

	/* This event is ended by new settings, and the job by a cancel. */
	EXPECT(panel_press(100));
	scratch_write(RUN_DROP_IN, "[zone a]\nregion = 0,0 50%x50%");
	EXPECT(call("reload", "") == DONE);
	EXPECT(call("cancel", "'tasks':['motion']") == DONE);
	scratch_write(RUN_DROP_IN, "[motion]\nenabled = no\n[button]\npress = none");
	EXPECT(call("reload", "") == DONE);
}

const struct scenario motion_scenarios[] = {
	{ "motion", motion_event, .settings = MOTION_SETTINGS },
	{ 0 },
};
