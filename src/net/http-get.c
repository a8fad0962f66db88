/* Fetching from a camera. */
#include "base/units.h"
#include "net/http-internal.h"

#define STALL MINUTE
#define MAX_REDIRECTS 5L

/* Each read costs two system calls. From 128 KiB on, malloc may map the buffer for each request. */
#define RECEIVE_BYTES 120000L

/* 2001. A date before that is from a clock that was never set. */
#define EARLIEST_DATE 978307200

struct get {
	struct http_download *download;
	struct http_response *response;
	CURL *curl;
	uint64_t received;
	bool has_enough;
	int failure;
};

/* -1 unless the header is a whole number that, as seconds, cannot overflow a time. */
static int64_t header_number(CURL *curl, const char *name)
{
	int64_t number = whole_number_of(http_header(curl, name));

	return number < INT64_MAX / SECOND / 2 ? number : -1;
}

static int64_t header_date(CURL *curl, const char *name)
{
	return curl_getdate(http_header(curl, name) ?: "", NULL);
}

static bool header_has(CURL *curl, const char *name, const char *word)
{
	return strcasestr(http_header(curl, name) ?: "", word);
}

static void read_head(CURL *curl, struct http_response *ret)
{
	int64_t modified = header_date(curl, "Last-Modified");

	http_read_head(curl, ret);
	ret->length = header_number(curl, "Content-Length");
	ret->age = MAX(header_number(curl, "Age"), 0) * SECOND;
	ret->unchanged_for = modified >= EARLIEST_DATE
				     ? MAX(header_date(curl, "Date") - modified, 0) * SECOND
				     : 0;
	ret->is_stale = header_has(curl, "Warning", "110 ") ||
			header_has(curl, "Warning", "111 ") ||
			header_has(curl, "X-Cache-Status", "STALE");
	ret->is_offline = header_has(curl, "X-UStreamer-Online", "false");
}

static size_t continue_unless_enough(struct get *get, size_t count)
{
	get->has_enough = get->download->is_enough(get->download, get->response);
	return get->has_enough ? 0 : count;
}

static size_t on_header(char *line, size_t size, size_t count, void *arg)
{
	struct get *get = arg;

	count *= size;
	if (count == 0 || (line[0] != '\r' && line[0] != '\n'))
		return count;
	read_head(get->curl, get->response);

	/* After a redirect or a challenge, the answer is yet to come. */
	long status = get->response->status;
	return status < 200 || status / 100 == 3 || status == 401
		       ? count
		       : continue_unless_enough(get, count);
}

static int append_body(struct get *get, const char *data, size_t size)
{
	struct blob *body = get->download->body;
	size_t limit = get->download->limit;
	int64_t announced = get->response->length;

	if (size > limit - body->size)
		return -EFBIG;
	if (get->received == 0 && announced > 0 && (uint64_t)announced <= limit)
		TRY(blob_reserve(body, (size_t)announced));
	if (get->received < sizeof(get->response->body))
		http_keep_body_start(get->response, data, size);
	get->received += size;
	return blob_append(body, data, size);
}

static size_t on_data(char *data, size_t size, size_t count, void *arg)
{
	struct get *get = arg;

	get->failure = append_body(get, data, size * count);
	return get->failure < 0 ? 0 : continue_unless_enough(get, size * count);
}

int http_get(struct session *session, const char *url, const struct credentials *credentials,
	     struct http_download *download, struct http_response *ret, struct error *error)
{
	CLEANUP(curl_slist_free_allp) struct curl_slist *headers = NULL;
	CURL *curl;

	*ret = (struct http_response){ .length = -1 };
	TRY(http_prepare(session, url, credentials, STALL, &curl));

	struct get get = { download, ret, .curl = curl };
	TRY(slist_add(&headers, "Cache-Control: no-cache"));
	/* Where the length is ignored, only a hang-up ends a challenge or a redirect. */
	if (download->ignores_length)
		TRY(slist_add(&headers, "Connection: close"));
	curl_easy_setopt(curl, CURLOPT_HTTPAUTH, CURLAUTH_BASIC | CURLAUTH_DIGEST);
	curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
	curl_easy_setopt(curl, CURLOPT_FOLLOWLOCATION, 1L);
	curl_easy_setopt(curl, CURLOPT_MAXREDIRS, MAX_REDIRECTS);
	curl_easy_setopt(curl, CURLOPT_BUFFERSIZE, RECEIVE_BYTES);
	curl_easy_setopt(curl, CURLOPT_IGNORE_CONTENT_LENGTH, (long)download->ignores_length);
	/* What follows the announced length must not pass for the next answer. */
	curl_easy_setopt(curl, CURLOPT_FRESH_CONNECT, (long)download->ignores_length);
	curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, on_header);
	curl_easy_setopt(curl, CURLOPT_HEADERDATA, &get);
	curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, on_data);
	curl_easy_setopt(curl, CURLOPT_WRITEDATA, &get);

	int r = http_perform(session, curl, "the camera's answer",
			     &(struct secrets){ credentials, .url = url }, ret, error);
	if (r == -ECANCELED || (get.failure == 0 && !get.has_enough))
		return r;
	error->text[0] = '\0';
	return get.failure;
}
