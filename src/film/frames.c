#include "film/frames.h"

#include <fcntl.h>

#include "base/io.h"
#include "film/colour.h"
#include "film/flicker.h"
#include "look/lens.h"

struct frames {
	struct film_format format;
	struct film_result result;
	atomic_bool is_withdrawn;

	/* The last file. If it were freed before the next is read, malloc() would give its pages
	 * back to the kernel and ask for them again, which adds a tenth to a frame's cost. */
	struct blob *jpeg;
	struct luma luma;
	struct flicker flicker;
	int64_t added;
	int64_t slots;
	uint8_t pixels[]; /* frame N is in slot N % slots */
};

int frames_new(const struct film_format *format, struct resolution size, struct frames **ret)
{
	unsigned slots = format->evens_flicker ? FLICKER_REACH + 1 : 1;
	struct frames *frames = malloc(sizeof(*frames) + slots * planar_size(size));

	if (!frames)
		return -ENOMEM;
	*frames = (struct frames){ *format, .result.size = size, .slots = slots };
	*ret = frames;
	return 0;
}

void frames_free(struct frames *frames)
{
	blob_unref(frames->jpeg);
	luma_clear(&frames->luma);
	free(frames);
}

void frames_withdraw(struct frames *frames)
{
	frames->is_withdrawn = true;
}

static uint8_t *slot_of(struct frames *frames, int64_t frame)
{
	return frames->pixels + (size_t)(frame % frames->slots) * planar_size(frames->result.size);
}

/* Returns 1 for a picture that belongs in the film, and 0 for a dark one. */
static int judge(const struct luma *luma, bool skips_dark, struct error *error)
{
	/* A stored picture has been masked and cropped already. */
	static const struct edit_settings no_edits;
	int view = skips_dark ? lens_judge(luma, &no_edits, error) : LENS_SEES;

	return view < 0 ? view : view != LENS_BLACK;
}

int frames_can_use(const char *path, bool skips_dark)
{
	CLEANUP(blob_unrefp) struct blob *jpeg = NULL;
	CLEANUP(luma_clear) struct luma luma = { 0 };
	struct error ignored;

	int r = file_read(AT_FDCWD, path, IMAGE_MAX_BYTES, &jpeg)
			?: luma_from_jpeg(jpeg, &luma, &ignored) ?: judge(&luma, skips_dark, &ignored);
	return is_out_of_resources(r) ? r : r > 0;
}

/* Returns as judge() does. */
static int load(struct frames *frames, const char *path, struct error *error)
{
	struct blob *jpeg = NULL;
	struct raw_frame shown;

	TRY(file_read(AT_FDCWD, path, IMAGE_MAX_BYTES, &jpeg));
	blob_unref(frames->jpeg);
	frames->jpeg = jpeg;
	TRY(planar_decode(jpeg, frames->result.size, slot_of(frames, frames->added),
			  &frames->is_withdrawn, &shown, error));
	TRY(luma_from_raw(&shown, &frames->luma));
	return judge(&frames->luma, frames->format.skips_dark, error);
}

int frames_add(struct frames *frames, const char *path, struct error *error)
{
	int r = load(frames, path, &(struct error){ 0 });

	if (r == -ECANCELED)
		return r;
	if (is_out_of_resources(r))
		return FAIL(error, r, "cannot read %s: %s.", path, strerror(-r));
	if (r > 0)
		flicker_add(&frames->flicker, &frames->luma);
	frames->added += r > 0;
	frames->result.dark += r == 0;
	frames->result.damaged += r < 0;
	return 0;
}

const uint8_t *frames_take(struct frames *frames, bool is_over)
{
	int64_t frame = frames->result.frames;

	if (frames->added - frame < (is_over ? 1 : frames->slots))
		return NULL;
	colour_convert(slot_of(frames, frame), frames->result.size,
		       frames->format.evens_flicker ? flicker_gain(&frames->flicker, frame) : 1);
	return slot_of(frames, frames->result.frames++);
}

struct film_result frames_result(const struct frames *frames)
{
	return frames->result;
}
