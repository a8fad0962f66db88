#include "web/address.h"

#include <errno.h>
#include <stdint.h>
#include <strings.h>

#include "base/text.h"
#include "base/units.h"

#define V4_OFFSET 12

static struct in6_addr mapped(struct in_addr v4)
{
	return (struct in6_addr){ .s6_addr32 = { 0, 0, htonl(0xffff), v4.s_addr } };
}

struct in6_addr host_of(const struct sockaddr *address)
{
	union address copy;

	memcpy(&copy, address, address->sa_family == AF_INET ? sizeof(copy.v4) : sizeof(copy.v6));
	return address->sa_family == AF_INET ? mapped(copy.v4.sin_addr) : copy.v6.sin6_addr;
}

bool host_is_loopback(struct in6_addr host)
{
	return IN6_IS_ADDR_V4MAPPED(&host) ? host.s6_addr[V4_OFFSET] == IN_LOOPBACKNET
					   : IN6_IS_ADDR_LOOPBACK(&host);
}

int host_parse(const char *text, size_t length, struct in6_addr *ret)
{
	bool has_brackets = length > 2 && text[0] == '[' && text[length - 1] == ']';
	char bare[INET6_ADDRSTRLEN];
	struct in_addr v4;

	if (length >= sizeof(bare))
		return -EINVAL;
	text_format(bare, sizeof(bare), "%.*s", (int)length - 2 * has_brackets,
		    text + has_brackets);
	if (has_brackets || inet_pton(AF_INET, bare, &v4) != 1)
		return inet_pton(AF_INET6, bare, ret) == 1 ? 0 : -EINVAL;
	*ret = mapped(v4);
	return 0;
}

struct address_text host_format(struct in6_addr host)
{
	struct address_text name;

	if (IN6_IS_ADDR_V4MAPPED(&host))
		inet_ntop(AF_INET, &host.s6_addr[V4_OFFSET], name.text, sizeof(name.text));
	else
		inet_ntop(AF_INET6, &host, name.text, sizeof(name.text));
	return name;
}

static int read_port(const char *text, in_port_t *ret)
{
	int64_t number = whole_number_of(text);

	*ret = htons((uint16_t)number);
	return number >= 0 && number <= UINT16_MAX ? 0 : -EINVAL;
}

int address_parse(const char *text, union address *ret)
{
	const char *colon = strrchr(text, ':');
	struct in6_addr host = mapped((struct in_addr){ htonl(INADDR_LOOPBACK) });
	in_port_t port;

	TRY(read_port(colon ? colon + 1 : text, &port));
	/* Without brackets there is no telling where an IPv6 address ends. */
	if (text[0] != '[' && strchr(text, ':') != colon)
		return -EINVAL;
	if (colon && strncasecmp(text, "localhost:", strlen("localhost:")) != 0)
		TRY(host_parse(text, (size_t)(colon - text), &host));

	if (IN6_IS_ADDR_V4MAPPED(&host))
		ret->v4 = (struct sockaddr_in){ AF_INET, port, .sin_addr = { host.s6_addr32[3] } };
	else
		ret->v6 = (struct sockaddr_in6){ AF_INET6, port, .sin6_addr = host };
	return 0;
}

struct address_text address_format(const union address *address)
{
	struct address_text host = host_format(host_of(&address->any));
	struct address_text whole;

	if (address->any.sa_family == AF_INET)
		text_format(whole.text, sizeof(whole.text), "%s:%u", host.text,
			    ntohs(address->v4.sin_port));
	else
		text_format(whole.text, sizeof(whole.text), "[%s]:%u", host.text,
			    ntohs(address->v6.sin6_port));
	return whole;
}
