#include "net/signature.h"

#include <ctype.h>
#include <openssl/hmac.h>
#include <strings.h>

#include "net/digest.h"
#include "net/url.h"

#define ALGORITHM "AWS4-HMAC-SHA256"
#define BLANKS " \t"

/* The parts of a request that are signed, in the form that the server will give them too. */
struct canonical {
	struct blob *request;
	struct blob *names;
	const char *body_hash;
};

static void canonical_clear(struct canonical *canonical)
{
	blob_unref(canonical->request);
	blob_unref(canonical->names);
}

static int append(struct blob *blob, const char *text)
{
	return blob_append(blob, text, strlen(text));
}

static size_t name_length(const char *header)
{
	return strcspn(header, ":");
}

static const char *value_of(const char *header)
{
	const char *value = header + name_length(header) + 1;

	return value + strspn(value, BLANKS);
}

static int compare_names(const char *a, const char *b)
{
	size_t length = MIN(name_length(a), name_length(b));

	return strncasecmp(a, b, length) ?: (int)name_length(a) - (int)name_length(b);
}

/* libcurl sends no header that has no value. */
static bool is_signed(const char *header)
{
	return (strncasecmp(header, "x-amz-", strlen("x-amz-")) == 0 ||
		compare_names(header, "host") == 0 || compare_names(header, "content-md5") == 0 ||
		compare_names(header, "content-type") == 0) &&
	       strchr(header, ':') && value_of(header)[0];
}

static const char *next_header(const struct curl_slist *headers, const char *after)
{
	const char *next = NULL;

	for (; headers; headers = headers->next)
		if (is_signed(headers->data) && compare_names(headers->data, after) > 0 &&
		    (!next || compare_names(headers->data, next) < 0))
			next = headers->data;
	return next;
}

static int append_name(struct blob *blob, const char *header)
{
	for (size_t i = 0; i < name_length(header); i++)
		TRY(blob_append(blob, &(char){ (char)tolower((unsigned char)header[i]) }, 1));
	return 0;
}

static int append_value(struct blob *blob, const char *value)
{
	while (*value) {
		size_t length = strcspn(value, BLANKS);

		TRY(blob_append(blob, value, length));
		value += length + strspn(value + length, BLANKS);
		TRY(append(blob, *value ? " " : ""));
	}
	return 0;
}

static int append_header(struct canonical *canonical, const struct curl_slist *headers,
			 const char *header)
{
	const char *separator = ":";

	TRY(append(canonical->names, canonical->names->size > 0 ? ";" : ""));
	TRY(append_name(canonical->names, header));
	TRY(append_name(canonical->request, header));
	for (; headers; headers = headers->next)
		if (is_signed(headers->data) && compare_names(headers->data, header) == 0) {
			TRY(append(canonical->request, separator));
			TRY(append_value(canonical->request, value_of(headers->data)));
			separator = ",";
		}
	if (compare_names(header, "x-amz-content-sha256") == 0)
		canonical->body_hash = value_of(header);
	return append(canonical->request, "\n");
}

/* The configuration allows no query, and no character in the path that would need an escape. */
static int hash_request(struct canonical *canonical, const struct curl_slist *headers,
			const char *method, const char *url, struct digest *ret)
{
	struct blob *request = canonical->request;

	TRY(append(request, method) ?: append(request, "\n"));
	TRY(append(request, url_path(url)) ?: append(request, "\n\n"));
	for (const char *header = ""; (header = next_header(headers, header));)
		TRY(append_header(canonical, headers, header));
	TRY(append(request, "\n")
		    ?: blob_append(request, canonical->names->data, canonical->names->size));
	TRY(append(request, "\n") ?: append(request, canonical->body_hash));
	return digest_sha256(request->data, request->size, ret);
}

/* Each part of the scope in turn is signed with the key so far, and last the text. */
static int sign(const char *secret, const char *scope, const char *text, struct digest *ret)
{
	CLEANUP(freep) char *first_key = text_new("AWS4%s", secret);
	unsigned char key[SHA256_DIGEST_LENGTH];
	unsigned char next[SHA256_DIGEST_LENGTH];

	if (!first_key)
		return -ENOMEM;
	for (const char *part = scope; *part; part += strspn(part, "/")) {
		size_t length = strcspn(part, "/");

		if (!HMAC(EVP_sha256(), part == scope ? (const void *)first_key : key,
			  (int)(part == scope ? strlen(first_key) : sizeof(key)),
			  (const unsigned char *)part, length, next, NULL))
			return -ENOMEM;
		memcpy(key, next, sizeof(key));
		part += length;
	}
	if (!HMAC(EVP_sha256(), key, sizeof(key), (const unsigned char *)text, strlen(text), next,
		  NULL))
		return -ENOMEM;
	digest_to_hex(next, ret);
	return 0;
}

static int add_unless_given(struct curl_slist **headers, const char *name, const char *value,
			    size_t length)
{
	for (const struct curl_slist *each = *headers; each; each = each->next)
		if (compare_names(each->data, name) == 0)
			return 0;
	return slist_add(headers, "%s: %.*s", name, (int)length, value);
}

static int add_host(struct curl_slist **headers, const char *url)
{
	const char *end = url_path(url);
	const char *host = end;

	while (host > url && host[-1] != '/' && host[-1] != '@')
		host--;
	return add_unless_given(headers, "Host", host, (size_t)(end - host));
}

int signature_add(struct curl_slist **headers, const char *method, const char *url,
		  const char *region, const struct credentials *credentials)
{
	CLEANUP(canonical_clear) struct canonical canonical = { blob_new(512), blob_new(0), "" };
	struct digest hash;
	struct digest signature;
	time_t now = time(NULL);
	char stamp[sizeof("20261225T172103Z")];
	char scope[128];
	char text[320];

	if (!canonical.request || !canonical.names)
		return -ENOMEM;
	strftime(stamp, sizeof(stamp), "%Y%m%dT%H%M%SZ", gmtime_r(&now, &(struct tm){ 0 }));
	TRY(add_host(headers, url));
	TRY(add_unless_given(headers, "x-amz-date", stamp, strlen(stamp)));
	TRY(hash_request(&canonical, *headers, method, url, &hash));

	text_format(scope, sizeof(scope), "%.8s/%s/s3/aws4_request", stamp, region);
	text_format(text, sizeof(text), ALGORITHM "\n%s\n%s\n%s", stamp, scope, hash.hex);
	TRY(sign(credentials->password, scope, text, &signature));
	return slist_add(headers,
			 "Authorization: " ALGORITHM
			 " Credential=%s/%s, SignedHeaders=%.*s, Signature=%s",
			 credentials->user, scope, (int)canonical.names->size,
			 (const char *)canonical.names->data, signature.hex);
}
