#include "config/keys.h"

#include <ctype.h>

#include "config/config.h"

static const struct key daemon_keys[] = {
	{ "daemon", "name", &value_text, CONFIG(name), .max = CAMERA_NAME_MAX },
	{ "daemon", "socket", &value_socket, CONFIG(socket), .needs_restart = true },
	{ "daemon", "grace", &value_duration, "10s", CONFIG(grace), .max = DAY },
	{ 0 },
};

const struct key *const key_tables[] = {
	daemon_keys, camera_keys, mask_keys, overlay_keys, light_keys,	   snapshot_keys,
	store_keys,  button_keys, led_keys,  motion_keys,  zone_keys,	   profile_keys,
	uplink_keys, film_keys,	  hook_keys, network_keys, heartbeat_keys, power_keys,
	web_keys,    mqtt_keys,	  NULL,
};

#define ITEMS(array, count)                                                   \
	offsetof(struct config, array), sizeof(*((struct config *)0)->array), \
		ARRAY_SIZE(((struct config *)0)->array), offsetof(struct config, count)

const struct named_section named_sections[] = {
	{ "mask", "a mask", "neighbours", mask_keys, ITEMS(edits.masks, edits.mask_count) },
	{ "zone", "a zone", "door", zone_keys,
	  ITEMS(motion.detector.zones, motion.detector.zone_count) },
	{ "profile", "a profile", "night", profile_keys, ITEMS(profiles.items, profiles.count) },
	{ UPLINK_SECTION, "an uplink", "nas", uplink_keys, ITEMS(uplinks, uplink_count) },
	{ "film", "a film", "daily", film_keys, ITEMS(films, film_count) },
	{ "hook", "a hook", "alarm", hook_keys, ITEMS(hooks, hook_count) },
	{ 0 },
};

const struct named_section *section_as_named(const char *section)
{
	FOR_EACH_NAMED_SECTION (named)
		if (text_equal(named->section, section))
			return named;
	return NULL;
}

size_t section_count(const struct named_section *named, const struct config *config)
{
	return *(const size_t *)(const void *)((const char *)config + named->count_offset);
}

char *section_at(const struct named_section *named, const struct config *config, size_t index)
{
	return (char *)config + named->offset + index * named->item_size;
}

bool key_differs(const struct key *key, const void *old, const void *new)
{
	old = key_field(key, old);
	new = key_field(key, new);
	if (!key->kind->is_string)
		return memcmp(old, new, key->size) != 0;

	const char *before = *(char *const *)old;
	const char *after = *(char *const *)new;
	return before && after ? !text_equal(before, after) : before != after;
}

static int fold(char c)
{
	return c == '-' ? '_' : tolower((unsigned char)c);
}

bool names_match(const char *a, const char *b)
{
	for (; *a && fold(*a) == fold(*b); a++)
		b++;
	return *a == *b;
}

const char *section_find(const char *name, const char **nearest)
{
	struct suggestion suggestion = { .typed = name };

	FOR_EACH_KEY (key) {
		if (names_match(name, key->section))
			return key->section;
		suggestion_offer(&suggestion, key->section);
	}
	*nearest = suggestion.best;
	return NULL;
}

bool key_has_name(const struct key *key, const char *name)
{
	if (key->kind == &value_control)
		return strncasecmp(name, CONTROL_PREFIX, strlen(CONTROL_PREFIX)) == 0;
	return names_match(name, key->name);
}

const struct key *key_find(const char *section, const char *name, struct error *advice)
{
	struct suggestion suggestion = { .typed = name };
	const char *elsewhere = NULL;

	FOR_EACH_KEY (key) {
		bool here = text_equal(key->section, section);

		if (here && key_has_name(key, name))
			return key;
		if (here)
			suggestion_offer(&suggestion, key->name);
		else if (!elsewhere && key_has_name(key, name))
			elsewhere = key->section;
	}

	if (elsewhere)
		FAIL(advice, 0, "it belongs in [%s%s]", elsewhere,
		     section_as_named(elsewhere) ? " NAME" : "");
	else if (suggestion.best)
		FAIL(advice, 0, "did you mean \"%s\"?", suggestion.best);
	else
		FAIL(advice, 0, "camd.conf(5) lists the keys");
	return NULL;
}
