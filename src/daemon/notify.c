#include "daemon/notify.h"

#include <inttypes.h>

#include "base/cleanup.h"
#include "base/log.h"
#include "base/text.h"
#include "protocol/places.h"

static void notify(const struct notifier *notifier, const char *message)
{
	if (notifier->fd >= 0 &&
	    sendto(notifier->fd, message, strlen(message), MSG_NOSIGNAL,
		   (const struct sockaddr *)&notifier->address, notifier->address_size) < 0)
		log_warning("Cannot notify systemd: %m.");
}

static void ping_watchdog(struct task_timer *timer)
{
	struct notifier *notifier = CONTAINER_OF(timer, struct notifier, watchdog);

	notify(notifier, "WATCHDOG=1");
	task_timer_set(timer, notifier->watchdog_period);
}

static long long number_in(const char *variable)
{
	return strtoll(getenv(variable) ?: "0", NULL, 10);
}

void notifier_open(struct notifier *notifier)
{
	const char *path = getenv("NOTIFY_SOCKET");

	*notifier = (struct notifier){ .fd = -1, .watchdog.fire = ping_watchdog };
	if (!path || (path[0] != '/' && path[0] != '@') ||
	    socket_address(path, &notifier->address) < 0)
		return;
	/* The @ stands for the abstract namespace. */
	if (path[0] == '@')
		notifier->address.sun_path[0] = '\0';
	notifier->address_size = (socklen_t)(offsetof(struct sockaddr_un, sun_path) + strlen(path));
	notifier->fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);

	long long microseconds = MIN(number_in("WATCHDOG_USEC"), DAY * 1000);
	long long pid = number_in("WATCHDOG_PID");
	if (microseconds > 0 && (pid == 0 || pid == getpid())) {
		notifier->watchdog_period = MAX(microseconds / 1000 / 2, 1);
		task_timer_set(&notifier->watchdog, notifier->watchdog_period);
	}
}

void notifier_close(struct notifier *notifier)
{
	task_timer_set(&notifier->watchdog, FOREVER);
	closep(&notifier->fd);
}

void notifier_ready(struct notifier *notifier)
{
	notify(notifier, "READY=1");
}

void notifier_reloading(struct notifier *notifier)
{
	char message[64];

	text_format(message, sizeof(message), "RELOADING=1\nMONOTONIC_USEC=%" PRId64,
		    clock_monotonic() / 1000);
	notify(notifier, message);
}

void notifier_status(struct notifier *notifier, const char *line)
{
	char message[1024];

	text_format(message, sizeof(message), "STATUS=%s", line);
	text_sanitize(message);
	notify(notifier, message);
}

void notifier_stopping(struct notifier *notifier, msec_t time_needed)
{
	char message[64];

	text_format(message, sizeof(message), "STOPPING=1\nEXTEND_TIMEOUT_USEC=%" PRId64,
		    time_needed * 1000);
	notify(notifier, message);
}
