#include "image/edit.h"

/* Enough for camd's own EXIF data with the longest note. */
#define EXIF_ROOM 4096

/* The settings apply to the picture as a viewer shows it, which is after its Orientation tag. */
static struct transform total_transform(const struct edit_settings *settings, unsigned orientation)
{
	static const struct transform orientations[] = {
		[2] = { .mirror_x = true },
		[3] = { .mirror_x = true, .mirror_y = true },
		[4] = { .mirror_y = true },
		[5] = { .transpose = true },
		[6] = { .transpose = true, .mirror_x = true },
		[7] = { .transpose = true, .mirror_x = true, .mirror_y = true },
		[8] = { .transpose = true, .mirror_y = true },
	};
	static const unsigned rotations[] = { [ROTATE_90] = 6, [ROTATE_180] = 3, [ROTATE_270] = 8 };
	static const unsigned flips[] = { [FLIP_HORIZONTAL] = 2, [FLIP_VERTICAL] = 4 };

	struct transform transform = transform_compose(orientations[orientation],
						       orientations[rotations[settings->rotate]]);
	return transform_compose(transform, orientations[flips[settings->flip]]);
}

/* Puts a recoded picture into `image`, which stays as it was after a failure. */
static int replace_pixels(struct image *image, const struct layout *picture,
			  const struct recode_options *options, struct error *error)
{
	struct layout edited;

	if (options->overlay->count == 0 && transform_is_identity(options->transform))
		return 0;
	CLEANUP(blob_unrefp) struct blob *output = image_blob_new(layout_size(picture) / 8 * 9);
	if (!output)
		return -ENOMEM;

	int r = splice_caption(picture, options, output, error);
	TRY(r == -EAGAIN ? recode(picture, options, output, error) : r);
	if (output->size > IMAGE_MAX_BYTES - EXIF_ROOM)
		return FAIL(error, -EFBIG, "it would be larger than 64 MiB.");
	TRY(layout_read(output->data, output->size, &edited, error));
	image_clear(image);
	*image = (struct image){ TAKE(output), edited.size };
	return 0;
}

static int transform_and_caption(struct image *image, const struct layout *picture,
				 const struct edit_request *request, struct transform transform,
				 struct error *flaw)
{
	const struct overlay_settings *overlay = &request->settings->overlay;
	struct recode_options options = { .transform = transform, .limits = request->limits };
	struct resolution size = transform_size(transform, picture);
	CLEANUP(overlay_clear) struct overlay layers = { 0 };
	struct error cause = { 0 };
	int r;

	if (size.width == 0 || size.height == 0)
		return FAIL(flaw, -EINVAL, "Pictures of %ux%u are too small to be turned.",
			    picture->size.width, picture->size.height);
	overlay_make(overlay, &request->label, size, &layers, flaw);
	options.overlay = &layers;
	r = replace_pixels(image, picture, &options, &cause);
	if (error_about(&cause, r, "Pictures are stored without %s",
			transform_is_identity(transform) ? "their caption"
			: overlay_is_on(overlay)	 ? "their caption, and unturned"
							 : "being turned") < 0)
		*flaw = cause;
	return r;
}

static bool changes_pixels(const struct edit_settings *settings)
{
	return settings->rotate != ROTATE_0 || settings->flip != FLIP_NONE ||
	       overlay_is_on(&settings->overlay);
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
	bool is_transformed = false;

	if (changes_pixels(request->settings)) {
		struct layout picture;

		TRY(layout_read(image->jpeg->data, image->jpeg->size, &picture, error));
		unsigned orientation = exif_orientation(&picture);
		struct transform transform = total_transform(request->settings, orientation);

		int r = transform_and_caption(image, &picture, request, transform, flaw);
		if (r == -EBADMSG)
			return FAIL(error, r, "the picture has lost a part of its data.");
		if (r == -ECANCELED)
			return r;
		is_transformed = r >= 0 && (orientation != 1 || !transform_is_identity(transform));
	}
	TRY(exif_write(image->jpeg, &request->label, is_transformed));
	return image_check_size(image->jpeg, error);
}
