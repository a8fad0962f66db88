/* The parts of fuzz-parsers. Each gets bytes that it may change, with a NUL after the last. They
 * work in the scratch folder, which is the current one. */
#pragma once

#include <string.h>

#include "base/cleanup.h"
#include "base/text.h"
#include "target.h"

typedef void parser_fn(char *text, size_t size);

/* parse-answers.c */
parser_fn parse_answer, parse_replay;

/* parse-names.c */
parser_fn parse_history, parse_old_path, parse_series_name, parse_site, parse_stored_path;

/* parse-settings.c */
parser_fn parse_calendar, parse_caption, parse_logo, parse_region;

/* parse-state.c */
parser_fn parse_checkpoint, parse_count, parse_login, parse_notes;

/* Cuts a line off the text. Past the last, there are empty ones. */
static inline char *next_line(char **rest)
{
	char *line = *rest;

	*rest = strchrnul(line, '\n');
	if (**rest)
		*(*rest)++ = '\0';
	return line;
}

/* Whether a text can go into a log as it is. */
static inline bool is_sanitized(const char *text)
{
	CLEANUP(freep) char *copy = strdup(text);

	text_sanitize(copy);
	return text_equal(copy, text);
}
