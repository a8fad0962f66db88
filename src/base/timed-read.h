/* Reads a file that may hang, as on a mount whose server has gone. */
#pragma once

#include "base/blob.h"
#include "base/clock.h"
#include "base/error.h"

#define TIMED_READ_LIMIT (2 * SECOND)

/* Changes when a file is written or replaced. It has no padding, so memcmp() compares it. */
struct file_version {
	uint64_t device, inode;
	int64_t size;
	msec_t modified, changed;
};

struct file_copy {
	struct file_version version;
	struct blob *content; /* has a NUL after it */
};

static inline void file_copy_clear(struct file_copy *copy)
{
	blob_unref(TAKE(copy->content));
}

/* Blocks for TIMED_READ_LIMIT at most, and not at all while an earlier read of that path hangs. If
 * the file still has the version `known`, which may be NULL, *ret gets no content. -ETIMEDOUT,
 * -EFBIG past `limit` bytes, -EISDIR, -ESPIPE for a pipe, a socket or a device. */
MUST_CHECK int timed_read(const char *path, size_t limit, const struct file_version *known,
			  struct file_copy *ret);

/* Describes a failure of timed_read(), as the end of a sentence, and returns `code`. `good_place`
 * is a folder to suggest where the service cannot see the file. */
int timed_read_explain(int code, const char *path, const char *good_place, struct error *error);
