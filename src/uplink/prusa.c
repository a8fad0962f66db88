/* Prusa Connect: a PUT with the camera's token, and a fingerprint that is tied to it for good. */
#include "uplink/digest.h"
#include "uplink/transport.h"

static bool is_older_service(const char *url)
{
	return strstr(url, "/c/snapshot") != NULL;
}

static int prusa_deliver(struct courier *courier, struct parcel *parcel, struct error *error)
{
	const char *token = courier->settings->credentials.token;
	struct http_response response;
	struct digest digest;
	char headers[128];

	/* Derived in any other way, it would lock out every camera that is registered. */
	TRY(digest_sha256(token, strlen(token), &digest));
	text_format(headers, sizeof(headers), "Fingerprint: %.32s\nContent-Type: image/%s",
		    digest.hex, is_older_service(parcel->url) ? "jpg" : "jpeg");

	struct http_request request = { "PUT", parcel->url, headers, .jpeg = parcel->jpeg };
	TRY(courier_request(courier, &request, &response, error));
	if (response.status == 401 || response.status == 403)
		return FAIL(error, -EPROTO,
			    "%ld, the token is refused. Check it; if another program has used it, "
			    "add a new camera in Prusa Connect.",
			    response.status);
	return http_judge_put(&response, parcel, error);
}

const struct transport prusa_transport = { prusa_deliver, http_probe_connection };
