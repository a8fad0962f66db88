/* Preloaded into camd, this tells each reader of the FIFO $HEAP_GAUGE how many bytes of the heap
 * are in use. The kernel's figure also has what malloc keeps for later, in an arena for each
 * thread, and would hide a small leak. */
#include <fcntl.h>
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static void *answer(void *path)
{
	for (int fd; (fd = open(path, O_WRONLY | O_CLOEXEC)) >= 0; close(fd)) {
		struct mallinfo2 heap = mallinfo2();

		dprintf(fd, "%zu\n", heap.uordblks + heap.hblkhd);
	}
	return NULL;
}

__attribute__((constructor)) static void begin(void)
{
	char *path = getenv("HEAP_GAUGE");
	sigset_t all, before;
	pthread_t thread;

	if (!path)
		return;
	unsetenv("HEAP_GAUGE"); /* for camd's children */
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	pthread_create(&thread, NULL, answer, path);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
}
