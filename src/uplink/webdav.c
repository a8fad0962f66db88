/* WebDAV: PUT into folders that are made as needed, under a temporary name and then moved. */
#include "net/url.h"
#include "uplink/address.h"
#include "uplink/transport.h"

/* Nextcloud says 404 where the standard has 409. */
static bool lacks_parent(long status)
{
	return status == 404 || status == 409;
}

/* `url` ends in a slash, and `length` is where the folder's own ends. Returns the status. */
static int ask_for_folder(struct courier *courier, const char *url, size_t length,
			  struct error *error)
{
	CLEANUP(freep) char *folder = strndup(url, length);
	struct http_response response;

	if (!folder)
		return -ENOMEM;
	TRY(courier_request(courier, &(struct http_request){ "MKCOL", .url = folder }, &response,
			    error));
	return (int)response.status;
}

/* MKCOL makes one level, so this goes up until one works, and down again. Whether the folder is
 * there in the end, as after a 405, is for the PUT to show. */
static int make_folder(struct courier *courier, const char *folder, struct error *error)
{
	size_t root = (size_t)(url_path(folder) - folder) + 1;
	size_t length = strlen(folder);

	while (length > root) {
		int status = ask_for_folder(courier, folder, length, error);

		TRY(status);
		if (!lacks_parent(status))
			break;
		for (length--; folder[length - 1] != '/';)
			length--;
	}
	while (folder[length]) {
		length += strcspn(folder + length, "/") + 1;
		TRY(ask_for_folder(courier, folder, length, error));
	}
	return 0;
}

/* A 200 is allowed only for a file that is replaced, and is what any other server would say. */
static int check_confirmed(const struct http_response *response, struct error *error)
{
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

/* As http_put(), into a folder that is made if need be. */
static int put(struct courier *courier, struct parcel *parcel, struct error *error)
{
	CLEANUP(freep) char *known = TAKE(courier->folder);
	CLEANUP(freep) char *folder = address_folder(parcel->url);
	struct header_text headers = http_describe_with_note(parcel->picture);
	struct http_response response;

	if (!folder)
		return -ENOMEM;
	if (!known || !text_equal(known, folder))
		TRY(make_folder(courier, folder, error));
	int r = http_put(courier, parcel, headers.text, &response, error);
	TRY(r ?: http_judge(&response, parcel, error) ?: check_confirmed(&response, error));
	courier->folder = TAKE(folder);
	return http_put_outcome(r);
}

static int move(struct courier *courier, const char *from, struct parcel *parcel, bool may_replace,
		struct error *error)
{
	CLEANUP(freep) char *destination = NULL;
	struct http_response response;

	TRY(url_get(parcel->url, URL_BARE, &destination));
	CLEANUP(freep)
	char *headers =
		text_new("Destination: %s\nOverwrite: %s", destination, may_replace ? "T" : "F");
	if (!headers)
		return -ENOMEM;
	TRY(courier_request(courier, &(struct http_request){ "MOVE", from, .headers = headers },
			    &response, error));
	if (response.status == 412 && !may_replace)
		return NAME_MAY_BE_TAKEN;
	/* A 207 is a list of failures. A 200 will do after the PUT's own evidence. */
	if (response.status / 100 == 2 && response.status != 207)
		return http_judge_put(&response, parcel, error);
	parcel->retry_after = response.retry_after;
	return FAIL(
		error, -EPROTO,
		"the server took the picture, but answers %ld to giving it its name. Check what "
		"this account may do there, or set rename = no.",
		response.status);
}

/* Where the name holds another picture, the next upload replaces the temporary file. Where it holds
 * this one, moving onto it clears that file away, and needs no right to delete. */
static int give_name(struct courier *courier, const char *from, struct parcel *parcel,
		     struct error *error)
{
	int r = move(courier, from, parcel, !parcel->tagged_url, error);

	if (r != NAME_MAY_BE_TAKEN)
		return r;
	int occupant = http_compare(courier, parcel, error);
	if (occupant == OCCUPANT_SAME || occupant == OCCUPANT_PART)
		return move(courier, from, parcel, true, error);
	return occupant_outcome(occupant);
}

static int webdav_deliver(struct courier *courier, struct parcel *parcel, struct error *error)
{
	if (!courier->settings->rename)
		return put(courier, parcel, error);

	CLEANUP(freep) char *url = parcel_temporary_url(parcel);
	struct parcel temporary = { parcel->picture, .url = url, .jpeg = parcel->jpeg };

	int r = url ? put(courier, &temporary, error) : -ENOMEM;
	parcel->retry_after = temporary.retry_after;
	return r ?: give_name(courier, url, parcel, error);
}

static int webdav_probe(struct courier *courier, const char *url, struct error *finding)
{
	struct http_request request = { "PROPFIND", url, .headers = "Depth: 0" };
	struct http_response response;

	TRY(courier_request(courier, &request, &response, finding));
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
	return http_status_error(response.status, finding);
}

const struct transport webdav_transport = { webdav_deliver, webdav_probe };
