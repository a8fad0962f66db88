#include "config/uplink-values.h"

#include <strings.h>

#include "config/keys.h"
#include "config/loader.h"
#include "uplink/template.h"

#define HEADERS_MAX 16384

static bool is_word(const char *text, size_t length, const char *word)
{
	return length == strlen(word) && strncasecmp(text, word, length) == 0;
}

static int parse_uplink_url(const struct value *value, void *field, struct error *error)
{
	return template_check(value->text, error) ?: field_take_string(field, strdup(value->text));
}

/* An uplink gets the films that name it whatever this says, so `film` only stands for no picture.
 */
static int parse_triggers(const struct value *value, void *field, struct error *error)
{
	unsigned unwanted = (1U << TRIGGER_UNKNOWN) - 1;
	const char *rest = value->text;

	if (names_match(rest, "all")) {
		*(unsigned *)field = 0;
		return 0;
	}
	do {
		size_t length = strcspn(rest, LIST_SEPARATORS);
		enum trigger trigger = 0;

		while (trigger < TRIGGER_UNKNOWN && !is_word(rest, length, trigger_name(trigger)))
			trigger++;
		if (trigger == TRIGGER_UNKNOWN && !is_word(rest, length, "film"))
			return FAIL(
				error, -EINVAL,
				"it must be all, or some of schedule, button, request, motion and "
				"film, not \"%.64s\"",
				value->text);
		unwanted &= ~(1U << trigger);
		rest += length + strspn(rest + length, LIST_SEPARATORS);
	} while (*rest);
	*(unsigned *)field = unwanted;
	return 0;
}

/* Any of value_switch's words will do for yes and no. */
static int parse_keeps(const struct value *value, void *field, struct error *error)
{
	bool keeps;

	if (value_switch.parse(value, &keeps, &(struct error){ 0 }) < 0)
		return value_keyword.parse(value, field, error);
	*(enum keeps *)field = keeps ? KEEPS_YES : KEEPS_NO;
	return 0;
}

static int parse_width(const struct value *value, void *field, struct error *error)
{
	int width = 0;

	if (!names_match(value->text, "none") && value_integer.parse(value, &width, error) < 0) {
		text_append(error->text, sizeof(error->text),
			    "; give only the pixels across, as in 1280, or none");
		return -EINVAL;
	}
	*(unsigned *)field = (unsigned)width;
	return 0;
}

static int check_header(const char *header, struct error *error)
{
	static const char *const reserved[] = { "Content-Length:", "Expect:",
						"Transfer-Encoding:" };
	const char *colon = header + strspn(header, LOWER UPPER DIGITS "!#$%&'*+-.^_`|~");

	if (colon == header || *colon != ':' || !colon[1 + strspn(colon + 1, " ")])
		return FAIL(error, -EINVAL, "write it as Name: value");
	for (size_t i = 0; i < ARRAY_SIZE(reserved); i++)
		if (strncasecmp(header, reserved[i], strlen(reserved[i])) == 0)
			return FAIL(error, -EINVAL, "camd sets %.*s itself", (int)(colon - header),
				    reserved[i]);
	return 0;
}

static int add_header(const char *header, char **headers, struct error *error)
{
	size_t length = *headers ? strlen(*headers) : 0;

	TRY(check_header(header, error));
	if (length + strlen(header) >= HEADERS_MAX)
		return FAIL(error, -EINVAL, "an uplink's headers may have %d bytes in all",
			    HEADERS_MAX);

	char *longer = realloc(*headers, length + strlen(header) + sizeof("\n"));
	if (!longer)
		return -ENOMEM;
	stpcpy(stpcpy(longer + length, header), "\n");
	*headers = longer;
	return 0;
}

static int parse_header(const struct value *value, void *field, struct error *error)
{
	CLEANUP(freep) char *header = NULL;

	TRY(value_secret.parse(value, &header, error));
	template_mark_header(header);
	return add_header(header, field, error);
}

/* A file holds a secret, which may have any braces in it, so nothing is filled in. */
static int parse_header_file(const struct value *value, void *field, struct error *error)
{
	CLEANUP(freep) char *header = NULL;

	TRY(value_secret_file.parse(value, &header, error));
	return add_header(header, field, error);
}

/* The region becomes part of a host's name. */
static int parse_s3_region(const struct value *value, void *field, struct error *error)
{
	if (value->text[strspn(value->text, LOWER UPPER DIGITS "-_")])
		return FAIL(error, -EINVAL, "it must be a name such as eu-central-1, not \"%.64s\"",
			    value->text);
	return value_text.parse(value, field, error);
}

const struct value_kind value_uplink_url = { parse_uplink_url, .is_string = true, .is_url = true };
const struct value_kind value_triggers = { .parse = parse_triggers };
const struct value_kind value_keeps = { .parse = parse_keeps };
const struct value_kind value_width = { .parse = parse_width };
const struct value_kind value_header = { parse_header, .is_string = true, .is_secret = true,
					 .accumulates = true };
const struct value_kind value_header_file = { parse_header_file, .is_string = true,
					      .accumulates = true };
const struct value_kind value_s3_region = { parse_s3_region, .is_string = true };
