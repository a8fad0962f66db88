/* The files of src/web/page, which the Makefile turns into arrays. */
#pragma once

#include <stddef.h>

struct page_file {
	const char *name;
	const unsigned char *data;
	size_t size;
};

/* The array ends with an entry that has no name. */
extern const struct page_file page_files[];
