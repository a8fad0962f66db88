/* S3 and its compatibles: a signed PUT, which the server takes whole or not at all. */
#include <openssl/evp.h>
#include <openssl/md5.h>

#include "net/digest.h"
#include "uplink/transports/transport.h"

struct hashing {
	struct blob *body;
	struct digest digest;
	char md5[MD5_DIGEST_LENGTH / 3 * 4 + 5]; /* in Base64 */
};

static int hash_run(void *arg)
{
	struct hashing *hashing = arg;
	unsigned char md5[MD5_DIGEST_LENGTH];

	if (!EVP_Digest(hashing->body->data, hashing->body->size, md5, NULL, EVP_md5(), NULL))
		return -ENOMEM;
	EVP_EncodeBlock((unsigned char *)hashing->md5, md5, sizeof(md5));
	return digest_sha256(hashing->body->data, hashing->body->size, &hashing->digest);
}

static void hashing_clear(void *arg)
{
	blob_unref(((struct hashing *)arg)->body);
}

static int add_hash(struct transport *transport, struct blob *body, struct header_text *headers)
{
	CLEANUP(hashing_clear) struct hashing hashing = { .body = blob_ref(body) };

	TRY(transport_open_worker(transport));
	TRY(TASK_CALL(transport->worker, &hashing, .what = "the picture's hash", .run = hash_run,
		      .release = hashing_clear));
	/* Amazon and Backblaze want Content-MD5 for a bucket with Object Lock. */
	text_append(headers->text, sizeof(headers->text),
		    "x-amz-content-sha256: %s\nContent-MD5: %s", hashing.digest.hex, hashing.md5);
	return 0;
}

struct code {
	char text[48];
};

static struct code code_of(const struct http_response *response)
{
	const char *element = strstr(response->body, "<Code>");
	struct code code = { "" };

	if (element)
		sscanf(element, "<Code>%47[A-Za-z0-9]", code.text);
	return code;
}

/* The status says little: a wrong key, a wrong clock and a missing right are all 403. */
static int refusal_error(const struct http_response *response, struct error *error)
{
	static const struct {
		const char *code;
		const char *remedy;
	} remedies[] = {
		{ "AccessDenied", "Let this key do s3:PutObject under that prefix" },
		{ "AuthorizationHeaderMalformed", "Set region to the bucket's" },
		{ "EntityTooLarge", "Raise the server's limit, or set shrink_to" },
		{ "IllegalLocationConstraintException", "Set region to the bucket's" },
		{ "InvalidAccessKeyId", "Check user, which is the access key" },
		{ "InvalidRegion", "Set region to the bucket's" },
		{ "NoSuchBucket", "Make the bucket, or check the URL" },
		{ "PermanentRedirect", "Set region to the bucket's" },
		{ "RequestTimeTooSkewed", "This board's clock is far from the server's. Set it" },
		{ "SignatureDoesNotMatch", "Check password, which is the secret key" },
		{ "SlowDown", "Make fewer requests, as with min_interval" },
		{ "XAmzContentSHA256Mismatch", "The picture was changed on its way. Use https" },
	};
	struct code code = code_of(response);
	const char *remedy = "Look that code up in the server's manual";

	if (!code.text[0])
		return http_status_error(response, error);
	for (size_t i = 0; i < ARRAY_SIZE(remedies); i++)
		if (text_equal(remedies[i].code, code.text))
			remedy = remedies[i].remedy;
	int r = text_equal(code.text, "EntityTooLarge") ? -EBADMSG : -EPROTO;
	if (text_equal(code.text, "InvalidAccessKeyId") ||
	    text_equal(code.text, "SignatureDoesNotMatch"))
		r = -ELOGIN;
	FAIL(error, 0, "%ld %s. %s.", response->status, code.text, remedy);
	return http_add_explanation(response, r, error);
}

static int check_origin(const struct http_response *response, struct error *error)
{
	if (http_is_page(response))
		return http_page_error(error);
	if (response->has_etag || response->is_from_s3)
		return 0;
	return FAIL(error, -EPROTO,
		    "the answer has no ETag, so it is not S3's. Check the URL, and any proxy.");
}

static int check_response(const struct http_response *response, struct upload *upload,
			  struct error *error)
{
	int r = http_check_status(response, upload, error);

	return r == -EPROTO || r == -ELOGIN ? refusal_error(response, error) : r ?: check_origin(response, error);
}

static int s3_deliver(struct transport *transport, struct upload *upload, struct error *error)
{
	/* The note stays out: escaped, it could pass the limit for metadata. */
	struct header_text headers = http_picture_headers(upload->picture, "x-amz-meta-");

	TRY(add_hash(transport, upload->body, &headers));
	return http_put(transport, upload, headers.text, check_response, error);
}

/* The probe GETs an object that is not there, because the answer to a HEAD has no error code. */
static int s3_probe(struct transport *transport, const char *url, struct error *finding)
{
	CLEANUP(freep) char *object = text_new("%scamd-probe", url);
	struct http_request request = { "GET", .url = object };
	struct http_response response;

	if (!object)
		return -ENOMEM;
	TRY(transport_send_http(transport, &request, &response, finding));
	if (response.status == 200)
		TRY(check_origin(&response, finding));
	if (response.status == 200 || text_equal(code_of(&response).text, "NoSuchKey"))
		return FAIL(
			finding, 0,
			"the keys work and the bucket is there. Only a picture can show that it "
			"may be written to.");
	if (text_equal(code_of(&response).text, "AccessDenied"))
		return FAIL(
			finding, 0,
			"the server does not fault the keys, but they may not read there. Only a "
			"picture can show that they may write.");
	return refusal_error(&response, finding);
}

const struct transport_type s3_transport = { s3_deliver, s3_probe };
