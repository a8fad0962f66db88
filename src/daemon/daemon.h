/* The daemon as a whole, for main(). */
#pragma once

#include "config/config.h"

/* The unit restarts camd after none of 0, 3, 10 and 78. */
enum exit_status {
	EXIT_CLEAN = 0,
	EXIT_FAILED = 1,
	EXIT_USAGE = 2,
	EXIT_PICTURE_LOST = 3,
	EXIT_POWEROFF = 10,
	EXIT_SLEEP = 11,
	EXIT_BAD_CONFIG = 78,
};

/* Runs camd until it is asked to stop. It takes a reference to `config`. */
enum exit_status daemon_run(struct config *config, const struct config_sources *sources);
