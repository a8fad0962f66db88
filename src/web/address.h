/* Internet addresses of either family. No name is ever looked up. */
#pragma once

#include <arpa/inet.h>
#include <stdbool.h>

#include "base/macros.h"

union address {
	struct sockaddr any;
	struct sockaddr_in v4;
	struct sockaddr_in6 v6;
};

struct address_text {
	char text[INET6_ADDRSTRLEN + sizeof("[]:65535")];
};

/* Reads 192.0.2.7:8080, [::1]:8080 or localhost:8080. A bare port is on 127.0.0.1. -EINVAL. */
MUST_CHECK int address_parse(const char *text, union address *ret);
struct address_text address_format(const union address *address);

/* A host is an address without its port. An IPv4 host is mapped into IPv6. */

struct in6_addr host_of(const struct sockaddr *address);
bool host_is_loopback(struct in6_addr host);

/* Reads 192.0.2.7, ::1 or [::1] from that many bytes. -EINVAL. */
MUST_CHECK int host_parse(const char *text, size_t length, struct in6_addr *ret);
struct address_text host_format(struct in6_addr host);
