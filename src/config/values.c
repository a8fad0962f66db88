#include "config/values.h"

#include <ctype.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>

#include "base/io.h"
#include "base/path.h"
#include "base/units.h"
#include "config/keys.h"
#include "protocol/places.h"
#include "schedule/schedule.h"

int field_take_string(void *field, char *text)
{
	if (!text)
		return -ENOMEM;
	free(*(char **)field);
	*(char **)field = text;
	return 0;
}

static int parse_text(const struct value *value, void *field, struct error *error)
{
	if ((int64_t)strlen(value->text) > value->key->max)
		return FAIL(error, -EINVAL, "it may have %" PRId64 " bytes at most",
			    value->key->max);
	return field_take_string(field, strdup(value->text));
}

static int parse_optional_text(const struct value *value, void *field, struct error *error)
{
	if (!names_match(value->text, "none"))
		return parse_text(value, field, error);
	free(TAKE(*(char **)field));
	return 0;
}

static int parse_secret(const struct value *value, void *field, struct error *error)
{
	if (strlen(value->text) > SECRET_MAX)
		return FAIL(error, -EINVAL, "it may have %d bytes at most", SECRET_MAX);
	/* A line break would end the header that carries it. */
	for (const char *c = value->text; *c; c++)
		if (iscntrl((unsigned char)*c))
			return FAIL(error, -EINVAL,
				    "it must be one line, without control characters");
	return field_take_string(field, strdup(value->text));
}

/* Where systemd puts what LoadCredential= names. */
static int resolve_credential(const char *name, char **ret, struct error *error)
{
	const char *directory = getenv("CREDENTIALS_DIRECTORY");

	if (!directory)
		return FAIL(
			error, -EINVAL,
			"$CREDENTIALS_DIRECTORY is set only in a unit with LoadCredential=; to "
			"check from outside, run: sudo CREDENTIALS_DIRECTORY=FOLDER camd --check, "
			"where FOLDER holds \"%.64s\", as /run/credentials/camd.service does "
			"while camd runs",
			name);
	*ret = path_join(directory, name);
	return *ret ? 0 : -ENOMEM;
}

static int resolve_path(const struct value *value, char **ret, struct error *error)
{
	if (text_starts_with(value->text, "$CREDENTIALS_DIRECTORY/") ||
	    text_starts_with(value->text, "${CREDENTIALS_DIRECTORY}/"))
		return resolve_credential(strchr(value->text, '/') + 1, ret, error);
	if (value->text[0] == '~' || value->text[0] == '$')
		return FAIL(error, -EINVAL, "%c is not expanded here; write the whole path",
			    value->text[0]);
	*ret = path_join(value->directory, value->text);
	if (!*ret)
		return -ENOMEM;
	for (size_t length = strlen(*ret); length > 1 && (*ret)[length - 1] == '/';)
		(*ret)[--length] = '\0';
	return 0;
}

static int parse_secret_file(const struct value *value, void *field, struct error *error)
{
	CLEANUP(freep) char *path = NULL;
	CLEANUP(blob_unrefp) struct blob *content = NULL;

	TRY(resolve_path(value, &path, error));
	int r = file_read(AT_FDCWD, path, (size_t)2 * SECRET_MAX, &content);
	if (r < 0)
		return FAIL(error, r, "cannot read %s: %s", path, strerror(-r));

	char *text = (char *)content->data;
	size_t length = strlen(text);
	if (length != content->size)
		return FAIL(error, -EINVAL, "%s is not plain text; save it as UTF-8", path);
	length = strcspn(text, "\r\n");
	if (!text[length + strspn(text + length, " \t\r\n")])
		text[length] = '\0';
	text += text_bom_size(text);
	if (!text[0])
		return FAIL(error, -EINVAL, "%s is empty", path);
	return parse_secret(&(struct value){ .text = text }, field, error);
}

static int parse_path(const struct value *value, void *field, struct error *error)
{
	char *path;

	TRY(resolve_path(value, &path, error));
	return field_take_string(field, path);
}

static int parse_readable_path(const struct value *value, void *field, struct error *error)
{
	CLEANUP(freep) char *path = NULL;
	struct stat status;

	TRY(resolve_path(value, &path, error));
	if (access(path, R_OK) < 0 || stat(path, &status) < 0)
		return FAIL(error, -EINVAL, "cannot read %s: %m", path);
	if (S_ISDIR(status.st_mode))
		return FAIL(error, -EINVAL, "cannot read %s: %s", path, strerror(EISDIR));
	return field_take_string(field, TAKE(path));
}

static int parse_socket(const struct value *value, void *field, struct error *error)
{
	CLEANUP(freep) char *path = NULL;
	struct sockaddr_un address;

	TRY(resolve_path(value, &path, error));
	if (socket_address(path, &address) < 0)
		return FAIL(error, -EINVAL, "a socket's path may have %zu bytes at most, unlike %s",
			    sizeof(address.sun_path) - 1, path);
	return field_take_string(field, TAKE(path));
}

static int parse_keyword(const struct value *value, void *field, struct error *error)
{
	const char *const *words = value->key->words;

	for (unsigned i = 0; words[i]; i++)
		if (names_match(value->text, words[i])) {
			/* gcc and clang give an enum without negative values this type. */
			*(unsigned *)field = i;
			return 0;
		}

	FAIL(error, 0, "it must be %s", words[0]);
	for (size_t i = 1; words[i]; i++)
		text_append(error->text, sizeof(error->text), "%s%s", words[i + 1] ? ", " : " or ",
			    words[i]);
	text_append(error->text, sizeof(error->text), ", not \"%.64s\"", value->text);
	return -EINVAL;
}

static int parse_switch(const struct value *value, void *field, struct error *error)
{
	static const char *const words[] = { "no", "yes", "false", "true", "off", "on", "0", "1" };

	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		if (names_match(value->text, words[i])) {
			*(bool *)field = i % 2;
			return 0;
		}
	return FAIL(error, -EINVAL, "it must be yes or no, not \"%.64s\"", value->text);
}

long value_read_number(const char **text)
{
	size_t digits = strspn(*text, "0123456789");
	long number = digits > 0 && digits < 10 ? strtol(*text, NULL, 10) : -1;

	*text += digits;
	*text += strspn(*text, " \t");
	return number;
}

static int parse_integer(const struct value *value, void *field, struct error *error)
{
	const char *rest = value->text;
	long number = value_read_number(&rest);

	if (*rest || number < value->key->min || number > value->key->max)
		return FAIL(error, -EINVAL,
			    "it must be a whole number from %" PRId64 " to %" PRId64
			    ", not \"%.64s\"",
			    value->key->min, value->key->max, value->text);
	*(int *)field = (int)number;
	return 0;
}

static int parse_duration(const struct value *value, void *field, struct error *error)
{
	const struct key *key = value->key;
	msec_t duration = 0;

	int r = duration_parse(value->text, &duration);
	if (r == -EINVAL)
		return FAIL(error, r,
			    "\"%.64s\" is not a duration such as 500ms, 10s, 1.5 min or 1h30m",
			    value->text);
	if (r < 0 || duration < key->min || duration > key->max)
		return FAIL(error, -EINVAL, "\"%.64s\" is not between %s and %s", value->text,
			    duration_format(key->min).text, duration_format(key->max).text);
	*(msec_t *)field = duration;
	return 0;
}

static int parse_size(const struct value *value, void *field, struct error *error)
{
	int64_t size = 0;

	if (size_parse(value->text, &size) < 0 || size < value->key->min)
		return FAIL(error, -EINVAL, "\"%.64s\" is not a size such as 500M, 2GiB or 1.5 GB",
			    value->text);
	*(int64_t *)field = size;
	return 0;
}

/* For an int64_t that is either what `parse` reads, or 0 for `word`. */
static int parse_or_word(int (*parse)(const struct value *, void *, struct error *),
			 const char *word, const struct value *value, void *field,
			 struct error *error)
{
	if (names_match(value->text, word)) {
		*(int64_t *)field = 0;
		return 0;
	}

	int r = parse(value, field, error);
	if (r < 0)
		text_append(error->text, sizeof(error->text), ", nor is it %s", word);
	return r;
}

_Static_assert(INTERVAL_OFF == 0, "the word stands for 0");

static int parse_optional_duration(const struct value *value, void *field, struct error *error)
{
	return parse_or_word(parse_duration, value->key->kind->zero_word, value, field, error);
}

static int parse_expiry(const struct value *value, void *field, struct error *error)
{
	return parse_or_word(parse_duration, names_match(value->text, "none") ? "none" : "never",
			     value, field, error);
}

static int parse_size_limit(const struct value *value, void *field, struct error *error)
{
	return parse_or_word(parse_size, "none", value, field, error);
}

const struct value_kind value_text = { parse_text, .is_string = true };
const struct value_kind value_optional_text = { parse_optional_text, .is_string = true };
const struct value_kind value_command = { parse_text, .is_string = true, .is_secret = true };
const struct value_kind value_secret = { parse_secret, .is_string = true, .is_secret = true };
const struct value_kind value_secret_file = { parse_secret_file, .is_string = true };
const struct value_kind value_path = { parse_path, .is_string = true };
const struct value_kind value_readable_path = { parse_readable_path, .is_string = true };
const struct value_kind value_socket = { parse_socket, .is_string = true };
const struct value_kind value_keyword = { .parse = parse_keyword };
const struct value_kind value_switch = { .parse = parse_switch };
const struct value_kind value_integer = { .parse = parse_integer };
const struct value_kind value_duration = { .parse = parse_duration };
const struct value_kind value_interval = { parse_optional_duration, .zero_word = "off" };
const struct value_kind value_pause = { parse_optional_duration, .zero_word = "none" };
const struct value_kind value_timeout = { parse_optional_duration, .zero_word = "auto" };
const struct value_kind value_expiry = { .parse = parse_expiry };
const struct value_kind value_size_limit = { .parse = parse_size_limit };
