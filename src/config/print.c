#include "config/print.h"

#include "config/keys.h"
#include "config/origin.h"
#include "net/url.h"

#define COMMENT_COLUMN 44

struct printer {
	const struct config *config;
	FILE *output;
};

/* The quote that keeps the value from being misread, or nothing. */
static const char *quote_for(const struct key *key, const char *text)
{
	if (!key->kind->is_prose && !strpbrk(text, "#;\"'") && text[0] != ' ' &&
	    text[strlen(text) - 1] != ' ')
		return "";
	return strchr(text, '"') ? "'" : "\"";
}

/* `text` is NULL for no value. */
static void print_line(const struct printer *printer, const struct key *key, const char *name,
		       const char *text, const char *origin)
{
	struct public_url url;
	int width;

	if (text && key->kind->is_url && strstr(text, "://")) {
		url = url_public(text);
		text = url.text;
	}
	if (!text || !text[0])
		width = fprintf(printer->output, "#%s =", name);
	else if (key->kind->is_secret)
		width = fprintf(printer->output, "#%s = (hidden)", name);
	else
		width = fprintf(printer->output, "%s = %s%s%s", name, quote_for(key, text), text,
				quote_for(key, text));
	fprintf(printer->output, "%*s# %s\n", MAX(COMMENT_COLUMN - width, 2), "", origin);
}

/* The value as camd uses it: a path is absolute, and a default that depends on other things is
 * worked out. */
static const char *value_of(const struct key *key, const void *field, const char *written)
{
	/* The field holds the secret, and the key only names its file. */
	if (key->kind == &value_secret_file)
		return written;
	if (key->kind->is_string)
		return *(char *const *)field;
	if (key->words)
		return key->words[*(const unsigned *)field];
	return written ?: key->fallback;
}

static void print_key(const struct printer *printer, const struct key *key, const void *settings)
{
	const void *field = key_field(key, settings);
	bool is_shared = false; /* the field was set through another key */
	bool is_set = false;

	LIST_FOR_EACH (struct origin, origin, &printer->config->origins, link) {
		if (origin->field != field || !origin->key || !origin->text[0])
			continue;
		is_shared = origin->key != key;
		is_set = !is_shared;
		if (is_set && key->kind->accumulates)
			print_line(printer, key, origin->name, origin->text, origin->place.text);
		else if (is_set)
			print_line(printer, key, key->name, value_of(key, field, origin->text),
				   origin->place.text);
	}
	if (!is_set)
		print_line(printer, key, key->name, is_shared ? NULL : value_of(key, field, NULL),
			   "default");
}

static void print_overrides(const struct config *variant, FILE *output)
{
	LIST_FOR_EACH (struct origin, origin, &variant->origins, link) {
		const struct key *key = origin->key;
		char name[128];

		text_format(name, sizeof(name), "%s.%s", key->section,
			    key->kind->accumulates ? origin->name : key->name);
		const char *value =
			key->kind->accumulates ? NULL : value_of(key, origin->field, origin->text);
		if (!origin->text[0])
			fprintf(output, "%s =\n", name);
		else
			print_line(&(struct printer){ variant, output }, key, name,
				   value ?: origin->text, origin->place.text);
	}
}

void config_print(const struct config *config, FILE *output)
{
	const struct printer printer = { config, output };
	const char *section = "";

	FOR_EACH_KEY (key) {
		if (section_as_named(key->section))
			continue;
		if (!text_equal(key->section, section))
			fprintf(output, "%s[%s]\n", section[0] ? "\n" : "", key->section);
		section = key->section;
		print_key(&printer, key, config);
	}
	FOR_EACH_NAMED_SECTION (named)
		for (size_t i = 0; i < section_count(named, config); i++) {
			const char *item = section_at(named, config, i);

			fprintf(output, "\n[%s %s]\n", named->section, item);
			/* Read back, "hours = always" would put a profile in force. */
			bool is_untimed =
				named->keys == profile_keys && !config->profiles.items[i].is_timed;
			for (const struct key *key = named->keys; key->name && !is_untimed; key++)
				print_key(&printer, key, item);
			if (named->keys == profile_keys)
				print_overrides(config->variants[i], output);
		}
}
