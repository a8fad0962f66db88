#include "config/compare.h"

#include "config/keys.h"
#include "config/origin.h"

/* More than there are sections without a name. */
#define PLAIN_SECTIONS_MAX 32

/* A section that is renamed is two changes. */
_Static_assert(PLAIN_SECTIONS_MAX + 2 * (MASKS_MAX + ZONES_MAX + PROFILES_MAX + UPLINKS_MAX +
					 FILMS_MAX + HOOKS_MAX) <=
		       CHANGES_MAX,
	       "raise CHANGES_MAX");

static void add_change(struct changes *changes, const char *section, const char *own_name)
{
	struct task_name name;

	text_format(name.text, sizeof(name.text), "%s%s%s", section, own_name ? ":" : "",
		    own_name ?: "");
	if (!changes_include(changes, name.text))
		changes->sections[changes->count++] = name;
}

/* Of two profiles, each in its own configuration. */
static bool have_same_overrides(const struct config *a, const struct config *b)
{
	FOR_EACH_KEY (key)
		if (key_is_for_profiles(key) && key_differs(key, a, b) &&
		    (origin_find(&a->origins, key_field(key, a)) ||
		     origin_find(&b->origins, key_field(key, b))))
			return false;
	return true;
}

/* Of two calendars with the same keys. The position is a key of [snapshot]. */
static bool have_same_sun(const struct calendar *a, const struct calendar *b)
{
	return !hours_follow_sun(&a->hours) || (a->location.latitude == b->location.latitude &&
						a->location.longitude == b->location.longitude);
}

static bool is_same(const struct named_section *named, const struct config *a, size_t i,
		    const struct config *b, size_t j)
{
	for (const struct key *key = named->keys; key->name; key++)
		if (key_differs(key, section_at(named, a, i), section_at(named, b, j)))
			return false;
	if (named->keys == uplink_keys)
		return a->uplinks[i].is_held_back == b->uplinks[j].is_held_back &&
		       have_same_sun(&a->uplinks[i].calendar, &b->uplinks[j].calendar);
	if (named->keys == film_keys)
		return have_same_sun(&a->films[i].style.calendar, &b->films[j].style.calendar);
	if (named->keys == profile_keys)
		return a->profiles.items[i].is_timed == b->profiles.items[j].is_timed &&
		       have_same_overrides(a->variants[i], b->variants[j]);
	return true;
}

static bool has_same(const struct named_section *named, const struct config *of, size_t index,
		     const struct config *other)
{
	for (size_t i = 0; i < section_count(named, other); i++)
		if (text_equal(section_at(named, other, i), section_at(named, of, index)))
			return is_same(named, of, index, other, i);
	return false;
}

static void add_changed_items(struct changes *changes, const struct named_section *named,
			      const struct config *of, const struct config *other)
{
	for (size_t i = 0; i < section_count(named, of); i++)
		if (!has_same(named, of, i, other))
			add_change(changes, named->section, section_at(named, of, i));
}

static int report_needs_restart(const struct key *key, const struct config *new,
				const struct config_sources *sources)
{
	const struct origin *origin = origin_find(&new->origins, key_field(key, new));
	char message[1024];

	text_format(
		message, sizeof(message),
		"%s: %s in [%s] has changed, and that takes a restart; restart camd, or change it "
		"back",
		origin ? origin->place.text : sources->file, key->name, key->section);
	sources->report(true, message, sources->arg);
	return -EINVAL;
}

int config_compare(const struct config *old, const struct config *new,
		   const struct config_sources *sources, struct changes *ret)
{
	int r = 0;

	ret->count = 0;
	FOR_EACH_KEY (key) {
		if (section_as_named(key->section) || !key_differs(key, old, new))
			continue;
		add_change(ret, key->section, NULL);
		if (key->needs_restart)
			r = report_needs_restart(key, new, sources);
	}
	FOR_EACH_NAMED_SECTION (named) {
		add_changed_items(ret, named, new, old);
		add_changed_items(ret, named, old, new);
	}
	return r;
}

bool config_section_differs(const struct config *a, const struct config *b, const char *section)
{
	FOR_EACH_KEY (key)
		if (text_equal(key->section, section) && key_differs(key, a, b))
			return true;
	return false;
}
