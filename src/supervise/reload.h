/* The task "reload", and those who wait for it. daemon/reload.c has what that task does. */
#pragma once

#include "store/forecast.h"
#include "supervise/stop.h"

#define RELOAD_MESSAGES_MAX 52
#define CHANGES_MAX 176

/* The sections that differ: "camera", "uplink:nas" and so on. */
struct changes {
	size_t count;
	struct task_name sections[CHANGES_MAX];
};

bool changes_include(const struct changes *changes, const char *section);

/* It is large, and belongs on the heap. */
struct reloaded {
	struct changes changes;
	struct forecast_lines retention; /* if the store or an uplink has changed */
	/* What was reported about the files, each with its place. */
	size_t message_count;
	struct {
		bool is_mistake;
		char text[1024];
	} messages[RELOAD_MESSAGES_MAX];
};

/* Fill in the first four fields, and zero the rest. */
struct reloader {
	/* Waits while the files are read and applied. A failure must leave all as it was. */
	int (*apply)(void *arg, struct reloaded *outcome, struct error *error);
	void *arg;
	struct task_group *promised;
	const struct stop *stop;

	struct task_lock turn;
	struct reload *next; /* has not begun to read, so more callers can share it */
};

/* Waits until the files are read and applied. *ret is filled in after a failure too: with -EINVAL
 * its messages are the mistakes, and nothing has changed. A cancel ends only the wait. */
MUST_CHECK int reload_and_wait(struct reloader *reloader, struct reloaded *ret,
			       struct error *error);

/* Reloads with nobody waiting. The outcome is logged, as it always is. */
void reload_soon(struct reloader *reloader);
