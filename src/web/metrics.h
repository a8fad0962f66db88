/* camd's status for Prometheus. camd-metrics(7) describes each metric. */
#pragma once

#include "status/health.h"

#define METRICS_CONTENT_TYPE "text/plain; version=0.0.4; charset=utf-8"

/* Does not wait. The caller owns *ret. -ENOMEM. */
MUST_CHECK int metrics_format(const struct health *health, struct blob **ret);
