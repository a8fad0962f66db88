#include "config/compare.h"

#include "config/keys.h"
#include "config/origin.h"

static bool differs(const struct key *key, const void *old, const void *new)
{
	old = key_field(key, old);
	new = key_field(key, new);
	if (!key->kind->is_string)
		return memcmp(old, new, key->size) != 0;

	const char *before = *(char *const *)old;
	const char *after = *(char *const *)new;
	return before && after ? !text_equal(before, after) : before != after;
}

static void add_change(struct changes *changes, const char *section, const char *own_name)
{
	struct task_name name;

	text_format(name.text, sizeof(name.text), "%s%s%s", section, own_name ? ":" : "",
		    own_name ?: "");
	if (!changes_include(changes, name.text))
		changes->sections[changes->count++] = name;
}

static bool has_same(const struct config *config, const struct named_section *named,
		     const void *item)
{
	for (size_t i = 0; i < section_count(named, config); i++) {
		const void *own = section_at(named, config, i);

		if (!text_equal(own, item))
			continue;
		for (const struct key *key = named->keys; key->name; key++)
			if (differs(key, own, item))
				return false;
		return named->keys != uplink_keys ||
		       ((const struct uplink_settings *)own)->is_held_back ==
			       ((const struct uplink_settings *)item)->is_held_back;
	}
	return false;
}

static void add_changed_items(struct changes *changes, const struct named_section *named,
			      const struct config *of, const struct config *other)
{
	for (size_t i = 0; i < section_count(named, of); i++)
		if (!has_same(other, named, section_at(named, of, i)))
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
		if (section_as_named(key->section) || !differs(key, old, new))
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
