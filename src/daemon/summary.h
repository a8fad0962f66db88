/* The line that `systemctl status` shows. */
#pragma once

#include "daemon/notify.h"
#include "status/health.h"

/* Keeps the line up to date until the task is cancelled. */
MUST_CHECK int summary_loop(const struct health *health, struct notifier *notifier);
