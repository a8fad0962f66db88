/* S3 and its compatibles: a signed PUT, which the server takes whole or not at all. */
#include <openssl/evp.h>
#include <openssl/md5.h>

#include "uplink/transports/transport.h"

/* The most that one PUT can carry. */
#define LARGEST_OBJECT ((int64_t)5 << 30)

/* A file is summed in steps of this size, so that a cancel ends it and a stuck disk is noticed. */
#define STEP_SIZE (1 << 19)

struct hashing {
	struct body *body;
	int64_t offset;
	uint8_t *buffer; /* for a file */
	int failure;	 /* in reading it */
	EVP_MD_CTX *sha256;
	EVP_MD_CTX *md5;
	struct body_hashes hashes; /* empty until the last step */
};

static bool begin_hashes(struct hashing *hashing)
{
	hashing->sha256 = EVP_MD_CTX_new();
	hashing->md5 = EVP_MD_CTX_new();
	return hashing->sha256 && hashing->md5 && EVP_DigestInit(hashing->sha256, EVP_sha256()) &&
	       EVP_DigestInit(hashing->md5, EVP_md5());
}

static int end_hashes(struct hashing *hashing)
{
	unsigned char sha256[SHA256_DIGEST_LENGTH];
	unsigned char md5[MD5_DIGEST_LENGTH];

	if (!EVP_DigestFinal(hashing->sha256, sha256, NULL) ||
	    !EVP_DigestFinal(hashing->md5, md5, NULL))
		return -ENOMEM;
	digest_to_hex(sha256, &hashing->hashes.sha256);
	EVP_EncodeBlock((unsigned char *)hashing->hashes.md5, md5, sizeof(md5));
	return 0;
}

static int hash_step(void *arg)
{
	struct hashing *hashing = arg;
	const struct body *body = hashing->body;
	const uint8_t *data = body->data ?: hashing->buffer;
	size_t size =
		(size_t)(body->data ? body->size : MIN(body->size - hashing->offset, STEP_SIZE));

	if (body_is_file(body))
		hashing->failure = body_read_at(body, hashing->offset, hashing->buffer, size);
	TRY(hashing->failure);
	if ((!hashing->md5 && !begin_hashes(hashing)) ||
	    !EVP_DigestUpdate(hashing->sha256, data, size) ||
	    !EVP_DigestUpdate(hashing->md5, data, size))
		return -ENOMEM;
	hashing->offset += (int64_t)size;
	return hashing->offset == body->size ? end_hashes(hashing) : 0;
}

static void hashing_clear(void *arg)
{
	struct hashing *hashing = arg;

	body_unref(hashing->body);
	free(hashing->buffer);
	EVP_MD_CTX_free(hashing->sha256);
	EVP_MD_CTX_free(hashing->md5);
}

static int hash_body(struct transport *transport, struct body *body, struct error *error)
{
	CLEANUP(hashing_clear) struct hashing hashing = { .body = body_ref(body) };
	msec_t stall = body_is_file(body) ? transport->settings->stall_timeout : FOREVER;

	TRY(transport_open_worker(transport));
	hashing.buffer = body_is_file(body) ? malloc(STEP_SIZE) : NULL;
	if (body_is_file(body) && !hashing.buffer)
		return -ENOMEM;
	while (!hashing.hashes.md5[0]) {
		int r = WAIT_FOR_MS(stall,
				    TASK_CALL(transport->worker, &hashing,
					      .what = body_is_file(body) ? "the file's hash"
									 : "the picture's hash",
					      .run = hash_step, .release = hashing_clear));

		TRY(r == -ETIME || hashing.failure < 0 ? body_disk_error(r, error) : r);
	}
	body->hashes = hashing.hashes;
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
		{ "EntityTooLarge", "Raise the server's limit, or set shrink_to for pictures" },
		{ "IllegalLocationConstraintException", "Set region to the bucket's" },
		{ "InvalidAccessKeyId", "Check user, which is the access key" },
		{ "InvalidRegion", "Set region to the bucket's" },
		{ "NoSuchBucket", "Make the bucket, or check the URL" },
		{ "PermanentRedirect", "Set region to the bucket's" },
		{ "RequestTimeTooSkewed", "This board's clock is far from the server's. Set it" },
		{ "SignatureDoesNotMatch", "Check password, which is the secret key" },
		{ "SlowDown", "Make fewer requests, as with min_interval" },
		{ "XAmzContentSHA256Mismatch", "The file was changed on its way. Use https" },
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

	if (r == -EPROTO || r == -ELOGIN)
		return refusal_error(response, error);
	return r ?: check_origin(response, error);
}

static int s3_deliver(struct transport *transport, struct upload *upload, struct error *error)
{
	/* The note stays out: escaped, it could pass the limit for metadata. */
	struct header_text headers = http_picture_headers(upload->picture, "x-amz-meta-");
	struct body *body = upload->body;

	if (body->size > LARGEST_OBJECT)
		return FAIL(
			error, -EBADMSG,
			"it is over 5 GiB, the most that S3 takes in one piece. Use another type "
			"of uplink, or %s.",
			SMALLER_FILM);
	if (!body->hashes.md5[0])
		TRY(hash_body(transport, body, error));
	/* Amazon and Backblaze want Content-MD5 for a bucket with Object Lock. */
	text_append(headers.text, sizeof(headers.text), "x-amz-content-sha256: %s\nContent-MD5: %s",
		    body->hashes.sha256.hex, body->hashes.md5);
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
