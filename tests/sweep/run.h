/* One life of the real daemon, from its configuration to its exit, with a script as its user.
 * It runs on the virtual clock, in the scratch folder, with the uplinks "nas" (archive) and "web"
 * (latest). */
#pragma once

#include "base/clock.h"
#include "fault.h"

#define RUN_SOCKET "run/socket"
#define RUN_STORE "store"
#define RUN_DROP_IN "camd.conf.d/change.conf" /* for a script to write */
#define RUN_FRAME "frame.jpg"		      /* for a command to print */

/* How long a script waits for anything. */
#define PATIENCE (3 * MINUTE)

struct scenario {
	const char *name;
	/* Begins once camd is ready. It calls fault_arm() when it has set its scene. */
	void (*script)(void);
	/* Added to the configuration file. */
	const char *settings;
	/* The script of an earlier run in the same store. */
	void (*history)(void);
	/* What befalls the store between that run and this. */
	void (*meanwhile)(void);
	/* The script of a later run in the same store, which no fault touches. */
	void (*sequel)(void);
	bool has_http_camera;
	/* Its settings have PRIVACY_MASK, and nothing may get past that. */
	bool is_masked;
	/* The fault is armed before the configuration is read. */
	bool sweeps_start;
	/* Even without a fault, a commit may come to nothing. */
	bool loses_commits;
	/* Its limits allow a picture to go once the archive has it. */
	bool deletes_archived;
	/* camd may end it, to let the board sleep. */
	bool sleeps;
	/* It asks for a shutdown, which keeps the client's socket until the process ends. */
	bool keeps_socket;
};

/* Runs the scenario with that fault, and leaves the outcome in verdict.h and fault_strikes(). */
void run_scenario(const struct scenario *scenario, struct point point);

/* For `meanwhile`: runs SQL on the index. */
void run_tamper(const char *statements);

/* Whether the caller is the script, which no fault touches. Safe on any thread. */
bool run_is_script(void);

/* Does what SIGTERM does, or a second one. */
void run_signal(bool again);

/* Whether camd's main task has returned. */
bool run_is_over(void);

/* For scripts: waits until the condition holds, and is false if it never does. */
#define EVENTUALLY(condition)                               \
	({                                                  \
		msec_t waited_ = 0;                         \
		while (!(condition) && run_pause(&waited_)) \
			continue;                           \
		(condition);                                \
	})
bool run_pause(msec_t *waited);

/* For scripts: what must hold unless the fault has struck. */
#define EXPECT(condition) run_expect(condition, #condition)
void run_expect(bool holds, const char *condition);
