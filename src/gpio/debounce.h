/* A level counts once it has held for a while. Going by the kernel's stamps, it makes no
 * difference how late the edges are read. camd debounces because libgpiod 1.6 cannot. */
#pragma once

#include "gpio/chip.h"

struct debounce {
	nsec_t period;
	bool high; /* the level that counts */
	struct edge last;
};

static inline struct debounce debounce_start(nsec_t period, bool high)
{
	return (struct debounce){ .period = period, .high = high, .last.high = high };
}

static inline bool debounce_is_settled(const struct debounce *debounce)
{
	return debounce->high == debounce->last.high;
}

/* The period has passed without an edge. Returns whether the level that counts has changed. */
static inline bool debounce_quiet(struct debounce *debounce)
{
	bool changed = !debounce_is_settled(debounce);

	debounce->high = debounce->last.high;
	return changed;
}

/* Returns whether the level that this edge ends had come to count. */
static inline bool debounce_edge(struct debounce *debounce, struct edge edge)
{
	bool changed =
		edge.time - debounce->last.time >= debounce->period && debounce_quiet(debounce);

	debounce->last = edge;
	return changed;
}
