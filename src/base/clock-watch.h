/* Detects that the wall clock has been set. */
#pragma once

#include "base/macros.h"

/* Returns a non-blocking descriptor, which the caller owns. The descriptor is readable from when
 * the clock is set, or the board wakes from a suspend, until clock_watch_clear(). */
MUST_CHECK int clock_watch_open(void);
void clock_watch_clear(int fd);
