#include "control/client.h"

#include <ctype.h>
#include <sys/socket.h>

#include "base/blob.h"
#include "base/tasks.h"
#include "control/methods.h"
#include "protocol/lines.h"

/* There are only so many slots, and a stuck client must not keep one for good. */
#define IDLE_TIMEOUT (10 * MINUTE)
#define SEND_TIMEOUT (30 * SECOND)

#define BATCH_MAX 64

/* Clients that never stop talking queue here, and one at a time yields. So together they get no
 * more of the loop than any one task, and a picture does not wait for all of them at each step. */
static int give_way(struct client *client)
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

/* Takes the message over. As text it needs a tenth of the memory, so only that is kept for a wait.
 */
static char *spell_out(json_t *message, size_t *length)
{
	CLEANUP(json_decrefp) json_t *owned = message;

	return rpc_format(message, length);
}

int client_send(struct client *client, json_t *message)
{
	size_t length;
	CLEANUP(freep) char *line = spell_out(message, &length);

	return line ? send_line(client, line, length) : -ENOMEM;
}

void client_turn_away(int fd, const char *why)
{
	size_t length;
	CLEANUP(freep) char *line = spell_out(rpc_error(NULL, OUTCOME_FAILED, why, NULL), &length);

	if (line)
		send(fd, line, length, MSG_NOSIGNAL);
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
		return method_call(client, &request, &answer);
	if (!refusal)
		return method_call(client, &request, ret);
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

	CLEANUP(freep) char *line = spell_out(answer, &length);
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
		return client_send(client, rpc_error(NULL, RPC_INVALID_REQUEST,
						     "A batch holds 1 to 64 requests.", NULL));
	for (size_t i = 0; i < count; i++) {
		TRY(answer_in_batch(client, json_array_get(batch, i), answers));
		TRY(give_way(client));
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
		return client_send(client, rpc_error(NULL, RPC_PARSE_ERROR, error.text, NULL));
	if (json_is_array(message))
		return answer_batch(client, message);
	TRY(answer_request(client, message, NULL, &answer));
	json_decref(TAKE(message));
	return answer ? client_send(client, answer) : 0;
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
			r = give_way(client);
		TRY(r);
	}
}

int client_serve(struct client *client)
{
	CLEANUP(lines_clear) struct lines lines = { .limit = RPC_MAX_MESSAGE };

	for (;;) {
		const char *line = NULL;
		size_t length = 0;

		client->idle_since = task_now_ms();
		int r = WAIT_FOR_MS(IDLE_TIMEOUT, read_line(client, &lines, &line, &length));
		client->idle_since = FOREVER;
		if (r == -ENODATA)
			return 0;
		if (r == -EMSGSIZE)
			r = client_send(client,
					rpc_error(NULL, RPC_INVALID_REQUEST,
						  "A message may have 64 KiB at most.", NULL));
		else if (r >= 0 && !is_blank(line, length))
			r = answer_line(client, line, length);
		if (r < 0 || client->must_leave)
			return r;
		TRY(give_way(client));
	}
}
