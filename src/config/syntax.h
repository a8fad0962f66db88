/* The INI syntax: sections, keys, quotes and comments, each with its line number. */
#pragma once

#include "base/macros.h"

#define CONFIG_LINE_MAX 16384
#define CONFIG_FILE_MAX ((size_t)1024 * 1024)

#define BLANKS " \t"

/* What was taken off the end of a value that has no quotes. */
enum cut {
	CUT_NOTHING,
	CUT_COMMENT,
	CUT_NUMBER, /* a comment that begins as "#2" does */
	CUT_POINT,  /* one that begins as "; 0,480" does */
};

struct loader;

/* Gives the loader each section, key and mistake. No message repeats its line, which may hold a
 * secret. Fails only if the file cannot be read. */
MUST_CHECK int syntax_parse(struct loader *loader, const char *path);

/* Whether a file that will not be parsed seems to have a header of that section. It also reads
 * what syntax_parse() refuses: UTF-16, rich text, and lines that end with a carriage return. */
MUST_CHECK int syntax_has_section(const char *path, const char *section);
