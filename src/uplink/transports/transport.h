/* What each protocol implements: one attempt to put one picture in its place. */
#pragma once

#include "base/tasks.h"
#include "net/dialogue.h"
#include "net/http.h"
#include "uplink/settings.h"

/* What lasts from one attempt to the next. A protocol opens the parts that it needs. */
struct transport {
	const struct uplink_settings *settings;
	struct http_client http;
	struct dialogue *dialogue;
	struct task_worker *worker;
	char *folder; /* the URL of one that is known to be there */
	bool is_tidy; /* the last attempt left nothing unfinished on the server */
	/* Of the present attempt. */
	bool took_body; /* the server has had all of the picture */
	unsigned refused_logins;
	bool wants_path;     /* and not a whole URL, as the place that WebDAV moves a file to */
	bool is_path_proven; /* a file that was moved so has been seen in its place */
	bool cannot_move;    /* with either, so pictures go straight to their names */
	bool has_sent_info;  /* to Prusa Connect */

	/* What it has learnt about names on the server. */
	bool has_rival; /* another camera uses the same names at the same time */
	bool has_answered_head;
	bool refuses_head;
	bool refuses_conditions;
	bool reports_creation; /* with 201 */
	long blanket_status;   /* of a HEAD, whether or not the name is taken */
	bool hides_sizes;      /* it has not told the size of a file that is there */
};

/* Does not wait. */
void transport_clear(struct transport *transport);

MUST_CHECK int transport_open_worker(struct transport *transport);
MUST_CHECK int transport_request(struct transport *transport, const struct http_request *request,
				 struct http_response *ret, struct error *error);
MUST_CHECK int transport_converse(struct transport *transport, struct exchange *exchange,
				  struct transcript *ret, struct error *error);

/* For how long nothing has moved in the transfer under way, or 0. */
msec_t transport_quiet_for(const struct transport *transport);

struct upload {
	const struct picture *picture;
	const char *directory; /* the store's; NULL if its file there is not what is to be sent */
	const char *url;
	struct blob *body;
	const char *media_type;
	/* If set, nothing else at `url` may be replaced, and this name is the picture's alone. */
	const char *tagged_url;

	/* Set by the transport. */
	msec_t retry_after; /* if the server asked for a pause */
	bool was_tagged;    /* it went under its tagged name */
};

/* What a name on a server holds. */
enum occupant {
	OCCUPANT_NONE,
	OCCUPANT_UNKNOWN,
	OCCUPANT_UNREADABLE, /* there is one, but this account cannot compare it */
	OCCUPANT_PART,	     /* of this picture, from an attempt that broke off */
	OCCUPANT_SAME,
	OCCUPANT_OTHER,
};

enum occupant occupant_by(const struct comparison *comparison);

/* What `send` returns if the upload's name is another picture's, or may be. */
enum {
	NAME_IS_TAKEN = 1,
	NAME_MAY_BE_TAKEN
};

/* These take an occupant, or the failure to find it out. */
static inline bool occupant_gives_way(int occupant)
{
	return occupant == OCCUPANT_NONE || occupant == OCCUPANT_PART;
}

/* What `send` returns for one that does not. */
static inline int occupant_outcome(int occupant)
{
	if (occupant == OCCUPANT_OTHER)
		return NAME_IS_TAKEN;
	return occupant == OCCUPANT_SAME ? 0 : occupant < 0 ? occupant : NAME_MAY_BE_TAKEN;
}

/* Sends the upload by the uplink's transport. On an archive, it replaces no other picture. */
MUST_CHECK int transport_deliver(struct transport *transport, struct upload *upload,
				 struct error *error);

/* Where to upload it before it gets its name. The caller frees that; NULL if memory ran out. */
char *upload_temporary_url(const struct upload *upload);

/* After that temporary name, it names a file that has been moved out of the way. */
#define ASIDE_ENDING "-old"

struct transport_type {
	/* Succeeds only if the server confirmed it. -EBADMSG if it refused this very picture. */
	int (*send)(struct transport *transport, struct upload *upload, struct error *error);
	/* As uplink_probe(). `url` is the deepest folder that all pictures share. */
	int (*probe)(struct transport *transport, const char *url, struct error *finding);
};

extern const struct transport_type http_transport, webdav_transport, s3_transport, ftp_transport,
	sftp_transport, prusa_transport, command_transport;

const struct transport_type *transport_type_of(const struct uplink_settings *settings);

/* For the protocols on top of HTTP */

/* S3 wants each request to state the hash of its body. */
#define S3_HASH_HEADER "x-amz-content-sha256: "
#define S3_NO_BODY S3_HASH_HEADER "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"

struct header_text {
	char text[3 * NOTE_MAX + 512];
};

/* The picture's facts as headers, whose names begin with `prefix` or with X-Camd-. */
struct header_text http_describe(const struct picture *picture, const char *prefix);
struct header_text http_describe_with_note(const struct picture *picture);

/* Turns an answer into what `send` returns. */
MUST_CHECK int http_judge(const struct http_response *response, struct upload *upload,
			  struct error *error);

/* The same for the answer to a PUT or a MOVE, where a page for people confirms nothing. */
MUST_CHECK int http_judge_put(const struct http_response *response, struct upload *upload,
			      struct error *error);
MUST_CHECK int http_page_error(struct error *error);

/* Downloads as much as it takes to return the occupant of the upload's name. */
MUST_CHECK int http_compare(struct transport *transport, struct upload *upload,
			    struct error *error);

/* What http_put() returns if the server has the picture already. */
#define ALREADY_THERE (NAME_MAY_BE_TAKEN + 1)

/* PUTs the upload under its name, and returns 0 with the answer in *ret. With `tagged_url` it
 * replaces no other picture, and may return NAME_IS_TAKEN, NAME_MAY_BE_TAKEN or ALREADY_THERE. */
MUST_CHECK int http_put(struct transport *transport, struct upload *upload, const char *headers,
			struct http_response *ret, struct error *error);

/* What `send` returns where that gave anything but 0. */
static inline int http_put_outcome(int result)
{
	return result == ALREADY_THERE ? 0 : result;
}

/* Probes without a request, for a server that might act on any. */
MUST_CHECK int http_probe_connection(struct transport *transport, const char *url,
				     struct error *finding);
