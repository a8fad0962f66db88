/* The keys of [profile NAME], and the checks between them. */
#include "config/keys.h"
#include "config/loader.h"

const struct key profile_keys[] = {
	{ 0 },
};
