/* A request's named parameters. */
#pragma once

#include "base/clock.h"
#include "protocol/rpc.h"

#define TASKS_MAX 64

/* The strings, `ids` and `style` are borrowed from the request. */
struct params {
	msec_t timeout;
	const char *note;
	const char *task;
	const char *uplink;
	const char *profile;
	const char *trigger;
	const char *series;
	const char *action;
	const char *path;
	const char *masks;
	const char *film;
	json_t *ids;
	json_t *style;
	struct names {
		size_t count;
		const char *items[TASKS_MAX];
	} tasks;
	msec_t since;
	msec_t until; /* 0 for no end */
	msec_t after_time;
	msec_t modified;
	msec_t duration;
	int64_t bytes;
	int64_t after;
	int64_t id; /* 0 for the latest */
	int64_t event;
	bool best;
	bool by_time;
	bool reverse;
	bool force;
	bool dry_run;
	bool films;
	bool pending;
	bool no_wait;
	bool retry;
	bool now;
	bool progress;
};

/* `required` and `optional` are parameters' names, with a space between them. timeout_ms is always
 * allowed. -EINVAL. */
MUST_CHECK int params_read(json_t *object, const char *required, const char *optional,
			   struct params *ret, struct error *error);
