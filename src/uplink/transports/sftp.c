/* SFTP: upload under a temporary name, and rename. The host's key is always checked. */
#include "net/url.h"
#include "uplink/transports/transport.h"

#define HOME "/~/"

static int stranger_error(const struct uplink_settings *settings, const char *url,
			  const struct transcript *heard, struct error *error)
{
	CLEANUP(freep) char *host = NULL;
	CLEANUP(freep) char *port = NULL;

	if (heard->stranger.has_changed)
		return FAIL(
			error, -EKEYREJECTED,
			"the server's host key is now SHA256:%s, unlike the one in %s. If it has "
			"really been replaced, delete its line there.",
			heard->stranger.fingerprint, settings->known_hosts);

	TRY(url_get(url, URL_HOST, &host));
	TRY(url_get(url, URL_PORT, &port));
	const char *unbracketed = host + (host[0] == '[');
	return FAIL(error, -EKEYREJECTED,
		    "the server's host key is not known. If SHA256:%s is its fingerprint, add it "
		    "with: ssh-keyscan -t %s -p %s %.*s | sudo tee -a %s",
		    heard->stranger.fingerprint, heard->stranger.type, port,
		    (int)strcspn(unbracketed, "]"), unbracketed, settings->known_hosts);
}

static const char *words_for(CURLcode outcome, bool has_key)
{
	switch (outcome) {
	case CURLE_LOGIN_DENIED:
		return has_key ? "the login is refused. Check the user, that the server has the "
				 "public half of key_file, and any passphrase; older systems cannot "
				 "use an RSA key."
			       : "the login is refused. Check the user and password.";
	case CURLE_FAILED_INIT:
		return "the SSH handshake failed. Check the network, and that the server offers SFTP "
		       "at that port, with an Ed25519 or ECDSA host key.";
	case CURLE_REMOTE_ACCESS_DENIED:
	case CURLE_REMOTE_FILE_NOT_FOUND:
		return "the server does not let camd write there. Check the URL's path, which "
		       "starts from the root unless it begins with " HOME ", and its rights.";
	case CURLE_REMOTE_DISK_FULL:
		return "the server is full. Make room on it.";
	case CURLE_QUOTE_ERROR:
		return "the picture could not be given its name. Check the network, and that this "
		       "account may rename and delete there; or set rename = no.";
	case CURLE_SSH:
		return "the transfer broke off. Check the network, and that the server has room.";
	default:
		return NULL;
	}
}

static int judge(const struct uplink_settings *settings, const char *url,
		 const struct transcript *heard, struct error *error)
{
	if (heard->outcome == CURLE_OK)
		return 0;
	if (heard->stranger.type[0])
		return stranger_error(settings, url, heard, error);
	return FAIL(error, heard->outcome == CURLE_LOGIN_DENIED ? -ELOGIN : heard->failure, "%s",
		    words_for(heard->outcome, settings->key_file) ?: heard->cause.text);
}

static int converse(struct transport *transport, struct exchange *exchange, struct error *error)
{
	struct transcript heard;

	TRY(transport_converse(transport, exchange, &heard, error));
	return judge(transport->settings, exchange->url, &heard, error);
}

/* Returns the occupant of the upload's name. */
static int look(struct transport *transport, const struct upload *upload, struct error *error)
{
	struct exchange download = { upload->url, .compare_with = upload->body };
	struct transcript heard;

	TRY(transport_converse(transport, &download, &heard, error));
	if (heard.outcome == CURLE_OK || heard.comparison.differs)
		return (int)occupant_by(&heard.comparison);
	if (heard.outcome == CURLE_REMOTE_FILE_NOT_FOUND)
		return OCCUPANT_NONE;
	if (heard.outcome == CURLE_REMOTE_ACCESS_DENIED)
		return OCCUPANT_UNKNOWN;
	return judge(transport->settings, upload->url, &heard, error);
}

/* The path as libcurl reads it between double quotes. The caller frees *ret. */
static int escape_path(const char *url, char **ret)
{
	CLEANUP(freep) char *path = NULL;

	TRY(url_get(url, URL_FILE_PATH, &path));
	char *out = *ret = malloc(2 * strlen(path) + 1);
	if (!out)
		return -ENOMEM;
	for (const char *c = path + (text_starts_with(path, HOME) ? strlen(HOME) : 0); *c; c++) {
		if (*c == '"' || *c == '\\')
			*out++ = '\\';
		*out++ = *c;
	}
	*out = '\0';
	return 0;
}

/* The paths of a file under its temporary name and under its own. */
struct paths {
	char *from;
	char *to;
};

static void paths_clear(struct paths *paths)
{
	free(paths->from);
	free(paths->to);
}

/* SFTP does not rename onto a file. That is moved aside and not deleted, so that it can come back.
 */
static int add_rename(struct exchange *exchange, const struct paths *paths, bool may_replace)
{
	const char *from = paths->from;

	if (!may_replace)
		return slist_add(&exchange->after, "rename \"%s\" \"%s\"", from, paths->to);
	TRY(slist_add(&exchange->after, "*rm \"%s" ASIDE_ENDING "\"", from));
	TRY(slist_add(&exchange->after, "*rename \"%s\" \"%s" ASIDE_ENDING "\"", paths->to, from));
	TRY(slist_add(&exchange->after, "rename \"%s\" \"%s\"", from, paths->to));
	return slist_add(&exchange->after, "*rm \"%s" ASIDE_ENDING "\"", from);
}

/* After a rename that was refused. If the old picture cannot come back, the new one goes straight
 * to its place. */
static int restore(struct transport *transport, struct upload *upload, const struct paths *paths)
{
	CLEANUP(exchange_clear) struct exchange exchange = { .url = upload->url };
	struct error ignored = { 0 };

	TRY(slist_add(&exchange.before, "*rename \"%s" ASIDE_ENDING "\" \"%s\"", paths->from,
		      paths->to));
	TRY(converse(transport, &exchange, &ignored));
	/* This fails, and nothing is uploaded, unless the old picture is still aside. */
	TRY(slist_add(&exchange.before, "rm \"%s" ASIDE_ENDING "\"", paths->from));
	exchange.upload = upload->body;
	return converse(transport, &exchange, &ignored);
}

static int upload_and_rename(struct transport *transport, struct upload *upload, bool may_replace,
			     struct error *error)
{
	CLEANUP(freep) char *url = upload_temporary_url(upload);
	CLEANUP(exchange_clear) struct exchange exchange = { url, .upload = upload->body };
	CLEANUP(paths_clear) struct paths paths = { 0 };
	struct transcript heard;

	TRY(url ? escape_path(url, &paths.from) : -ENOMEM);
	TRY(escape_path(upload->url, &paths.to));
	/* The server's end of a broken attempt may still have that file open. */
	if (!transport->is_tidy)
		TRY(slist_add(&exchange.before, "*rm \"%s\"", paths.from));
	/* It may have left the site's only picture aside. */
	if (!transport->is_tidy && may_replace)
		TRY(slist_add(&exchange.before, "*rename \"%s" ASIDE_ENDING "\" \"%s\"", paths.from,
			      paths.to));
	TRY(add_rename(&exchange, &paths, may_replace));
	transport->is_tidy = false;
	TRY(transport_converse(transport, &exchange, &heard, error));
	if (heard.outcome == CURLE_QUOTE_ERROR && may_replace &&
	    restore(transport, upload, &paths) == -ECANCELED)
		return -ECANCELED;
	transport->is_tidy = heard.outcome == CURLE_OK;
	return judge(transport->settings, url, &heard, error);
}

static int sftp_deliver(struct transport *transport, struct upload *upload, struct error *error)
{
	int occupant = upload->tagged_url ? look(transport, upload, error) : OCCUPANT_PART;

	if (!occupant_gives_way(occupant))
		return occupant_outcome(occupant);
	if (transport->settings->rename)
		return upload_and_rename(transport, upload, occupant == OCCUPANT_PART, error);
	return converse(transport, &(struct exchange){ upload->url, .upload = upload->body },
			error);
}

static int sftp_probe(struct transport *transport, const char *url, struct error *finding)
{
	TRY(converse(transport, &(struct exchange){ .url = url }, finding));
	return FAIL(finding, 0,
		    "the host key is known and the login works. Only a picture can show that the "
		    "folder may be written to.");
}

const struct transport_type sftp_transport = { sftp_deliver, sftp_probe };
