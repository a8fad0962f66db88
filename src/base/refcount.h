/* A count of references, for an object that is used on the loop's thread alone. */
#pragma once

#include "base/cleanup.h"

struct refcount {
	unsigned count;
	void (*release)(struct refcount *refcount);
};

static inline struct refcount *refcount_ref(struct refcount *refcount)
{
	refcount->count++;
	return refcount;
}

static inline void refcount_unref(struct refcount *refcount)
{
	if (refcount && --refcount->count == 0)
		refcount->release(refcount);
}
DEFINE_CLEANUP(struct refcount *, refcount_unref)
