#pragma once

#include "store/index/sql.h"

/* Opens the index, and makes or upgrades its tables. -ENOTSUP, with words in `error`, for one of a
 * later version. It blocks. */
MUST_CHECK int schema_open(struct sql *sql, const char *path, struct error *error);

/* Opens the index as sql_open_to_peek() does. Returns its version, which may be an old one. */
MUST_CHECK int schema_peek(struct sql *sql, const char *path, struct error *error);
