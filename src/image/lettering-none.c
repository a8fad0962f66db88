#include "image/lettering.h"

int lettering_draw(const struct lettering *lettering, struct layer *ret, struct error *error)
{
	(void)lettering;
	(void)ret;
	return FAIL(error, -ENOTSUP,
		    "this camd was built without captions; remove the text, or build camd again "
		    "with FreeType and Raqm (Debian: libraqm-dev)");
}
