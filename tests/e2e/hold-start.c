/* Preloaded into camd, this holds each program that it starts just after the fork, with copies of
 * all camd's descriptors, as a busy machine may. It goes on once the FIFO $HOLD_START is closed. */
#include <fcntl.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

pid_t setsid(void)
{
	const char *path = getenv("HOLD_START");
	int fifo = path ? open(path, O_RDONLY | O_CLOEXEC) : -1;
	char byte;

	if (fifo < 0 || read(fifo, &byte, 1) != 0)
		return -1;
	return (pid_t)syscall(SYS_setsid);
}
