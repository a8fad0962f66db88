/* Signs a request for S3, by Amazon's version 4. libcurl can do that too. But 7.88 sorts wrongly
 * two headers of which one's name begins the other's, as those for KMS do; and without memory for
 * the signature, it sends an empty request without one. */
#pragma once

#include "net/transfer.h"

/* Adds Host, x-amz-date and Authorization to the headers. Without x-amz-content-sha256, they get
 * that of an empty body. The user and the password are the two keys. */
MUST_CHECK int signature_add(struct curl_slist **headers, const char *method, const char *url,
			     const char *region, const struct credentials *credentials);
