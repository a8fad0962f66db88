#include "capture/editor.h"

#include "base/units.h"

/* The timeout is meant for a font on a disk that hangs. The edits take a fraction of it. */
#define EDIT_TIMEOUT (2 * MINUTE)

/* A call may outlive its task, so it holds the configuration, and a copy of the note. */
struct edit_call {
	struct edit_request request;
	struct refcount *config;
	char note[LABEL_NOTE_MAX + 1];
	atomic_bool withdrawn;
	struct image image;
	struct framing framing;
	struct error flaw;
	struct error error;
};

static int edit_run(void *arg)
{
	struct edit_call *call = arg;

	call->request.label.note = call->note;
	call->request.limits.withdrawn = &call->withdrawn;
	call->framing = image_framing(&call->image, call->request.settings);
	return image_edit(&call->image, &call->request, &call->flaw, &call->error);
}

static void edit_abort(void *arg)
{
	((struct edit_call *)arg)->withdrawn = true;
}

static void edit_call_clear(void *arg)
{
	struct edit_call *call = arg;

	refcount_unref(call->config);
	image_clear(&call->image);
}

/* Half of the board's memory. Using more would end with the kernel killing camd, each time anew. */
size_t editor_spare_memory(void)
{
	uint64_t total = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);

	return (size_t)MIN(total / 2, SIZE_MAX);
}

static int describe_timeout(struct error *error)
{
	return FAIL(error, -ETIMEDOUT,
		    "Cannot finish a picture within %s. Lower the resolution, or check the disk "
		    "that holds the font.",
		    duration_format(EDIT_TIMEOUT).text);
}

int editor_convert(struct editor *editor, const struct camera_frame *frame, struct image *ret,
		   struct error *error)
{
	int r = WAIT_FOR_MS(EDIT_TIMEOUT, camera_frame_to_image(frame, editor->worker, ret, error));

	return r == -ETIME ? describe_timeout(error) : r;
}

/* A call that has passed its deadline, such as a look at the lens, may still be reading the picture
 * on the editor's thread. Edits are made in place, so they then queue up behind that call. */
static bool may_edit_on_loop(const struct image *image, const struct edit_settings *settings)
{
	return image->jpeg->references == 1 && image_edit_is_quick(image, settings);
}

int editor_apply(struct editor *editor, const struct edit_settings *settings,
		 struct refcount *config, const struct label *label, struct image *image,
		 struct error *error)
{
	CLEANUP(edit_call_clear)
	struct edit_call call = { { settings, .label = *label }, .config = refcount_ref(config) };

	text_copy(call.note, sizeof(call.note), label->note);
	editor->memory_limit = editor->memory_limit ?: editor_spare_memory();
	call.request.limits.memory = editor->memory_limit;
	call.image = image_take(image);

	int r = may_edit_on_loop(&call.image, settings)
			? edit_run(&call)
			: WAIT_FOR_MS(EDIT_TIMEOUT,
				      TASK_CALL(editor->worker, &call,
						.what = "the picture's edits", .run = edit_run,
						.abort = edit_abort, .release = edit_call_clear));
	if (r == -ECANCELED || r == -EBADMSG)
		return r;
	if (r == -ETIME)
		r = describe_timeout(error);
	else if (r < 0)
		FAIL(error, r, "Cannot finish a picture: %s", error_text(&call.error, r));
	/* Status says why even if the frame was only for the live view. The caller does the
	 * logging. */
	if (r < 0 && edit_hides(settings))
		editor->flaw.cause = *error;
	TRY(r);

	if (call.flaw.text[0])
		problem_raise(&editor->flaw, &call.flaw);
	else
		problem_resolve(&editor->flaw, "Pictures look as they should again.");
	*image = image_take(&call.image);
	editor->size = image->size;
	editor->framing = call.framing;
	return 0;
}
