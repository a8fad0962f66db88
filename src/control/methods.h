/* camd's methods as JSON-RPC. */
#pragma once

#include "control/client.h"

/* Waits for the method, and puts its result or its error in *ret, which the caller owns. Any
 * notifications go to the client. This fails only if the client's own task is cancelled, or for
 * memory. */
MUST_CHECK int method_call(struct client *client, const struct rpc_request *request, json_t **ret);
