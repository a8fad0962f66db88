#include "control/client.h"

#include <ctype.h>
#include <fcntl.h>
#include <sys/socket.h>

#include "api/methods.h"
#include "base/blob.h"
#include "base/tasks.h"
#include "base/units.h"

/* There are only so many slots, and a stuck client must not keep one for good. */
#define IDLE_TIMEOUT (10 * MINUTE)
#define SEND_TIMEOUT (30 * SECOND)
#define RECEIVE_TIMEOUT (30 * SECOND) /* for any more of a file */

#define BATCH_MAX 64

/* Clients that never stop talking queue here, and one at a time yields. So together they get no
 * more of the loop than any one task, and a picture does not wait for all of them at each step. */
static int yield_in_turn(struct client *client)
{
	CLEANUP(task_lock_releasep) struct task_lock *turn = NULL;

	TRY(task_lock_acquire(client->turn, "its turn", &turn));
	return task_yield();
}

static int send_all(int fd, const char *data, size_t size)
{
	while (size > 0) {
		ssize_t count = send(fd, data, size, MSG_NOSIGNAL);

		if (count < 0 && errno != EAGAIN)
			return last_error();
		if (count < 0)
			TRY(task_wait_fd(fd, TASK_WRITABLE, "the client to read"));
		data += MAX(count, 0);
		size -= (size_t)MAX(count, 0);
	}
	return 0;
}

static int send_line(struct client *client, const void *line, size_t length)
{
	client->idle_since = task_now_ms();
	int r = WAIT_FOR_MS(SEND_TIMEOUT, send_all(client->fd, line, length));
	client->idle_since = FOREVER;

	/* Half a line may have gone, and nothing must be added to it. */
	if (r < 0)
		shutdown(client->fd, SHUT_WR);
	return r == -ETIME ? -ETIMEDOUT : r;
}

/* Frees the message and returns its text, which needs a tenth of the memory during a wait. */
static char *serialize(json_t *message, size_t *length)
{
	CLEANUP(json_decrefp) json_t *owned = message;

	return rpc_format(message, length);
}

/* Waits until the message is sent, and takes it over. NULL gives -ENOMEM. */
static int send_message(struct client *client, json_t *message)
{
	size_t length;
	CLEANUP(freep) char *line = serialize(message, &length);

	return line ? send_line(client, line, length) : -ENOMEM;
}

void client_send_error(int fd, const char *why)
{
	size_t length;
	CLEANUP(freep) char *line = serialize(rpc_error(NULL, OUTCOME_FAILED, why, NULL), &length);

	if (line)
		send(fd, line, length, MSG_NOSIGNAL);
}

struct client_call {
	struct api_call call;
	struct client *client;
};

static int notify(struct api_call *call, const char *method, json_t *params)
{
	struct client *client = CONTAINER_OF(call, struct client_call, call)->client;

	return send_message(client, rpc_request(NULL, method, params));
}

static int receive_rest(int fd, struct blob *file, size_t size, struct error *error)
{
	while (file->size < size) {
		int r = WAIT_FOR_MS(RECEIVE_TIMEOUT,
				    task_wait_fd(fd, TASK_READABLE, "a file's bytes"));
		if (r == -ETIME)
			return FAIL(error, -ETIMEDOUT, "The file's bytes have stopped coming.");
		TRY(r);

		ssize_t count = read(fd, file->data + file->size, size - file->size);
		if (count < 0 && errno != EAGAIN)
			return last_error();
		if (count == 0)
			return FAIL(error, -ENODATA, "The connection ended before the file did.");
		file->size += (size_t)MAX(count, 0);
	}
	return 0;
}

static int receive(struct api_call *call, size_t size, struct blob **ret)
{
	struct client *client = CONTAINER_OF(call, struct client_call, call)->client;
	CLEANUP(blob_unrefp) struct blob *file = blob_new(size);
	bool had_to_disconnect = client->must_disconnect;

	if (!file)
		return -ENOMEM;
	/* What is left of a file must never be read as requests. */
	client->must_disconnect = true;
	TRY(notify(call, "send", json_pack("{sI}", "bytes", (json_int_t)size)));
	file->size = lines_take(client->lines, file->data, size);
	TRY(receive_rest(client->fd, file, size, &call->error));
	client->must_disconnect = had_to_disconnect;
	*ret = TAKE(file);
	return 0;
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

static json_t *run_method(struct client *client, struct api_call *call,
			  const struct rpc_request *request)
{
	const struct api_method *method = api_find(request->method);

	if (!method) {
		FAIL(&call->error, 0, "There is no method \"%.64s\".", request->method);
		return rpc_error(request->id, RPC_METHOD_NOT_FOUND, call->error.text, NULL);
	}
	if (client->restriction && !(method->flags & METHOD_IS_ESSENTIAL)) {
		client->must_disconnect = true;
		return rpc_error(request->id, OUTCOME_FAILED, client->restriction, NULL);
	}
	if (params_read(request->params, method->required, method->optional, &call->params,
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

/* Waits for the method, and puts its result or its error in *ret, which the caller owns. Fails only
 * if the client's own task is cancelled, or for lack of memory. */
static int call_method(struct client *client, const struct rpc_request *request, json_t **ret)
{
	struct client_call own = { { .api = client->api, .notify = notify, .receive = receive },
				   client };
	CLEANUP(json_decrefp) json_t *message = run_method(client, &own.call, request);

	api_call_clear(&own.call);
	if (task_is_unwinding())
		return -ECANCELED;
	*ret = TAKE(message);
	return *ret ? 0 : -ENOMEM;
}

/* *ret stays NULL for a notification. With a `refusal`, the request is not carried out. */
static int answer_request(struct client *client, json_t *message, const char *refusal, json_t **ret)
{
	CLEANUP(json_decrefp) json_t *answer = NULL;
	struct rpc_request request;
	struct error error;

	if (rpc_read_request(message, &request, &error) < 0) {
		*ret = rpc_error(request.id, RPC_INVALID_REQUEST, error.text, NULL);
		return *ret ? 0 : -ENOMEM;
	}
	if (!request.id)
		return call_method(client, &request, &answer);
	if (!refusal)
		return call_method(client, &request, ret);
	*ret = rpc_error(request.id, OUTCOME_FAILED, refusal, NULL);
	return *ret ? 0 : -ENOMEM;
}

static int answer_in_batch(struct client *client, json_t *message, struct blob *answers)
{
	const char *refusal =
		"The batch's answers have passed 64 KiB, so this request was not carried out. Send it again.";
	json_t *answer = NULL;
	size_t length;

	TRY(answer_request(client, message, answers->size > RPC_MAX_MESSAGE ? refusal : NULL,
			   &answer));
	if (!answer)
		return 0;

	CLEANUP(freep) char *line = serialize(answer, &length);
	if (!line)
		return -ENOMEM;
	TRY(blob_append(answers, answers->size == 0 ? "[" : ",", 1));
	return blob_append(answers, line, length - strlen("\n"));
}

static int answer_batch(struct client *client, json_t *batch)
{
	CLEANUP(blob_unrefp) struct blob *answers = blob_new(1024);
	size_t count = json_array_size(batch);

	if (!answers)
		return -ENOMEM;
	if (count == 0 || count > BATCH_MAX)
		return send_message(client, rpc_error(NULL, RPC_INVALID_REQUEST,
						      "A batch holds 1 to 64 requests.", NULL));
	for (size_t i = 0; i < count; i++) {
		TRY(answer_in_batch(client, json_array_get(batch, i), answers));
		TRY(yield_in_turn(client));
	}
	if (answers->size == 0)
		return 0;
	TRY(blob_append(answers, "]\n", strlen("]\n")));
	return send_line(client, answers->data, answers->size);
}

static bool is_blank(const char *line, size_t length)
{
	while (length > 0 && isspace((unsigned char)line[length - 1]))
		length--;
	return length == 0;
}

static int answer_line(struct client *client, const char *line, size_t length)
{
	CLEANUP(json_decrefp) json_t *message = NULL;
	json_t *answer = NULL;
	struct error error;

	if (rpc_parse(line, length, &message, &error) < 0)
		return send_message(client, rpc_error(NULL, RPC_PARSE_ERROR, error.text, NULL));
	if (json_is_array(message))
		return answer_batch(client, message);
	TRY(answer_request(client, message, NULL, &answer));
	json_decref(TAKE(message));
	return answer ? send_message(client, answer) : 0;
}

static int read_line(struct client *client, struct lines *lines, const char **line, size_t *length)
{
	for (;;) {
		int r = lines_next(lines, line, length);

		if (r != -EAGAIN)
			return r;
		r = lines_read(lines, client->fd);
		if (r == -EAGAIN)
			r = task_wait_fd(client->fd, TASK_READABLE, "a request");
		else if (r >= 0 && lines->skipping)
			r = yield_in_turn(client);
		TRY(r);
	}
}

int client_serve(struct client *client)
{
	CLEANUP(lines_clear) struct lines lines = { .limit = RPC_MAX_MESSAGE };

	client->lines = &lines;
	for (;;) {
		const char *line = NULL;
		size_t length = 0;

		client->idle_since = task_now_ms();
		int r = WAIT_FOR_MS(IDLE_TIMEOUT, read_line(client, &lines, &line, &length));
		client->idle_since = FOREVER;
		if (r == -ENODATA)
			return 0;
		if (r == -EMSGSIZE)
			r = send_message(client,
					 rpc_error(NULL, RPC_INVALID_REQUEST,
						   "A message may have 64 KiB at most.", NULL));
		else if (r >= 0 && !is_blank(line, length))
			r = answer_line(client, line, length);
		if (r < 0 || client->must_disconnect)
			return r;
		TRY(yield_in_turn(client));
	}
}
