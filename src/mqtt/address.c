#include "mqtt/address.h"

#include "base/cleanup.h"
#include "net/url.h"

/* URL_PORT will not do, since libcurl does not know the default port of mqtts. */
static int read_port(const char *url, struct broker_address *ret, struct error *error)
{
	const char *digits = strrchr(url, ':') + 1;
	char *end;
	long port = strtol(digits, &end, 10);

	if (end == digits || end != url_path(url))
		port = ret->is_secure ? 8883 : 1883;
	ret->port = (int)port;
	return port > 0 ? 0 : FAIL(error, -EINVAL, "the port must be from 1 to 65535");
}

int broker_address_parse(const char *url, struct broker_address *ret, struct error *error)
{
	const char *path = url_path(url);
	CLEANUP(freep) char *host = NULL;

	ret->is_secure = url_has_scheme(url, "mqtts");
	if (!ret->is_secure && !url_has_scheme(url, "mqtt"))
		return FAIL(error, -EINVAL, "it must begin with mqtt://, or mqtts:// for TLS");
	if (strchr(url, '@'))
		return FAIL(error, -EINVAL, "give the login with the keys user and password");
	if (strchr(url, '#') || (*path && !text_equal(path, "/")))
		return FAIL(error, -EINVAL,
			    "it must end with the host or port; the key topic names the topics");
	TRY(url_check(url, error));
	TRY(url_get(url, URL_HOST, &host));
	if (strlen(host) >= sizeof(ret->host))
		return FAIL(error, -EINVAL, "the host's name is too long");
	text_copy(ret->host, sizeof(ret->host), host);
	return read_port(url, ret, error);
}
