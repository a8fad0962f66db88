/* The task "mqtt". The broker's port is known only once it listens, so a reload switches MQTT on.
 * The broker has to outlast camd, so these scripts check the recovery and stop camd themselves. */
#include "../mqtt/tiny-broker.h"
#include "../unit/support/scratch.h"
#include "base/tasks.h"
#include "caller.h"
#include "run.h"
#include "scenarios.h"
#include "verdict.h"

#define DROP_IN "camd.conf.d/mqtt.conf"

/* The virtual clock does not wait for a packet that the kernel has yet to deliver. */
static bool dawdle(void)
{
	nanosleep(&(struct timespec){ .tv_nsec = 20000 }, NULL);
	return false;
}

#define SOON(condition) EVENTUALLY((condition) || dawdle())

static bool has_pictures(unsigned count)
{
	return broker_count("/image") >= count;
}

static void switch_on(void)
{
	char text[256];

	text_format(
		text, sizeof(text),
		"[mqtt]\nurl = mqtt://127.0.0.1:%u\ntopic = t\nkeepalive = 5s\nshrink_to = 1200\n",
		broker_start());
	scratch_write(DROP_IN, text);
	EXPECT(call("commit", "") == DONE);
	EXPECT(call("reload", "") == DONE);
	EXPECT(SOON(has_pictures(1)));
}

/* Unless the fault has cancelled the task itself, it comes back whatever befell its children. */
static bool has_recovered(void)
{
	if (!SOON(has_pictures(1) || !task_find("mqtt")))
		return run_is_over();

	unsigned before = broker_count("/image");
	broker_send("t/snap", "PRESS");
	return SOON(has_pictures(before + 1) || !task_find("mqtt")) || run_is_over();
}

static void finish(void)
{
	broker_hang(false);
	if (fault_lift()) {
		/* A failure that has struck already may take a moment to end the visit. */
		REQUIRE(has_recovered() || has_recovered(), "MQTT does not recover");
	}
	run_signal(false);
	REQUIRE(EVENTUALLY(run_is_over()), "camd does not stop");
	broker_stop();
	scratch_remove(DROP_IN);
}

static void mqtt_visit(void)
{
	switch_on();
	EXPECT(call("cancel", "'tasks':['mqtt']") == DONE);
	EXPECT(SOON(!broker_is_connected()));
	fault_arm();
	EXPECT(call("start", "'tasks':['mqtt']") == DONE);
	EXPECT(SOON(has_pictures(1)));
	broker_send("t/snap", "PRESS");
	EXPECT(SOON(has_pictures(2)));
	broker_send("t/snapshots/set", "OFF");
	EXPECT(SOON(!task_find("snapshot")));
	broker_send("t/snapshots/set", "ON");
	EXPECT(SOON(task_find("snapshot")));
	finish();
}

static void mqtt_outage(void)
{
	switch_on();
	fault_arm();
	broker_hang(true);
	broker_send("homeassistant/status", "online");
	EXPECT(SOON(!broker_is_connected()));
	broker_hang(false);
	EXPECT(SOON(has_pictures(1)));
	broker_hang_up();
	EXPECT(SOON(broker_is_connected()));
	finish();
}

const struct scenario mqtt_scenarios[] = {
	{ "mqtt", .script = mqtt_visit },
	{ "mqtt-outage", .script = mqtt_outage },
	{ 0 },
};
