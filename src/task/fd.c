/* Waiting for descriptors. */
#include "task/internal.h"

_Static_assert(TASK_READABLE == EV_READ && TASK_WRITABLE == EV_WRITE,
	       "they go to libev as they are");

static void on_ready(struct ev_loop *loop, ev_io *watcher, int events)
{
	(void)events;
	ev_io_stop(loop, watcher);
	wait_finish(watcher->data);
}

int task_wait_fd(int fd, int events, const char *what)
{
	struct wait wait = { .what = what };
	ev_io watcher = { .data = &wait };

	TRY(wait_permitted());
	REQUIRE(events && !(events & ~(EV_READ | EV_WRITE)),
		"give TASK_READABLE, TASK_WRITABLE or both");
	if (fd < 0)
		return -EBADF;
	ev_io_init(&watcher, on_ready, fd, events);
	ev_io_start(runtime.loop, &watcher);
	int r = wait_suspend(&wait);
	ev_io_stop(runtime.loop, &watcher);
	return r;
}
