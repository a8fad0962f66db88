/* A board that sleeps between pictures runs on a battery, which a camd that cannot start, or
 * that keeps crashing, would leave to drain. Such a board wakes each hour for a few minutes, until
 * somebody has mended it. */
#pragma once

#include "daemon/daemon.h"

/* These two block, and go around each run of the daemon. */

/* Returns true if camd keeps crashing, and is to exit with EXIT_SLEEP in place of this run. */
bool rescue_begin_run(void);

/* Returns the status to exit with, which is `status` unless that is a failure on a board that
 * sleeps. */
enum exit_status rescue_end_run(enum exit_status status);
