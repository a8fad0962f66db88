/* Names on an archive. Ids begin again on a new card, and two cameras can share a name, so a name
 * may hold another picture already. That one stays, and this one gets a tag in its name. The tag
 * is a checksum of the picture, so each attempt comes to the same name. */
#include <inttypes.h>

#include "uplink/address.h"
#include "uplink/template.h"
#include "uplink/transports/transport.h"

/* The last bytes of a body tell it from others, and the loop has no time to sum all of it. */
#define TAIL 4096

enum remote_file remote_file_from(const struct comparison *comparison)
{
	if (comparison->differs)
		return REMOTE_OTHER;
	return comparison->same == comparison->with->size ? REMOTE_SAME : REMOTE_PARTIAL;
}

static char *tag_url(const struct upload *upload)
{
	const struct blob *body = upload->body;
	size_t tail = MIN(body->size, TAIL);
	char text[48];

	text_format(text, sizeof(text), "%" PRId64 " %zu", upload->picture->taken.unix_ms,
		    body->size);
	uint32_t sum = checksum_add(text_checksum(text), body->data + body->size - tail, tail);
	text_format(text, sizeof(text), "%08" PRIx32, sum);
	return address_tagged(upload->url, text);
}

/* With the tag, two cameras do not write into one file. */
char *upload_temporary_url(const struct upload *upload)
{
	return address_temporary(upload->tagged_url ?: upload->url);
}

/* Most servers cannot look at a name and take it in one step. So once another camera is seen to
 * have the same id in the same second, the two do not race for any further name. */
static bool shows_shared_names(const struct uplink_settings *settings, int outcome)
{
	return outcome == NAME_IS_TAKEN && template_naming(settings->url) == NAMING_BY_BOTH;
}

int transport_deliver(struct transport *transport, struct upload *upload, struct error *error)
{
	const struct transport_type *type = transport_type_of(transport->settings);

	if (!uplink_guards_names(transport->settings))
		return type->send(transport, upload, error);

	CLEANUP(freep) char *tagged_url = tag_url(upload);
	struct upload own = *upload;
	int r = tagged_url ? NAME_MAY_BE_TAKEN : -ENOMEM;

	own.tagged_url = tagged_url;
	if (r > 0 && !transport->shares_names)
		r = type->send(transport, &own, error);
	transport->shares_names |= shows_shared_names(transport->settings, r);
	upload->was_tagged = r > 0;
	if (upload->was_tagged) {
		own.url = TAKE(own.tagged_url);
		r = type->send(transport, &own, error);
	}
	upload->retry_after = own.retry_after;
	return r;
}
