/* Secrets that stand in a URL's path, as with webhooks, chat bots and some cameras. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Whether the part of a path that begins at `at`, just after a slash, may be a secret. `path` is
 * where the path begins. What stands in braces is a placeholder, and no secret. */
bool is_token_at(const char *path, const char *at, size_t length);
