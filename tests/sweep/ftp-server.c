#include "ftp-server.h"

#include <ev.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include "../unit/support/check.h"
#include "base/tasks.h"
#include "server.h"

static struct ftp {
	ev_io listener;
	ev_io control;
	ev_io passive;
	ev_io data;
	unsigned passive_port;
	size_t received;
	bool is_storing;
	bool refuses_rename;
	unsigned renames;
} ftp;

static void drop(ev_io *watcher)
{
	if (!ev_is_active(watcher))
		return;
	ev_io_stop(task_loop(), watcher);
	close(watcher->fd);
}

static void watch(ev_io *watcher, int fd, void (*on_ready)(struct ev_loop *, ev_io *, int))
{
	drop(watcher);
	if (fd < 0)
		return;
	setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){ true }, sizeof(int));
	ev_io_init(watcher, on_ready, fd, EV_READ);
	ev_io_start(task_loop(), watcher);
}

PRINTF_LIKE(1, 2) static void reply(const char *format, ...)
{
	char line[64];
	va_list arguments;

	va_start(arguments, format);
	text_vformat(line, sizeof(line), format, arguments);
	va_end(arguments);
	text_append(line, sizeof(line), "\r\n");
	if (ev_is_active(&ftp.control))
		send(ftp.control.fd, line, strlen(line), MSG_NOSIGNAL);
}

static void on_data(struct ev_loop *loop, ev_io *watcher, int events)
{
	char buffer[4096];
	ssize_t count = read(watcher->fd, buffer, sizeof(buffer));

	(void)loop;
	(void)events;
	if (count > 0) {
		ftp.received += (size_t)count;
		return;
	}
	drop(watcher);
	if (ftp.is_storing)
		reply("226 stored");
	ftp.is_storing = false;
}

static void answer(const char *command)
{
	if (text_starts_with(command, "EPSV")) {
		reply("229 passive (|||%u|)", ftp.passive_port);
	} else if (text_starts_with(command, "STOR")) {
		ftp.received = 0;
		ftp.is_storing = true;
		reply("150 send it");
	} else if (text_starts_with(command, "SIZE") && !strstr(command, ".camd-tmp")) {
		reply("550 no such file");
	} else if (text_starts_with(command, "SIZE")) {
		reply("213 %zu", ftp.received);
	} else if (text_starts_with(command, "RNTO")) {
		reply("%d name", ftp.refuses_rename ? 553 : 250);
		ftp.renames += !ftp.refuses_rename;
		ftp.refuses_rename = false;
	} else {
		reply("%d \"/\"", text_starts_with(command, "USER")   ? 230
				  : text_starts_with(command, "PWD")  ? 257
				  : text_starts_with(command, "RNFR") ? 350
								      : 200);
	}
}

/* libcurl sends a command in one piece, and waits for the reply. */
static void on_command(struct ev_loop *loop, ev_io *watcher, int events)
{
	char command[256] = "";

	(void)loop;
	(void)events;
	if (read(watcher->fd, command, sizeof(command) - 1) <= 0 ||
	    text_starts_with(command, "SSH-"))
		drop(watcher);
	else
		answer(command);
}

static void on_caller(struct ev_loop *loop, ev_io *listener, int events)
{
	int fd = accept4(listener->fd, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);

	(void)loop;
	(void)events;
	if (listener == &ftp.passive) {
		watch(&ftp.data, fd, on_data);
		return;
	}
	ftp.is_storing = false;
	watch(&ftp.control, fd, on_command);
	reply("220 ready");
}

unsigned ftp_server_start(void)
{
	unsigned port;

	ftp = (struct ftp){ 0 };
	watch(&ftp.listener, listen_on_loopback(&port), on_caller);
	watch(&ftp.passive, listen_on_loopback(&ftp.passive_port), on_caller);
	return port;
}

void ftp_server_stop(void)
{
	drop(&ftp.listener);
	drop(&ftp.control);
	drop(&ftp.passive);
	drop(&ftp.data);
}

void ftp_server_refuse_rename(void)
{
	ftp.refuses_rename = true;
}

unsigned ftp_server_renames(void)
{
	return ftp.renames;
}
