/* Looking at the stored pictures. */
#pragma once

#include "api/methods.h"
#include "base/blob.h"
#include "store/picture.h"

/* Waits. The caller owns *jpeg. The id 0 is the newest picture. -ENOENT if there is no such one. */
MUST_CHECK int api_read_picture(struct api *api, int64_t id, struct picture *ret,
				struct blob **jpeg, struct error *error);

/* These two answer from memory. The first lends the picture until the caller next waits, or gives
 * NULL. The second says whether anybody but the owner may see a stored picture with that
 * `masking`: it may be older than a mask. */
const struct picture *api_newest_picture(const struct api *api);
bool api_may_publish(const struct api *api, uint32_t masking);
