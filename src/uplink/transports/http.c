/* HTTP: PUT, POST, or a form. */
#include <inttypes.h>

#include "base/percent.h"
#include "uplink/transports/transport.h"

struct header_text http_picture_headers(const struct picture *picture, const char *prefix)
{
	struct header_text out;

	text_format(out.text, sizeof(out.text),
		    "%sId: %" PRId64 "\n%sTime: %s\n%sCamera: %s\n%sTrigger: %s\n", prefix,
		    picture->id, prefix, date_rfc3339(picture->taken).text, prefix, picture->camera,
		    prefix, trigger_name(picture->trigger));
	if (picture->motion.event)
		text_append(out.text, sizeof(out.text), "%sEvent: %" PRId64 "\n", prefix,
			    picture->motion.event);
	return out;
}

struct header_text http_camd_headers(const struct picture *picture)
{
	struct header_text out = http_picture_headers(picture, "X-Camd-");
	char note[PERCENT_SIZE(NOTE_MAX)];

	/* Whatever the note holds, the header stays one line of ASCII. */
	percent_encode(note, sizeof(note), picture->note, "-._~");
	if (note[0])
		text_append(out.text, sizeof(out.text), "X-Camd-Note: %s", note);
	return out;
}

int http_check_status(const struct http_response *response, struct upload *upload,
		      struct error *error)
{
	long status = response->status;

	if (status / 100 == 2)
		return 0;
	upload->retry_after = response->retry_after;
	if (status == 413 && upload->film) {
		FAIL(error, 0,
		     "413 Content Too Large. Raise the server's limit, or " SMALLER_FILM ".");
		return http_add_explanation(response, -EBADMSG, error);
	}
	int r = http_status_error(response, error);
	return status == 413 || status == 415 || status == 422 ? -EBADMSG : r;
}

int http_page_error(struct error *error)
{
	return FAIL(error, -EPROTO,
		    "the answer is a web page, and no confirmation. Check the URL, and whether the "
		    "network or a proxy wants a login first.");
}

/* Apache sends a little page with its 201. */
int http_check_put(const struct http_response *response, struct upload *upload, struct error *error)
{
	TRY(http_check_status(response, upload, error));
	return response->status != 201 && http_is_page(response) ? http_page_error(error) : 0;
}

static int http_deliver(struct transport *transport, struct upload *upload, struct error *error)
{
	const struct uplink_settings *settings = transport->settings;
	const struct picture *picture = upload->picture;
	struct header_text headers = http_camd_headers(picture);
	struct http_response response;
	char id[24];
	char event[24];

	if (settings->method == METHOD_PUT && !settings->form_field)
		return http_put(transport, upload, headers.text, http_check_put, error);

	struct date_text time = date_rfc3339(picture->taken);
	text_format(id, sizeof(id), "%" PRId64, picture->id);
	text_format(event, sizeof(event), "%" PRId64, picture->motion.event);
	struct http_request request = {
		.method = settings->method == METHOD_POST ? "POST" : "PUT",
		.url = upload->url,
		.headers = headers.text,
		.body = upload->body,
		.media_type = upload->media_type,
		.file = { settings->form_field, picture_file_name(picture) },
		.fields =
			(const struct form_field[]){
				{ "id", id },
				{ "time", time.text },
				{ "camera", picture->camera },
				{ "trigger", trigger_name(picture->trigger) },
				{ "note", picture->note },
				{ picture->motion.event ? "event" : NULL, event },
				{ 0 } },
	};
	TRY(transport_send_http(transport, &request, &response, error));
	return (settings->method == METHOD_PUT ? http_check_put : http_check_status)(&response,
										     upload, error);
}

int http_probe_connection(struct transport *transport, const char *url, struct error *finding)
{
	struct http_response response;

	TRY(transport_send_http(transport, &(struct http_request){ .url = url }, &response,
				finding));
	return FAIL(finding, 0,
		    "the server takes a connection. Nothing was asked of it, so only a picture can "
		    "show that the URL and the credentials are right.");
}

static int http_probe(struct transport *transport, const char *url, struct error *finding)
{
	struct http_response response;

	if (transport->settings->method == METHOD_POST)
		return http_probe_connection(transport, url, finding);
	TRY(transport_send_http(transport, &(struct http_request){ "OPTIONS", .url = url },
				&response, finding));
	/* Many a server that takes a PUT knows no OPTIONS, or has nothing at the folder. */
	if (response.status == 401 || response.status > 501)
		return http_status_error(&response, finding);
	return FAIL(finding, 0,
		    "the server answers, and does not refuse the login. Only a picture can show "
		    "that it takes one.");
}

const struct transport_type http_transport = { http_deliver, http_probe };
