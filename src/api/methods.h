/* What users can ask of camd, in one table. A front door looks a method up, reads its parameters,
 * and calls it. */
#pragma once

#include "api/params.h"
#include "base/blob.h"

/* A method fails with -EPARAM for parameters that are each well formed, but that it cannot use.
 * -EINVAL would not tell those from a camera's or a disk's failure. */
#define EPARAM EDOM

struct api;

/* One call of a method. Zero it, and set `api`, `params` and `notify`. */
struct api_call {
	struct api *api;
	struct params params;
	/* Sends the caller a notification, and takes over `params`. May wait. Needed only by a
	 * front door that offers `watch` or the parameter `progress`. */
	int (*notify)(struct api_call *call, const char *method, json_t *params);
	/* Asks the caller for that many bytes, and waits for them. The method owns *ret. Needed
	 * only by a front door that offers `import`. */
	int (*receive)(struct api_call *call, size_t size, struct blob **ret);

	json_t *result;
	json_t *data; /* goes with an error, if there is one */
	struct error error;
};

void api_call_clear(struct api_call *call);

enum {
	METHOD_IS_ESSENTIAL = 1 << 0, /* offered even when the client slots are full */
	METHOD_ENDS_CAMD = 1 << 1,
};

struct api_method {
	const char *name;
	int (*run)(struct api_call *call);
	const char *required; /* as for params_read() */
	const char *optional;
	unsigned flags;
};

/* NULL if no method has that name. */
const struct api_method *api_find(const char *name);

/* Waits for the method, and sets the call's `result`. -ETIME after the parameter timeout_ms. */
MUST_CHECK int api_run(const struct api_method *method, struct api_call *call);

/* Runs a method by name, without a timeout, for a front door that has no JSON to read and no use
 * for the result. */
MUST_CHECK int api_invoke(struct api *api, const char *name, struct params params,
			  struct error *error);

/* Says that somebody has the web page open, which keeps the board awake. */
void api_note_page(struct api *api);
