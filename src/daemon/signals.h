/* SIGTERM and SIGINT stop camd, and a second one ends the grace. SIGUSR1 takes a picture, and
 * SIGHUP reloads. All four are blocked and read from a descriptor. Until that is set up, SIGUSR1
 * and SIGHUP stay pending, and SIGTERM and SIGINT exit with status 0. */
#pragma once

#include <ev.h>

#include "jobs/snap.h"

struct signals {
	struct stop *stop;
	struct pipeline *pipeline;
	struct reloader *reloader;
	bool serving;
	bool reload_wanted;
	unsigned stops;
	ev_io watcher;
};

/* For the program's very beginning. */
void signals_hold_early(void);

/* For --check and the like: gives the signals their usual effects back. */
void signals_release(void);

/* Call it before any thread starts. From then on a stop is an orderly one. */
void signals_hold(void);

MUST_CHECK int signals_start(struct signals *signals, struct stop *stop, struct pipeline *pipeline,
			     struct reloader *reloader);

/* camd has started. A reload that was asked for before then is done now. */
void signals_serve(struct signals *signals);
void signals_stop(struct signals *signals);
