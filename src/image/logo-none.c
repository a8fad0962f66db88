#include "image/logo-pixels.h"

int logo_check_support(struct error *error)
{
	return FAIL(error, -ENOTSUP,
		    "this camd was built without logos; remove the key, or build camd again with "
		    "libpng (Debian: libpng-dev)");
}

int logo_decode(const struct blob *file, const char *path, struct logo_pixels *ret,
		struct error *error)
{
	(void)file;
	(void)path;
	(void)ret;
	return logo_check_support(error);
}
