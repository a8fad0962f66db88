/* Which profile is in force when. Times are milliseconds since 1970. */
#pragma once

#include "base/text.h"
#include "schedule/calendar.h"

#define PROFILES_MAX 8

/* What users say in place of a profile's name: go by the clock, and use no profile. */
#define PROFILE_AUTO "auto"
#define PROFILE_NONE "none"

struct profile {
	char name[SECTION_NAME_MAX + 1];
	struct calendar calendar;
	bool is_timed; /* otherwise it is in force only when it is forced */
};

struct profiles {
	size_t count;
	struct profile items[PROFILES_MAX];
};

/* NULL stands for no profile. */
struct profile_choice {
	const struct profile *current;
	bool is_forced;
	msec_t until; /* FOREVER if no change is in sight */
	const struct profile *next;
};

/* NULL if there is none of that name, in any case of letters. */
const struct profile *profile_find(const struct profiles *profiles, const char *name);

/* `forced` is a profile's name or PROFILE_NONE; anything else leaves the choice to the clock. Where
 * the hours of two profiles overlap, the later one in the list holds. */
struct profile_choice profile_choose(const struct profiles *profiles, const char *forced,
				     msec_t now);

/* Zero it first. */
struct profile_cursor {
	struct window windows[PROFILES_MAX];
	msec_t edge; /* when a window that could change the last answer opens or closes */
};

/* The profile that the clock chooses, or NULL, for many times in their order. */
const struct profile *profile_follow(const struct profiles *profiles, msec_t time,
				     struct profile_cursor *cursor);

/* Such as "night, then none from 2026-12-26T08:03:00.000+01:00". */
void profile_describe(const struct profile_choice *choice, char *buffer, size_t size);
