/* A PUT that replaces no other picture. The condition If-None-Match would do, but nginx and rclone
 * ignore it. A HEAD beforehand would do, but an account may be allowed only to write. So it is
 * both, as far as the server takes them. */
#include "uplink/address.h"
#include "uplink/transport.h"

#define JPEG_START "\xff\xd8"

static int ask(struct courier *courier, struct http_request request, struct http_response *ret,
	       struct error *error)
{
	request.headers = courier->settings->type == UPLINK_S3 ? S3_NO_BODY : NULL;
	return courier_request(courier, &request, ret, error);
}

/* Whether the server may well tell next time, so that the picture had better wait for that. */
static bool is_passing(const struct courier *courier, long status)
{
	return status == 408 || status == 429 || status > 501 ||
	       (status == 500 && courier->has_answered_head);
}

int http_compare(struct courier *courier, struct parcel *parcel, struct error *error)
{
	struct http_request request = { "GET", parcel->url, .compare_with = parcel->jpeg };
	struct http_response response;

	TRY(ask(courier, request, &response, error));
	if (is_passing(courier, response.status))
		return http_judge(&response, parcel, error);
	/* Some servers answer any GET with a page. */
	if (response.status != 200 ||
	    (response.comparison.differs && !text_starts_with(response.body, JPEG_START)))
		return OCCUPANT_UNKNOWN;
	return (int)occupant_by(&response.comparison);
}

/* Returns the occupant of a name for which a HEAD gave that status, and nothing to compare. The
 * status shows that there is a file unless the server gives it for a free name too. */
static int interpret(struct courier *courier, struct parcel *parcel, long status,
		     struct error *error)
{
	struct http_response response;

	if (courier->has_answered_head)
		return OCCUPANT_UNREADABLE;
	if (status == courier->blanket_status || (status != 403 && status >= 400))
		return OCCUPANT_UNKNOWN;

	CLEANUP(freep) char *free_name = address_tagged(parcel->url, "00000000");
	TRY(free_name ? ask(courier, (struct http_request){ "HEAD", .url = free_name }, &response,
			    error)
		      : -ENOMEM);
	if (is_passing(courier, response.status))
		return http_judge(&response, parcel, error);
	if (response.status != status)
		return OCCUPANT_UNREADABLE;
	courier->blanket_status = status;
	return OCCUPANT_UNKNOWN;
}

/* Returns the occupant. *is_refused says that the server does not take a HEAD from this account. */
static int look(struct courier *courier, struct parcel *parcel, bool *is_refused,
		struct error *error)
{
	struct http_request request = { "HEAD", .url = parcel->url };
	struct http_response response;

	int r = ask(courier, request, &response, error);
	/* A small server may hang up on a method that it does not know. */
	if (r == -ECONNRESET && !courier->has_answered_head) {
		r = ask(courier, request, &response, error);
		*is_refused = r == -ECONNRESET;
	}
	if (r < 0)
		return *is_refused ? OCCUPANT_UNKNOWN : r;

	long status = response.status;
	if (status == 404 || status == 410) {
		courier->has_answered_head = true;
		return OCCUPANT_NONE;
	}
	if (is_passing(courier, status))
		return http_judge(&response, parcel, error);
	*is_refused =
		status == 400 || status == 401 || status == 403 || status == 405 || status == 501;

	int occupant = status == 200 ? http_compare(courier, parcel, error) : OCCUPANT_UNKNOWN;
	/* The PUT will report a login that has ceased to work. */
	if (occupant != OCCUPANT_UNKNOWN || status == 401)
		return occupant;
	return interpret(courier, parcel, status, error);
}

static int put(struct courier *courier, const struct parcel *parcel, const char *headers,
	       bool is_conditional, struct http_response *ret, struct error *error)
{
	CLEANUP(freep)
	char *all = text_new("%s%s", is_conditional ? "If-None-Match: *\n" : "", headers);

	if (!all)
		return -ENOMEM;
	*error = (struct error){ 0 };
	return courier_request(
		courier, &(struct http_request){ "PUT", parcel->url, all, .jpeg = parcel->jpeg },
		ret, error);
}

/* Some S3 servers other than Amazon's answer so. */
static bool refuses_condition(const struct http_response *response)
{
	return response->status == 501 ||
	       (response->status == 400 && (strcasestr(response->body, "If-None-Match") ||
					    strstr(response->body, "NotImplemented")));
}

static int outcome_for(int occupant)
{
	return occupant_outcome(occupant) ?: ALREADY_THERE;
}

static int put_unless_taken(struct courier *courier, struct parcel *parcel, const char *headers,
			    enum occupant occupant, struct http_response *ret, struct error *error)
{
	if (occupant != OCCUPANT_PART && !courier->refuses_conditions) {
		TRY(put(courier, parcel, headers, true, ret, error));
		if (ret->status == 412)
			return outcome_for(http_compare(courier, parcel, error));
		if (!refuses_condition(ret))
			return 0;
		courier->refuses_conditions = true;
	}
	if (occupant == OCCUPANT_UNKNOWN)
		return NAME_MAY_BE_TAKEN;
	return put(courier, parcel, headers, false, ret, error);
}

/* A notification, such as ntfy's: its server keeps nothing, and gets the name only as a parameter.
 */
static bool is_webhook(const struct uplink_settings *settings)
{
	const char *query = strchr(settings->url, '?');

	return !uplink_keeps(settings) && query && strchr(settings->url, '{') > query &&
	       query[-1] != '/';
}

int http_put(struct courier *courier, struct parcel *parcel, const char *headers,
	     struct http_response *ret, struct error *error)
{
	bool is_refused = false;

	if (!parcel->tagged_url || is_webhook(courier->settings))
		return put(courier, parcel, headers, false, ret, error);

	int occupant = courier->refuses_head ? OCCUPANT_UNKNOWN
					     : look(courier, parcel, &is_refused, error);
	if (occupant != OCCUPANT_UNKNOWN && !occupant_gives_way(occupant))
		return outcome_for(occupant);

	int r = put_unless_taken(courier, parcel, headers, (enum occupant)occupant, ret, error);
	if (r != 0 || ret->status / 100 != 2)
		return r;
	/* Only now is it clear that the fault was not the login's. */
	courier->refuses_head |= is_refused && !courier->has_answered_head;
	/* Somebody else has taken the name since the look. */
	courier->has_rival |= occupant == OCCUPANT_NONE && ret->status == 204 &&
			      !ret->was_repeated && courier->reports_creation;
	courier->reports_creation |= ret->status == 201;
	return 0;
}
