/* The sockets that libcurl uses on one thread, so that another thread can shut them down.
 *
 * The set keeps a duplicate of each. libcurl's own number would not do: 7.88 closes a socket that
 * has yet to connect without saying so, and the number then passes to some other connection. */
#pragma once

#include <pthread.h>
#include <stdbool.h>

struct socket_set {
	pthread_mutex_t mutex;
	size_t count;
	struct held_socket {
		int original;
		int duplicate;
	} sockets[8];
};

#define SOCKET_SET_INIT ((struct socket_set){ .mutex = PTHREAD_MUTEX_INITIALIZER })

/* Returns false if the set cannot hold another socket. */
bool socket_set_add(struct socket_set *set, int fd);

/* Closes each duplicate whose original has been closed. Until then, that socket stays open. */
void socket_set_prune(struct socket_set *set);

/* Shuts each socket down, and drops what it has not sent. Any thread may call this one. */
void socket_set_shutdown(struct socket_set *set);
