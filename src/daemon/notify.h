/* systemd's notifications: see sd_notify(3). Without systemd the functions do nothing. */
#pragma once

#include <sys/socket.h>
#include <sys/un.h>

#include "base/tasks.h"

struct notifier {
	int fd;
	struct sockaddr_un address;
	socklen_t address_size;
	struct task_timer watchdog;
	msec_t watchdog_period;
};

/* Pings the watchdog from now on, which shows only that the loop is alive. */
void notifier_open(struct notifier *notifier);
void notifier_close(struct notifier *notifier);

void notifier_ready(struct notifier *notifier);

/* Call notifier_ready() when the reload is over. */
void notifier_reloading(struct notifier *notifier);

void notifier_status(struct notifier *notifier, const char *line);

/* Asks systemd to allow `time_needed` for the stop. */
void notifier_stopping(struct notifier *notifier, msec_t time_needed);
