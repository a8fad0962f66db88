#include "uplink/template.h"

#include <inttypes.h>
#include <strings.h>

#include "base/blob.h"
#include "net/url.h"

enum field {
	FIELD_FILE,
	FIELD_ID,
	FIELD_DATE,
	FIELD_TIME,
	FIELD_CAMERA,
	FIELD_TRIGGER,
};

static const char *const fields[] = {
	[FIELD_FILE] = "{file}", [FIELD_ID] = "{id}",	      [FIELD_DATE] = "{date}",
	[FIELD_TIME] = "{time}", [FIELD_CAMERA] = "{camera}", [FIELD_TRIGGER] = "{trigger}",
};

/* The field that `text` begins with, or -ENOENT. */
static int field_at(const char *text)
{
	for (int field = 0; field < (int)ARRAY_SIZE(fields); field++)
		if (strncasecmp(text, fields[field], strlen(fields[field])) == 0)
			return field;
	return -ENOENT;
}

/* Every value is made of letters, digits, dots, dashes and underscores, and needs no escaping. */
static int append_field(struct blob *url, enum field field, const struct picture *picture)
{
	struct tm local = date_local(picture->taken);
	char buffer[32];
	const char *value = buffer;

	switch (field) {
	case FIELD_FILE:
		value = picture_file_name(picture);
		break;
	case FIELD_ID:
		text_format(buffer, sizeof(buffer), "%" PRId64, picture->id);
		break;
	case FIELD_DATE:
		strftime(buffer, sizeof(buffer), "%Y-%m-%d", &local);
		break;
	case FIELD_TIME:
		strftime(buffer, sizeof(buffer), "%H%M%S", &local);
		break;
	case FIELD_CAMERA:
		value = picture->camera;
		break;
	case FIELD_TRIGGER:
		value = trigger_name(picture->trigger);
		break;
	}
	return blob_append(url, value, strlen(value));
}

static int append_filled(struct blob *url, const char *text, const char *end,
			 const struct picture *picture)
{
	for (;;) {
		size_t plain = MIN(strcspn(text, "{}"), (size_t)(end - text));

		TRY(blob_append(url, text, plain));
		text += plain;
		if (text == end)
			return 0;

		int field = field_at(text);
		TRY(field < 0 ? -EINVAL : append_field(url, (enum field)field, picture));
		text += strlen(fields[field]);
	}
}

static const char *query_of(const char *template)
{
	return strchrnul(template, '?');
}

/* What has to follow the path so that it names a file: nothing, unless it names a folder. */
static const char *implied_ending(const char *template)
{
	const char *query = query_of(template);

	if (url_path(template) == query)
		return "/{file}";
	return query[-1] == '/' ? "{file}" : "";
}

static int fill(const char *template, const char *ending, const struct picture *picture, char **ret)
{
	CLEANUP(blob_unrefp) struct blob *url = blob_new(strlen(template) + sizeof(picture->path));
	const char *query = query_of(template);

	if (!url)
		return -ENOMEM;
	TRY(append_filled(url, template, query, picture));
	TRY(append_filled(url, ending, ending + strlen(ending), picture));
	TRY(append_filled(url, query, query + strlen(query), picture));
	*ret = strndup((const char *)url->data, url->size);
	return *ret ? 0 : -ENOMEM;
}

int template_fill(const char *template, const struct picture *picture, char **ret)
{
	return fill(template, "", picture, ret);
}

int template_expand(const char *template, const struct picture *picture, char **ret)
{
	return fill(template, implied_ending(template), picture, ret);
}

enum uplink_type template_type(const char *template)
{
	if (url_is_http(template))
		return UPLINK_HTTP;
	if (url_has_scheme(template, "ftp") || url_has_scheme(template, "ftps"))
		return UPLINK_FTP;
	if (url_has_scheme(template, "sftp"))
		return UPLINK_SFTP;
	return url_has_scheme(template, "s3") ? UPLINK_S3 : UPLINK_AUTO;
}

int template_sample(const char *template, char **ret)
{
	struct picture sample = { .id = 1 };

	picture_name(&sample, "camera");
	return template_expand(template, &sample, ret);
}

int template_check(const char *template, struct error *error)
{
	CLEANUP(freep) char *url = NULL;

	if (template_type(template) == UPLINK_AUTO)
		return FAIL(
			error, -EINVAL,
			"it must begin with http://, https://, s3://, ftp://, ftps:// or sftp://; "
			"for WebDAV, write https:// and set type = webdav");
	int r = template_sample(template, &url);
	if (r == -EINVAL)
		return FAIL(error, r,
			    "in braces it may have only {file}, {id}, {date}, {time}, {camera} and "
			    "{trigger}; in a password, write braces as %%7B and %%7D");
	TRY(r);
	return url_check(url, error);
}

static bool uses(const char *template, enum field field)
{
	return strcasestr(template, fields[field]) != NULL;
}

enum naming template_naming(const char *template)
{
	if (implied_ending(template)[0] || uses(template, FIELD_FILE))
		return NAMING_BY_BOTH;
	if (uses(template, FIELD_ID))
		return uses(template, FIELD_TIME) ? NAMING_BY_BOTH : NAMING_BY_ONE;
	if (uses(template, FIELD_DATE) && uses(template, FIELD_TIME))
		return NAMING_BY_ONE;
	return NAMING_REPEATS;
}
