/* For the commands whose `converse` makes several requests. */
#pragma once

#include "connection.h"
#include "invocation.h"

/* A step returns this once *answer holds a refusal, whether camd's or camctl's own. */
#define REFUSED 1

/* Makes *answer a refusal. Returns REFUSED or -ENOMEM. */
MUST_CHECK int conversation_refuse(json_t **answer, enum outcome outcome, const char *format, ...)
	PRINTF_LIKE(3, 4);

/* camd drops a client that is idle for long. So close the connection before a long pause, and call
 * this after it. It refuses if camd has gone meanwhile. */
MUST_CHECK int conversation_resume(const struct invocation *invocation,
				   struct connection *connection, json_t **answer);
