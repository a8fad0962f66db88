#include "control/methods.h"

#include <fcntl.h>

#include "api/methods.h"
#include "base/units.h"

struct client_call {
	struct api_call call;
	struct client *client;
};

static int notify(struct api_call *call, const char *method, json_t *news)
{
	struct client *client = CONTAINER_OF(call, struct client_call, call)->client;

	return client_send(client, rpc_request(NULL, method, news));
}

static json_t *failure_for(struct api_call *call, json_t *id, int code)
{
	json_t *data = TAKE(call->data);
	const char *detail = call->error.text;
	char message[sizeof(call->error) + 64];

	if (code == -ECANCELED)
		return rpc_error(id, OUTCOME_CANCELLED, detail[0] ? detail : "Cancelled.", data);
	if (code != -ETIME)
		return rpc_error(id, OUTCOME_FAILED, error_text(&call->error, code), data);
	text_format(message, sizeof(message), "Timed out after %s.%s%s",
		    duration_format(call->params.timeout).text, detail[0] ? " " : "", detail);
	return rpc_error(id, OUTCOME_TIMED_OUT, message, data);
}

static json_t *answer(struct client *client, struct api_call *call,
		      const struct rpc_request *request)
{
	const struct api_method *method = api_find(request->method);

	if (!method) {
		FAIL(&call->error, 0, "There is no method \"%.64s\".", request->method);
		return rpc_error(request->id, RPC_METHOD_NOT_FOUND, call->error.text, NULL);
	}
	if (client->crowding && !(method->flags & METHOD_IS_ALWAYS_THERE)) {
		client->must_leave = true;
		return rpc_error(request->id, OUTCOME_FAILED, client->crowding, NULL);
	}
	if (params_read(request->params, method->optional, method->required, &call->params,
			&call->error) < 0)
		return rpc_error(request->id, RPC_INVALID_PARAMS, call->error.text, NULL);

	int r = api_run(method, call);
	if (r < 0)
		return failure_for(call, request->id, r);
	/* This copy is never closed, so the client sees the end of the stream when camd is gone. */
	if (method->flags & METHOD_ENDS_CAMD)
		fcntl(client->fd, F_DUPFD_CLOEXEC, 0);
	return rpc_result(request->id, TAKE(call->result));
}

int method_call(struct client *client, const struct rpc_request *request, json_t **ret)
{
	struct client_call own = { { .api = client->api, .notify = notify }, client };
	CLEANUP(json_decrefp) json_t *message = answer(client, &own.call, request);

	api_call_clear(&own.call);
	if (task_is_unwinding())
		return -ECANCELED;
	*ret = TAKE(message);
	return *ret ? 0 : -ENOMEM;
}
