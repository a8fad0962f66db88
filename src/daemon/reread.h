/* Reads the configuration again, on a thread that lasts only for the read. */
#pragma once

#include "config/config.h"

/* A read that is stuck keeps its thread. When all are stuck, a new read queues on the last. */
#define READERS_MAX 8

struct rereader {
	const struct config_sources *sources; /* a read that is stuck may use it until the exit */
	struct task_worker *workers[READERS_MAX];
};

/* Waits while the files are read and compared with the present configuration. Fills in `outcome`,
 * and the caller owns *ret. -EINVAL if there is a mistake. */
MUST_CHECK int reread(struct rereader *rereader, const struct config *present,
		      struct reloaded *outcome, struct config **ret);

void rereader_close(struct rereader *rereader);
