/* A libFuzzer target for the control protocol. Its input is all that one client sends, through a
 * socket pair, to the daemon of rig.h. */
#include <sys/socket.h>

#include "../unit/support/wrap.h"
#include "api/params.h"
#include "base/tasks.h"
#include "control/client.h"
#include "protocol/lines.h"
#include "rig.h"

/* Then the client leaves, since a watch or a wait may never end. */
#define PATIENCE (10 * SECOND)

WRAP(params_read);

static struct run {
	int ends[2];
	struct daemon *daemon;
	bool is_started;
} run;

/* Most inputs reach no method, and making a store for each would take nearly all of the time. */
int wrap_params_read(json_t *object, const char *required, const char *optional, struct params *ret,
		     struct error *error)
{
	TRY(real_params_read(object, required, optional, ret, error));
	if (!run.is_started)
		REQUIRE(daemon_start(run.daemon) == 0);
	run.is_started = true;
	return 0;
}

static void require_sound(const json_t *message)
{
	const json_t *error = json_object_get(message, "error");
	bool has_result = json_is_object(json_object_get(message, "result"));
	bool has_method = json_is_string(json_object_get(message, "method"));

	REQUIRE(text_equal(json_string_value(json_object_get(message, "jsonrpc")) ?: "", "2.0"));
	REQUIRE((error != NULL) + has_result + has_method == 1);
	REQUIRE((json_object_get(message, "id") == NULL) == has_method);
	REQUIRE(!error || json_integer_value(json_object_get(error, "code")) != 0);
	REQUIRE(!error || json_string_length(json_object_get(error, "message")) > 0);
}

static void require_sound_line(const char *line, size_t length)
{
	CLEANUP(json_decrefp) json_t *message = json_loadb(line, length, 0, NULL);

	if (json_array_size(message) == 0)
		require_sound(message);
	for (size_t i = 0; i < json_array_size(message); i++)
		require_sound(json_array_get(message, i));
}

static int read_answers(void *arg)
{
	CLEANUP(lines_clear) struct lines lines = { .limit = 16 * RPC_MAX_MESSAGE };
	const char *line;
	size_t length;
	int r;

	(void)arg;
	while ((r = lines_next(&lines, &line, &length)) != -ENODATA) {
		REQUIRE(r == 0 || r == -EAGAIN);
		if (r == 0)
			require_sound_line(line, length);
		else if (lines_read(&lines, run.ends[0]) == -EAGAIN)
			TRY(task_wait_fd(run.ends[0], TASK_READABLE, "an answer"));
	}
	return 0;
}

static int serve(void *arg)
{
	struct task_lock turn;
	struct client client = { run.ends[1], &run.daemon->api, &turn, .idle_since = FOREVER };

	(void)arg;
	turn = (struct task_lock){ 0 };
	int r = WAIT_FOR_MS(PATIENCE, client_serve(&client));
	REQUIRE(r == 0 || r == -ETIME);
	shutdown(client.fd, SHUT_WR);
	stop_request(&run.daemon->stop, "the input has ended", false);
	return 0;
}

static int serve_input(struct daemon *daemon)
{
	CLEANUP(task_endp) struct task *reader = NULL;
	CLEANUP(task_endp) struct task *client = NULL;

	run.daemon = daemon;
	TRY(task_spawn(&(struct task_spec){ .name = "reader", .run = read_answers }, &reader));
	TRY(task_spawn(&(struct task_spec){ .name = "client:1", .run = serve }, &client));
	TRY(task_event_wait(&run.daemon->stop.requested, "a reason to stop"));
	TRY(daemon_stop(run.daemon));
	TRY(task_join(client));
	return task_join(reader);
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	(void)argc;
	(void)argv;
	rig_prepare("");
	return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	run = (struct run){ 0 };
	REQUIRE(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, run.ends) == 0);
	REQUIRE(send(run.ends[0], data, size, 0) == (ssize_t)size);
	shutdown(run.ends[0], SHUT_WR);

	rig_run(serve_input);

	/* With these goes the copy that the method shutdown keeps until the exit. */
	closefrom(run.ends[0]);
	if (run.is_started)
		rig_reset();
	return 0;
}
