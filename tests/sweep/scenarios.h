/* What users do to camd. To sweep more code, write a script that reaches it, and add a line to the
 * table at the end of its file. A script goes on whatever the fault does to its calls; run.c then
 * checks that camd recovers, ends cleanly and has kept its promises. */
#pragma once

#include "run.h"

#define DONE OUTCOME_DONE

/* A button begins the events, and the detector looks at each frame but finds nothing. */
#define MOTION_SETTINGS                                          \
	"[button]\nchip = /dev/null\nline = 0\npress = motion\n" \
	"[motion]\nenabled = yes\nrate = 1\nmin_size = 100%\nbefore = 1s\nafter = 1s\n"

/* Each ends with an entry that has no name. */
extern const struct scenario capture_scenarios[];
extern const struct scenario catalog_scenarios[];
extern const struct scenario control_scenarios[];
extern const struct scenario daemon_scenarios[];
extern const struct scenario everything_scenarios[];
extern const struct scenario film_scenarios[];
extern const struct scenario motion_scenarios[];
extern const struct scenario mqtt_scenarios[];
extern const struct scenario power_scenarios[];
extern const struct scenario queue_scenarios[];
extern const struct scenario uplink_scenarios[];
extern const struct scenario web_scenarios[];

/* Counts through all that this build has. NULL after the last. */
const struct scenario *scenario_at(size_t index);
size_t scenario_count(void);

/* SQLite allocates thousands of times while it prepares the statements. The scenario
 * first-picture sweeps that, and the others are spared it by making picture 1 beforehand. */
void warm_up(void);

void warm_up_and_arm(void);

/* Takes a picture while the uplinks are cancelled. */
void leave_debts(void);

void await_exit(void);
void stop_at_once(void);

bool archive_has(int64_t id);

/* Puts a stand-in for ffmpeg into the scratch folder. Its film is the raw frames. */
void install_ffmpeg(void);
