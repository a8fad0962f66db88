/* A copy of a picture that is fit to be published. */
#pragma once

#include "image/image.h"

/* The copy has the same pixels and colours, and the tags of exif_write_minimal(). All else is left
 * out, whether or not camd knows what it is. The caller owns *ret. -EINVAL if the picture cannot
 * be read. */
MUST_CHECK int image_strip(const struct blob *jpeg, struct blob **ret, struct error *error);
