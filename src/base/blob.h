/* Reference-counted bytes, such as a picture. Once a blob is shared, it is only read. */
#pragma once

#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

#include "base/cleanup.h"
#include "base/macros.h"

struct blob {
	atomic_uint references;
	size_t size;
	size_t capacity;
	uint8_t *data;
	size_t headroom; /* allocated before `data` */
};

/* An empty blob with room for `capacity` bytes, or NULL. */
struct blob *blob_new(size_t capacity);
struct blob *blob_ref(struct blob *blob);
void blob_unref(struct blob *blob);
DEFINE_CLEANUP(struct blob *, blob_unref)

/* Makes room for `extra` bytes past the size. -ENOMEM. */
MUST_CHECK int blob_reserve(struct blob *blob, size_t extra);
MUST_CHECK int blob_append(struct blob *blob, const void *data, size_t size);

/* Makes room for `extra` bytes before the data, which moves unless the blob is empty. -ENOMEM. */
MUST_CHECK int blob_reserve_headroom(struct blob *blob, size_t extra);

/* Replaces the first `size` bytes with `head`. The rest moves only for lack of headroom. */
MUST_CHECK int blob_replace_head(struct blob *blob, size_t size, const struct blob *head);
