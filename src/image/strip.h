/* Copies of a picture with only the metadata that is known to be harmless. */
#pragma once

#include "image/image.h"

/* A copy to be published. It has the same pixels and colours, and the tags of exif_write_minimal().
 * All else is left out, whether or not camd knows what it is. The caller owns *ret. -EINVAL if the
 * picture cannot be read. */
MUST_CHECK int image_strip(const struct blob *jpeg, struct blob **ret, struct error *error);

/* The same with the tags of exif_write_camera(), so that only the pixels tell of the scene. */
MUST_CHECK int image_strip_scene(const struct blob *jpeg, struct blob **ret, struct error *error);
