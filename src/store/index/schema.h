/* The index's versions. These functions block. */
#pragma once

#include "store/index/sql.h"

/* SQL that makes an index of version 2, and that takes each version to the next. */
extern const char schema_version_2[];
extern const char schema_version_3[];

/* Opens the index, and makes or upgrades its tables. -ENOTSUP, with words in `error`, for one of a
 * later version. */
MUST_CHECK int schema_open(struct sql *sql, const char *path, struct error *error);

/* Opens the index as sql_open_to_peek() does. Returns its version, which may be an old one. */
MUST_CHECK int schema_peek(struct sql *sql, const char *path, struct error *error);

/* Returns 1 for an index of camd 0.1.0, which only schema_peek() leaves so, and otherwise 0. */
MUST_CHECK int schema_is_version_2(struct sql *sql);
