/* Cleanup that is tied to scope: CLEANUP(freep) char *text = NULL; */
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/macros.h"

/* Defines RELEASEp for CLEANUP. RELEASEp ignores a null pointer. */
#define DEFINE_CLEANUP(type, release)                                    \
	static inline __attribute__((unused)) void release##p(type *ref) \
	{                                                                \
		if (*ref)                                                \
			(void)release(*ref);                             \
	}

/* Moves a resource out of its variable, so that the scope's cleanup does not release it. */
#define TAKE(variable)                                    \
	({                                                \
		__typeof__(variable) taken_ = (variable); \
		(variable) = NULL;                        \
		taken_;                                   \
	})

static inline int take_fd(int *fd)
{
	int taken = *fd;

	*fd = -1;
	return taken;
}

static inline void freep(void *ref)
{
	free(*(void **)ref);
}

static inline void closep(int *fd)
{
	if (*fd >= 0)
		close(take_fd(fd));
}

DEFINE_CLEANUP(FILE *, fclose)
