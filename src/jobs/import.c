/* A file is dated and identified, looked up among those that the store has, masked and labelled,
 * and stored. import_file() has these steps. */
#include "jobs/import.h"

#include <limits.h>

#include "base/log.h"
#include "capture/editor.h"
#include "net/digest.h"
#include "store/import.h"

/* Digits of a file's SHA-256 that tell it apart. */
#define DIGEST_DIGITS 15

#define YEAR_2100 (4102444800 * SECOND)

/* A call may outlive its task, so it has its own copy of all that it reads. */
struct work {
	struct blob *file;
	char path[PATH_MAX];
	msec_t modified;
	msec_t latest;

	struct picture picture;
	const char *dated_by;

	char camera[CAMERA_NAME_MAX + 1];
	struct edit_settings edits;
	struct resolution scene; /* that the picture must match; zeroes for any */
	bool needs_exact_size;	 /* and not only the scene's shape */
	atomic_bool withdrawn;
	struct image image;
	struct error error;
};

static void work_clear(void *arg)
{
	struct work *work = arg;

	blob_unref(work->file);
	image_clear(&work->image);
}

static void work_withdraw(void *work)
{
	((struct work *)work)->withdrawn = true;
}

/* The next functions run on a thread of their own, so that no new picture waits for them. */

static int identify(void *arg)
{
	struct work *work = arg;
	struct picture *picture = &work->picture;
	const struct blob *file = work->file;
	struct history history;
	struct dating dating;
	struct digest digest;

	if (!dating_find(file, (struct old_file){ work->path, work->modified }, work->latest,
			 &dating))
		return FAIL(&work->error, -EINVAL,
			    "neither its EXIF data, its name nor its file's time gives a date from "
			    "1990 to today.");
	TRY(digest_sha256(file->data, file->size, &digest));
	digest.hex[DIGEST_DIGITS] = '\0';
	exif_read_history(file->data, file->size, &history);

	*picture = (struct picture){
		.taken = dating.taken,
		.bytes = (int64_t)file->size,
		.trigger = TRIGGER_IMPORT,
		.source = { strtoll(digest.hex, NULL, 16) + 1, dating.named },
	};
	/* The copy of an import stands for the file that it came from. */
	if (history.source.digest)
		picture->source = history.source;
	text_copy(picture->note, sizeof(picture->note), history.note);
	work->dated_by = dating.by;
	return 0;
}

static bool is_in_pixels(const struct region *region)
{
	for (size_t i = 0; i < region->point_count; i++)
		if (region->points[i].x.pixels || region->points[i].y.pixels)
			return true;
	return false;
}

/* Whether any region that applies to such an import is in pixels. */
static bool has_pixels(const struct edit_settings *edits, enum import_masks masks)
{
	for (size_t i = 0; masks != MASKS_NONE && i < edits->mask_count; i++)
		if (is_in_pixels(&edits->masks[i].region))
			return true;
	return masks == MASKS_RAW && is_in_pixels(&edits->crop);
}

/* In a picture of another size or shape, a mask or the crop would hide another part of the scene.
 */
static int check_scene(struct work *work)
{
	struct resolution size = image_framing(&work->image, &work->edits).upright;
	struct resolution scene = work->scene;
	int64_t across = (int64_t)size.width * scene.height;
	int64_t down = (int64_t)size.height * scene.width;
	bool is_exact = work->needs_exact_size;

	if (scene.width == 0 || (is_exact ? size.width == scene.width && size.height == scene.height
					  : llabs(across - down) <= across / 100))
		return 0;
	return FAIL(&work->error, -ERANGE, "it is %ux%u, and the %s for %ux%u. %s", size.width,
		    size.height, work->edits.mask_count > 0 ? "masks are" : "crop is", scene.width,
		    scene.height,
		    is_exact ? "Write each region in percent."
			     : "If they fit it all the same, use --masks upright.");
}

static int convert(void *arg)
{
	struct work *work = arg;
	const struct picture *picture = &work->picture;
	const struct edit_request request = {
		&work->edits,
		{ picture->taken, work->camera, picture->note, trigger_name(TRIGGER_IMPORT),
		  .source = picture->source },
		.limits = { .memory = editor_spare_memory(), .withdrawn = &work->withdrawn },
	};

	TRY(image_accept(work->file->data, work->file->size, &work->image, &work->error));
	int r = check_scene(work)
			?: image_edit(&work->image, &request, &(struct error){ 0 }, &work->error);
	return work->edits.mask_count > 0 ? error_about(&work->error, r, "it cannot be masked") : r;
}

/* Returns 0 if the step has failed for a fault of the file's, and otherwise 1. */
static int run_step(struct work *work, int (*step)(void *), struct import_outcome *outcome)
{
	int r = TASK_CALL(NULL, work, .what = "an old picture", .run = step, .abort = work_withdraw,
			  .release = work_clear);

	if (r >= 0 || r == -ECANCELED || r == -ENOMEM || r == -EAGAIN)
		return r < 0 ? r : 1;
	outcome->kind = IMPORT_SKIPPED;
	return FAIL(&outcome->cause, 0, "%s", error_text(&work->error, r));
}

static bool needs_scene(const struct edit_settings *edits, enum import_masks masks)
{
	return (masks == MASKS_AUTO && edits->mask_count > 0) || has_pixels(edits, masks);
}

static int check_doubt(const struct edit_settings *edits, enum import_masks masks,
		       struct error *error)
{
	if (masks != MASKS_AUTO || !edit_hides(edits) ||
	    (edits->rotate == ROTATE_0 && edits->flip == FLIP_NONE && !edits->crop.point_count))
		return 0;
	return FAIL(
		error, -EINVAL,
		"camd turns or crops its pictures, so it cannot tell what to hide in old ones. Use "
		"--masks raw if they are as the camera gives them, --masks upright if they are "
		"turned and not cropped, or --masks none if they show nothing to hide.");
}

/* Sets the edits by the present settings. It may take a frame, to learn the scene's size. */
static int choose_edits(struct capture *capture, enum import_masks masks, struct work *work,
			struct error *error)
{
	const struct frame_request request = { .trigger = trigger_name(TRIGGER_REQUEST) };

	while (needs_scene(capture_settings(capture)->edits, masks) &&
	       capture_framing(capture).upright.width == 0) {
		CLEANUP(frame_clear) struct frame frame = { 0 };

		TRY(error_about(error, capture_frame(capture, &request, &frame, error),
				"To mask old pictures, camd must know the size of the camera's"));
	}
	const struct capture_settings *settings = capture_settings(capture);
	TRY(check_doubt(settings->edits, masks, error));

	struct edit_settings *edits = &work->edits;
	*edits = *settings->edits;
	edits->overlay = (struct overlay_settings){ 0 };
	if (masks != MASKS_RAW) {
		edits->rotate = ROTATE_0;
		edits->flip = FLIP_NONE;
		edits->crop.point_count = 0;
	}
	if (masks == MASKS_NONE)
		edits->mask_count = 0;
	work->scene = needs_scene(edits, masks) ? capture_framing(capture).upright
						: (struct resolution){ 0 };
	work->needs_exact_size = has_pixels(edits, masks);
	text_copy(work->camera, sizeof(work->camera), settings->camera_name);
	return 0;
}

/* Returns as run_step(). A reload may bring new masks meanwhile, and then it begins again. */
static int mask_and_label(struct capture *capture, enum import_masks masks, struct work *work,
			  struct import_outcome *outcome, struct error *error)
{
	uint64_t view;
	int r;

	do {
		image_clear(&work->image);
		TRY(choose_edits(capture, masks, work, error));
		view = capture_view_number(capture);
		r = run_step(work, convert, outcome);
	} while (r > 0 && view != capture_view_number(capture));
	return r;
}

static int import_file(struct pipeline *pipeline, enum import_masks masks, struct work *work,
		       struct import_outcome *outcome, struct error *error)
{
	struct store *store = pipeline->store;
	struct picture *picture = &outcome->picture;

	int r = run_step(work, identify, outcome);
	if (r <= 0)
		return r;
	outcome->kind = IMPORT_DUPLICATE;
	r = store_find_import(store, &work->picture, picture, error);
	if (r != 0)
		return MIN(r, 0);
	r = mask_and_label(pipeline->capture, masks, work, outcome, error);
	if (r <= 0)
		return r;

	TRY(refuse_if_stopping(pipeline->stop, error));
	*picture = work->picture;
	picture->bytes = (int64_t)work->image.jpeg->size;
	TRY(store_take_id(store, &picture->id, error));
	picture_name(picture, pipeline->camera_name);
	TRY(store_put_import(store, picture, work->image.jpeg, error));
	log_debug("Imported %s.", picture->path);
	pipeline->figures->imported++;
	outcome->kind = IMPORT_STORED;
	outcome->dated_by = work->dated_by;
	outcome->was_masked = work->edits.mask_count > 0;
	return 0;
}

int import_picture(struct pipeline *pipeline, const struct import_request *request,
		   struct import_outcome *ret, struct error *error)
{
	CLEANUP(task_lock_releasep) struct task_lock *turn = NULL;
	CLEANUP(work_clear) struct work work = { .modified = request->file.modified };

	TRY(refuse_if_stopping(pipeline->stop, error));
	TRY(check_doubt(capture_settings(pipeline->capture)->edits, request->masks, error));
	TRY(task_lock_acquire(&pipeline->import_lock, "another import", &turn));
	TRY(store_await_ledger(pipeline->store, error));
	TRY(request->receive(request->arg, &work.file));

	/* A clock that is wrong cannot tell the past from the future. */
	work.latest = store_clock_is_wrong(pipeline->store) ? YEAR_2100 : clock_wall() + DAY;
	text_copy(work.path, sizeof(work.path), request->file.path);
	return import_file(pipeline, request->masks, &work, ret, error);
}
