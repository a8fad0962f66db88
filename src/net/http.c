/* What all HTTP requests share, and what an answer means. */
#include "net/http-internal.h"

int http_add_explanation(const struct http_response *response, int code, struct error *error)
{
	if (response->explanation.text[0])
		text_append(error->text, sizeof(error->text), ERROR_QUOTE "%s\"",
			    response->explanation.text);
	return code;
}

int http_status_error(const struct http_response *response, struct error *error)
{
	static const struct {
		long status;
		const char *meaning;
	} meanings[] = {
		{ 400, "Bad Request. Check the URL, the method and the headers" },
		{ 401, "Unauthorized. Check the user and password, or the token" },
		{ 403, "Forbidden. Check what this account may do there" },
		{ 404, "Not Found. Check the URL" },
		{ 405, "Method Not Allowed. Check the URL, and that the server allows the method" },
		{ 409, "Conflict. Check that the folder exists" },
		{ 413, "Content Too Large. Raise the server's limit, or set shrink_to" },
		{ 415, "Unsupported Media Type. Check whether the server wants a form" },
		{ 422, "Unprocessable Content. Check the server's log" },
		{ 423, "Locked. Wait for the server to let go of the file" },
		{ 429, "Too Many Requests. Make fewer, as with min_interval" },
		{ 500, "Internal Server Error. Check the server's log" },
		{ 502, "Bad Gateway. Check the server behind it" },
		{ 503, "Service Unavailable. Check the server if this lasts" },
		{ 504, "Gateway Timeout. Check the server behind it" },
		{ 507, "Insufficient Storage. Make room on the server" },
	};
	long status = response->status;

	if (status / 100 == 3)
		FAIL(error, 0, "%ld, a redirect. Give the URL that it leads to.", status);
	else
		FAIL(error, 0, "the server answered with status %ld. Check its log.", status);
	for (size_t i = 0; i < ARRAY_SIZE(meanings); i++)
		if (meanings[i].status == status)
			FAIL(error, 0, "%ld %s.", status, meanings[i].meaning);
	return http_add_explanation(response, status == 401 ? -ELOGIN : -EPROTO, error);
}

/* PHP calls any answer HTML, even a bare "OK", so the type alone does not tell. */
bool http_is_page(const struct http_response *response)
{
	static const char *const tags[] = { "<!doctype html", "<html",	 "<head",  "<body", "<meta",
					    "<form",	      "<script", "<title", "<h1" };
	const char *body = response->body;
	bool is_long = strlen(body) > 500;

	if (response->has_refresh)
		return true;
	if (strcasestr(response->type, "html"))
		return is_long || strchr(body, '<') || strcasestr(body, "log in") ||
		       strcasestr(body, "sign in");
	body += text_bom_size(body);
	for (size_t i = 0; i < ARRAY_SIZE(tags) && body[strspn(body, " \t\r\n")] == '<'; i++)
		if (strcasestr(body, tags[i]))
			return true;
	return false;
}

const char *http_header(CURL *curl, const char *name)
{
	struct curl_header *header;

	return curl_easy_header(curl, name, 0, CURLH_HEADER, -1, &header) ? NULL : header->value;
}

int http_prepare(struct session *session, const char *url, const struct credentials *credentials,
		 msec_t stall, CURL **ret)
{
	bool is_new;
	CURL *curl = *ret = session_handle(session, &is_new);

	if (!curl)
		return -ENOMEM;
	if (is_new) {
		/* HTTP/2 would keep a connection that has hung, and only reset the stream. */
		curl_easy_setopt(curl, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
		curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
		curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, (long)(stall / SECOND));
		TRY(transfer_prepare(curl, "http,https", credentials, session_trust(session)));
	}
	curl_easy_setopt(curl, CURLOPT_HTTPGET, 1L);
	return curl_easy_setopt(curl, CURLOPT_URL, url) ? -ENOMEM : 0;
}

void http_read_head(CURL *curl, struct http_response *ret)
{
	curl_off_t seconds = 0;
	char *type = NULL;

	curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &ret->status);
	curl_easy_getinfo(curl, CURLINFO_RETRY_AFTER, &seconds);
	ret->retry_after = MAX(0, MIN(seconds, DAY / SECOND)) * SECOND;
	curl_easy_getinfo(curl, CURLINFO_CONTENT_TYPE, &type);
	text_copy(ret->type, sizeof(ret->type), type ?: "");
	ret->type[strcspn(ret->type, "; ")] = '\0';
	text_sanitize(ret->type);
}

void http_keep_body_start(struct http_response *response, const char *data, size_t size)
{
	size_t kept = strlen(response->body);

	memcpy(response->body + kept, data, MIN(size, sizeof(response->body) - 1 - kept));
}

int http_perform(struct session *session, CURL *curl, const char *what,
		 const struct secrets *secrets, struct http_response *ret, struct error *error)
{
	CURLcode outcome;

	TRY(session_perform(session, what, &outcome));
	/* The handle may then still show the status of the request before. */
	if (outcome == CURLE_OUT_OF_MEMORY)
		return -ENOMEM;
	http_read_head(curl, ret);
	ret->has_etag = http_header(curl, "ETag");
	ret->has_refresh = http_header(curl, "Refresh");
	ret->is_from_s3 = http_header(curl, "x-amz-request-id");
	ret->explanation =
		explanation_find(ret->body, strlen(ret->body) == sizeof(ret->body) - 1, secrets);

	/* A server that refuses a request often hangs up without reading the rest of it. */
	if (outcome == CURLE_OK || ret->status >= 400 || ret->comparison.differs)
		return 0;
	return transfer_error(curl, outcome, session_trust(session), error);
}
