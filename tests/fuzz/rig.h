/* A real daemon on the virtual clock, for the targets that are its clients: the test pattern, a new
 * store, no uplink and no ffmpeg. */
#pragma once

#include "daemon/parts.h"
#include "target.h"

/* `more` is added to the configuration. Call it once. */
void rig_prepare(const char *more);

/* Makes the daemon's parts, and calls `body` as its main task, which may start it and must stop
 * it. */
void rig_run(int (*body)(struct daemon *daemon));

/* Removes the store. */
void rig_reset(void);
