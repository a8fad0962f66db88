/* What is stored and sent: a file's facts and, while they are in memory, its bytes. */
#pragma once

#include "base/blob.h"
#include "store/picture.h"

enum item_kind {
	ITEM_PICTURE,
};

struct item {
	enum item_kind kind;
	struct picture picture; /* its `bytes` is the item's size */
	struct blob *content;	/* a reference, or NULL if it has to be read from the store */
	bool is_stored;
};

static inline const char *item_media_type(const struct item *item)
{
	static const char *const types[] = { [ITEM_PICTURE] = "image/jpeg" };

	return types[item->kind];
}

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
