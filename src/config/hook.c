/* The keys of [hook NAME], and the checks between them. */
#include "config/keys.h"
#include "config/loader.h"

const struct key hook_keys[] = {
	{ 0 },
};

void loader_check_hooks(struct loader *loader)
{
	(void)loader;
}
