#pragma once

#include <openssl/sha.h>

#include "base/error.h"

struct digest {
	char hex[2 * SHA256_DIGEST_LENGTH + 1];
};

static inline void digest_to_hex(const unsigned char bytes[static SHA256_DIGEST_LENGTH],
				 struct digest *ret)
{
	for (size_t i = 0; i < SHA256_DIGEST_LENGTH; i++)
		text_format(ret->hex + 2 * i, 3, "%02x", bytes[i]);
}

/* -ENOMEM */
MUST_CHECK static inline int digest_sha256(const void *data, size_t size, struct digest *ret)
{
	unsigned char bytes[SHA256_DIGEST_LENGTH];

	if (!SHA256(data, size, bytes))
		return -ENOMEM;
	digest_to_hex(bytes, ret);
	return 0;
}
