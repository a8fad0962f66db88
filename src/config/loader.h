/* A configuration while it is being read: it takes sections and keys from wherever they come,
 * and reports each mistake with its place. */
#pragma once

#include "config/config.h"
#include "config/origin.h"
#include "config/syntax.h"

#define LOWER "abcdefghijklmnopqrstuvwxyz"
#define UPPER "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define DIGITS "0123456789"

/* For conflicts.c: what earlier sections have said of an uplink. */
struct earlier_uplink {
	uint32_t destination; /* a checksum, or 0 */
	struct place place;   /* where the destination was set */
	struct place header;  /* the header of the section that set it */

	/* What the uplink was owed by the sections before the present one. */
	struct owed_pictures {
		enum uplink_mode mode;
		unsigned unwanted;
		msec_t expire;
		enum per_event per_event;
	} owed, owed_at_conflict;
};

struct loader {
	const struct config_sources *sources;
	struct config *config;
	unsigned mistakes;
	bool out_of_memory; /* not counted among the mistakes */

	struct place place;
	struct place header;   /* of the present section */
	const char *directory; /* what relative paths are relative to */
	const char *section;   /* NULL before the first */
	bool skipping;	       /* the section's header was a mistake */
	void *target;	       /* the struct that the section's keys go into */
	unsigned drop_in;      /* counted from 1; 0 for the main file and for --set */
	bool is_assignment;

	struct list overrides; /* of profiles, in the order read */
	unsigned override_count;
	const struct place *default_place; /* for a key that is not set; NULL for the file */

	struct earlier_uplink uplinks[UPLINKS_MAX];
	struct {
		unsigned drop_in; /* the drop-in that last set the limit */
		bool has_conflict;
	} limits[LIMIT_COUNT];
};

/* Gives every key of the configuration its default. */
void loader_begin(struct loader *loader);

/* `header` is what stands between the brackets. With NULL, the keys that follow are passed over. */
void loader_section(struct loader *loader, const char *header);

/* An empty value restores the default. */
void loader_key(struct loader *loader, const char *name, const char *value, enum cut cut);

/* Sets a key of the present target. `name` is the key as it was typed. */
void loader_set(struct loader *loader, const struct key *key, const char *name, const char *text,
		enum cut cut);

void loader_mistake(struct loader *loader, const char *format, ...) PRINTF_LIKE(2, 3);
void loader_warning(struct loader *loader, const char *format, ...) PRINTF_LIKE(2, 3);

/* Reports a mistake that does not prevent a start; `held_back` says what is then left undone. */
void loader_unsafe(struct loader *loader, const char *held_back, const char *format, ...)
	PRINTF_LIKE(3, 4);

/* For two lines that disagree, where the later must not simply win. Call conflicts_enter_uplink()
 * at each uplink's header, conflicts_check() after a key is assigned and before its origin is
 * added, and conflicts_finish() after all other checks. */
void conflicts_enter_uplink(struct loader *loader, const struct uplink_settings *uplink);
void conflicts_check(struct loader *loader, const struct key *key, const char *text,
		     const struct store_settings *before);
void conflicts_finish(struct loader *loader);

/* mask.c: the same for the region of a mask or a zone. Call it as conflicts_check(). */
void conflicts_check_region(struct loader *loader, const struct key *key, const char *text,
			    enum cut cut);

/* profile.c. Overrides are kept until all else has been read and checked, and are then applied to
 * copies of the configuration. */
const struct key *profile_find_key(const char *name, struct error *advice);
void profile_keep_override(struct loader *loader, const struct key *key, const char *name,
			   const char *text, enum cut cut);
MUST_CHECK int profiles_finish(struct loader *loader);
void profiles_drop_overrides(struct loader *loader);
void profiles_free_variants(struct config *config);

/* Makes reports name a file as a whole. */
void loader_point_at_file(struct loader *loader, const char *path);

/* Makes reports name the place where a field was last set or, for an uplink's `name`, where its
 * section first began. Returns false if the field has its default; reports then name the file. */
bool loader_point_at(struct loader *loader, const void *field);

/* For loader_finish(): each reports where keys disagree with each other. */
void loader_check_credentials(struct loader *loader, const struct credentials *credentials);
void loader_check_button(struct loader *loader);
void loader_check_camera(struct loader *loader);
void loader_check_calendar(struct loader *loader, const struct calendar *calendar);
void loader_check_masks(struct loader *loader);
void loader_check_light(struct loader *loader);
void loader_check_zones(struct loader *loader);
void loader_check_motion_is_on(struct loader *loader); /* once the profiles are finished */
void loader_check_hooks(struct loader *loader);
void loader_check_power(struct loader *loader);	 /* once the profiles are finished */
void loader_finish_films(struct loader *loader); /* once the uplinks are checked */
void loader_check_web(struct loader *loader);
void loader_check_mqtt(struct loader *loader);
void loader_check_network(struct loader *loader);
void loader_check_heartbeat(struct loader *loader);
/* Draws the caption once, so that a missing font or glyph is reported before anything starts. */
MUST_CHECK int loader_check_overlay(struct loader *loader);

/* `all_parsed` says that no line had a mistake. */
void loader_check_uplink(struct loader *loader, struct uplink_settings *uplink, bool all_parsed);

/* Works out the defaults that depend on the machine, and checks keys against each other. */
MUST_CHECK int loader_finish(struct loader *loader);
