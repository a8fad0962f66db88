/* The keys of [light], and the checks between them. */
#include "config/keys.h"
#include "config/loader.h"

const struct key light_keys[] = {
	{ 0 },
};

void loader_check_light(struct loader *loader)
{
	(void)loader;
}
