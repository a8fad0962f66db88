/* The keys of [mask NAME], and the checks between them. */
#include "config/keys.h"
#include "config/loader.h"

const struct key mask_keys[] = {
	{ 0 },
};

void loader_check_masks(struct loader *loader)
{
	(void)loader;
}

static int parse_crop(const struct value *value, void *field, struct error *error)
{
	(void)field;
	return names_match(value->text, "none") ? 0 : FAIL(error, -EINVAL, "it must be none");
}

const struct value_kind value_crop = { .parse = parse_crop };
