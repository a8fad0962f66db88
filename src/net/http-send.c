/* Requests to an uplink's server, with or without a body. */
#include <strings.h>

#include "net/http-internal.h"
#include "net/signature.h"

/* Each fill of the upload buffer costs a turn of the loop. From 128 KiB on, malloc may map it anew
 * for each handle. */
#define UPLOAD_BUFFER 120000L

/* libcurl waits a second for a 100, which is no stall even at the shortest stall_timeout. */
#define STALL_MARGIN (2 * SECOND)

/* A server may give up on a transfer that has waited this long for the disk. */
#define LONG_PAUSE (5 * SECOND)

/* One request under way. */
struct exchange {
	struct http_client *client;
	const struct http_request *request;
	struct http_response *response;
	struct body_reader reader;
	struct task_timer watchdog;
	struct task_event stalled;
};

DEFINE_CLEANUP(curl_mime *, curl_mime_free)

static const char *next_line(const char *text)
{
	text = strchrnul(text, '\n');
	return *text ? text + 1 : text;
}

static bool has_header(const char *headers, const char *header)
{
	for (const char *line = headers ?: ""; *line; line = next_line(line))
		if (strncasecmp(line, header, strcspn(header, ":") + 1) == 0)
			return true;
	return false;
}

/* S3 answers 400 to a GET with a header that only a PUT may have, such as the storage class. */
static bool is_only_for_put(const char *header)
{
	static const char *const exceptions[] = {
		"x-amz-security-token:",
		"x-amz-request-payer:",
		"x-amz-expected-bucket-owner:",
		"x-amz-server-side-encryption-customer-",
	};

	for (size_t i = 0; i < ARRAY_SIZE(exceptions); i++)
		if (strncasecmp(header, exceptions[i], strlen(exceptions[i])) == 0)
			return false;
	return strncasecmp(header, "x-amz-", strlen("x-amz-")) == 0 ||
	       strncasecmp(header, "content-", strlen("content-")) == 0;
}

static int add_line(struct curl_slist **list, const char *line)
{
	return slist_add(list, "%.*s", (int)strcspn(line, "\n"), line);
}

/* A Content-Type that the user has chosen for pictures would mislabel a film. */
static bool mislabels(const char *header, const struct http_request *request)
{
	const char *value = header + strcspn(header, ":\n");

	return request->body && text_starts_with(request->media_type, "video/") &&
	       strncasecmp(header, "Content-Type:", strlen("Content-Type:")) == 0 &&
	       strncasecmp(value + strspn(value, ": \t"), "image/", strlen("image/")) == 0;
}

static int list_headers(struct curl_slist **headers, const struct http_client *client,
			const struct http_request *request)
{
	for (const char *line = client->headers ?: ""; *line; line = next_line(line))
		if (mislabels(line, request))
			TRY(slist_add(headers, "Content-Type: %s", request->media_type));
		else if (!client->region || request->body || !is_only_for_put(line))
			TRY(add_line(headers, line));
	for (const char *line = request->headers ?: ""; *line; line = next_line(line))
		if (!has_header(client->headers, line))
			TRY(add_line(headers, line));
	if (client->token_header)
		TRY(slist_add(headers, "%s: %s", client->token_header, client->credentials->token));
	if (request->body && !request->file.name && !has_header(client->headers, "Content-Type:"))
		TRY(slist_add(headers, "Content-Type: %s", request->media_type));
	/* Expecting a 100 costs a round trip, or a second where the server does not know how. But
	 * it is the only way to hear a server that refuses a request by its headers and hangs up on
	 * the rest. A file is worth it, and libcurl then asks by itself. */
	if (request->body && !body_is_file(request->body))
		TRY(slist_add(headers, "Expect:%s", client->has_hung_up ? " 100-continue" : ""));
	if (client->region && request->method)
		TRY(signature_add(headers, request->method, request->url, client->region,
				  client->credentials));
	return 0;
}

/* With one scheme to choose from, libcurl sends Basic at once. For Digest it fetches the challenge
 * with an empty body. */
static CURLcode set_authentication(CURL *curl, const struct http_client *client)
{
	if (client->region)
		return curl_easy_setopt(curl, CURLOPT_HTTPAUTH, CURLAUTH_NONE);
	if (client->credentials->token && !client->token_header)
		return curl_easy_setopt(curl, CURLOPT_HTTPAUTH, CURLAUTH_BEARER)
			       ?: curl_easy_setopt(curl, CURLOPT_XOAUTH2_BEARER,
						   client->credentials->token);
	return curl_easy_setopt(curl, CURLOPT_HTTPAUTH,
				client->wants_digest || client->forbids_basic ? CURLAUTH_DIGEST
									      : CURLAUTH_BASIC);
}

/* The caller frees *ret, even after a failure. */
static int set_form(CURL *curl, const struct http_request *request, struct body_reader *reader,
		    curl_mime **ret)
{
	curl_mime *form = *ret = curl_mime_init(curl);
	curl_mimepart *part;

	if (!form)
		return -ENOMEM;
	for (const struct form_field *field = request->fields; field->name; field++) {
		part = curl_mime_addpart(form);
		if (!part || curl_mime_name(part, field->name) ||
		    curl_mime_data(part, field->value, CURL_ZERO_TERMINATED))
			return -ENOMEM;
	}
	part = curl_mime_addpart(form);
	if (!part || curl_mime_name(part, request->file.name) ||
	    curl_mime_filename(part, request->file.value) ||
	    curl_mime_type(part, request->media_type) ||
	    curl_mime_data_cb(part, (curl_off_t)request->body->size, body_read, body_seek, NULL,
			      reader))
		return -ENOMEM;
	return curl_easy_setopt(curl, CURLOPT_MIMEPOST, form) ? -ENOMEM : 0;
}

static size_t on_data(char *data, size_t size, size_t count, void *arg)
{
	struct exchange *exchange = arg;
	size_t taken = exchange->request->compare_with
			       ? body_compare(data, size, count, &exchange->reader)
			       : size * count;

	if (taken != CURL_WRITEFUNC_PAUSE)
		http_keep_body_start(exchange->response, data, size * count);
	exchange->response->comparison = exchange->reader.comparison;
	return taken;
}

static void on_disk_ready(struct body_reader *reader)
{
	session_resume(CONTAINER_OF(reader, struct exchange, reader)->client->session);
}

/* libcurl's own test for a stall overlooks a paused download, and knows no longer time for the
 * answer. So a request that concerns a file has a watchdog in its place. */
static bool needs_watchdog(const struct http_request *request)
{
	return body_is_file(request->body ?: request->compare_with) || request->answer_time > 0;
}

static void on_watchdog(struct task_timer *timer)
{
	struct exchange *exchange = CONTAINER_OF(timer, struct exchange, watchdog);
	const struct http_client *client = exchange->client;
	const struct http_request *request = exchange->request;
	msec_t extra = request->body && body_is_sent(&exchange->reader)
			       ? body_answer_time(request->body)
			       : request->answer_time;
	msec_t left = client->stall + STALL_MARGIN + extra - session_quiet_for(client->session);

	if (left > 0)
		task_timer_set(timer, MIN(left, client->stall));
	else
		task_event_pulse(&exchange->stalled);
}

static int on_socket(void *meter, curl_socket_t fd, curlsocktype purpose)
{
	(void)purpose;
	socket_limit_unsent(fd);
	meter_add_socket(meter, fd);
	return CURL_SOCKOPT_OK;
}

static int on_close(void *meter, curl_socket_t fd)
{
	meter_drop_socket(meter, fd);
	return close(fd);
}

static int on_progress(void *meter, curl_off_t to_get, curl_off_t got, curl_off_t to_send,
		       curl_off_t sent)
{
	(void)to_get;
	(void)got;
	(void)to_send;
	(void)sent;
	return meter_is_over(meter);
}

static void set_meter(CURL *curl, struct meter *meter)
{
	curl_easy_setopt(curl, CURLOPT_SOCKOPTFUNCTION, on_socket);
	curl_easy_setopt(curl, CURLOPT_SOCKOPTDATA, meter);
	curl_easy_setopt(curl, CURLOPT_CLOSESOCKETFUNCTION, on_close);
	curl_easy_setopt(curl, CURLOPT_CLOSESOCKETDATA, meter);
	curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, on_progress);
	curl_easy_setopt(curl, CURLOPT_XFERINFODATA, meter);
	curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
}

static int set_request(CURL *curl, const struct http_client *client,
		       const struct http_request *request, struct curl_slist **headers)
{
	TRY(list_headers(headers, client, request));
	if (set_authentication(curl, client) ||
	    curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, request->method))
		return -ENOMEM;
	curl_easy_setopt(curl, CURLOPT_HTTPHEADER, *headers);
	curl_easy_setopt(curl, CURLOPT_UPLOAD_BUFFERSIZE, UPLOAD_BUFFER);
	curl_easy_setopt(curl, CURLOPT_CONNECT_ONLY, (long)!request->method);
	if (request->method && text_equal(request->method, "HEAD"))
		curl_easy_setopt(curl, CURLOPT_NOBODY, 1L);
	set_meter(curl, client->meter);
	curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, on_data);
	curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, (long)!needs_watchdog(request));
	/* Routers forget a connection that is silent through a long wait for the answer. */
	curl_easy_setopt(curl, CURLOPT_TCP_KEEPALIVE, (long)needs_watchdog(request));
	return 0;
}

static void update_client(struct http_client *client, CURL *curl, int result, long status)
{
	long schemes = 0;

	if (result == -ECONNRESET || status / 100 == 2)
		client->has_hung_up = result == -ECONNRESET;
	curl_easy_getinfo(curl, CURLINFO_HTTPAUTH_AVAIL, &schemes);
	if (status == 401 && client->credentials->user && !client->region)
		client->wants_digest = (unsigned long)schemes & CURLAUTH_DIGEST;
}

static int perform(struct exchange *exchange, CURL *curl, struct error *error)
{
	const struct http_client *client = exchange->client;
	const struct body_reader *reader = &exchange->reader;
	struct secrets secrets = { client->credentials, exchange->request->url, client->headers };

	if (needs_watchdog(exchange->request))
		task_timer_set(&exchange->watchdog, client->stall);
	int r = WAIT_UNLESS(&exchange->stalled, http_perform(client->session, curl, "the server",
							     &secrets, exchange->response, error));
	task_timer_set(&exchange->watchdog, FOREVER);
	if (r == -ECANCELED)
		return r;
	if (reader->failure || body_reader_paused_for(reader) >= MIN(client->stall, LONG_PAUSE))
		return body_disk_error(reader->failure ?: -ETIME, error);
	return r == -EINTR ? transfer_error(curl, CURLE_OPERATION_TIMEDOUT, NULL, error) : r;
}

static void exchange_clear(struct exchange *exchange)
{
	body_reader_close(&exchange->reader);
}

static int send_once(struct http_client *client, const struct http_request *request,
		     struct http_response *ret, struct error *error)
{
	CLEANUP(exchange_clear)
	struct exchange exchange = {
		client,
		request,
		ret,
		.reader = { client->worker, .resume = on_disk_ready },
		.watchdog.fire = on_watchdog,
	};
	CLEANUP(curl_slist_free_allp) struct curl_slist *headers = NULL;
	CLEANUP(curl_mime_freep) curl_mime *form = NULL;
	struct body_reader *reader = &exchange.reader;
	CURL *curl;

	*ret = (struct http_response){ 0 };
	TRY(body_reader_open(reader, request->body ?: request->compare_with));
	TRY(http_prepare(client->session, request->url, client->credentials, client->stall, &curl));
	TRY(set_request(curl, client, request, &headers));
	if (request->body && request->file.name)
		TRY(set_form(curl, request, reader, &form));
	else if (request->body)
		body_set_upload(curl, reader);
	curl_easy_setopt(curl, CURLOPT_WRITEDATA, &exchange);

	int r = perform(&exchange, curl, error);
	update_client(client, curl, r, ret->status);
	ret->was_repeated = reader->was_rewound;
	ret->took_body = r >= 0 && body_is_sent(reader);
	if (r >= 0 && ret->status / 100 == 2 && request->body &&
	    reader->offset < request->body->size)
		return FAIL(error, -EPROTO,
			    "the server answered before it had the whole %s. Check the URL.",
			    body_is_file(request->body) ? "file" : "picture");
	return r;
}

int http_send(struct http_client *client, const struct http_request *request,
	      struct http_response *ret, struct error *error)
{
	bool wanted_digest = client->wants_digest;

	TRY(send_once(client, request, ret, error));
	if (client->wants_digest == wanted_digest || client->forbids_basic)
		return 0;
	return send_once(client, request, ret, error);
}
