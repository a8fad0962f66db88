#include "net/socket-set.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "net/transfer.h"

bool socket_set_add(struct socket_set *set, int fd)
{
	socket_set_prune(set);
	pthread_mutex_lock(&set->mutex);
	bool has_room = set->count < ARRAY_SIZE(set->sockets);
	int duplicate = has_room ? fcntl(fd, F_DUPFD_CLOEXEC, 0) : -1;
	if (duplicate >= 0)
		set->sockets[set->count++] = (struct held_socket){ fd, duplicate };
	pthread_mutex_unlock(&set->mutex);
	return duplicate >= 0;
}

static bool is_in_use(struct held_socket socket)
{
	struct stat original;
	struct stat duplicate;

	return fstat(socket.original, &original) == 0 && fstat(socket.duplicate, &duplicate) == 0 &&
	       original.st_dev == duplicate.st_dev && original.st_ino == duplicate.st_ino;
}

void socket_set_prune(struct socket_set *set)
{
	/* Only this thread changes the list. fstat() runs without the mutex, since a descriptor's
	 * number may have passed to a file on a disk that is stuck. */
	for (size_t i = set->count; i-- > 0;) {
		if (is_in_use(set->sockets[i]))
			continue;
		pthread_mutex_lock(&set->mutex);
		close(set->sockets[i].duplicate);
		set->sockets[i] = set->sockets[--set->count];
		pthread_mutex_unlock(&set->mutex);
	}
}

void socket_set_shutdown(struct socket_set *set)
{
	pthread_mutex_lock(&set->mutex);
	for (size_t i = 0; i < set->count; i++) {
		socket_drop_unsent(set->sockets[i].duplicate);
		shutdown(set->sockets[i].duplicate, SHUT_RDWR);
	}
	pthread_mutex_unlock(&set->mutex);
}
