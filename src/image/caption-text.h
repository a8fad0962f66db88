/* Fills in the fields of a caption's text. Each error is the end of a sentence. */
#pragma once

#include "image/caption-file.h"
#include "image/overlay.h"

/* What the configuration's own text may come to. */
#define CAPTION_FIXED_SIZE 2048

/* The live fields are {note}, {series} and those with a path. Their content is not known before the
 * picture. */
#define CAPTION_LIVE_FIELDS_MAX 8

struct caption_text {
	/* Live content grows by its line breaks, and by its replacements for invalid bytes. */
	char text[CAPTION_FIXED_SIZE + CAPTION_LIVE_FIELDS_MAX * 2 * CAPTION_FILE_MAX];
	unsigned live_fields;
};

/* If `text` begins with a field that has a path, such as {file:PATH}, where that path begins.
 * Otherwise 0. */
size_t caption_path_offset(const char *text);

/* Leaves the live fields empty, and so reads no file. */
MUST_CHECK int caption_text_fixed(const char *text, const struct label *label,
				  struct caption_text *ret, struct error *error);

/* It blocks, and fails only where caption_text_fixed() does. Dashes stand for a file that cannot be
 * read, and `error` then names the first such file although the call succeeds. */
MUST_CHECK int caption_text_whole(const char *text, const struct label *label,
				  struct caption_text *ret, struct error *error);
