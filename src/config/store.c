/* The keys of [store]. Its limits delete pictures, so a value that is easily misread is refused. */
#include "base/units.h"
#include "config/config.h"
#include "config/keys.h"

#define BARE_SIZE_MIN 100000

static int parse_age_limit(const struct value *value, void *field, struct error *error)
{
	const char *text = value->text;

	/* Taken for seconds, or minutes, a bare number or an m would wipe out pictures that were
	 * meant to stay for days or months. */
	if (!text[strspn(text, "0123456789.")] || strchr("mM", text[strlen(text) - 1]))
		return FAIL(
			error, -EINVAL,
			"\"%.64s\" is too easily misread; write it as 30d, 12h or 90min, or none",
			text);
	return value_pause.parse(value, field, error);
}

/* Taken for bytes, a number that was meant for megabytes would have the store emptied, and one
 * meant for a percentage would keep nothing free. */
static int require_unit(const char *text, const char *examples, struct error *error)
{
	int64_t size = 0;

	if (text[strspn(text, "0123456789.")] || !text[strspn(text, "0.")] ||
	    size_parse(text, &size) < 0 || size >= BARE_SIZE_MIN)
		return 0;
	return FAIL(error, -EINVAL, "\"%.64s\" would be bytes; give it a unit, as in %s", text,
		    examples);
}

static int parse_store_limit(const struct value *value, void *field, struct error *error)
{
	TRY(require_unit(value->text, "500M or 2G", error));
	return value_size_limit.parse(value, field, error);
}

static int parse_margin(const struct value *value, void *field, struct error *error)
{
	const char *text = value->text;
	struct margin margin = { 0 };

	TRY(require_unit(text, "500M or 5%", error));
	if (names_match(text, "auto"))
		margin = (struct margin){ .share = 0.05, .bytes = (int64_t)1 << 30 };
	else if (!names_match(text, "none") && share_parse(text, &margin.share) < 0 &&
		 size_parse(text, &margin.bytes) < 0)
		return FAIL(error, -EINVAL,
			    "\"%.64s\" is neither a size such as 500M nor a share such as 5%%",
			    text);
	if (margin.share >= 1)
		return FAIL(error, -EINVAL, "it must be less than 100%%");
	*(struct margin *)field = margin;
	return 0;
}

static const struct value_kind value_age_limit = { parse_age_limit, .zero_word = "none" };
static const struct value_kind value_store_limit = { .parse = parse_store_limit };
static const struct value_kind value_margin = { .parse = parse_margin };

const struct key store_keys[] = {
	{ "store", "directory", &value_path, CONFIG(store.directory), .needs_restart = true },
	{ "store", "max_age", &value_age_limit, "none", CONFIG(store.max_age), .min = SECOND,
	  .max = DURATION_MAX },
	{ "store", "max_size", &value_store_limit, "none", CONFIG(store.max_size), .min = 1 },
	{ "store", "min_free", &value_margin, "auto", CONFIG(store.min_free) },
	{ "store", "when_full", &value_keyword, "auto", CONFIG(store.when_full),
	  WORDS("auto", "stop", "overwrite", "thin") },
	{ "store", "require_mount", &value_path, CONFIG(store.require_mount) },
	{ 0 },
};
