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

/* Returns the profile at that time. *edge is when a window that could change this opens or closes.
 */
static const struct profile *profile_at(const struct profiles *profiles, msec_t time, msec_t *edge)
{
	*edge = FOREVER;
	for (size_t i = profiles->count; i-- > 0;) {
		const struct profile *profile = &profiles->items[i];

		if (!profile->is_timed)
			continue;
		struct window window = calendar_window(&profile->calendar, time);
		*edge = MIN(*edge, window.opens <= time ? window.closes : window.opens);
		if (window.opens <= time)
			return profile;
	}
	return NULL;
}

struct profile_choice profile_choose(const struct profiles *profiles, const char *forced,
				     msec_t now)
{
	const struct profile *named = profile_find(profiles, forced);
	msec_t edge;

	if (named || strcasecmp(forced, PROFILE_NONE) == 0)
		return (struct profile_choice){ named, true, .until = FOREVER };

	const struct profile *current = profile_at(profiles, now, &edge);
	for (int i = 0; i < EDGES_MAX && edge != FOREVER; i++) {
		msec_t until = edge;
		const struct profile *next = profile_at(profiles, until, &edge);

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
