/* What camd writes down about its sleep, in the two folders that systemd gives the service.
 *
 *	$STATE_DIRECTORY/sleep      for the next boot
 *	$RUNTIME_DIRECTORY/sleep    for a restart of camd within this boot
 *	$RUNTIME_DIRECTORY/starts   while camd runs: how many runs before it have crashed
 *	$RUNTIME_DIRECTORY/wake     for systemd/camd-sleep: when the alarm is to ring
 *	$RUNTIME_DIRECTORY/refusal  from that script: why the board is still on
 *
 * All functions but the first block. */
#pragma once

#include "base/error.h"
#include "schedule/waking.h"

#define ALARM_COMMAND_MAX 1024

struct notes {
	struct waking waking;
	char alarm_command[ALARM_COMMAND_MAX + 1]; /* for a boot whose configuration is broken */
};

enum notes_for {
	NOTES_FOR_RESTART,
	NOTES_FOR_BOOT,
};

/* Whether camd runs as a service that has those folders. */
bool notes_have_place(void);

/* Reads this boot's notes, or else the last one's. Returns false, and zeroes *ret, if there are
 * none that are sound. */
bool notes_read(struct notes *ret);

MUST_CHECK int notes_write(const struct notes *notes, enum notes_for purpose);

/* For a board that no longer sleeps. */
void notes_remove(void);

/* Notes that a run of camd begins at that uptime. Returns how many runs in a row have ended before
 * it without notes_end_run(), each within ten minutes of its start. */
int64_t notes_begin_run(msec_t uptime);
void notes_end_run(void);

/* Asks for the alarm at that uptime. With `is_set`, a timer board has it already. */
MUST_CHECK int notes_ask_for_wake(msec_t uptime, bool is_set);

/* Withdraws that request. If there was one, the board has not powered off: then it says why in
 * `cause`, and returns true. */
bool notes_take_refusal(struct error *cause);
