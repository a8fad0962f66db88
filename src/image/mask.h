/* Privacy masks. */
#pragma once

#include "base/text.h"

#define MASKS_MAX 16

struct region {
	size_t point_count; /* 0 for none */
};

struct mask {
	char name[SECTION_NAME_MAX + 1];
	struct region region;
};
