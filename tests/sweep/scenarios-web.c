/* The task "web". Its port is known only once it has been reserved, so a reload switches it on.
 * These scripts stop camd themselves, while a viewer is connected. */
#include <netinet/in.h>

#include "../unit/support/scratch.h"
#include "base/tasks.h"
#include "caller.h"
#include "run.h"
#include "scenarios.h"
#include "server.h"
#include "verdict.h"

#define DROP_IN "camd.conf.d/web.conf"
#define TOKEN "0123456789abcdef"
#define CLOSED (-1)

static struct sockaddr_in address;
static int sockets[32]; /* the first keeps the port */
static size_t socket_count;

/* The virtual clock does not wait for a packet that the kernel has yet to deliver. */
static bool dawdle(void)
{
	nanosleep(&(struct timespec){ .tv_nsec = 20000 }, NULL);
	return false;
}

#define SOON(condition) EVENTUALLY((condition) || dawdle())

static int new_socket(void)
{
	return sockets[socket_count++] = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
}

/* With a `body` it is a POST. */
static int begin(const char *path, const char *body)
{
	int fd = new_socket();
	char text[256];

	narrate("-> %s %s", path, body ?: "");
	text_format(text, sizeof(text),
		    "%s %s HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
		    "Authorization: Bearer " TOKEN "\r\nContent-Length: %zu\r\n\r\n%s",
		    body ? "POST" : "GET", path, strlen(body ?: ""), body ?: "");
	if (connect(fd, (struct sockaddr *)&address, sizeof(address)) == 0)
		send(fd, text, strlen(text), MSG_NOSIGNAL);
	return fd;
}

/* 0 while there is no answer yet. */
static int status_of(int fd)
{
	char line[sizeof("HTTP/1.1 200")] = "";
	ssize_t size = recv(fd, line, sizeof(line) - 1, MSG_PEEK | MSG_DONTWAIT);

	if (size <= 0)
		return size < 0 && errno == EAGAIN ? 0 : CLOSED;
	return (int)strtol(line + strlen("HTTP/1.1"), NULL, 10);
}

static int await_status(int fd)
{
	REQUIRE(SOON(status_of(fd) != 0), "a client is left waiting");
	narrate("<- %d", status_of(fd));
	return status_of(fd);
}

static int visit(const char *path, const char *body)
{
	return await_status(begin(path, body));
}

static void switch_on(const char *settings)
{
	socklen_t size = sizeof(address);
	int fd = new_socket();
	char text[256];

	address = (struct sockaddr_in){ AF_INET, .sin_addr = { htonl(INADDR_LOOPBACK) } };
	REQUIRE(bind(fd, (struct sockaddr *)&address, size) == 0 &&
			getsockname(fd, (struct sockaddr *)&address, &size) == 0 &&
			setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int)) == 0,
		"there is no port");
	text_format(text, sizeof(text), "[web]\nlisten = %u\n%s", ntohs(address.sin_port),
		    settings);
	scratch_write(DROP_IN, text);
	EXPECT(call("commit", "") == DONE);
	EXPECT(call("reload", "") == DONE);
}

static void close_down_to(size_t count)
{
	while (socket_count > count)
		close(sockets[--socket_count]);
}

static bool serves(const char *path)
{
	close_down_to(1);
	return visit(path, NULL) == 200;
}

/* Unless the fault has cancelled the task itself, it comes back whatever befell its children. */
static bool has_recovered(void)
{
	return EVENTUALLY((serves("/latest.jpg?width=8") && serves("/stream.mjpg")) ||
			  !task_find("web")) ||
	       run_is_over();
}

static void finish(void)
{
	if (fault_lift())
		REQUIRE(has_recovered(), "the web server does not recover");
	run_signal(false);
	REQUIRE(EVENTUALLY(run_is_over()), "camd does not stop");
	close_down_to(0);
	scratch_remove(DROP_IN);
}

static void web_requests(void)
{
	struct tm now = date_local(date_from_unix(clock_wall()));
	char today[32];

	strftime(today, sizeof(today), "/api/days/%F", &now);
	switch_on("");
	EXPECT(SOON(serves("/api/days")));
	EXPECT(visit(today, NULL) == 200);
	fault_arm();
	EXPECT(visit("/", NULL) == 200);
	EXPECT(visit("/metrics", NULL) == 200);
	EXPECT(visit("/healthz", NULL) == 200);
	EXPECT(visit("/api/days", NULL) == 200);
	EXPECT(visit(today, NULL) == 200);
	EXPECT(visit("/api/zone", NULL) == 200);
	EXPECT(visit("/pictures/1.jpg?width=8", NULL) == 200);
	EXPECT(visit("/api/snap", "{\"note\":\"n\"}") == 200);
	EXPECT(visit("/api/start", "{\"tasks\":[\"nobody\"]}") == 404);
	EXPECT(visit("/api/commit", "{}") == 200);
	finish();
}

static unsigned count_requests(void)
{
	unsigned count = 0;

	FOR_EACH_TASK (task)
		count += text_starts_with(task_inspect(task).name, "web:");
	return count;
}

static void web_viewers(void)
{
	switch_on("");
	EXPECT(call("cancel", "'tasks':['web']") == DONE);
	fault_arm();
	EXPECT(call("start", "'tasks':['web']") == DONE);
	EXPECT(SOON(serves("/stream.mjpg")));

	int second = begin("/stream.mjpg", NULL);
	EXPECT(await_status(second) == 200);
	EXPECT(call("snap", "") == DONE);
	shutdown(second, SHUT_RDWR);
	EXPECT(SOON(count_requests() == 1));
	finish();
}

/* The reload replaces the camera under the open stream. */
static void web_stream(void)
{
	server_plan(ROUTE_CAMERA, SERVER_STREAMS, ALWAYS);
	switch_on("");
	EXPECT(SOON(serves("/api/days")));
	fault_arm();
	EXPECT(serves("/stream.mjpg"));
	EXPECT(visit("/stream.mjpg", NULL) == 200);
	EXPECT(call("snap", "") == DONE);
	scratch_write(RUN_DROP_IN, "[camera]\nquality = 50");
	EXPECT(call("reload", "") == DONE);
	EXPECT(call("commit", "") == DONE);
	finish();
}

static void web_others(void)
{
	switch_on("token = " TOKEN "\npublic = latest\n");
	EXPECT(SOON(serves("/api/days")));
	fault_arm();
	EXPECT(visit("/public/latest.jpg", NULL) == 200);
	EXPECT(visit("/public/latest.jpg?width=8", NULL) == 200);
	EXPECT(visit("/snapshot.jpg?width=8", NULL) == 200);
	EXPECT(visit("/api/scene", NULL) == 200);
	if (fault_lift())
		REQUIRE(EVENTUALLY(serves("/public/latest.jpg?width=8") || !task_find("web")) ||
				run_is_over(),
			"the public picture does not recover");
	finish();
}

static void web_detector(void)
{
	switch_on("[motion]\nenabled = yes\n");
	EXPECT(SOON(serves("/api/detector")));
	fault_arm();
	EXPECT(visit("/api/detector", NULL) == 200);
	EXPECT(visit("/api/scene", NULL) == 200);
	finish();
}

/* The one picture has the id 1, and so the film has 2. */
static void web_film(void)
{
	install_ffmpeg();
	switch_on("");
	EXPECT(SOON(serves("/api/days")));
	fault_arm();
	EXPECT(visit("/api/film", "{\"no_wait\":true}") == 200);
	EXPECT(EVENTUALLY(!task_find("film:request")));
	EXPECT(visit("/api/films/2", NULL) == 200);
	EXPECT(visit("/films/2.mp4", NULL) == 200);
	EXPECT(SOON(count_requests() == 0));
	finish();
}

const struct scenario web_scenarios[] = {
	{ "web", .script = web_requests },
	{ "web-others", .script = web_others },
	{ "web-detector", web_detector, .settings = "[zone a]\nregion = 0,0 50%x50%" },
	{ "web-film", .script = web_film },
	{ "web-viewers", .script = web_viewers },
	{ "web-stream", web_stream, .has_http_camera = true },
	{ "web-program", web_viewers,
	  .settings = "[camera]\nsource = command\ncommand = cat " RUN_FRAME },
	{ 0 },
};
