#include "schedule/profile.h"

#include <strings.h>

#include "base/macros.h"

/* A window can close and the next open at once, as at midnight, which is no change. The search for
 * the next change gives up after this many such edges. */
#define EDGES_MAX 64

const struct profile *profile_find(const struct profiles *profiles, const char *name)
{
	for (size_t i = 0; i < profiles->count; i++)
		if (strcasecmp(profiles->items[i].name, name) == 0)
			return &profiles->items[i];
	return NULL;
}

const struct profile *profile_follow(const struct profiles *profiles, msec_t time,
				     struct profile_cursor *cursor)
{
	cursor->edge = FOREVER;
	for (size_t i = profiles->count; i-- > 0;) {
		const struct profile *profile = &profiles->items[i];
		struct window *window = &cursor->windows[i];

		if (!profile->is_timed)
			continue;
		bool is_open = calendar_follow(&profile->calendar, time, window);
		cursor->edge = MIN(cursor->edge, is_open ? window->closes : window->opens);
		if (is_open)
			return profile;
	}
	return NULL;
}

struct profile_choice profile_choose(const struct profiles *profiles, const char *forced,
				     msec_t now)
{
	const struct profile *named = profile_find(profiles, forced);
	struct profile_cursor cursor = { 0 };

	if (named || strcasecmp(forced, PROFILE_NONE) == 0)
		return (struct profile_choice){ named, true, .until = FOREVER };

	const struct profile *current = profile_follow(profiles, now, &cursor);
	for (int i = 0; i < EDGES_MAX && cursor.edge != FOREVER; i++) {
		msec_t until = cursor.edge;
		const struct profile *next = profile_follow(profiles, until, &cursor);

		if (next != current)
			return (struct profile_choice){ current, false, until, next };
	}
	return (struct profile_choice){ current, .until = FOREVER };
}

void profile_describe(const struct profile_choice *choice, char *buffer, size_t size)
{
	text_copy(buffer, size, choice->current ? choice->current->name : PROFILE_NONE);
	if (choice->is_forced)
		text_append(buffer, size, ", forced until: camctl profile " PROFILE_AUTO);
	else if (choice->until != FOREVER)
		text_append(buffer, size, ", then %s from %s",
			    choice->next ? choice->next->name : PROFILE_NONE,
			    date_rfc3339(date_from_unix(choice->until)).text);
}
