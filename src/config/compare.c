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

static void add_change(struct changes *changes, const char *section, const char *uplink)
{
	struct task_name name;

	text_format(name.text, sizeof(name.text), "%s%s%s", section, uplink ? ":" : "",
		    uplink ?: "");
	if (!changes_include(changes, name.text))
		changes->sections[changes->count++] = name;
}

static bool has_same_uplink(const struct config *settings, const struct uplink_settings *uplink)
{
	for (size_t i = 0; i < settings->uplink_count; i++) {
		if (!text_equal(settings->uplinks[i].name, uplink->name))
			continue;
		for (const struct key *key = uplink_keys; key->name; key++)
			if (differs(key, &settings->uplinks[i], uplink))
				return false;
		return settings->uplinks[i].is_held_back == uplink->is_held_back;
	}
	return false;
}

static void add_changed_uplinks(struct changes *changes, const struct config *of,
				const struct config *other)
{
	for (size_t i = 0; i < of->uplink_count; i++)
		if (!has_same_uplink(other, &of->uplinks[i]))
			add_change(changes, UPLINK_SECTION, of->uplinks[i].name);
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
		if (key_is_of_uplink(key) || !differs(key, old, new))
			continue;
		add_change(ret, key->section, NULL);
		if (key->needs_restart)
			r = report_needs_restart(key, new, sources);
	}
	add_changed_uplinks(ret, new, old);
	add_changed_uplinks(ret, old, new);
	return r;
}
