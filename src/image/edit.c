#include "image/edit.h"

#include <math.h>

#include "base/text.h"
#include "image/strip.h"

/* Enough for camd's own EXIF data with the longest note. */
#define EXIF_ROOM 4096

/* The settings apply to the picture as a viewer shows it, which is after its Orientation tag. */
static struct transform total_transform(const struct edit_settings *settings, unsigned orientation)
{
	static const unsigned rotations[] = { [ROTATE_90] = 6, [ROTATE_180] = 3, [ROTATE_270] = 8 };
	static const unsigned flips[] = { [FLIP_HORIZONTAL] = 2, [FLIP_VERTICAL] = 4 };

	struct transform transform = transform_compose(transform_of(orientation),
						       transform_of(rotations[settings->rotate]));
	return transform_compose(transform, transform_of(flips[settings->flip]));
}

/* Puts a recoded picture into `image`, which stays as it was after a failure. */
static int replace_pixels(struct image *image, const struct layout *picture,
			  const struct recode_options *options, struct error *error)
{
	struct layout edited;

	if (options->overlay->count == 0 && transform_is_identity(options->transform) &&
	    !options->cover && options->crop.size.width == 0)
		return 0;
	CLEANUP(blob_unrefp) struct blob *output = image_blob_new(layout_size(picture) / 8 * 9);
	if (!output)
		return -ENOMEM;

	int r = splice_edits(picture, options, output, error);
	TRY(r == -EAGAIN ? recode(picture, options, output, error) : r);
	if (output->size > IMAGE_MAX_BYTES - EXIF_ROOM)
		return FAIL(error, -EFBIG, "it would be larger than 64 MiB.");
	TRY(layout_read(output->data, output->size, &edited, error));
	image_clear(image);
	*image = (struct image){ TAKE(output), edited.size };
	return 0;
}

static int check_turn(const struct layout *picture, struct transform transform, struct error *error)
{
	struct resolution size = transform_size(transform, picture);

	if (size.width > 0 && size.height > 0)
		return 0;
	return FAIL(error, -EINVAL, "pictures of %ux%u are too small to be turned.",
		    picture->size.width, picture->size.height);
}

static const char *name_layers(const struct overlay_settings *overlay)
{
	return !overlay->logo ? "caption" : overlay->text ? "caption and logo" : "logo";
}

/* For edits that hide nothing. Returns whether they were made, or -EBADMSG or -ECANCELED. */
static int edit_looks(struct image *image, const struct layout *picture,
		      const struct edit_request *request, struct transform transform,
		      struct error *flaw, struct error *error)
{
	const struct overlay_settings *overlay = &request->settings->overlay;
	CLEANUP(overlay_clear) struct overlay layers = { 0 };
	struct recode_options options = { transform, .overlay = &layers,
					  .limits = request->limits };
	struct error cause = { 0 };

	int r = check_turn(picture, transform, &cause);
	if (r >= 0) {
		overlay_make(overlay, &request->label, recode_size(picture, &options), &layers,
			     flaw);
		r = replace_pixels(image, picture, &options, &cause);
	}
	if (r == -EBADMSG || r == -ECANCELED) {
		*error = cause;
		return r;
	}
	if (r < 0 && overlay_is_on(overlay))
		error_about(&cause, r, "Pictures are stored without their %s%s",
			    name_layers(overlay),
			    transform_is_identity(transform) ? "" : ", and unturned");
	else
		error_about(&cause, r, "Pictures are stored without being turned");
	if (r < 0)
		*flaw = cause;
	return r >= 0;
}

static struct resolution untrimmed_size(struct transform transform, const struct layout *picture)
{
	return transform_size((struct transform){ .transpose = transform.transpose }, picture);
}

/* A region may reach as far past the edge as a turn has trimmed, since it is then right for the
 * camera's resolution. */
static bool is_within(struct bounds bounds, const struct layout *picture,
		      struct transform transform)
{
	struct resolution size = transform_size(transform, picture);
	struct resolution untrimmed = untrimmed_size(transform, picture);

	return bounds.left < size.width && bounds.top < size.height &&
	       bounds.right <= untrimmed.width && bounds.bottom <= untrimmed.height;
}

static int make_cover(const struct layout *picture, const struct edit_settings *settings,
		      struct transform transform, struct cover *cover, struct error *error)
{
	struct resolution size = transform_size(transform, picture);
	struct resolution doubt = { 0 };

	/* Without any edit, a camera's Orientation is left to the viewer, which trims nothing. A
	 * region may have been read off such a picture. */
	if (settings->rotate == ROTATE_0 && settings->flip == FLIP_NONE)
		doubt = (struct resolution){ untrimmed_size(transform, picture).width - size.width,
					     untrimmed_size(transform, picture).height -
						     size.height };
	/* Rows that are out of their place would be seen beside the mask. */
	if (picture->has_surplus)
		return fail_surplus(error);
	TRY(cover_init(cover, size, transform_unit(transform, picture)));
	for (size_t i = 0; i < settings->mask_count; i++) {
		const struct mask *mask = &settings->masks[i];
		struct bounds bounds = region_bounds(&mask->region, size);

		if (!is_within(bounds, picture, transform))
			return FAIL(error, -ERANGE,
				    "[mask %s] reaches to %.0f,%.0f, outside the picture of %ux%u. "
				    "Correct its region, or the camera's resolution.",
				    mask->name, ceil(bounds.right), ceil(bounds.bottom), size.width,
				    size.height);
		cover_add(cover, mask, doubt);
	}
	return 0;
}

/* A JPEG can end at any pixel, but without loss it can begin only at a unit. The left and top edges
 * move inwards to one, so that nothing outside the rectangle is shown. */
static int place_crop(const struct layout *picture, const struct region *region,
		      struct recode_options *options, struct error *flaw, struct error *error)
{
	struct resolution size = transform_size(options->transform, picture);
	struct resolution unit = transform_unit(options->transform, picture);
	struct bounds bounds = region_bounds(region, size);
	unsigned left = divide_up((unsigned)lround(bounds.left), unit.width) * unit.width;
	unsigned top = divide_up((unsigned)lround(bounds.top), unit.height) * unit.height;
	unsigned right = MIN((unsigned)lround(bounds.right), size.width);
	unsigned bottom = MIN((unsigned)lround(bounds.bottom), size.height);

	if (left >= right || top >= bottom)
		return FAIL(
			error, -ERANGE,
			"crop leaves nothing of the picture of %ux%u. Correct it in [camera], or "
			"the camera's resolution.",
			size.width, size.height);
	if (!is_within(bounds, picture, options->transform))
		FAIL(flaw, 0,
		     "Pictures are smaller than their crop, which reaches to %.0f,%.0f, outside the "
		     "camera's %ux%u. Correct it in [camera], or the camera's resolution.",
		     ceil(bounds.right), ceil(bounds.bottom), size.width, size.height);
	options->crop = (struct crop){ left, top, { right - left, bottom - top } };
	return 0;
}

int edit_place(const struct edit_settings *settings, struct resolution size, struct resolution unit,
	       unsigned orientation, struct placement *ret, struct error *error)
{
	struct layout picture = { .size = size, .unit = unit };
	struct recode_options options = { .transform = total_transform(settings, orientation) };
	struct error flaw;

	if (check_turn(&picture, options.transform, error) < 0)
		return -ERANGE;
	ret->transform = options.transform;
	ret->size = options.crop.size = transform_size(options.transform, &picture);
	if (settings->mask_count > 0)
		TRY(make_cover(&picture, settings, options.transform, &ret->cover, error));
	if (settings->crop.point_count > 0)
		TRY(place_crop(&picture, &settings->crop, &options, &flaw, error));
	ret->crop = options.crop;
	return 0;
}

static int mask_and_crop(struct image *image, const struct layout *picture,
			 const struct edit_request *request, struct transform transform,
			 struct error *flaw, struct error *error)
{
	const struct edit_settings *settings = request->settings;
	CLEANUP(cover_clear) struct cover cover = { 0 };
	CLEANUP(overlay_clear) struct overlay layers = { 0 };
	struct recode_options options = { transform, settings->mask_count ? &cover : NULL,
					  .overlay = &layers, .limits = request->limits };
	struct blob *stripped = NULL;

	TRY(check_turn(picture, transform, error));
	if (options.cover)
		TRY(make_cover(picture, settings, transform, &cover, error));
	if (settings->crop.point_count)
		TRY(place_crop(picture, &settings->crop, &options, flaw, error));
	overlay_make(&settings->overlay, &request->label, recode_size(picture, &options), &layers,
		     flaw);

	int r = replace_pixels(image, picture, &options, error);
	if (r == -ENOTSUP && !options.cover) {
		FAIL(flaw, r, "Pictures are stored without their %s: %s",
		     name_layers(&settings->overlay), error->text);
		*error = (struct error){ 0 };
		overlay_clear(&layers);
		r = replace_pixels(image, picture, &options, error);
	}
	TRY(r);
	TRY(image_strip_scene(image->jpeg, &stripped, error));
	image_clear(image);
	image->jpeg = stripped;
	return 0;
}

/* Adds to the cause of a failure what could not be done, and what comes of that. */
static int explain_refusal(const struct edit_settings *settings, int code, struct error *error)
{
	if (code >= 0 || code == -EBADMSG || code == -ECANCELED)
		return code;
	if (code != -ERANGE && settings->mask_count > 0)
		error_about(error, code, "[mask %s] cannot be applied", settings->masks[0].name);
	else if (code != -ERANGE)
		error_about(error, code, "it cannot be cropped");
	if (code == -EINVAL || code == -ENOTSUP)
		text_append(error->text, sizeof(error->text),
			    " Set the camera to another format or resolution.");
	if (code != -ENOMEM)
		text_append(error->text, sizeof(error->text),
			    " Until then, no picture is stored or shown.");
	return code;
}

static bool changes_pixels(const struct edit_settings *settings)
{
	return settings->rotate != ROTATE_0 || settings->flip != FLIP_NONE ||
	       edit_hides(settings) || overlay_is_on(&settings->overlay);
}

/* Returns whether the picture is now upright, and unlike its thumbnail. */
static int edit_pixels(struct image *image, const struct edit_request *request, struct error *flaw,
		       struct error *error)
{
	struct layout picture;

	TRY(layout_read(image->jpeg->data, image->jpeg->size, &picture, error));
	unsigned orientation = exif_orientation(&picture);
	struct transform transform = total_transform(request->settings, orientation);

	if (edit_hides(request->settings)) {
		int r = mask_and_crop(image, &picture, request, transform, flaw, error);

		/* The camera's settings are no remedy for an import. */
		if (!request->label.source.digest)
			r = explain_refusal(request->settings, r, error);
		return r ?: true;
	}
	int r = edit_looks(image, &picture, request, transform, flaw, error);
	return r <= 0 ? r : orientation != 1 || !transform_is_identity(transform);
}

static uint32_t region_checksum(const struct region *region, uint32_t purpose)
{
	return checksum_add(checksum_add(CHECKSUM_START, &purpose, sizeof(purpose)), region->points,
			    region->point_count * sizeof(*region->points));
}

/* The masks' names and order make no difference to a picture. */
uint32_t edit_view_checksum(const struct edit_settings *settings)
{
	uint32_t parts[] = { settings->rotate, settings->flip, region_checksum(&settings->crop, 0),
			     0 };

	for (size_t i = 0; i < settings->mask_count; i++)
		parts[3] += region_checksum(&settings->masks[i].region, settings->masks[i].style);
	return checksum_add(CHECKSUM_START, parts, sizeof(parts)) ?: 1;
}

bool image_edit_is_quick(const struct image *image, const struct edit_settings *settings)
{
	struct layout head;

	return !changes_pixels(settings) &&
	       layout_read_head(image->jpeg->data, MIN(image->jpeg->size, IMAGE_SMALL_HEAD),
				&head) == 0;
}

int image_edit(struct image *image, const struct edit_request *request, struct error *flaw,
	       struct error *error)
{
	int is_transformed = changes_pixels(request->settings)
				     ? edit_pixels(image, request, flaw, error)
				     : false;

	TRY(is_transformed);
	TRY(exif_write(image->jpeg, &request->label, is_transformed));
	return image_check_size(image->jpeg, error);
}

struct framing image_framing(const struct image *image, const struct edit_settings *settings)
{
	struct layout head;
	struct error ignored;

	if (layout_read_head(image->jpeg->data, image->jpeg->size, &head) < 0)
		return (struct framing){ 0 };

	struct transform transform = total_transform(settings, exif_orientation(&head));
	struct resolution size = transform_size(transform, &head);
	struct recode_options options = { transform, .crop.size = size };
	struct framing framing = { size, .unit = transform_unit(transform, &head) };

	if (settings->crop.point_count > 0 &&
	    place_crop(&head, &settings->crop, &options, &ignored, &ignored) < 0)
		return framing;
	struct crop crop = options.crop;
	framing.shown = (struct bounds){ crop.x, crop.y, crop.x + crop.size.width,
					 crop.y + crop.size.height };
	/* A viewer that carries out the camera's Orientation also shows what camd would trim. */
	if (!changes_pixels(settings)) {
		framing.shown.left -= untrimmed_size(transform, &head).width - size.width;
		framing.shown.top -= untrimmed_size(transform, &head).height - size.height;
	}
	return framing;
}
