/* A libFuzzer target for the web server. Its input is all that one client sends to a real daemon,
 * whose store has two pictures and a film. A start takes a hundred times as long as a request, so
 * the daemon has a thread of its own, and is begun anew only after a POST. */
#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>

#include "../unit/support/wrap.h"
#include "api/methods.h"
#include "base/io.h"
#include "rig.h"
#include "store/films.h"
#include "web/server.h"

/* Then the client leaves, since a stream never ends. */
#define PATIENCE SECOND

#define TOKEN "the-owners-token"
#define VIEW_TOKEN "a-viewers-token-"
#define SITE "http://printer.local:81"
#define FILM "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

WRAP(server_run);

static const char settings[] = "[web]\nlisten = 127.0.0.1:0\npublic = latest\nhosts = cam.example\n"
			       "token = " TOKEN "\nview_token = " VIEW_TOKEN "\norigins = " SITE;

static struct {
	pthread_t thread;
	bool is_running;
	sem_t has_input, is_done;
	const uint8_t *input; /* NULL to stop */
	size_t size;
	union address address;
	struct task_event listens;
} server;

int wrap_server_run(int listener, answer_fn *answer, void *arg)
{
	REQUIRE(getsockname(listener, &server.address.any,
			    &(socklen_t){ sizeof(server.address) }) == 0);
	task_event_set(&server.listens);
	return real_server_run(listener, answer, arg);
}

static bool was_sent(const char *text)
{
	return memmem(server.input, server.size, text, strlen(text));
}

static void require_range(const char *head, const char *body, size_t size)
{
	const char *header = strstr(head, "Content-Range:");
	const char *length = strstr(head, "Content-Length:");
	size_t first, last, whole;

	REQUIRE(header &&
		sscanf(header, "Content-Range: bytes %zu-%zu/%zu", &first, &last, &whole) == 3);
	REQUIRE(first <= last && last < whole && whole == strlen(FILM));
	REQUIRE(length && strtoul(strchr(length, ' '), NULL, 10) == last + 1 - first);
	REQUIRE(memcmp(body, &FILM[first], MIN(size, last + 1 - first)) == 0);
}

/* It judges the first answer. */
static void require_sound(char *head, size_t size)
{
	char *body = strstr(head, "\r\n\r\n");

	if (!body)
		return;
	body[2] = '\0';
	body += 4;
	size -= (size_t)(body - head);

	long status = strtol(head + strlen("HTTP/1.1"), NULL, 10);
	const char *shared = strstr(head, "Access-Control-Allow-Origin: ");
	REQUIRE(text_starts_with(head, "HTTP/1.") && status >= 100 && status < 600);
	REQUIRE(!shared || text_starts_with(strchr(shared, ' '), " *\r") ||
		text_starts_with(strchr(shared, ' '), " " SITE "\r"));
	if (status == MHD_HTTP_PARTIAL_CONTENT)
		require_range(head, body, size);
	if (was_sent(TOKEN))
		return;
	REQUIRE(!memmem(body, size, TOKEN, strlen(TOKEN)));
	REQUIRE(!strstr(head, "application/json") && !strstr(head, FILM_MEDIA_TYPE));
	/* A % can spell either word. */
	if (!was_sent(VIEW_TOKEN) && !was_sent("/public/") && !was_sent("%"))
		REQUIRE(!strstr(head, "image/jpeg") && !strstr(head, "multipart/"));
}

static int read_answers(int fd, char *buffer, size_t room, size_t *size)
{
	for (;;) {
		TRY(task_wait_fd(fd, TASK_READABLE, "an answer"));
		ssize_t count = recv(fd, buffer + *size, room - *size, MSG_DONTWAIT);
		if (count <= 0)
			return 0;
		*size += (size_t)count;
	}
}

static void serve_input(void)
{
	static char answers[65536];
	CLEANUP(closep) int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
	size_t size = 0;

	/* A reset leaves no port waiting, of which there would be too few. */
	REQUIRE(setsockopt(fd, SOL_SOCKET, SO_LINGER, &(struct linger){ true, 0 },
			   sizeof(struct linger)) == 0);
	REQUIRE(connect(fd, &server.address.any, sizeof(server.address)) == 0);
	REQUIRE(send(fd, server.input, server.size, MSG_DONTWAIT) >= 0);
	int r = WAIT_FOR_MS(PATIENCE, read_answers(fd, answers, sizeof(answers) - 1, &size));
	REQUIRE(r == 0 || r == -ETIME);
	answers[size] = '\0';
	require_sound(answers, size);
}

static int fill_store(struct daemon *daemon)
{
	CLEANUP(draft_freep) struct draft *draft = NULL;
	struct film film = { FILM_ON_REQUEST, .frames = 1, "roof" };
	struct error error = { 0 };

	TRY(api_invoke(&daemon->api, "snap", (struct params){ 0 }, &error));
	TRY(api_invoke(&daemon->api, "snap", (struct params){ 0 }, &error));
	TRY(store_begin_film(daemon->store, &draft, &error));
	TRY(file_write_synced(AT_FDCWD, draft_path(draft), FILM, strlen(FILM), NULL));
	return store_put_film(draft, &film, &error);
}

static int serve(struct daemon *daemon)
{
	server.listens = (struct task_event){ 0 };
	TRY(daemon_start(daemon));
	TRY(fill_store(daemon));
	TRY(task_event_wait(&server.listens, "the web server"));
	for (;;) {
		while (sem_wait(&server.has_input) < 0)
			continue;
		if (!server.input)
			break;
		serve_input();
		/* Meanwhile the server sees that the client has left. */
		TRY(task_sleep_ms(1, "the server"));
		sem_post(&server.is_done);
	}
	stop_request(&daemon->stop, "the input has ended", false);
	return daemon_stop(daemon);
}

static void *run_server(void *arg)
{
	rig_run(serve);
	rig_reset();
	return arg;
}

static void stop_server(void)
{
	if (!server.is_running)
		return;
	server.is_running = false;
	server.input = NULL;
	sem_post(&server.has_input);
	pthread_join(server.thread, NULL);
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	(void)argc;
	(void)argv;
	rig_prepare(settings);
	sem_init(&server.has_input, false, 0);
	sem_init(&server.is_done, false, 0);
	atexit(stop_server);
	return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	server.input = data;
	server.size = size;
	if (!server.is_running)
		REQUIRE(pthread_create(&server.thread, NULL, run_server, NULL) == 0);
	server.is_running = true;
	sem_post(&server.has_input);
	while (sem_wait(&server.is_done) < 0)
		continue;
	if (was_sent("POST") && was_sent(TOKEN))
		stop_server();
	return 0;
}
