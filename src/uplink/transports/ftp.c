/* FTP and FTPS: upload under a temporary name, check the size, and rename. */
#include "net/url.h"
#include "uplink/address.h"
#include "uplink/transports/transport.h"

static const char *remedy_for(const struct transcript *heard, bool has_tls)
{
	switch (heard->outcome) {
	case CURLE_LOGIN_DENIED:
		return has_tls ? "Check the user and password"
			       : "Check the user and password, and whether it needs tls = yes";
	case CURLE_USE_SSL_FAILED:
		return "It offers no TLS; check the server and the port";
	case CURLE_REMOTE_ACCESS_DENIED:
		return "Check the URL's folder, and that this account may make it";
	case CURLE_REMOTE_DISK_FULL:
		return "Make room on the server";
	case CURLE_UPLOAD_FAILED:
		return "Check that this account may write there, and that there is room";
	case CURLE_QUOTE_ERROR:
		return "Let this account rename and delete there, or set rename = no";
	case CURLE_PARTIAL_FILE:
		return "Check the network, and that the server has room";
	case CURLE_FTP_WEIRD_PASV_REPLY:
		return "Let the server use passive mode";
	default:
		return text_starts_with(heard->complaint.text, "421") ? "Check the server" : NULL;
	}
}

/* ProFTPD answers with 530 too when it has no room for another client. */
static bool refuses_login(const struct transcript *heard)
{
	const char *reply = heard->complaint.text;

	return heard->outcome == CURLE_LOGIN_DENIED && reply[0] == '5' &&
	       !strcasestr(reply, "maximum number") && !strcasestr(reply, "too many conn");
}

static int judge(const struct transport *transport, const struct transcript *heard,
		 struct error *error)
{
	const char *remedy = remedy_for(heard, transport->settings->tls);
	const char *complaint = heard->complaint.text;
	struct secrets secrets = { &transport->settings->credentials,
				   .url = transport->settings->url };
	struct explanation shown = explanation_of_line(complaint, &secrets);

	if (heard->outcome == CURLE_OK)
		return 0;
	/* A server may repeat the PASS that it refuses. */
	if (strstr(complaint, "PASS "))
		shown.text[strlen("530")] = '\0';
	if (remedy && complaint[0])
		return FAIL(error, refuses_login(heard) ? -ELOGIN : -EPROTO,
			    "the server says \"%s\". %s.", shown.text, remedy);
	if (heard->outcome == CURLE_SSL_CONNECT_ERROR)
		return FAIL(
			error, -EPROTO,
			"the TLS handshake failed. Check that the server allows TLS 1.2; most want "
			"ftp:// with tls = yes, and not ftps://.");
	/* Having logged in, it is the second connection that failed. */
	if (heard->success.text[0] &&
	    (heard->outcome == CURLE_COULDNT_CONNECT || heard->outcome == CURLE_FTP_CANT_GET_HOST))
		return FAIL(error, -ECONNREFUSED,
			    "the data connection failed. Open the server's passive ports in its "
			    "firewall.");
	return FAIL(error, heard->failure, "%s", heard->cause.text);
}

/* To FTP, a data connection that is closed on its way looks like the end of the file, and the
 * server confirms it. One that does not tell the size has to be believed. */
static int check_size(const struct transcript *heard, size_t size, struct error *error)
{
	const char *reply = heard->success.text;

	if (!text_starts_with(reply, "213 ") || strtoull(reply + strlen("213 "), NULL, 10) == size)
		return 0;
	return FAIL(error, -EIO,
		    "the server got only a part of the picture. Check the network, and that it has "
		    "room.");
}

static int put_file(struct transport *transport, const char *url, const char *name,
		    struct blob *jpeg, struct error *error)
{
	CLEANUP(exchange_clear) struct exchange exchange = { url, .upload = jpeg };
	struct transcript heard;

	/* The server's end of a broken attempt may still have that file open, or locked. */
	if (transport->settings->rename && !transport->is_tidy)
		TRY(slist_add(&exchange.before, "*DELE %s", name));
	TRY(slist_add(&exchange.after, "*SIZE %s", name));
	transport->is_tidy = false;
	TRY(transport_converse(transport, &exchange, &heard, error));
	TRY(judge(transport, &heard, error));
	transport->hides_sizes = !text_starts_with(heard.success.text, "213 ");
	return check_size(&heard, jpeg->size, error);
}

/* Gives a command whose refusal is no failure, in the folder of that URL. */
static int try_command(struct transport *transport, const char *url, const char *verb,
		       const char *name, struct transcript *heard, struct error *error)
{
	CLEANUP(freep) char *folder = address_folder(url);
	CLEANUP(exchange_clear) struct exchange exchange = { .url = folder };

	if (!folder)
		return -ENOMEM;
	/* ProFTPD tells no size in ASCII mode. */
	TRY(slist_add(&exchange.after, "*TYPE I"));
	TRY(slist_add(&exchange.after, "*%s %s", verb, name));
	TRY(transport_converse(transport, &exchange, heard, error));
	return judge(transport, heard, error);
}

/* Returns 1 if it is renamed, and 0 if the server refuses. */
static int try_rename(struct transport *transport, const char *url, const char *from,
		      const char *to, struct transcript *heard, struct error *error)
{
	CLEANUP(freep) char *folder = address_folder(url);
	CLEANUP(exchange_clear) struct exchange exchange = { .url = folder };

	if (!folder)
		return -ENOMEM;
	TRY(slist_add(&exchange.after, "RNFR %s", from));
	TRY(slist_add(&exchange.after, "RNTO %s", to));
	TRY(transport_converse(transport, &exchange, heard, error));
	return heard->outcome == CURLE_QUOTE_ERROR ? 0 : judge(transport, heard, error) ?: 1;
}

/* IIS and FileZilla Server will not rename onto a file. It is moved aside and not deleted, so that
 * the site has a picture whichever step is refused. Returns as try_rename(). */
static int replace(struct transport *transport, const struct upload *upload, const char *from,
		   const char *to, struct error *error)
{
	CLEANUP(freep) char *aside = text_new("%s" ASIDE_ENDING, from);
	struct transcript heard;

	if (!aside)
		return -ENOMEM;
	/* What a broken attempt has left aside goes only while there is a picture in place. */
	int is_aside = try_rename(transport, upload->url, to, aside, &heard, error);
	if (is_aside == 0 && text_starts_with(heard.interim.text, "350"))
		is_aside = try_command(transport, upload->url, "DELE", aside, &heard, error)
				   ?: try_rename(transport, upload->url, to, aside, &heard, error);
	if (is_aside <= 0)
		return is_aside;

	int is_renamed = try_rename(transport, upload->url, from, to, &heard, error);
	int is_back = is_renamed ?: try_rename(transport, upload->url, aside, to, &heard, error);
	TRY(is_back ?: put_file(transport, upload->url, to, upload->body, error));
	TRY(try_command(transport, upload->url, "DELE", aside, &heard, error));
	return is_renamed;
}

static int give_name(struct transport *transport, const struct upload *upload, const char *from,
		     const char *to, bool may_replace, struct error *error)
{
	struct transcript heard;

	int is_renamed = try_rename(transport, upload->url, from, to, &heard, error);
	if (is_renamed == 0 && may_replace && text_starts_with(heard.interim.text, "350"))
		is_renamed = replace(transport, upload, from, to, error);
	return is_renamed == 0 ? judge(transport, &heard, error) : MIN(is_renamed, 0);
}

/* vsftpd answers a command that it forbids with 550, as it does for a file that is not there. */
static bool says_absent(const struct transcript *heard)
{
	const char *reply = heard->complaint.text;

	return text_starts_with(reply, "550") && !strcasestr(reply, "denied");
}

/* Returns the occupant of the upload's name. Asking for its size needs no data connection. */
static int look(struct transport *transport, const struct upload *upload, const char *name,
		struct error *error)
{
	struct exchange download = { upload->url, .compare_with = upload->body };
	struct transcript heard;

	TRY(try_command(transport, upload->url, "SIZE", name, &heard, error));
	bool is_there = text_starts_with(heard.success.text, "213 ");
	if (!is_there && text_starts_with(heard.complaint.text, "550"))
		return says_absent(&heard) && !transport->hides_sizes ? OCCUPANT_NONE
								      : OCCUPANT_UNKNOWN;

	TRY(transport_converse(transport, &download, &heard, error));
	if (heard.outcome == CURLE_OK || heard.comparison.differs)
		return (int)occupant_by(&heard.comparison);
	if (heard.outcome == CURLE_REMOTE_FILE_NOT_FOUND ||
	    heard.outcome == CURLE_FTP_COULDNT_RETR_FILE)
		return is_there || !says_absent(&heard) ? OCCUPANT_UNKNOWN : OCCUPANT_NONE;
	return judge(transport, &heard, error);
}

/* The look comes after the upload, so that another camera has little time to take the name. */
static int upload_and_rename(struct transport *transport, struct upload *upload, const char *name,
			     struct error *error)
{
	CLEANUP(freep) char *url = upload_temporary_url(upload);
	CLEANUP(freep) char *path = NULL;

	TRY(url ? url_get(url, URL_FILE_PATH, &path) : -ENOMEM);
	const char *temporary = strrchr(path, '/') + 1;
	TRY(put_file(transport, url, temporary, upload->body, error));

	int occupant = upload->tagged_url ? look(transport, upload, name, error) : OCCUPANT_PART;
	if (occupant == OCCUPANT_SAME)
		TRY(try_command(transport, url, "DELE", temporary, &(struct transcript){ 0 },
				error));
	else if (occupant_gives_way(occupant))
		TRY(give_name(transport, upload, temporary, name, occupant == OCCUPANT_PART,
			      error));
	else
		return occupant_outcome(occupant);
	transport->is_tidy = true;
	return 0;
}

static int ftp_deliver(struct transport *transport, struct upload *upload, struct error *error)
{
	CLEANUP(freep) char *path = NULL;

	TRY(url_get(upload->url, URL_FILE_PATH, &path));
	const char *name = strrchr(path, '/') + 1;
	if (transport->settings->rename)
		return upload_and_rename(transport, upload, name, error);

	int occupant = upload->tagged_url ? look(transport, upload, name, error) : OCCUPANT_PART;
	if (!occupant_gives_way(occupant))
		return occupant_outcome(occupant);
	return put_file(transport, upload->url, name, upload->body, error);
}

static int ftp_probe(struct transport *transport, const char *url, struct error *finding)
{
	CLEANUP(freep) char *home = strndup(url, (size_t)(url_path(url) - url) + 1);
	struct transcript heard;

	if (!home)
		return -ENOMEM;
	TRY(transport_converse(transport, &(struct exchange){ .url = home }, &heard, finding));
	TRY(judge(transport, &heard, finding));
	return FAIL(finding, 0,
		    "the login works. Only a picture can show that the data connection does, and "
		    "that the folder may be written to.");
}

const struct transport_type ftp_transport = { ftp_deliver, ftp_probe };
