/* A commit takes a picture, stores it and tries each uplink once, all shielded. Its outcome can be
 * collected later. */
#pragma once

#include "jobs/pipeline.h"

#define COMMITS_MAX 32
#define COMMITS_REMEMBERED 256

struct commits {
	struct pipeline *pipeline;
	struct list all; /* oldest first */
};

/* Frees the outcomes. No commit may be under way. */
void commits_clear(struct commits *commits);

/* Spawns the task "commit:ID". It waits only for that name, and only if the store has never been
 * open. `note` and `ret` may be NULL. */
MUST_CHECK int commit_begin(struct commits *commits, enum trigger trigger, const char *note,
			    struct task_name *ret, struct error *error);

struct commit_outcome {
	struct record record;
	struct error causes[UPLINKS_MAX]; /* for each receipt that is pending; may be empty */
};

static inline bool is_commit_name(const char *name)
{
	return text_starts_with(name, "commit:");
}

/* Waits for the commit of that name without affecting it. One that has stored its picture has
 * succeeded, however its deliveries went. -ESRCH if there was none such. */
MUST_CHECK int commit_wait(struct commits *commits, const char *name, struct commit_outcome *ret,
			   struct error *error);
