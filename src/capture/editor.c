#include "capture/editor.h"

#include "base/units.h"

/* Meant for a font on a disk that hangs. The work itself takes a fraction of it. */
#define DEVELOP_LIMIT (2 * MINUTE)

/* It has its own copy of each text, since it may outlive the settings. */
struct develop_call {
	struct development development;
	char camera[LABEL_CAMERA_MAX + 1];
	char note[LABEL_NOTE_MAX + 1];
	atomic_bool withdrawn;
	struct image image;
	struct error flaw;
	struct error error;
};

static int develop(void *arg)
{
	struct develop_call *call = arg;

	call->development.label.camera = call->camera;
	call->development.label.note = call->note;
	call->development.allowance.withdrawn = &call->withdrawn;
	return image_develop(&call->image, &call->development, &call->flaw, &call->error);
}

static void withdraw(void *arg)
{
	((struct develop_call *)arg)->withdrawn = true;
}

static void develop_call_clear(void *arg)
{
	struct develop_call *call = arg;

	free(call->development.settings.overlay.text);
	free(call->development.settings.overlay.font);
	image_clear(&call->image);
}

/* Half of the board's. Asking for more would end with the kernel killing camd, each time anew. */
static size_t spare_memory(void)
{
	uint64_t total = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);

	return (size_t)MIN(total / 2, SIZE_MAX);
}

static int describe(struct develop_call *call, const struct develop_settings *settings,
		    const struct label *label)
{
	const struct overlay_settings *from = &settings->overlay;
	struct overlay_settings *to = &call->development.settings.overlay;

	text_copy(call->camera, sizeof(call->camera), label->camera);
	text_copy(call->note, sizeof(call->note), label->note);
	call->development.settings = *settings;
	call->development.label = *label;
	to->text = from->text ? strdup(from->text) : NULL;
	to->font = from->font ? strdup(from->font) : NULL;
	return (from->text && !to->text) || (from->font && !to->font) ? -ENOMEM : 0;
}

int editor_apply(struct editor *editor, const struct develop_settings *settings,
		 const struct label *label, struct image *image, struct error *error)
{
	CLEANUP(develop_call_clear) struct develop_call call = { 0 };

	TRY(describe(&call, settings, label));
	editor->memory_limit = editor->memory_limit ?: spare_memory();
	call.development.allowance.memory = editor->memory_limit;
	call.image = image_take(image);

	int r = image_edit_is_quick(&call.image, settings)
			? develop(&call)
			: WAIT_FOR_MS(DEVELOP_LIMIT,
				      TASK_CALL(editor->worker, &call,
						.what = "the picture's development", .run = develop,
						.abort = withdraw, .release = develop_call_clear));
	if (r == -ECANCELED || r == -EBADMSG)
		return r;
	if (r == -ETIME)
		return FAIL(error, -ETIMEDOUT,
			    "Cannot finish a picture within %s. Lower the resolution, or check the "
			    "disk that holds the font.",
			    duration_format(DEVELOP_LIMIT).text);
	if (r < 0)
		return FAIL(error, r, "Cannot finish a picture: %s", error_text(&call.error, r));

	if (call.flaw.text[0])
		problem_raise(&editor->flaw, &call.flaw);
	else
		problem_resolve(&editor->flaw, "Pictures look as they should again.");
	*image = image_take(&call.image);
	editor->size = image->size;
	return 0;
}
