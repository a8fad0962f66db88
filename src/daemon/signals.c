#include "daemon/signals.h"

#include <signal.h>
#include <sys/signalfd.h>

#include "base/tasks.h"

static sigset_t watched(void)
{
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, SIGTERM);
	sigaddset(&set, SIGINT);
	sigaddset(&set, SIGUSR1);
	sigaddset(&set, SIGHUP);
	return set;
}

static void mask_requests(int how)
{
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, SIGUSR1);
	sigaddset(&set, SIGHUP);
	sigprocmask(how, &set, NULL);
}

/* Nothing has been opened yet, and reading the configuration may hang. */
static void stop_at_once(int signal)
{
	(void)signal;
	_exit(0);
}

void signals_hold_early(void)
{
	mask_requests(SIG_BLOCK);
	signal(SIGTERM, stop_at_once);
	signal(SIGINT, stop_at_once);
}

void signals_release(void)
{
	signal(SIGTERM, SIG_DFL);
	signal(SIGINT, SIG_DFL);
	mask_requests(SIG_UNBLOCK);
}

void signals_hold(void)
{
	sigset_t set = watched();

	/* A write that fails returns an error, so these signals add nothing. */
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	pthread_sigmask(SIG_BLOCK, &set, NULL);
}

static void reload_if_wanted(struct signals *signals)
{
	if (!signals->serving || !signals->reload_wanted)
		return;
	signals->reload_wanted = false;
	reload_soon(signals->reloader);
}

static void on_signal(struct ev_loop *loop, ev_io *watcher, int events)
{
	struct signals *signals = CONTAINER_OF(watcher, struct signals, watcher);
	struct signalfd_siginfo signal;

	(void)loop;
	(void)events;
	if (read(watcher->fd, &signal, sizeof(signal)) < 0)
		return;
	if (signal.ssi_signo == SIGHUP)
		signals->reload_wanted = true;
	else if (signal.ssi_signo == SIGUSR1)
		snap_soon(signals->pipeline, TRIGGER_REQUEST);
	else
		stop_request(signals->stop, signal.ssi_signo == SIGINT ? "SIGINT" : "SIGTERM",
			     ++signals->stops > 1);
	reload_if_wanted(signals);
}

int signals_start(struct signals *signals, struct stop *stop, struct pipeline *pipeline,
		  struct reloader *reloader)
{
	sigset_t set = watched();
	int fd = signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);

	if (fd < 0)
		return last_error();
	*signals = (struct signals){ stop, pipeline, .reloader = reloader };
	ev_io_init(&signals->watcher, on_signal, fd, EV_READ);
	ev_io_start(task_loop(), &signals->watcher);
	return 0;
}

void signals_serve(struct signals *signals)
{
	signals->serving = true;
	reload_if_wanted(signals);
}

void signals_stop(struct signals *signals)
{
	ev_io_stop(task_loop(), &signals->watcher);
	close(signals->watcher.fd);
}
