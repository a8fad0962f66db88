#include "uplink/address.h"

#include <strings.h>

#include "net/url.h"
#include "uplink/template.h"

/* Nextcloud refuses ".part", and some FTP servers a name that begins with a dot. */
#define TEMPORARY_ENDING ".camd-tmp"

/* Takes over `url`, and turns s3:// into https://. Amazon's certificates do not cover a bucket with
 * a dot in its name. */
static int expand_s3_url(const struct uplink_settings *settings, char *url, char **ret)
{
	*ret = url;
	if (!url_has_scheme(url, "s3"))
		return 0;

	const char *bucket = url + strlen("s3://");
	const char *path = url_path(url);
	int length = (int)(path - bucket);
	if (memchr(bucket, '.', (size_t)length))
		*ret = text_new("https://s3.%s.amazonaws.com/%s", settings->region, bucket);
	else
		*ret = text_new("https://%.*s.s3.%s.amazonaws.com%s", length, bucket,
				settings->region, path);
	free(url);
	return *ret ? 0 : -ENOMEM;
}

int address_of(const struct uplink_settings *settings, const struct picture *picture, char **ret)
{
	char *url;

	*ret = NULL;
	if (!settings->url)
		return 0;
	TRY((uplink_url_names_files(settings) ? template_expand : template_fill)(settings->url,
										 picture, &url));
	return expand_s3_url(settings, url, ret);
}

int address_shared(const struct uplink_settings *settings, char **ret)
{
	const char *template = settings->url;
	char *url;

	*ret = NULL;
	if (!template)
		return 0;

	const char *path = url_path(template);
	const char *end = template + strcspn(template, "{?");
	if (end < path)
		return -ENODATA;
	while (end > path && *--end != '/')
		continue;

	CLEANUP(freep)
	char *shared = text_new("%.*s/%s", (int)(end - template), template, strchrnul(path, '?'));
	if (!shared)
		return -ENOMEM;
	TRY(template_fill(shared, &(struct picture){ 0 }, &url));
	return expand_s3_url(settings, url, ret);
}

char *address_folder(const char *url)
{
	return strndup(url, (size_t)(strrchr(url, '/') + 1 - url));
}

/* The extensions that a tag goes before, and that a temporary name drops. */
static bool is_extension(const char *dot, size_t length)
{
	return (length == strlen(".jpg") && strncasecmp(dot, ".jpg", length) == 0) ||
	       (length == strlen(".jpeg") && strncasecmp(dot, ".jpeg", length) == 0);
}

char *address_temporary(const char *url)
{
	const char *dot = strrchr(url, '.');
	const char *end = dot && is_extension(dot, strlen(dot)) ? dot : strchr(url, '\0');

	return text_new("%.*s" TEMPORARY_ENDING, (int)(end - url), url);
}

char *address_tagged(const char *url, const char *tag)
{
	const char *path = url_path(url);
	const char *place = strchrnul(path, '?');

	for (const char *dot = path; (dot = strchr(dot, '.')); dot++)
		if (is_extension(dot, strcspn(dot, "?&")))
			place = dot;
	return text_new("%.*s-%s%s", (int)(place - url), url, tag, place);
}
