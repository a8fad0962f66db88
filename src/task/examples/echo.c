/* An echo server with a task for each client, and a graceful stop: after SIGINT or SIGTERM it takes
 * no new client, gives the others a second, and says goodbye to those that stay.
 *
 *   echo PORT   serves on 127.0.0.1
 *   echo        talks to itself, and stops */
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <ev.h>
#include <evtask.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void closep(int *fd)
{
	if (*fd >= 0)
		close(*fd);
}

static void close_and_free(void *fd)
{
	closep(fd);
	free(fd);
}

static int receive(int fd, char *buffer, size_t room)
{
	ssize_t size;

	while ((size = read(fd, buffer, room)) < 0 && errno == EAGAIN)
		TRY(task_wait_fd(fd, TASK_READABLE, "data"));
	return size < 0 ? -errno : (int)size;
}

static int send_all(int fd, const char *data, size_t size)
{
	while (size > 0) {
		TRY(task_wait_fd(fd, TASK_WRITABLE, "room to send"));
		ssize_t sent = send(fd, data, size, MSG_NOSIGNAL);
		if (sent < 0 && errno != EAGAIN)
			return -errno;
		data += sent > 0 ? sent : 0;
		size -= sent > 0 ? (size_t)sent : 0;
	}
	return 0;
}

static int echo(int fd)
{
	char buffer[4096];
	int size;

	while ((size = WAIT_FOR(60, receive(fd, buffer, sizeof(buffer)))) > 0)
		TRY(WAIT_FOR(60, send_all(fd, buffer, (size_t)size)));
	return size;
}

static int say_goodbye(int fd)
{
	return WAIT_FOR(1, send_all(fd, "Goodbye.\n", 9));
}

static int serve_client(void *arg)
{
	int fd = *(int *)arg;
	int r = echo(fd);

	return task_is_unwinding() ? FINALLY(r, say_goodbye(fd)) : r;
}

static int accept_clients(int listener, struct task_group *clients)
{
	for (;;) {
		TRY(task_wait_fd(listener, TASK_READABLE, "a client"));
		int *fd = malloc(sizeof(*fd));
		if (!fd)
			return -ENOMEM;
		*fd = accept4(listener, NULL, NULL, SOCK_NONBLOCK);
		if (*fd >= 0) {
			TRY(task_group_spawn(clients,
					     &(struct task_spec){ "client", serve_client, fd,
								  .release = close_and_free },
					     NULL));
			continue;
		}
		free(fd);
		TRY(task_sleep(0.1, "a free descriptor"));
	}
}

/* The group supervises, so a client's failure is its own affair. */
static int serve(int listener, struct task_event *stop)
{
	TASK_GROUP(clients, .supervises = true);

	int r = WAIT_UNLESS(stop, accept_clients(listener, &clients));
	if (r != -EINTR)
		return r;
	puts("server: stopping");
	shutdown(listener, SHUT_RDWR);
	r = WAIT_FOR(1, task_group_close(&clients, 0));
	return r == -ETIME ? 0 : r;
}

static int talk_to_myself(void *address)
{
	CLEANUP(closep) int fd = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0);
	char answer[64];
	int size;

	if (connect(fd, address, sizeof(struct sockaddr_in)) < 0 && errno != EINPROGRESS)
		return -errno;
	TRY(send_all(fd, "Hello.\n", 7));
	while ((size = receive(fd, answer, sizeof(answer))) > 0) {
		printf("client: %.*s", size, answer);
		raise(SIGTERM);
	}
	return size;
}

static void on_signal(struct ev_loop *loop, ev_signal *watcher, int events)
{
	(void)loop;
	(void)events;
	task_event_set(watcher->data);
}

static int listen_and_serve(struct sockaddr_in *address, struct task_event *stop)
{
	CLEANUP(closep) int listener = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0);
	socklen_t size = sizeof(*address);
	bool is_alone = address->sin_port == 0;
	TASK_GROUP(group);

	if (setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int)) < 0 ||
	    bind(listener, address, size) < 0 || listen(listener, 128) < 0 ||
	    getsockname(listener, address, &size) < 0)
		return -errno;
	if (is_alone)
		TRY(task_group_spawn(
			&group, &(struct task_spec){ "myself", talk_to_myself, .arg = address },
			NULL));
	return task_group_close(&group, serve(listener, stop));
}

static int run(void *address)
{
	struct task_event stop = { 0 };
	ev_signal signals[2];

	for (int i = 0; i < 2; i++) {
		ev_signal_init(&signals[i], on_signal, i ? SIGTERM : SIGINT);
		signals[i].data = &stop;
		ev_signal_start(task_loop(), &signals[i]);
	}
	int r = listen_and_serve(address, &stop);
	for (int i = 0; i < 2; i++)
		ev_signal_stop(task_loop(), &signals[i]);
	return r;
}

int main(int count, char **arguments)
{
	struct sockaddr_in address = {
		.sin_family = AF_INET,
		.sin_addr = { htonl(INADDR_LOOPBACK) },
		.sin_port = htons(count > 1 ? (uint16_t)strtoul(arguments[1], NULL, 10) : 0),
	};
	int r = task_run(NULL, run, &address);

	printf("server: %s\n", strerror(-r));
	return r < 0;
}

/* Output:
client: Hello.
server: stopping
client: Goodbye.
server: Success
*/
