/* FTP and SFTP, on a kept connection. libcurl blocks in these, so each exchange runs on a thread of
 * the dialogue's own, and a cancel shuts its sockets down. */
#pragma once

#include "base/blob.h"
#include "net/transfer.h"

struct dialogue_settings {
	const struct credentials *credentials;
	msec_t stall;
	bool needs_tls;
	const char *key_file;	 /* if set, the password is its passphrase */
	const char *known_hosts; /* if set, it speaks SFTP */
};

struct dialogue;

/* It keeps nothing of the settings but copies. -EPROTONOSUPPORT if libcurl lacks the protocol. */
MUST_CHECK int dialogue_new(const struct dialogue_settings *settings, struct dialogue **ret);

/* Does not wait. */
void dialogue_free(struct dialogue *dialogue);

/* Missing folders are made for an upload. The commands are as for CURLOPT_PREQUOTE with FTP or
 * CURLOPT_QUOTE with SFTP, and CURLOPT_POSTQUOTE. */
struct exchange {
	const char *url;
	/* With neither of these, it only logs in and gives the commands. */
	struct blob *upload;
	struct blob *compare_with; /* the file, which is downloaded for that */
	struct curl_slist *before;
	struct curl_slist *after;
};

static inline void exchange_clear(struct exchange *exchange)
{
	curl_slist_free_all(TAKE(exchange->before));
	curl_slist_free_all(TAKE(exchange->after));
}

struct reply {
	char text[160]; /* printable ASCII */
};

struct transcript {
	CURLcode outcome;
	int failure; /* these two as transfer_error() has them */
	struct error cause;
	struct comparison comparison;
	bool took_body; /* all of the upload was sent */

	/* FTP's last reply of each kind, or empty. */
	struct reply success;
	struct reply interim;
	struct reply complaint;

	/* An SSH host key that was refused. */
	struct {
		bool has_changed;
		char type[32];
		char fingerprint[48];
	} stranger;
};

/* Waits for the exchange, and takes over its commands. One that went wrong is a success too, with
 * how it went in *ret. */
MUST_CHECK int dialogue_run(struct dialogue *dialogue, struct exchange *exchange,
			    struct transcript *ret, struct error *error);

/* For how long nothing has moved in the exchange that is waited for, or 0. */
msec_t dialogue_quiet_for(const struct dialogue *dialogue);
