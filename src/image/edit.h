/* What is done to each picture between the camera and the store. */
#pragma once

#include "image/exif.h"
#include "image/recode.h"

/* A rotation is clockwise. */
enum rotation {
	ROTATE_0,
	ROTATE_90,
	ROTATE_180,
	ROTATE_270,
};

/* The flip follows the rotation. */
enum flip {
	FLIP_NONE,
	FLIP_HORIZONTAL,
	FLIP_VERTICAL,
};

struct edit_settings {
	enum rotation rotate;
	enum flip flip;
	struct region crop;
	size_t mask_count;
	struct mask masks[MASKS_MAX];
	struct overlay_settings overlay;
};

/* Whether a part of the scene is to be left out. */
static inline bool edit_hides(const struct edit_settings *settings)
{
	return settings->mask_count > 0 || settings->crop.point_count > 0;
}

/* It is the same for settings that show the same parts of the scene, and never 0. The index keeps
 * it. */
uint32_t edit_view_checksum(const struct edit_settings *settings);

struct edit_request {
	const struct edit_settings *settings;
	struct label label;
	struct edit_limits limits;
};

/* Turns, masks and crops a picture from image_accept() or image_encode(), and adds its overlay and
 * EXIF data. The picture changes in place, so it must not be shared.
 *
 * A picture is worth more than its looks: where the transform or the overlay cannot be done, the
 * picture goes without, and `flaw` says why. But one that cannot be masked or cropped is a failure,
 * and after any failure the picture must not be used. -EBADMSG if it proves to have lost data,
 * -EFBIG past 64 MiB, -ECANCELED. */
MUST_CHECK int image_edit(struct image *image, const struct edit_request *request,
			  struct error *flaw, struct error *error);

/* Whether image_edit() would touch only a small head, so that the loop may call it. */
bool image_edit_is_quick(const struct image *image, const struct edit_settings *settings);

/* What image_edit() would show of a picture. All but `transform` is about the upright picture. */
struct placement {
	struct transform transform;
	struct resolution size;
	struct cover cover; /* without cells if there is no mask */
	struct crop crop;   /* all of it, if there is none */
};

static inline void placement_clear(struct placement *placement)
{
	cover_clear(&placement->cover);
}

/* For a picture of that size, unit and exif_orientation(). Zero *ret first, and clear it even after
 * a failure. -ERANGE if a mask or the crop does not fit, -ENOMEM. */
MUST_CHECK int edit_place(const struct edit_settings *settings, struct resolution size,
			  struct resolution unit, unsigned orientation, struct placement *ret,
			  struct error *error);

/* Where an edited picture lies in the upright, uncropped one, in which regions are given. */
struct framing {
	struct resolution upright;
	struct resolution unit;
	struct bounds shown;
};

/* For a picture that is yet to be edited. It reads only the head. All is zero if that is damaged,
 * and `shown` if the crop leaves nothing. */
struct framing image_framing(const struct image *image, const struct edit_settings *settings);
