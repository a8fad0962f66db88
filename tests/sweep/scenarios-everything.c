/* Masks, motion, profiles, a series, its film, hooks and a data budget, all in use at once. However
 * the fault has left things, the next start must finish the work unasked. */
#include "../unit/support/scratch.h"
#include "audit.h"
#include "base/tasks.h"
#include "caller.h"
#include "panel.h"
#include "privacy.h"
#include "run.h"
#include "scenarios.h"
#include "server.h"
#include "verdict.h"

#define TOLD_IDS "told-ids"
#define EVENT_IS_OVER "event-is-over"

/* "aside" gets the film, and a smaller copy of each event's best picture. */
static void switch_all_on(void)
{
	char settings[1024];

	text_format(
		settings, sizeof(settings),
		"%s[profile dusk]\ncamera.quality = 50\n"
		"[network]\nbudget = 1GB/day\n"
		"[film a]\nevery = series\nonly = request, motion\nuplinks = aside\n"
		"width = %d\nfps = 4\nlength = 1s\n"
		"[uplink aside]\nurl = http://127.0.0.1:%u/aside/\nmethod = POST\ntimeout = 20s\n"
		"only = motion, film\nper_event = best\nwidth = 32\n"
		"[hook ids]\non = stored\ncommand = echo $CAMD_ID >>" TOLD_IDS "\n"
		"[hook end]\non = motion_end\ncommand = : >" EVENT_IS_OVER "\n",
		MOTION_SETTINGS, PRIVACY_FILM_SIDE, server_port());
	scratch_write(RUN_DROP_IN, settings);
	EXPECT(call("reload", "") == DONE);
}

/* The profile changes in the middle of an event. The series has two pictures before any fault. */
static void everything(void)
{
	install_ffmpeg();
	scratch_write(TOLD_IDS, "");
	scratch_remove(EVENT_IS_OVER);
	EXPECT(call("series", "'action':'start','series':'a'") == DONE);
	warm_up();
	switch_all_on();
	EXPECT(call("commit", "") == DONE);
	ignore_result(task_sleep_ms(2 * SECOND, "the frames from before"));

	fault_arm();
	EXPECT(panel_press(100));
	EXPECT(call("profile", "'profile':'dusk'") == DONE);
	EXPECT(call("commit", "'note':'at dusk'") == DONE);
	EXPECT(EVENTUALLY(scratch_exists(EVENT_IS_OVER)));
	EXPECT(call("series", "'action':'stop'") == DONE);
	EXPECT(EVENTUALLY(server_aside_count() == 2));
}

static void note_file(const char *path, void *arg)
{
	(void)arg;
	audit_stored(strtoll(strrchr(path, '/') + 1, NULL, 10));
}

static void note_what_the_hook_was_told(void)
{
	CLEANUP(fclosep) FILE *file = fopen(TOLD_IDS, "re");

	for (char line[32]; file && fgets(line, sizeof(line), file);)
		audit_stored(strtoll(line, NULL, 10));
}

static void finish_the_work(void)
{
	note_what_the_hook_was_told();
	scratch_walk(RUN_STORE "/pictures", note_file, NULL);
	call("series", "'action':'stop'");
	REQUIRE(EVENTUALLY(audit_archive_has_all()), "a picture never reaches the archive");
	REQUIRE(EVENTUALLY(privacy_has_film_from("aside")), "the film never reaches its server");
	REQUIRE(scratch_walk(RUN_STORE "/films", NULL, NULL) == 2,
		"the store does not have just one film, and the file of its facts");
}

const struct scenario everything_scenarios[] = {
	{ "everything", everything, .settings = "[camera]\nresolution = 64x64\n" PRIVACY_MASK,
	  .sequel = finish_the_work, .is_masked = true },
	{ 0 },
};
