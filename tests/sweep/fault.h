/* The things that can go wrong, and the counting of the places where they can. */
#pragma once

#include <stdbool.h>

enum site {
	SITE_WAIT, /* a task is about to be suspended */
	SITE_WAKE, /* what it waited for has come, and it has not gone on yet */
	SITE_ALLOCATION,
	SITE_COUNT,
};

struct fault {
	const char *name;
	enum site site;
	void (*strike)(void);
	/* If set, the fault is also swept with this at each later wait, while it returns true. */
	bool (*strike_again)(void);
	enum {
		LASTS_ONCE,
		LASTS_SCRIPT, /* every site fails from then on, until the script is over */
		LASTS_FOREVER,
	} lasts;
	unsigned stride; /* if set, even the full sweep tries only one site in so many */
};

/* Ends with an entry that has no name. */
extern const struct fault faults[];

struct point {
	const struct fault *fault;
	unsigned nth;	 /* from 1; 0 for a run without the fault */
	unsigned second; /* how many waits later it strikes again; 0 for never */
};

struct strikes {
	unsigned sites[SITE_COUNT]; /* that were reached while the fault was armed */
	bool first;
	bool second;
	bool hit_control;  /* so camd cannot answer any more */
	bool hit_shielded; /* so a promised picture may be lost, without a word */
	bool hit_memory;   /* the same, and camd may fail to start */
	bool ended_grace;  /* so one may be lost, but the exit status must say so */
};

void fault_prepare(struct point next);

/* Sites count from here. */
void fault_arm(void);

/* Lifts the fault, and returns false if it is one that cannot be lifted. */
bool fault_lift(void);

/* The run is over. Call it while the runtime is still there. */
void fault_end(void);

/* Counts a site, and returns whether the fault struck there. Safe on any thread. */
bool fault_reach(enum site site);

/* Grows whenever an allocation fails. */
unsigned fault_refusals(void);

struct strikes fault_strikes(void);
