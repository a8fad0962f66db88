/* The last line of what a program writes, made fit for a message. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Zero it first. */
struct last_line {
	char text[16384]; /* long enough that no secret in the quoted part is cut in two */
	size_t length;
	bool has_ended;
};

struct quote {
	char text[240];
};

/* Blank lines do not count. */
void last_line_feed(struct last_line *line, const char *data, size_t size);

/* The line's beginning without `secret`, which may be NULL, without the user, password and query
 * of any URL, and without colours or other control characters. */
struct quote last_line_quote(const struct last_line *line, const char *secret);
