/* Paths and directories. The functions that touch the disk block. */
#pragma once

#include <errno.h>
#include <stdbool.h>
#include <sys/types.h>

#include "base/macros.h"

/* `name` if it is absolute, and otherwise `directory`/`name`. The caller frees it. */
char *path_join(const char *directory, const char *name);

/* The directory that holds `path`. The caller frees it. */
char *path_parent(const char *path);

/* Whether a failure says that there is no such file, perhaps for want of its folder. */
static inline bool means_absent(int code)
{
	return code == -ENOENT || code == -ENOTDIR;
}

/* Makes a directory and its missing parents so that they survive a power cut. */
MUST_CHECK int directory_make(const char *path, mode_t mode);

/* `path` is relative to the descriptor `at`, as for openat(). */
MUST_CHECK int directory_sync(int at, const char *path);

/* Removes a directory and the files in it, ignoring failures. Follows no link. */
void directory_remove(const char *path);
