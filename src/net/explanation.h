/* A server's own words for a refusal, made fit for a message. */
#pragma once

#include <stdbool.h>

#include "base/error.h"
#include "net/credentials.h"

struct explanation {
	char text[128]; /* empty if there is none */
};

/* What a server may repeat, and camd must not. `headers`, one a line, may be NULL. */
struct secrets {
	const struct credentials *credentials;
	const char *url;
	const char *headers;
};

/* Reads the beginning of an answer in JSON, XML, HTML or plain text. With `is_cut`, the last word
 * is dropped, as it may be half of a secret. As rpc_parse(), it is only for the loop's thread. */
struct explanation explanation_find(const char *body, bool is_cut, const struct secrets *secrets);

/* Reads one line of plain text. */
struct explanation explanation_of_line(const char *line, const struct secrets *secrets);
