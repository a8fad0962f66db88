/* What fetching and sending over HTTP share. */
#pragma once

#include "net/http.h"

/* Lends the session's handle in *ret, set for a GET of that URL. Its other options may be those of
 * the last request, so the caller sets each one that it ever sets. */
MUST_CHECK int http_prepare(struct session *session, const char *url,
			    const struct credentials *credentials, msec_t stall, CURL **ret);

/* A header of the latest answer, or NULL. It lasts until the next call. */
const char *http_header(CURL *curl, const char *name);

/* Fills in what the status line and the headers tell of any answer. */
void http_read_head(CURL *curl, struct http_response *ret);

/* Appends to response->body as far as that has room. */
void http_keep_body_start(struct http_response *response, const char *data, size_t size);

MUST_CHECK int http_perform(struct session *session, CURL *curl, const char *what,
			    const struct secrets *secrets, struct http_response *ret,
			    struct error *error);
