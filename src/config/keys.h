/* Every section and key: where its value goes, how it is read, and its default. */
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

/* Each table ends with an entry that has no name. An uplink's fields are in struct uplink_settings,
 * and all others in struct config. */
extern const struct key uplink_keys[], web_keys[], mqtt_keys[];
extern const struct key *const key_tables[];

#define FOR_EACH_KEY(item)                                                 \
	for (const struct key *const *table = key_tables; *table; table++) \
		for (const struct key *item = *table; (item)->name; (item)++)

static inline bool key_is_of_uplink(const struct key *key)
{
	return text_equal(key->section, UPLINK_SECTION);
}

static inline const void *key_field(const struct key *key, const void *settings)
{
	return (const char *)settings + key->offset;
}

/* Compares names as the configuration does: ignoring case, and with - equal to _. */
bool names_match(const char *a, const char *b);

/* The section's own spelling, or NULL with the nearest name, if any, in *nearest. */
const char *section_find(const char *name, const char **nearest);

/* NULL, with advice to append to the message, if the section has no such key. */
const struct key *key_find(const char *section, const char *name, struct error *advice);
