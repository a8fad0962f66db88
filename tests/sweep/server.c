#include "server.h"

#include <ev.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include "../unit/support/check.h"
#include "base/tasks.h"
#include "pace.h"
#include "privacy.h"
#include "verdict.h"

#define MESSAGE_MAX 8192
#define FRAME_TIME 150
#define PART "--a\r\n\r\n"
#define GO_ON "HTTP/1.1 100 Continue\r\n\r\n"

struct connection {
	ev_io watcher;
	bool hangs;
	struct task_timer next_frame;
	size_t size;
	char request[MESSAGE_MAX];
};

static struct server {
	ev_io listener;
	unsigned port;
	unsigned aside_count;
	bool are_names_taken;
	const struct blob *jpeg;
	struct {
		int behaviour;
		uint32_t times;
	} plans[ROUTE_COUNT];
	size_t receipt_count;
	struct receipt receipts[256];
} server;

static struct connection connections[16];

uint64_t hash_bytes(const void *data, size_t size)
{
	uint64_t hash = 0xcbf29ce484222325; /* FNV-1a */

	for (size_t i = 0; i < size; i++)
		hash = (hash ^ ((const uint8_t *)data)[i]) * 0x100000001b3;
	return hash;
}

static void drop(struct connection *connection)
{
	ev_io_stop(task_loop(), &connection->watcher);
	close(connection->watcher.fd);
	connection->hangs = false;
	task_timer_set(&connection->next_frame, FOREVER);
	pace_adjust();
}

static void respond(struct connection *connection, int behaviour, const void *body, size_t size)
{
	bool breaks_off = behaviour == SERVER_BREAKS_OFF;
	char answer[MESSAGE_MAX];

	text_format(answer, sizeof(answer),
		    "HTTP/1.1 %d X\r\nETag: 1\r\nContent-Length: %zu\r\n\r\n",
		    breaks_off ? SERVER_WELL : behaviour, size);
	size_t length = strlen(answer);
	memcpy(answer + length, body, size);
	send(connection->watcher.fd, answer, length + (breaks_off ? size / 2 : size), MSG_NOSIGNAL);
	if (breaks_off)
		shutdown(connection->watcher.fd, SHUT_WR);
}

static void send_frame(struct task_timer *timer)
{
	int fd = CONTAINER_OF(timer, struct connection, next_frame)->watcher.fd;

	send(fd, PART, strlen(PART), MSG_NOSIGNAL | MSG_DONTWAIT | MSG_MORE);
	send(fd, server.jpeg->data, server.jpeg->size, MSG_NOSIGNAL | MSG_DONTWAIT);
	task_timer_set(timer, FRAME_TIME);
}

static void begin_stream(struct connection *connection)
{
	static const char head[] =
		"HTTP/1.1 200 X\r\nContent-Type: multipart/x-mixed-replace\r\n\r\n";

	setsockopt(connection->watcher.fd, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int));
	send(connection->watcher.fd, head, strlen(head), MSG_NOSIGNAL);
	connection->next_frame.fire = send_frame;
	send_frame(&connection->next_frame);
}

static int next_behaviour(enum route route)
{
	if (server.plans[route].times == 0)
		return SERVER_WELL;
	server.plans[route].times--;
	return server.plans[route].behaviour;
}

/* S3 refuses these. When libcurl 7.88 has no memory for the signature's header, it reports no error
 * and sends the request without that header and without its body. */
static bool lacks_signature(const char *request)
{
	return strstr(request, "\r\nx-amz-content-sha256: ") &&
	       !strstr(request, "\r\nAuthorization: AWS4-HMAC-SHA256 ");
}

static void serve(struct connection *connection, const char *body, size_t size)
{
	static const char *const names[ROUTE_COUNT] = { "the camera", "nas", "web", "aside" };
	const char *request = connection->request;
	const char *path = strchrnul(request, '/');
	enum route route = text_starts_with(path, "/nas/")     ? ROUTE_NAS
			   : text_starts_with(path, "/web/")   ? ROUTE_WEB
			   : text_starts_with(path, "/aside/") ? ROUTE_ASIDE
							       : ROUTE_CAMERA;
	bool is_refused = lacks_signature(request);
	bool is_picture = !is_refused && text_starts_with(request, "PUT ");
	int behaviour = is_refused			      ? 403
			: is_picture || route == ROUTE_CAMERA ? next_behaviour(route)
							      : SERVER_WELL;

	narrate("server: %.*s gets %d", (int)strcspn(request, "\r"), request, behaviour);
	privacy_witness(names[route], body, size);
	if (behaviour == SERVER_STREAMS)
		begin_stream(connection);
	if (behaviour == SERVER_HANGS || behaviour == SERVER_STREAMS) {
		connection->hangs = true;
		pace_adjust();
	} else if (route == ROUTE_CAMERA) {
		REQUIRE(text_starts_with(request, "GET /camera "),
			"that request is for nothing here");
		respond(connection, behaviour, server.jpeg->data, server.jpeg->size);
	} else if (text_starts_with(request, "HEAD ")) {
		respond(connection, is_refused || server.are_names_taken ? behaviour : 404, "", 0);
	} else if (text_starts_with(request, "GET ") && server.are_names_taken) {
		respond(connection, behaviour, server.jpeg->data, server.jpeg->size);
	} else if (!is_picture || route == ROUTE_ASIDE) {
		server.aside_count += route == ROUTE_ASIDE;
		respond(connection, behaviour, "ok", 2);
	} else if (server.receipt_count + 1 < ARRAY_SIZE(server.receipts)) {
		server.receipts[server.receipt_count++] = (struct receipt){
			.route = route,
			.id = strtoll(request + strlen("PUT /nas/"), NULL, 10),
			.hash = hash_bytes(body, size),
			.status = behaviour,
		};
		respond(connection, behaviour, "ok", 2);
	} else {
		violation("pictures are sent without end");
	}
}

static void on_data(struct ev_loop *loop, ev_io *watcher, int events)
{
	struct connection *connection = CONTAINER_OF(watcher, struct connection, watcher);
	char *request = connection->request;
	ssize_t count =
		read(watcher->fd, request + connection->size, MESSAGE_MAX - 1 - connection->size);

	(void)loop;
	(void)events;
	if (count <= 0) {
		drop(connection);
		return;
	}
	connection->size += (size_t)count;
	request[connection->size] = '\0';

	const char *gap = strstr(request, "\r\n\r\n");
	const char *length = strstr(request, "Content-Length:");
	size_t size = length ? strtoul(strchr(length, ':') + 1, NULL, 10) : 0;
	if (gap && (size_t)(gap - request) + 4 + size <= connection->size) {
		connection->size = 0;
		serve(connection, gap + 4, size);
	} else if (gap && !gap[4] && strstr(request, "Expect: 100")) {
		send(watcher->fd, GO_ON, strlen(GO_ON), MSG_NOSIGNAL);
	}
}

static void on_caller(struct ev_loop *loop, ev_io *listener, int events)
{
	CLEANUP(closep) int fd = accept4(listener->fd, NULL, NULL, SOCK_CLOEXEC);

	(void)events;
	if (fd < 0)
		return;
	FOR_EACH_CASE (connection, connections)
		if (!ev_is_active(&connection->watcher)) {
			connection->size = 0;
			ev_io_init(&connection->watcher, on_data, take_fd(&fd), EV_READ);
			ev_io_start(loop, &connection->watcher);
			return;
		}
	violation("camd holds too many connections");
}

int listen_on_loopback(unsigned *port)
{
	struct sockaddr_in address = { AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);

	/* Closing with a reset leaves no port in TIME_WAIT, or a sweep would use them all up. */
	assert_ok(setsockopt(fd, SOL_SOCKET, SO_LINGER, &(struct linger){ true, 0 },
			     sizeof(struct linger)));
	assert_ok(bind(fd, (struct sockaddr *)&address, sizeof(address)));
	assert_ok(listen(fd, SOMAXCONN));
	assert_ok(getsockname(fd, (struct sockaddr *)&address, &(socklen_t){ sizeof(address) }));
	*port = ntohs(address.sin_port);
	return fd;
}

unsigned server_open(const struct blob *jpeg)
{
	server = (struct server){ .jpeg = jpeg };
	ev_io_init(&server.listener, on_caller, listen_on_loopback(&server.port), EV_READ);
	return server.port;
}

unsigned server_port(void)
{
	return server.port;
}

unsigned server_aside_count(void)
{
	return server.aside_count;
}

void server_close(void)
{
	close(server.listener.fd);
}

void server_start(void)
{
	ev_io_start(task_loop(), &server.listener);
}

void server_stop(void)
{
	server_heal();
	ev_io_stop(task_loop(), &server.listener);
	FOR_EACH_CASE (connection, connections)
		if (ev_is_active(&connection->watcher))
			drop(connection);
}

void server_plan(enum route route, int behaviour, uint32_t times)
{
	server.plans[route].behaviour = behaviour;
	server.plans[route].times = times;
}

void server_take_names(void)
{
	server.are_names_taken = true;
}

void server_heal(void)
{
	memset(server.plans, 0, sizeof(server.plans));
	FOR_EACH_CASE (connection, connections)
		if (connection->hangs)
			drop(connection);
}

unsigned server_hanging(void)
{
	unsigned count = 0;

	FOR_EACH_CASE (connection, connections)
		count += connection->hangs;
	return count;
}

const struct receipt *server_receipts(void)
{
	return server.receipts;
}

bool server_answered(enum route route, int64_t id, int status)
{
	for (const struct receipt *receipt = server.receipts; receipt->id; receipt++)
		if (receipt->route == route && receipt->id == id && receipt->status == status)
			return true;
	return false;
}
