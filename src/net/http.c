#include "net/internal.h"

#define STALL MINUTE
#define MAX_REDIRECTS 5L
#define RECEIVE_BYTES 65536L

struct download {
	const struct http_download *wanted;
	CURL *curl;
	bool has_enough;
	int failure;
};

int http_status_error(long status, struct error *error)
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

	for (size_t i = 0; i < ARRAY_SIZE(meanings); i++)
		if (meanings[i].status == status)
			return FAIL(error, -EPROTO, "%ld %s.", status, meanings[i].meaning);
	if (status / 100 == 3)
		return FAIL(error, -EPROTO, "%ld, a redirect. Give the URL that it leads to.",
			    status);
	return FAIL(error, -EPROTO, "the server answered with status %ld. Check its log.", status);
}

/* PHP calls any answer HTML, even a bare "OK", so the type alone does not tell. */
bool http_is_page(const struct http_response *response)
{
	static const char *const tags[] = { "<!doctype html", "<html",	 "<head",  "<body", "<meta",
					    "<form",	      "<script", "<title", "<h1" };
	const char *body = response->body;
	bool is_long = strlen(body) == sizeof(response->body) - 1;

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

static bool has_header(CURL *curl, const char *name)
{
	struct curl_header *header;

	return curl_easy_header(curl, name, 0, CURLH_HEADER, -1, &header) == CURLHE_OK;
}

int http_prepare(CURL *curl, const char *url, const struct credentials *credentials, msec_t stall)
{
	/* HTTP/2 would keep a connection that has hung, and only reset the stream. */
	curl_easy_setopt(curl, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
	curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
	curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, (long)(stall / SECOND));
	TRY(transfer_prepare(curl, "http,https", credentials));
	return curl_easy_setopt(curl, CURLOPT_URL, url) ? -ENOMEM : 0;
}

static const char *content_type(CURL *curl)
{
	char *type = NULL;

	curl_easy_getinfo(curl, CURLINFO_CONTENT_TYPE, &type);
	return type ?: "";
}

int http_perform(struct session *session, CURL *curl, const char *what, struct http_response *ret,
		 struct error *error)
{
	curl_off_t seconds = 0;
	CURLcode outcome;

	TRY(session_perform(session, what, &outcome));
	curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &ret->status);
	curl_easy_getinfo(curl, CURLINFO_RETRY_AFTER, &seconds);
	ret->retry_after = MAX(0, MIN(seconds, DAY / SECOND)) * SECOND;
	text_copy(ret->type, sizeof(ret->type), content_type(curl));
	ret->type[strcspn(ret->type, "; ")] = '\0';
	text_defuse(ret->type);
	ret->has_etag = has_header(curl, "ETag");
	ret->has_refresh = has_header(curl, "Refresh");
	ret->is_from_s3 = has_header(curl, "x-amz-request-id");

	/* A server that refuses a request often hangs up without reading the rest of it. */
	if (outcome == CURLE_OK || ret->status >= 400 || ret->comparison.differs)
		return 0;
	return transfer_error(curl, outcome, error);
}

static int keep(const struct download *download, const char *data, size_t size)
{
	struct blob *body = download->wanted->body;
	size_t limit = download->wanted->limit;
	curl_off_t announced = -1;

	if (size > limit - body->size)
		return -EFBIG;
	curl_easy_getinfo(download->curl, CURLINFO_CONTENT_LENGTH_DOWNLOAD_T, &announced);
	if (body->size == 0 && announced > 0 && (uint64_t)announced <= limit)
		TRY(blob_reserve(body, (size_t)announced));
	return blob_append(body, data, size);
}

static size_t on_download(char *data, size_t size, size_t count, void *arg)
{
	struct download *download = arg;
	const struct http_download *wanted = download->wanted;

	count *= size;
	download->failure = keep(download, data, count);
	if (download->failure < 0)
		return 0;
	download->has_enough =
		wanted->is_enough(wanted->body, content_type(download->curl), wanted->arg);
	return download->has_enough ? 0 : count;
}

int http_get(struct session *session, const char *url, const struct credentials *credentials,
	     const struct http_download *download, struct http_response *ret, struct error *error)
{
	CLEANUP(curl_slist_free_allp) struct curl_slist *headers = NULL;
	CURL *curl = session_handle(session);
	struct download progress = { .wanted = download, .curl = curl };

	*ret = (struct http_response){ 0 };
	if (!curl)
		return -ENOMEM;
	curl_easy_setopt(curl, CURLOPT_HTTPAUTH, CURLAUTH_BASIC | CURLAUTH_DIGEST);
	TRY(http_prepare(curl, url, credentials, STALL));
	TRY(slist_add(&headers, "Cache-Control: no-cache"));
	curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
	curl_easy_setopt(curl, CURLOPT_FOLLOWLOCATION, 1L);
	curl_easy_setopt(curl, CURLOPT_MAXREDIRS, MAX_REDIRECTS);
	curl_easy_setopt(curl, CURLOPT_BUFFERSIZE, RECEIVE_BYTES);
	curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, on_download);
	curl_easy_setopt(curl, CURLOPT_WRITEDATA, &progress);

	int r = http_perform(session, curl, "the camera's answer", ret, error);
	if (r == -ECANCELED || (progress.failure == 0 && !progress.has_enough))
		return r;
	error->text[0] = '\0';
	return progress.failure;
}
