#include "web/site.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <strings.h>

#include "base/text.h"
#include "web/address.h"
#include "web/web.h"

#define NAME_LENGTH_MAX 253

/* Returns the host's length in `text`. */
static int append_host(const char *text, struct site *site)
{
	struct in6_addr address;
	size_t length = 0;

	if (text[0] == '[') {
		length = strnlen(text, strcspn(text, "]") + 1);
		TRY(host_parse(text, length, &address));
		text_append(site->text, sizeof(site->text), "[%s]", host_format(address).text);
		return (int)length;
	}
	for (;
	     text[length] && (isalnum((unsigned char)text[length]) || strchr(".-_", text[length]));
	     length++)
		text_append(site->text, sizeof(site->text), "%c",
			    tolower((unsigned char)text[length]));
	return length > 0 && length <= NAME_LENGTH_MAX ? (int)length : -EINVAL;
}

/* Reads the site with which a URL begins, and returns how many bytes that took. -EINVAL. */
static int site_read(const char *url, struct site *ret)
{
	bool is_secure = strncasecmp(url, "https://", strlen("https://")) == 0;
	const char *scheme = is_secure ? "https://" : "http://";

	if (strncasecmp(url, scheme, strlen(scheme)) != 0)
		return -EINVAL;
	text_copy(ret->text, sizeof(ret->text), scheme);
	int length = append_host(url + strlen(scheme), ret);
	TRY(length);

	char *end = (char *)url + strlen(scheme) + length;
	if (end[0] == ':' && isdigit((unsigned char)end[1])) {
		unsigned long port = strtoul(end + 1, &end, 10);

		if (port == 0 || port > UINT16_MAX)
			return -EINVAL;
		if (port != (is_secure ? 443 : 80))
			text_append(ret->text, sizeof(ret->text), ":%lu", port);
	}
	return (int)(end - url);
}

int site_next(const char **list, struct site *ret)
{
	const char *entry = *list += strspn(*list, HOST_SEPARATORS);
	size_t whole = strcspn(entry, HOST_SEPARATORS);

	if (whole == 0)
		return 0;
	int length = site_read(entry, ret);
	TRY(length);
	/* A browser's address bar gives a site with a slash at its end. */
	if ((size_t)length + (entry[length] == '/') != whole)
		return -EINVAL;
	*list += whole;
	return 1;
}

bool site_is_listed(const char *list, const char *url, struct site *ret)
{
	struct site asked;
	struct site listed;

	int length = site_read(url, &asked);
	if (length < 0 || (url[length] && url[length] != '/'))
		return false;
	while (site_next(&list, &listed) > 0)
		if (text_equal(listed.text, asked.text)) {
			*ret = listed;
			return true;
		}
	return false;
}
