/* Tries each part now, without storing or sending a picture. */
#pragma once

#include "status/health.h"

struct finding {
	char part[TASK_NAME_SIZE]; /* camera, button, led, disk, clock, configuration, or a task */
	bool is_problem;
	struct error words; /* what was shown, or the cause and the remedy */
};

/* Tries all parts at once, each under a deadline, and then visits the findings in a fixed order.
 * `visit` may wait. Problems are no failure of this call, but a stop is: -ESHUTDOWN. */
MUST_CHECK int doctor_run(const struct health *health,
			  int (*visit)(const struct finding *finding, void *arg), void *arg,
			  struct error *error);
