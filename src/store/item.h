/* A picture on its way to the store or a server: its facts and, while they are in memory, its
 * bytes. */
#pragma once

#include "base/blob.h"
#include "store/picture.h"

struct item {
	struct picture picture; /* its `bytes` is the item's size */
	struct blob *content;	/* a reference, or NULL if it has to be read from the store */
	bool is_stored;
};

/* The copy has a reference of its own. */
static inline struct item item_copy(const struct item *item)
{
	if (item->content)
		blob_ref(item->content);
	return *item;
}

/* Drops the content, and keeps the facts. */
static inline void item_clear(struct item *item)
{
	blob_unref(TAKE(item->content));
}
