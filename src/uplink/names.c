/* Names on an archive. Ids begin again on a new card, and two cameras can share a name, so a name
 * may hold another picture already. That one stays, and this one gets a tag in its name. The tag
 * is a checksum of the picture, so each attempt comes to the same name. */
#include <inttypes.h>

#include "uplink/address.h"
#include "uplink/template.h"
#include "uplink/transport.h"

/* The end of the coded data tells pictures apart, and the loop has no time for all of it. */
#define TAIL 4096

enum occupant occupant_by(const struct comparison *comparison)
{
	if (comparison->differs)
		return OCCUPANT_OTHER;
	return comparison->same == comparison->with->size ? OCCUPANT_SAME : OCCUPANT_PART;
}

static char *tag_url(const struct parcel *parcel)
{
	const struct blob *jpeg = parcel->jpeg;
	size_t tail = MIN(jpeg->size, TAIL);
	char text[48];

	text_format(text, sizeof(text), "%" PRId64 " %zu", parcel->picture->taken.unix_ms,
		    jpeg->size);
	uint32_t sum = checksum_add(text_checksum(text), jpeg->data + jpeg->size - tail, tail);
	text_format(text, sizeof(text), "%08" PRIx32, sum);
	return address_tagged(parcel->url, text);
}

/* With the tag, two cameras do not write into one file. */
char *parcel_temporary_url(const struct parcel *parcel)
{
	return address_temporary(parcel->tagged_url ?: parcel->url);
}

/* Most servers cannot look at a name and take it in one step. So once another camera is seen to
 * have the same id in the same second, the two do not race for any further name. */
static bool shows_rival(const struct uplink_settings *settings, int outcome)
{
	return outcome == NAME_IS_TAKEN && template_naming(settings->url) == NAMING_BY_BOTH;
}

int courier_deliver(struct courier *courier, struct parcel *parcel, struct error *error)
{
	const struct transport *transport = transport_of(courier->settings);

	if (!uplink_files_pictures(courier->settings))
		return transport->send(courier, parcel, error);

	CLEANUP(freep) char *tagged_url = tag_url(parcel);
	struct parcel own = *parcel;
	int r = tagged_url ? NAME_MAY_BE_TAKEN : -ENOMEM;

	own.tagged_url = tagged_url;
	if (r > 0 && !courier->has_rival)
		r = transport->send(courier, &own, error);
	courier->has_rival |= shows_rival(courier->settings, r);
	parcel->was_tagged = r > 0;
	if (parcel->was_tagged) {
		own.url = TAKE(own.tagged_url);
		r = transport->send(courier, &own, error);
	}
	parcel->retry_after = own.retry_after;
	return r;
}
