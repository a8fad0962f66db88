/* What transfers have in common, whatever the protocol. TLS is always verified. */
#pragma once

#include <curl/curl.h>

#include "base/blob.h"
#include "base/cleanup.h"
#include "base/clock.h"
#include "base/error.h"
#include "net/credentials.h"
#include "net/trust.h"

/* The server has refused the login. Trying a wrong one often gets an address banned. */
#define ELOGIN ENOKEY

/* NULL if memory ran out. */
CURLM *multi_new(void);

/* Sets all but the URL and the token. `protocols` is a list such as "http,https".
 * -ENOMEM, or -EPROTONOSUPPORT if libcurl lacks one. */
MUST_CHECK int transfer_prepare(CURL *curl, const char *protocols,
				const struct credentials *credentials, struct trust *trust);

/* Describes a failed transfer, in words that are the same for each attempt. -ECONNRESET if the
 * connection broke. */
int transfer_error(CURL *curl, CURLcode outcome, const struct trust *trust, struct error *error);

/* A CURLOPT_SOCKOPTFUNCTION that lets the kernel hold only a little that it has not sent. Otherwise
 * a whole body can vanish into a socket at once, and a slow link then looks like a server that does
 * not answer. */
int socket_limit_unsent(void *arg, curl_socket_t fd, curlsocktype purpose);

/* Makes closing the socket drop what it has not sent, which would otherwise crowd a slow link, or
 * reach the server in the middle of the next attempt. */
void socket_drop_unsent(int fd);

/* A request's body, as libcurl reads it. */
struct body_reader {
	const struct blob *body; /* or NULL */
	size_t sent;
	bool was_rewound;
};

static inline bool body_is_sent(const struct body_reader *reader)
{
	return reader->sent > 0 && reader->sent == reader->body->size;
}

size_t body_read(char *buffer, size_t size, size_t count, void *arg);
int body_seek(void *arg, curl_off_t offset, int origin);
void transfer_set_upload(CURL *curl, struct body_reader *reader);

/* A download that is compared with a blob as it comes, and ends at the first difference. */
struct comparison {
	const struct blob *with; /* NULL discards the download */
	size_t same;		 /* bytes, from the beginning */
	bool differs;
};

size_t comparison_write(char *data, size_t size, size_t count, void *arg);

DEFINE_CLEANUP(struct curl_slist *, curl_slist_free_all)

/* -ENOMEM */
MUST_CHECK int slist_add(struct curl_slist **list, const char *format, ...) PRINTF_LIKE(2, 3);
