/* The keys of [profile NAME], and the variant of the configuration that each profile makes. */
#include "config/keys.h"
#include "config/loader.h"

#define PROFILE(member) FIELD(struct profile, member)

/* Far more than there are keys to override. */
#define OVERRIDES_MAX 1024

const struct key profile_keys[] = {
	{ "profile", "hours", &value_hours, "always", PROFILE(calendar.hours) },
	{ "profile", "days", &value_days, "always", PROFILE(calendar.days_off) },
	{ 0 },
};

struct override {
	struct list link;
	const struct profile *profile;
	const struct key *key;
	enum cut cut;
	struct place place;
	struct place header;
	char *name;
	char *directory;
	char text[];
};

static bool is_section_for_profiles(const char *section)
{
	return text_equal(section, "camera") || text_equal(section, "snapshot") ||
	       text_equal(section, "overlay") || text_equal(section, "light") ||
	       text_equal(section, "motion");
}

bool key_is_for_profiles(const struct key *key)
{
	return is_section_for_profiles(key->section) && key->kind != &value_latitude &&
	       key->kind != &value_longitude;
}

const struct key *profile_find_key(const char *name, struct error *advice)
{
	const char *dot = strchr(name, '.');
	const char *nearest = NULL;
	char word[32];

	text_format(word, sizeof(word), "%.*s", (int)strcspn(name, "."), name);
	const char *section = dot ? section_find(word, &nearest) : "profile";
	const struct key *key = section ? key_find(section, dot ? dot + 1 : name, advice) : NULL;

	if (key && (!dot || key_is_for_profiles(key)))
		return key;
	FOR_EACH_KEY (other)
		if (key_is_for_profiles(other) && key_has_name(other, name)) {
			FAIL(advice, 0, "write %s. before it", other->section);
			return NULL;
		}
	if (!section || key || !text_starts_with(advice->text, "did you mean") ||
	    (dot && !is_section_for_profiles(section)))
		FAIL(advice, 0,
		     "a profile has hours, days, and the keys of [camera], [overlay], [light], [motion] and the schedule, such as snapshot.interval");
	return NULL;
}

void profile_keep_override(struct loader *loader, const struct key *key, const char *name,
			   const char *text, enum cut cut)
{
	name = strchr(name, '.') + 1;
	if (loader->override_count++ == OVERRIDES_MAX)
		loader_mistake(loader, "profiles may have %d lines in all", OVERRIDES_MAX);
	if (loader->override_count > OVERRIDES_MAX)
		return;

	struct override *override = malloc(sizeof(*override) + strlen(text) + strlen(name) +
					   strlen(loader->directory) + 3);
	if (!override) {
		loader->out_of_memory = true;
		return;
	}
	*override = (struct override){
		.profile = loader->target, key, cut, loader->place, loader->header
	};
	override->name = stpcpy(override->text, text) + 1;
	override->directory = stpcpy(override->name, name) + 1;
	stpcpy(override->directory, loader->directory);
	list_append(&loader->overrides, &override->link);
}

void profiles_drop_overrides(struct loader *loader)
{
	for (struct list *link; (link = list_shift(&loader->overrides));)
		free(CONTAINER_OF(link, struct override, link));
}

static char **string_of(const struct key *key, struct config *config)
{
	return key->kind->is_string && key_is_for_profiles(key)
		       ? (char **)(void *)((char *)config + key->offset)
		       : NULL;
}

void profiles_free_variants(struct config *config)
{
	for (size_t i = 0; i < PROFILES_MAX && config->variants[i]; i++) {
		FOR_EACH_KEY (key)
			if (string_of(key, config->variants[i]))
				free(TAKE(*string_of(key, config->variants[i])));
		origins_clear(&config->variants[i]->origins);
		free(config->variants[i]);
	}
}

/* Free *ret with the others, even after a failure. */
static int copy_config(struct config *config, struct config **ret)
{
	struct config *variant = malloc(sizeof(*variant));
	int r = 0;

	if (!variant)
		return -ENOMEM;
	memcpy(variant, config, sizeof(*variant));
	list_init(&variant->origins);
	FOR_EACH_KEY (key) {
		char **string = string_of(key, variant);

		/* Two keys can share a field, which is copied only once. */
		if (string && *string && *string == *string_of(key, config) &&
		    !(*string = strdup(*string)))
			r = -ENOMEM;
	}
	*ret = variant;
	return r;
}

/* Whether a control of V4L2, or an option of rpicam-still, changes what lies where in the picture.
 * rpicam-still takes the beginning of an option for the whole. */
static bool is_geometry(const char *name)
{
	static const char *const beginnings[] = {
		"horizontal_flip", "vertical_flip", "rotate",  "zoom",	     "pan_",
		"tilt_",	   "--hflip",	    "--vflip", "--rotation", "--roi",
		"--camera",	   "--mode",	    "--width", "--height",   "--config",
	};
	size_t length = strcspn(name, "=" BLANKS);
	bool is_option = text_starts_with(name, "--") && length > 2;

	for (size_t i = 0; i < ARRAY_SIZE(beginnings); i++)
		if (text_starts_with(name, beginnings[i]) ||
		    (is_option && strncmp(name, beginnings[i], length) == 0))
			return true;
	return false;
}

/* An option with its value, which may have blanks in it, reaches up to the next option. */
static size_t option_length(const char *option)
{
	const char *end = option;

	for (const char *word = option; *word && (word == option || *word != '-');
	     word = end + strspn(end, BLANKS))
		end = word + strcspn(word, BLANKS);
	return (size_t)(end - option);
}

/* Whether `a` has such an option that `b` lacks, or has with another value. */
static bool adds_geometry_option(const char *a, const char *b)
{
	for (const char *at = a ?: ""; (at = strstr(at, "--")); at += 2)
		if (is_geometry(at) && !(b && memmem(b, strlen(b), at, option_length(at))))
			return true;
	return false;
}

/* Whether `a` has such a control that `b` lacks, or has with another value. */
static bool adds_geometry_control(const struct controls *a, const struct controls *b)
{
	for (const struct control_setting *set = a->items; set < a->items + a->count; set++) {
		bool is_in_both = false;

		for (size_t i = 0; i < b->count; i++)
			is_in_both |= text_equal(b->items[i].name, set->name) &&
				      text_equal(b->items[i].value, set->value);
		if (!is_in_both && is_geometry(set->name))
			return true;
	}
	return false;
}

/* Whether the key that was just overridden would put a mask's region over something else, and so
 * show what it is meant to hide. `earlier` are the variant's controls before that override. */
static bool moves_masks(const struct config *config, const struct config *variant,
			const struct key *key, const struct controls *earlier)
{
	const struct camera_settings *camera = &variant->camera;
	const void *field = key_field(key, variant);

	if (config->edits.mask_count == 0 || !key_differs(key, config, variant))
		return false;
	if (field == &camera->controls)
		return adds_geometry_control(earlier, &camera->controls) ||
		       adds_geometry_control(&camera->controls, earlier);
	if (field == &camera->arguments || field == &camera->command) {
		const char *before = *(char *const *)key_field(key, config);
		const char *after = *(char *const *)field;

		return adds_geometry_option(before, after) || adds_geometry_option(after, before);
	}
	/* Each pixel format has sizes of its own. */
	return field == &variant->edits.rotate || field == &variant->edits.flip ||
	       field == &camera->source || field == &camera->resolution || field == &camera->format;
}

static void apply_override(struct loader *loader, const struct config *config,
			   const struct override *override)
{
	struct controls earlier = loader->config->camera.controls;

	loader->place = override->place;
	loader->header = override->header;
	loader->directory = override->directory;
	loader_set(loader, override->key, override->name, override->text, override->cut);
	if (moves_masks(config, loader->config, override->key, &earlier))
		loader_mistake(
			loader,
			"%s: a profile cannot change this while there are masks, which would "
			"then cover the wrong part of the picture",
			override->name);
}

static bool overrides_section(const struct config *variant, const char *section)
{
	LIST_FOR_EACH (struct origin, origin, &variant->origins, link)
		if (text_equal(origin->key->section, section))
			return true;
	return false;
}

static int check_variant(struct loader *loader, const struct place *header)
{
	const struct config *variant = loader->config;

	loader->default_place = header;
	if (overrides_section(variant, "camera")) {
		loader_check_camera(loader);
		loader_check_masks(loader);
	}
	if (overrides_section(variant, "snapshot"))
		loader_check_calendar(loader, &variant->schedule.calendar);
	if (overrides_section(variant, "motion"))
		loader_check_calendar(loader, &variant->motion.calendar);
	if (overrides_section(variant, "light"))
		loader_check_light(loader);
	int r = overrides_section(variant, "overlay") ? loader_check_overlay(loader) : 0;
	loader->default_place = NULL;
	return r;
}

static void finish_profile(struct loader *loader, struct profile *profile)
{
	profile->calendar.location = loader->config->schedule.calendar.location;
	profile->is_timed = loader_point_at(loader, &profile->calendar.hours) ||
			    loader_point_at(loader, &profile->calendar.days_off);
	loader_check_calendar(loader, &profile->calendar);
	loader_point_at(loader, profile->name);
	if (text_equal(profile->name, PROFILE_AUTO) || text_equal(profile->name, PROFILE_NONE))
		loader_mistake(
			loader,
			"camctl profile %s means something else; give this profile another name",
			profile->name);
}

static int make_variant(struct loader *loader, const struct profile *profile,
			struct config **variant)
{
	struct config *config = loader->config;

	loader_point_at(loader, profile->name);
	struct place header = loader->place;

	TRY(copy_config(config, variant));
	loader->target = loader->config = *variant;
	LIST_FOR_EACH (struct override, override, &loader->overrides, link)
		if (override->profile == profile)
			apply_override(loader, config, override);
	int r = loader->mistakes == 0 ? check_variant(loader, &header) : 0;
	loader->config = config;
	return r;
}

/* Whichever profile was in force before, even in an earlier run, its controls are undone. */
static void undo_controls(struct loader *loader)
{
	struct config *config = loader->config;
	int r = 0;

	for (size_t i = 0; i < config->profiles.count; i++)
		r |= controls_undo(&config->camera.controls, &config->variants[i]->camera.controls);
	for (size_t i = 0; i < config->profiles.count; i++)
		r |= controls_undo(&config->variants[i]->camera.controls, &config->camera.controls);
	loader_point_at_file(loader, loader->sources->file);
	if (r != 0)
		loader_mistake(loader, "[camera] and the profiles may name %d controls in all",
			       CONTROLS_MAX);
}

int profiles_finish(struct loader *loader)
{
	struct config *config = loader->config;

	/* Each variant has a copy of all the profiles, so those are finished first. */
	for (size_t i = 0; i < config->profiles.count; i++)
		finish_profile(loader, &config->profiles.items[i]);
	for (size_t i = 0; i < config->profiles.count; i++)
		TRY(make_variant(loader, &config->profiles.items[i], &config->variants[i]));
	undo_controls(loader);
	return 0;
}
