/* Every section and key: where its value goes, how it is read, and its default. A section has a
 * file of its name, with its table of keys and the checks between them. */
#pragma once

#include "config/values.h"

#define UPLINK_SECTION "uplink"

/* For the tables. A field is a string that the configuration owns, or holds nothing to free. */
#define FIELD(type, member) .offset = offsetof(type, member), .size = sizeof(((type *)0)->member)
#define CONFIG(member) FIELD(struct config, member)

/* A keyword is stored as its position here, so the words follow their enum's order. */
#define WORDS(...)                     \
	.words = (const char *const[]) \
	{                              \
		__VA_ARGS__, NULL      \
	}

/* Each table ends with an entry that has no name. The fields of a named section are in its own
 * struct, and all others in struct config. */
extern const struct key camera_keys[], snapshot_keys[], store_keys[], button_keys[], led_keys[],
	overlay_keys[], mask_keys[], light_keys[], motion_keys[], zone_keys[], profile_keys[],
	uplink_keys[], film_keys[], hook_keys[], network_keys[], heartbeat_keys[], power_keys[],
	web_keys[], mqtt_keys[];
extern const struct key *const key_tables[];

#define FOR_EACH_KEY(item)                                                 \
	for (const struct key *const *table = key_tables; *table; table++) \
		for (const struct key *item = *table; (item)->name; (item)++)

/* A section that may stand several times, each with a name, as [uplink nas] does. Its settings are
 * an array in struct config, of structs that begin with that name. */
struct named_section {
	const char *section;
	const char *one; /* "an uplink" */
	const char *example;
	const struct key *keys;
	size_t offset, item_size, max;
	size_t count_offset;
};

/* It ends with an entry that has no section. */
extern const struct named_section named_sections[];

#define FOR_EACH_NAMED_SECTION(item) \
	for (const struct named_section *item = named_sections; (item)->section; (item)++)

/* NULL for a section that stands once. */
const struct named_section *section_as_named(const char *section);

struct config;
size_t section_count(const struct named_section *named, const struct config *config);

/* The struct of one such section, which begins with its name. */
char *section_at(const struct named_section *named, const struct config *config, size_t index);

static inline const void *key_field(const struct key *key, const void *settings)
{
	return (const char *)settings + key->offset;
}

/* Whether the key's value differs between two structs of its section. */
bool key_differs(const struct key *key, const void *old, const void *new);
bool key_has_name(const struct key *key, const char *name);

/* Whether a profile may override the key. */
bool key_is_for_profiles(const struct key *key);

/* Compares names as the configuration does: ignoring case, and with - equal to _. */
bool names_match(const char *a, const char *b);

/* The section's own spelling, or NULL with the nearest name, if any, in *nearest. */
const char *section_find(const char *name, const char **nearest);

/* NULL, with advice to append to the message, if the section has no such key. */
const struct key *key_find(const char *section, const char *name, struct error *advice);
