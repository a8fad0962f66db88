/* What is done to each picture between the camera and the store. */
#pragma once

#include "image/recode.h"

/* Clockwise. */
enum rotation {
	ROTATE_0,
	ROTATE_90,
	ROTATE_180,
	ROTATE_270,
};

/* It follows the rotation. */
enum flip {
	FLIP_NONE,
	FLIP_HORIZONTAL,
	FLIP_VERTICAL,
};

struct develop_settings {
	enum rotation rotate;
	enum flip flip;
	struct overlay_settings overlay;
};

struct development {
	struct develop_settings settings;
	struct label label;
	struct allowance allowance;
};

/* Turns a picture from image_accept() or image_encode(), and adds its caption and EXIF data.
 *
 * A picture is worth more than its looks: where the turn or the caption cannot be done, it goes
 * without, and `flaw` says why. -EBADMSG if it proves to have lost data, -EFBIG past 64 MiB,
 * -ECANCELED. */
MUST_CHECK int image_develop(const struct image *image, const struct development *development,
			     struct image *ret, struct error *flaw, struct error *error);
