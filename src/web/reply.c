#include "web/reply.h"

#define OWN_SOURCES_ONLY                                                                  \
	"default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; " \
	"media-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; "     \
	"require-trusted-types-for 'script'"

DEFINE_CLEANUP(struct MHD_Response *, MHD_destroy_response)

static int add_header(struct MHD_Response *response, const char *name, const char *value)
{
	return MHD_add_response_header(response, name, value) == MHD_YES ? 0 : -ENOMEM;
}

static int keep_from_other_sites(struct MHD_Response *response)
{
	TRY(add_header(response, "Content-Security-Policy",
		       OWN_SOURCES_ONLY "; frame-ancestors 'none'"));
	TRY(add_header(response, "Cross-Origin-Resource-Policy", "same-origin"));
	return add_header(response, "X-Frame-Options", "DENY");
}

static int share(struct MHD_Response *response, const struct site *site)
{
	TRY(add_header(response, "Content-Security-Policy", OWN_SOURCES_ONLY));
	TRY(add_header(response, "Cross-Origin-Resource-Policy", "cross-origin"));
	return add_header(response, MHD_HTTP_HEADER_ACCESS_CONTROL_ALLOW_ORIGIN, site->text);
}

int reply_set_header(struct exchange *exchange, const char *name, const char *value)
{
	const char *old = MHD_get_response_header(exchange->response, name);

	if (old)
		MHD_del_response_header(exchange->response, name, old);
	return add_header(exchange->response, name, value);
}

int reply_allow_caching(struct exchange *exchange, const char *rule, const char *tag)
{
	const char *known = exchange_header(exchange, MHD_HTTP_HEADER_IF_NONE_MATCH) ?: "";

	if (strstr(known, tag) || text_equal(known, "*"))
		exchange->status = MHD_HTTP_NOT_MODIFIED;
	TRY(reply_set_header(exchange, MHD_HTTP_HEADER_ETAG, tag));
	return reply_set_header(exchange, MHD_HTTP_HEADER_CACHE_CONTROL, rule);
}

int reply_name_file(struct exchange *exchange, const char *name)
{
	CLEANUP(freep) char *value = text_new("inline; filename=\"%s\"", name);

	return value ? reply_set_header(exchange, MHD_HTTP_HEADER_CONTENT_DISPOSITION, value)
		     : -ENOMEM;
}

int reply_with(struct exchange *exchange, const char *type, struct MHD_Response *response)
{
	CLEANUP(MHD_destroy_responsep) struct MHD_Response *owned = response;

	if (!response)
		return -ENOMEM;
	TRY(add_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, type));
	TRY(add_header(response, MHD_HTTP_HEADER_CACHE_CONTROL, "no-store"));
	TRY(add_header(response, "Cross-Origin-Opener-Policy", "same-origin"));
	TRY(add_header(response, "Referrer-Policy", "same-origin"));
	TRY(add_header(response, "X-Content-Type-Options", "nosniff"));
	TRY(exchange->shared_with.text[0] ? share(response, &exchange->shared_with)
					  : keep_from_other_sites(response));
	if (exchange->status == MHD_HTTP_UNAUTHORIZED)
		TRY(add_header(response, MHD_HTTP_HEADER_WWW_AUTHENTICATE,
			       "Bearer realm=\"camd\""));
	exchange->response = TAKE(owned);
	return 0;
}

static void release_blob(void *blob)
{
	blob_unref(blob);
}

int reply_blob(struct exchange *exchange, const char *type, struct blob *body)
{
	struct MHD_Response *response = MHD_create_response_from_buffer_with_free_callback_cls(
		body->size, body->data, release_blob, body);

	if (response)
		blob_ref(body);
	return reply_with(exchange, type, response);
}

int reply_copy(struct exchange *exchange, const char *type, const void *data, size_t size)
{
	return reply_with(
		exchange, type,
		MHD_create_response_from_buffer(size, (void *)data, MHD_RESPMEM_MUST_COPY));
}

int reply_json(struct exchange *exchange, json_t *json)
{
	CLEANUP(json_decrefp) json_t *owned = json;
	size_t size;
	CLEANUP(freep) char *text = rpc_format(json, &size);

	return text ? reply_copy(exchange, "application/json", text, size) : -ENOMEM;
}

int reply_failure(struct exchange *exchange, int code)
{
	char line[sizeof(exchange->error.text) + 1];

	if (exchange->response)
		MHD_destroy_response(TAKE(exchange->response));
	if (exchange->status < MHD_HTTP_BAD_REQUEST)
		exchange->status = MHD_HTTP_SERVICE_UNAVAILABLE;
	text_copy(line, sizeof(line), error_text(&exchange->error, code));
	text_sanitize(line);
	text_append(line, sizeof(line), "\n");
	return reply_copy(exchange, TYPE_TEXT, line, strlen(line));
}
