/* A fault that lasts. It is logged when it begins, changes or ends, not each time it recurs. */
#pragma once

#include <stdbool.h>

#include "base/error.h"

struct problem {
	struct error cause;
};

static inline bool problem_is_present(const struct problem *problem)
{
	return problem->cause.text[0] != '\0';
}

/* NULL if there is no problem. */
static inline const char *problem_text(const struct problem *problem)
{
	return problem_is_present(problem) ? problem->cause.text : NULL;
}

void problem_raise(struct problem *problem, const struct error *cause);

/* Clears the problem and logs the message, if there was a problem. */
void problem_resolve(struct problem *problem, const char *format, ...) PRINTF_LIKE(2, 3);
