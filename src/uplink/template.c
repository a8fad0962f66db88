#include "uplink/template.h"

#include <inttypes.h>
#include <strings.h>

#include "base/blob.h"
#include "net/url.h"

static bool is_field(const char *text, const char *field)
{
	return strncasecmp(text, field, strlen(field)) == 0;
}

/* Appends the value of the field that `text` begins with, or gives -EINVAL. Every value is made of
 * letters, digits, dots, dashes and underscores, and needs no escaping. */
static int append_field(struct blob *url, const char *text, const struct picture *picture)
{
	struct tm local = date_local(picture->taken);
	char buffer[32];
	const char *value = buffer;

	if (is_field(text, "{file}"))
		value = picture_file_name(picture);
	else if (is_field(text, "{id}"))
		text_format(buffer, sizeof(buffer), "%" PRId64, picture->id);
	else if (is_field(text, "{date}"))
		strftime(buffer, sizeof(buffer), "%Y-%m-%d", &local);
	else if (is_field(text, "{time}"))
		strftime(buffer, sizeof(buffer), "%H%M%S", &local);
	else if (is_field(text, "{camera}"))
		value = picture->camera;
	else if (is_field(text, "{trigger}"))
		value = trigger_name(picture->trigger);
	else
		return -EINVAL;
	return blob_append(url, value, strlen(value));
}

/* What has to follow the path so that it names a file: nothing, unless it names a folder. */
static const char *implied_ending(const char *template)
{
	const char *query = strchrnul(template, '?');

	if (url_path(template) == query)
		return "/{file}";
	return query[-1] == '/' ? "{file}" : "";
}

int template_fill(const char *template, const struct picture *picture, char **ret)
{
	CLEANUP(blob_unrefp) struct blob *url = blob_new(strlen(template) + sizeof(picture->path));
	const char *text = template;

	if (!url)
		return -ENOMEM;
	for (const char *brace; (brace = strpbrk(text, "{}")); text = strchr(brace, '}') + 1) {
		TRY(blob_append(url, text, (size_t)(brace - text)));
		TRY(append_field(url, brace, picture));
	}
	TRY(blob_append(url, text, strlen(text)));
	*ret = strndup((const char *)url->data, url->size);
	return *ret ? 0 : -ENOMEM;
}

int template_expand(const char *template, const struct picture *picture, char **ret)
{
	const char *query = strchrnul(template, '?');
	CLEANUP(freep)
	char *whole = text_new("%.*s%s%s", (int)(query - template), template,
			       implied_ending(template), query);

	return whole ? template_fill(whole, picture, ret) : -ENOMEM;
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

enum naming template_naming(const char *template)
{
	if (implied_ending(template)[0] || strcasestr(template, "{file}"))
		return NAMING_BY_BOTH;
	if (strcasestr(template, "{id}"))
		return strcasestr(template, "{time}") ? NAMING_BY_BOTH : NAMING_BY_ONE;
	if (strcasestr(template, "{date}") && strcasestr(template, "{time}"))
		return NAMING_BY_ONE;
	return NAMING_REPEATS;
}
