/* Answers, with the headers that keep other sites away from them unless the exchange is
 * `shared_with` one. No function here waits.
 *
 * An answer has the exchange's `status`, or 200 if that is not set. -ENOMEM. */
#pragma once

#include "protocol/rpc.h"
#include "web/exchange.h"

#define TYPE_JPEG "image/jpeg"
#define TYPE_TEXT "text/plain; charset=utf-8"

MUST_CHECK int reply_blob(struct exchange *exchange, const char *type, struct blob *body);
MUST_CHECK int reply_copy(struct exchange *exchange, const char *type, const void *data,
			  size_t size);

/* These two functions take over their last argument, which is NULL if memory ran out. */
MUST_CHECK int reply_json(struct exchange *exchange, json_t *json);
MUST_CHECK int reply_with(struct exchange *exchange, const char *type,
			  struct MHD_Response *response);

/* Replies with the exchange's error, in place of any reply that has been made. */
MUST_CHECK int reply_failure(struct exchange *exchange, int code);

/* Adds or replaces a header of the reply that has just been made. */
MUST_CHECK int reply_set_header(struct exchange *exchange, const char *name, const char *value);

/* Lets that reply be cached by `rule`, a value for Cache-Control, and turns it into a 304 if the
 * client has the one with that `tag` already. */
MUST_CHECK int reply_allow_caching(struct exchange *exchange, const char *rule, const char *tag);

/* Gives that reply a name to be saved under, which must need no quoting. */
MUST_CHECK int reply_name_file(struct exchange *exchange, const char *name);
