#include "net/signature.h"

#include <ctype.h>
#include <openssl/hmac.h>
#include <strings.h>

#include "net/digest.h"
#include "net/url.h"

#define ALGORITHM "AWS4-HMAC-SHA256"
#define EMPTY_HASH "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"
#define BLANKS " \t"

/* The parts of a request that are signed, in the form that the server will give them too. Each
 * text has room for `size` bytes, which is more than the request can need. */
struct canonical {
	size_t size;
	char *request;
	char *names;
	const char *body_hash;
};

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

/* Appends the name in lower case, and the values of all headers of that name with single spaces. */
static void append_header(struct canonical *out, const struct curl_slist *headers,
			  const char *header)
{
	const char *separator = ":";

	text_append(out->names, out->size, "%s", out->names[0] ? ";" : "");
	char *name = strchr(out->names, '\0');
	for (size_t i = 0; i < name_length(header); i++)
		name[i] = (char)tolower((unsigned char)header[i]);
	text_append(out->request, out->size, "%s", name);

	for (; headers; headers = headers->next) {
		if (!is_signed(headers->data) || compare_names(headers->data, header) != 0)
			continue;
		for (const char *word = value_of(headers->data); *word; separator = " ") {
			size_t length = strcspn(word, BLANKS);

			text_append(out->request, out->size, "%s%.*s", separator, (int)length,
				    word);
			word += length + strspn(word + length, BLANKS);
		}
		separator = ",";
	}
	text_append(out->request, out->size, "\n");
	if (compare_names(header, "x-amz-content-sha256") == 0)
		out->body_hash = value_of(header);
}

/* The configuration allows no query, and no character in the path that would need an escape. The
 * caller frees *names, the list of the headers that are signed. */
static int hash_request(const struct curl_slist *headers, const char *method, const char *url,
			char **names, struct digest *ret)
{
	size_t size = strlen(method) + strlen(url) + sizeof("\n\n\n\n\n");

	for (const struct curl_slist *each = headers; each; each = each->next)
		size += 2 * (strlen(each->data) + 1);
	CLEANUP(freep) char *request = malloc(size);
	*names = calloc(1, size);
	if (!request || !*names)
		return -ENOMEM;

	struct canonical out = { size, request, *names, "" };
	text_format(request, size, "%s\n%s\n\n", method, url_path(url));
	for (const char *header = ""; (header = next_header(headers, header));)
		append_header(&out, headers, header);
	text_append(request, size, "\n%s\n%s", out.names, out.body_hash);
	return digest_sha256(request, strlen(request), ret);
}

/* The five parts are signed in turn, each with the signature of the one before as its key. */
static int sign(const char *secret, const char *const parts[static 5], struct digest *ret)
{
	CLEANUP(freep) char *first_key = text_new("AWS4%s", secret);
	unsigned char keys[5][SHA256_DIGEST_LENGTH];

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		if (!first_key ||
		    !HMAC(EVP_sha256(), i ? (void *)keys[i - 1] : first_key,
			  (int)(i ? sizeof(keys[0]) : strlen(first_key)),
			  (const unsigned char *)parts[i], strlen(parts[i]), keys[i], NULL))
			return -ENOMEM;
	digest_to_hex(keys[4], ret);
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
	CLEANUP(freep) char *names = NULL;
	struct digest hash;
	struct digest signature;
	time_t now = time(NULL);
	char stamp[sizeof("20261225T172103Z")];
	char day[sizeof("20261225")];
	char scope[128];
	char text[320];

	strftime(stamp, sizeof(stamp), "%Y%m%dT%H%M%SZ", gmtime_r(&now, &(struct tm){ 0 }));
	TRY(add_unless_given(headers, "x-amz-content-sha256", EMPTY_HASH, strlen(EMPTY_HASH)));
	TRY(add_host(headers, url));
	TRY(add_unless_given(headers, "x-amz-date", stamp, strlen(stamp)));
	TRY(hash_request(*headers, method, url, &names, &hash));

	text_copy(day, sizeof(day), stamp);
	text_format(scope, sizeof(scope), "%s/%s/s3/aws4_request", day, region);
	text_format(text, sizeof(text), ALGORITHM "\n%s\n%s\n%s", stamp, scope, hash.hex);
	TRY(sign(credentials->password, (const char *[]){ day, region, "s3", "aws4_request", text },
		 &signature));
	return slist_add(headers,
			 "Authorization: " ALGORITHM
			 " Credential=%s/%s, SignedHeaders=%s, Signature=%s",
			 credentials->user, scope, names, signature.hex);
}
