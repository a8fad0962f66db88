/* WebDAV: PUT into folders that are made as needed, under a temporary name and then moved. */
#include <inttypes.h>

#include "net/url.h"
#include "uplink/address.h"
#include "uplink/transports/transport.h"

/* Nextcloud says 404 where the standard has 409. */
static bool lacks_parent(long status)
{
	return status == 404 || status == 409;
}

/* Makes the folder that the first `length` bytes of `url` name. Returns the status. */
static int send_mkcol(struct transport *transport, const char *url, size_t length,
		      struct error *error)
{
	CLEANUP(freep) char *folder = strndup(url, length);
	struct http_response response;

	if (!folder)
		return -ENOMEM;
	TRY(transport_send_http(transport, &(struct http_request){ "MKCOL", .url = folder },
				&response, error));
	/* Going on to the PUT would be one more failed login. */
	return response.status == 401 ? http_status_error(&response, error) : (int)response.status;
}

/* MKCOL makes one level, so this goes up until one works, and down again. Whether the folder is
 * there in the end, as after a 405, is for the PUT to show. */
static int make_folder(struct transport *transport, const char *folder, struct error *error)
{
	size_t root = (size_t)(url_path(folder) - folder) + 1;
	size_t length = strlen(folder);

	while (length > root) {
		int status = send_mkcol(transport, folder, length, error);

		TRY(status);
		if (!lacks_parent(status))
			break;
		for (length--; folder[length - 1] != '/';)
			length--;
	}
	while (folder[length]) {
		length += strcspn(folder + length, "/") + 1;
		TRY(send_mkcol(transport, folder, length, error));
	}
	return 0;
}

/* A 200 is allowed only for a file that is replaced, and is what any other server would say. */
static int check_confirmed(const struct http_response *response, struct upload *upload,
			   struct error *error)
{
	TRY(http_check_status(response, upload, error));
	if (response->status == 201 || response->status == 204)
		return 0;
	if (http_is_page(response))
		return http_page_error(error);
	if (response->status == 200 && response->has_etag)
		return 0;
	return FAIL(error, -EPROTO,
		    "the answer is %ld, where WebDAV confirms with 201 or 204. Check the URL, and "
		    "any proxy.",
		    response->status);
}

/* Nextcloud, ownCloud and rclone date the file by X-OC-Mtime. Nextcloud refuses 1970. */
static void add_file_time(struct header_text *headers, const struct picture *picture)
{
	size_t length = strlen(headers->text);

	if (picture->taken.unix_ms >= EARLIEST_TIME)
		text_append(headers->text, sizeof(headers->text), "%sX-OC-Mtime: %" PRId64,
			    headers->text[length - 1] == '\n' ? "" : "\n",
			    picture->taken.unix_ms / SECOND);
}

/* As http_put(), into a folder that is made if need be. */
static int put(struct transport *transport, struct upload *upload, struct error *error)
{
	CLEANUP(freep) char *known = TAKE(transport->folder);
	CLEANUP(freep) char *folder = address_folder(upload->url);
	struct header_text headers = http_camd_headers(upload->picture);

	if (!folder)
		return -ENOMEM;
	add_file_time(&headers, upload->picture);
	if (!known || !text_equal(known, folder))
		TRY(make_folder(transport, folder, error));
	int r = http_put(transport, upload, headers.text, check_confirmed, error);
	if (r >= 0)
		transport->folder = TAKE(folder);
	return r;
}

/* What move() returns if the server takes the destination neither as a URL nor as a path. */
#define BAD_DESTINATION (NAME_MAY_BE_TAKEN + 1)

/* A server may move a file by copying it. */
static int send_move(struct transport *transport, const struct body *body, const char *from,
		     const char *to, bool may_replace, struct http_response *ret,
		     struct error *error)
{
	CLEANUP(freep)
	char *headers = text_new("Destination: %s\nOverwrite: %s", to, may_replace ? "T" : "F");
	struct http_request request = { "MOVE", from, headers,
					.answer_time = body_answer_time(body) };

	return headers ? transport_send_http(transport, &request, ret, error) : -ENOMEM;
}

static bool refuses_destination(long status)
{
	return status == 400 || status == 403 || lacks_parent(status) || status == 502;
}

/* Behind a proxy that takes a prefix off, a bare path names another place, which may exist. */
static int check_arrival(struct transport *transport, struct upload *upload, struct error *error)
{
	if (!transport->wants_path || transport->is_path_proven)
		return 0;

	int remote = http_compare(transport, upload, error);
	TRY(remote);
	transport->is_path_proven = remote == REMOTE_SAME;
	transport->cannot_move = !transport->is_path_proven;
	return transport->is_path_proven ? 0 : BAD_DESTINATION;
}

/* Behind a reverse proxy, Seafile, rclone and Apache take the URL for another server's. Most then
 * take a bare path, which Apache does not. */
static int move(struct transport *transport, const char *from, struct upload *upload,
		bool may_replace, struct error *error)
{
	CLEANUP(freep) char *url = NULL;
	struct http_response response;

	TRY(url_get(upload->url, URL_BARE, &url));
	for (int tries = 0; tries < 2; tries++) {
		TRY(send_move(transport, upload->body, from,
			      transport->wants_path ? url_path(url) : url, may_replace, &response,
			      error));
		if (!refuses_destination(response.status))
			break;
		transport->wants_path = !transport->wants_path;
	}
	if (refuses_destination(response.status))
		return BAD_DESTINATION;
	if (response.status == 412 && !may_replace)
		return NAME_MAY_BE_TAKEN;
	/* A 207 is a list of failures. A 200 will do after the PUT's own evidence. */
	if (response.status / 100 == 2 && response.status != 207)
		return http_check_put(&response, upload, error)
			       ?: check_arrival(transport, upload, error);
	upload->retry_after = response.retry_after;
	FAIL(error, 0,
	     "the server took the file, but answers %ld to giving it its name. Check what "
	     "this account may do there, or set rename = no.",
	     response.status);
	return http_add_explanation(&response, -EPROTO, error);
}

/* Returns 1 if the server has nothing at that URL, and 0 if it may have. */
static int is_gone(struct transport *transport, const char *url, struct error *error)
{
	struct http_response response;

	TRY(transport_send_http(transport, &(struct http_request){ "HEAD", .url = url }, &response,
				error));
	return response.status == 404;
}

/* Where the name holds another file, the next upload replaces the temporary file. Where it holds
 * this upload, moving onto it clears the temporary file away, and needs no right to delete. */
static int rename_into_place(struct transport *transport, const char *from, struct upload *upload,
			     struct error *error)
{
	int r = move(transport, from, upload, !upload->keeps_other_files, error);

	if (r != NAME_MAY_BE_TAKEN)
		return r;
	int remote = http_compare(transport, upload, error);
	/* libcurl repeats a MOVE whose answer was lost. One more would delete the picture. */
	int was_moved = remote == REMOTE_SAME ? is_gone(transport, from, error) : 0;
	if (was_moved != 0)
		return MIN(was_moved, 0);
	if (remote == REMOTE_SAME || remote == REMOTE_PARTIAL)
		return move(transport, from, upload, true, error);
	return remote_file_result(remote);
}

/* A MOVE onto a file deletes that first, and may fail afterwards. This fills the gap. */
static int restore(struct transport *transport, struct upload *upload)
{
	struct error ignored = { 0 };
	int r = is_gone(transport, upload->url, &ignored);

	return r > 0 ? put(transport, upload, &ignored) : r;
}

/* Behind a proxy that changes the path too, no MOVE can name the place. */
static int put_in_place_of_move(struct transport *transport, const char *temporary,
				struct upload *upload, struct error *error)
{
	struct http_response response;

	int r = put(transport, upload, error);
	TRY(r);
	TRY(transport_send_http(transport, &(struct http_request){ "DELETE", .url = temporary },
				&response, error));
	/* With the temporary file gone, what failed was only the repeat of a MOVE that worked. */
	transport->cannot_move |= response.status != 404;
	return r;
}

/* Nextcloud and ownCloud never show a partial file. But a MOVE onto a file deletes its shares. */
static bool is_nextcloud(const char *url)
{
	return strstr(url, "/remote.php/") || strstr(url, "/public.php/");
}

static int webdav_deliver(struct transport *transport, struct upload *upload, struct error *error)
{
	if (!transport->settings->rename || transport->cannot_move || is_nextcloud(upload->url))
		return put(transport, upload, error);

	CLEANUP(freep) char *url = upload_temporary_url(upload);
	struct upload temporary = *upload;

	temporary.url = url;
	temporary.keeps_other_files = false;
	int r = url ? put(transport, &temporary, error) : -ENOMEM;
	upload->retry_after = temporary.retry_after;
	TRY(r);
	r = rename_into_place(transport, url, upload, error);
	if (r == BAD_DESTINATION)
		return put_in_place_of_move(transport, url, upload, error);
	if (r == -EPROTO && transport->settings->mode == MODE_LATEST &&
	    restore(transport, upload) == -ECANCELED)
		return -ECANCELED;
	return r;
}

static int webdav_probe(struct transport *transport, const char *url, struct error *finding)
{
	struct http_request request = { "PROPFIND", url, .headers = "Depth: 0" };
	struct http_response response;

	TRY(transport_send_http(transport, &request, &response, finding));
	if (response.status == 207)
		return FAIL(finding, 0,
			    "the login works and the folder is there. Only a picture can show that "
			    "it may be written to.");
	if (response.status == 404)
		return FAIL(
			finding, 0,
			"the server does not refuse the login, but has no such folder yet. Only a "
			"picture can show that it may be made.");
	if (response.status == 200 && http_is_page(&response))
		return http_page_error(finding);
	if (response.status / 100 == 2 || response.status == 405 || response.status == 501)
		return FAIL(
			finding, 0,
			"the server answers, but does not list folders. Only a picture can show "
			"that it takes one.");
	return http_status_error(&response, finding);
}

const struct transport_type webdav_transport = { webdav_deliver, webdav_probe };
