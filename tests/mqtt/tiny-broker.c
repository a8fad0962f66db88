#include "tiny-broker.h"

#include <ev.h>
#include <netinet/in.h>
#include <netinet/tcp.h>

#include "../unit/support/check.h"
#include "base/tasks.h"

enum {
	CONNECT = 1,
	CONNACK,
	PUBLISH,
	PUBACK,
	SUBSCRIBE = 8,
	SUBACK,
	PINGREQ = 12,
	PINGRESP
};

static struct {
	ev_io listener;
	ev_io client;
	bool hangs;
	uint8_t input[32768];
	size_t size;
	char topics[256][64];
	size_t count;
} broker;

static void send_packet(int kind, const void *body, size_t size)
{
	uint8_t packet[129] = { (uint8_t)(kind << 4), (uint8_t)size };

	memcpy(packet + 2, body, size);
	if (broker_is_connected())
		send(broker.client.fd, packet, 2 + size, MSG_NOSIGNAL);
}

static void answer(int kind, const uint8_t *body)
{
	if (kind == CONNECT)
		send_packet(CONNACK, (uint8_t[3]){ 0 }, 3);
	if (broker.hangs)
		return;
	if (kind == SUBSCRIBE)
		send_packet(SUBACK, (uint8_t[4]){ body[0], body[1] }, 4);
	if (kind == PINGREQ)
		send_packet(PINGRESP, "", 0);
	if (kind == PUBLISH && broker.count < ARRAY_SIZE(broker.topics)) {
		text_format(broker.topics[broker.count++], sizeof(broker.topics[0]), "%.*s",
			    body[1], (const char *)body + 2);
		send_packet(PUBACK, body + 2 + body[1], 2);
	}
}

/* Answers the first packet, if that is whole. Its length has two bytes at most. */
static bool take_packet(void)
{
	const uint8_t *input = broker.input;
	size_t header = input[1] & 128 ? 3 : 2;
	size_t size = header + (input[1] & 127U) + (header == 3 ? input[2] * 128U : 0);

	if (broker.size < size)
		return false;
	answer(input[0] >> 4, input + header);
	broker.size -= size;
	memmove(broker.input, input + size, broker.size);
	return true;
}

static void on_input(struct ev_loop *loop, ev_io *watcher, int events)
{
	ssize_t got =
		read(watcher->fd, broker.input + broker.size, sizeof(broker.input) - broker.size);

	(void)loop;
	(void)events;
	if (got > 0)
		broker.size += (size_t)got;
	else if (got == 0 || errno != EAGAIN)
		broker_hang_up();
	while (take_packet())
		continue;
}

static void on_caller(struct ev_loop *loop, ev_io *watcher, int events)
{
	int fd = accept4(watcher->fd, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);

	(void)events;
	if (fd < 0)
		return;
	broker_hang_up();
	setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int));
	ev_io_init(&broker.client, on_input, fd, EV_READ);
	ev_io_start(loop, &broker.client);
}

unsigned broker_start(void)
{
	struct sockaddr_in address = { AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	socklen_t size = sizeof(address);

	assert_that(fd >= 0 && bind(fd, (struct sockaddr *)&address, size) == 0 &&
			    listen(fd, 8) == 0 &&
			    getsockname(fd, (struct sockaddr *)&address, &size) == 0,
		    "the broker cannot listen: %m");
	broker.hangs = false;
	ev_io_init(&broker.listener, on_caller, fd, EV_READ);
	ev_io_start(task_loop(), &broker.listener);
	return ntohs(address.sin_port);
}

void broker_stop(void)
{
	broker_hang_up();
	ev_io_stop(task_loop(), &broker.listener);
	close(broker.listener.fd);
}

void broker_hang(bool hangs)
{
	broker.hangs = hangs;
}

void broker_hang_up(void)
{
	if (!broker_is_connected())
		return;
	ev_io_stop(task_loop(), &broker.client);
	/* With a reset, so that thousands of runs leave no ports in TIME_WAIT. */
	setsockopt(broker.client.fd, SOL_SOCKET, SO_LINGER, &(struct linger){ .l_onoff = true },
		   sizeof(struct linger));
	close(broker.client.fd);
	broker.size = 0;
	broker.count = 0;
}

void broker_send(const char *topic, const char *text)
{
	char body[128];
	int size =
		snprintf(body, sizeof(body), "%c%c%s%c%s", 0, (int)strlen(topic), topic, 0, text);

	send_packet(PUBLISH, body, (size_t)size);
}

bool broker_is_connected(void)
{
	return ev_is_active(&broker.client);
}

unsigned broker_count(const char *topic_end)
{
	unsigned count = 0;

	for (size_t i = 0; i < broker.count; i++)
		count += text_equal(strrchr(broker.topics[i], '/'), topic_end);
	return count;
}
