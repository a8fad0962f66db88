/* Taking pictures: each trigger, each kind of camera, and each edit. */
#include "../unit/support/scratch.h"
#include "buildinfo.h"
#include "caller.h"
#include "panel.h"
#include "privacy.h"
#include "run.h"
#include "scenarios.h"
#include "server.h"

static void snapshot(void)
{
	EXPECT(EVENTUALLY(archive_has(1)));
	fault_arm();
	EXPECT(EVENTUALLY(archive_has(2)));
	EXPECT(call("cancel", "'tasks':['snapshot']") == DONE);
}

static void button_and_led(void)
{
	EXPECT(call("cancel", "'tasks':['button','led']") == DONE);
	warm_up_and_arm();
	EXPECT(call("start", "'tasks':['button','led']") == DONE);
	EXPECT(EVENTUALLY(panel_press(100)));
	EXPECT(EVENTUALLY(archive_has(2)));
	EXPECT(panel_press(3 * SECOND));
	EXPECT(EVENTUALLY(panel_is_lit()));
	EXPECT(call("cancel", "'tasks':['button','led']") == DONE);
	EXPECT(!panel_is_lit());
}

/* The panel's LED serves as the light. The reload takes it away while it is on. */
static void light_on_line(void)
{
	warm_up_and_arm();
	EXPECT(EVENTUALLY(!panel_is_lit()));
	EXPECT(call("snap", "") == DONE);
	EXPECT(panel_is_lit());
	scratch_write(RUN_DROP_IN, "[light]\nline = none\non = touch lit\noff = rm -f lit");
	EXPECT(call("reload", "") == DONE);
	EXPECT(call("commit", "") == DONE);
	EXPECT(!panel_is_lit() && scratch_exists("lit"));
	EXPECT(EVENTUALLY(!scratch_exists("lit")));
}

static void snap(void)
{
	warm_up_and_arm();
	struct caller *first = send_request("snap", "'note':'first'");
	EXPECT(call("snap", "'note':'second, with a longer note'") == DONE);
	EXPECT(await_answer(first) == DONE);
	EXPECT(call("flush", "") == DONE);
}

#ifdef HAVE_PNG
static void logo(void)
{
	static const char red_pixel[] =
		"\x89\x50\x4e\x47\x0d\x0a\x1a\x0a\x00\x00\x00\x0d\x49\x48\x44\x52\x00\x00"
		"\x00\x01\x00\x00\x00\x01\x08\x06\x00\x00\x00\x1f\x15\xc4\x89\x00\x00\x00"
		"\x0d\x49\x44\x41\x54\x78\x9c\x63\xf8\xcf\xc0\xf0\x1f\x00\x05\x00\x01\xff"
		"\x89\x99\x3d\x1d\x00\x00\x00\x00\x49\x45\x4e\x44\xae\x42\x60\x82";

	warm_up();
	scratch_write_bytes("logo.png", red_pixel, sizeof(red_pixel) - 1);
	fault_arm();
	EXPECT(call("snap", "") == DONE);
	EXPECT(call("snap", "") == DONE);
}
#endif

static void http_camera(void)
{
	warm_up_and_arm();
	server_plan(ROUTE_CAMERA, SERVER_BREAKS_OFF, 1);
	EXPECT(call("snap", "'note':'damaged'") == DONE);
	server_plan(ROUTE_CAMERA, 503, 1);
	EXPECT(call("snap", "'note':'busy'") == DONE);
	server_plan(ROUTE_CAMERA, 404, 1);
	EXPECT(call("snap", "'note':'refused'") == OUTCOME_FAILED);
}

/* The tenth is looked at, for whether it is flat. */
static void frozen_camera(void)
{
	warm_up();
	for (int i = 0; i < 8; i++)
		EXPECT(call("snap", "") == DONE);
	fault_arm();
	EXPECT(call("snap", "") == DONE);
}

static void hung_camera(void)
{
	warm_up_and_arm();
	server_plan(ROUTE_CAMERA, SERVER_HANGS, ALWAYS);
	struct caller *patient = send_request("snap", "'note':'patient'");
	EXPECT(EVENTUALLY(server_hanging()));
	EXPECT(call("snap", "'note':'hasty','timeout_ms':500") == OUTCOME_TIMED_OUT);
	EXPECT(await_answer(patient) == OUTCOME_FAILED);
}

/* The script cannot act while a program runs, since the virtual clock then stands still. */
static void program_camera(void)
{
	warm_up_and_arm();
	EXPECT(call("snap", "") == DONE);
	scratch_write("jam", "");
	EXPECT(call("snap", "") == OUTCOME_FAILED);
	scratch_remove("jam");
}

static void profiles(void)
{
	fault_arm();
	EXPECT(call("profile", "'profile':'dusk'") == DONE);
	EXPECT(call("snap", "") == DONE);
	EXPECT(call("reload", "") == DONE);
	EXPECT(call("profile", "'profile':'auto'") == DONE);
}

const struct scenario capture_scenarios[] = {
	{ "snapshot", snapshot, .settings = "[snapshot]\ninterval = 1min" },
	{ "button-and-led", button_and_led, .settings = PANEL_SETTINGS },
	{ "light", light_on_line, .settings = "[light]\nchip = /dev/null\nline = 1" },
	{ "snap", .script = snap },
	{ "turn", snap, .settings = "[camera]\nrotate = 90" },
	{ "mask", snap, .settings = PRIVACY_MASK, .is_masked = true },
	{ "crop", snap, .settings = "[camera]\ncrop = 0,0 50%x50%" },
#ifdef HAVE_CAPTIONS
	{ "caption", snap, .settings = "[overlay]\ntext = {camera} %T" },
	{ "live-caption", snap,
	  .settings = "[overlay]\ntext = {note} {file:/proc/sys/kernel/ostype}" },
#endif
#ifdef HAVE_PNG
	{ "logo", logo, .settings = "[overlay]\nlogo = logo.png" },
#endif
	{ "http-camera", http_camera, .has_http_camera = true },
	{ "frozen-camera", frozen_camera, .has_http_camera = true },
	{ "hung-camera", hung_camera, .has_http_camera = true },
	{ "program-camera", program_camera,
	  .settings = "[camera]\nsource = command\ncommand = test ! -e jam && cat " RUN_FRAME },
	{ "profiles", profiles,
	  .settings =
		  "[profile day]\nhours = always\ncamera.quality = 60\n[profile dusk]\ncamera.quality = 50\ncamera.user = me" },
	{ 0 },
};
