/* Reads the configuration again, on a thread that lasts only for that. */
#pragma once

#include "config/config.h"
#include "service/reload.h"

/* Makes the front doors that are switched on part of the service's settings. */
void attach_doors(struct config *config);

/* A read that is stuck keeps its thread. When all are, the next waits behind the last. */
#define READERS_MAX 8

struct rereader {
	const struct config_sources *sources; /* a read that is stuck may use it until the exit */
	struct task_worker *workers[READERS_MAX];
};

/* Its argument is a struct rereader. */
reread_fn reread;

void rereader_close(struct rereader *rereader);
