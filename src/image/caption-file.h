/* The content of a caption's {file:PATH}. */
#pragma once

#include "base/error.h"

#define CAPTION_FILE_MAX 1024

/* Gives the file as UTF-8, whether it was saved so, as UTF-16 or as Latin-1. It blocks for a few
 * seconds at most. The error is the end of a sentence. */
MUST_CHECK int caption_file_read(const char *path, char ret[static CAPTION_FILE_MAX + 1],
				 struct error *error);
