/* How the heartbeat goes. Its job writes the figures; others read them, and ask through them. */
#pragma once

#include "base/problem.h"
#include "base/tasks.h"

enum heartbeat_verdict {
	VERDICT_UNKNOWN,
	VERDICT_HEALTHY,
	VERDICT_FAILING,
};

struct heartbeat_figures {
	struct task_event changed;
	bool is_running;
	enum heartbeat_verdict told; /* what the server has last confirmed, since the job began */
	msec_t last;		     /* when it confirmed any, by the wall clock; or 0 */
	msec_t due;		     /* by task_now_ms(); FOREVER while there is nothing to tell */
	uint64_t sent;
	uint64_t failures;
	struct problem failure;
	bool is_flushing;
};

/* For a camd that is about to stop. Has the health of this moment told without the usual delay, and
 * waits until that has been tried, for HEARTBEAT_TIMEOUT after any request that is under way. It
 * sends nothing if the server has that already or the first picture is still under way, and returns
 * at once if the job does not run. A try that fails is no failure of this call. */
MUST_CHECK int heartbeat_flush(struct heartbeat_figures *heartbeat);

/* After a failure, the next try comes within `most`. */
void heartbeat_shorten_pause(struct heartbeat_figures *heartbeat, msec_t most);

#define HEARTBEAT_TIMEOUT (25 * SECOND)

/* For the doctor: waits for a heartbeat that it makes due now, and says how that went. */
MUST_CHECK int heartbeat_try(struct heartbeat_figures *heartbeat, struct error *words);

/* NULL for VERDICT_UNKNOWN. */
const char *verdict_name(enum heartbeat_verdict verdict);
