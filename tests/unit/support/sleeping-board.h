/* A board that sleeps, from boot to boot on the virtual clock. It stands in for the unit, the alarm
 * and NTP; tests/vm/sleep.py has the real ones. Link with $(wrap_sleeping_board). */
#pragma once

#include "world.h"

#define AT(hour, minute) utc(2027, 6, 1, hour, minute, 0)

#define SLEEP "[power]\nsleep = yes\n"
#define EVERY_30 "[snapshot]\ninterval = 30min\n"
#define EVERY_12H "[snapshot]\ninterval = 12h\n"
#define FILM "[film daily]\nevery = day\n"
#define TIMER_BOARD \
	"[power]\nalarm_command = test ! -e unplugged && echo $CAMD_WAKE $CAMD_WAKE_IN >told\n"

extern struct board_model {
	char settings[512];
	msec_t boot; /* from the alarm until camd runs */
	bool has_chip;
	_Atomic bool has_ntp;
	msec_t camera_from; /* the uptime at which it begins to work */
	const char *_Atomic hold;
	bool comes_at_alarm;
	bool is_upgrading;
	int film_result;
	msec_t films_work_from; /* those of earlier spans fail */
	unsigned film_tries;
	unsigned films;
	msec_t network_from; /* the uptime at which a heartbeat can get through */
	char heartbeats[32]; /* + for health, - for a problem */

	size_t taken;
	msec_t taken_at[100];

	/* Of the last waking. */
	msec_t alarm;
	bool is_by_command;
	msec_t was_up;
	bool was_idle; /* the first uplink was owed nothing */
} board;

void set_clock(msec_t time);

void restart(void);

/* Without a chip, the clock goes on from where the shutdown has left it. */
void wake(void);

void switch_on(msec_t time, const char *settings);

/* Returns for how long the board has been on. */
msec_t await_sleep(void);

msec_t cycle(int wakings);

void stay_awake(msec_t duration);

/* Switches the board on at noon, and lets it go to sleep. Its first picture is not counted. */
void begin(const char *settings);

const char *awake_for(void);

void assert_taken_at(const char *expected);

int board_enter(void **state);

#define sleep_test(test) cmocka_unit_test_setup_teardown(test, board_enter, world_leave)
