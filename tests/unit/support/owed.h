/* The store's calls for an uplink, each waited for at once. */
#pragma once

#include "store/store.h"

static inline int store_read_after(struct store *store, const char *uplink, int64_t after,
				   struct picture *picture, struct blob **jpeg, struct error *error)
{
	CLEANUP(store_call_unrefp) struct store_call *call = NULL;

	TRY(store_begin_read(store, uplink, after, &call, error));
	return store_finish_read(call, picture, jpeg, error);
}

static inline int store_read_owed(struct store *store, const char *uplink, struct picture *picture,
				  struct blob **jpeg, struct error *error)
{
	return store_read_after(store, uplink, OWED_OLDEST, picture, jpeg, error);
}

static inline int store_mark_delivered(struct store *store, const char *uplink, int64_t id,
				       struct error *error)
{
	CLEANUP(store_call_unrefp) struct store_call *call = NULL;

	TRY(store_begin_mark(store, uplink, id, false, &call, error));
	return store_finish_mark(call, error);
}
