/* What users can ask of camd, in one table. A front door looks a method up, reads its parameters,
 * and calls it. */
#pragma once

#include "api/params.h"
#include "service/service.h"

/* Zero it, and fill in the first fields. */
struct api_call {
	struct service *service;
	struct params params;
	/* Sends the caller a notification, and takes over `news`. It may wait. Only for a door that
	 * offers `watch` or the parameter `progress`. */
	int (*notify)(struct api_call *call, const char *method, json_t *news);

	json_t *result;
	json_t *data; /* goes with an error, if there is one */
	struct error error;
};

void api_call_clear(struct api_call *call);

struct api_method {
	const char *name;
	int (*run)(struct api_call *call);
	unsigned required; /* sets of enum param */
	unsigned optional;
	bool is_always_there; /* however many clients wait */
};

/* NULL if there is none of that name. */
const struct api_method *api_find(const char *name);

/* Waits for the method, and sets the call's `result`. -ETIME after the parameter timeout_ms. */
MUST_CHECK int api_run(const struct api_method *method, struct api_call *call);
