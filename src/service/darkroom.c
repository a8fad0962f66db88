#include "service/darkroom.h"

#include "base/units.h"
#include "task/deadline.h"

/* Meant for a font on a disk that hangs. The work itself takes a fraction of it. */
#define DEVELOP_LIMIT (2 * MINUTE)

/* It has its own copy of each text, since it may outlive the settings. */
struct develop_job {
	struct job job;
	struct development development;
	char camera[CAMERA_NAME_MAX + 1];
	char note[NOTE_MAX + 1];
	atomic_bool withdrawn;
	struct image input;
	struct image output;
	struct error flaw;
	struct error error;
};

static struct develop_job *job_of(struct job *job)
{
	return CONTAINER_OF(job, struct develop_job, job);
}

static int develop(struct job *base)
{
	struct develop_job *job = job_of(base);

	return image_develop(&job->input, &job->development, &job->output, &job->flaw, &job->error);
}

static void withdraw(struct job *base)
{
	job_of(base)->withdrawn = true;
}

static void release(struct job *base)
{
	struct develop_job *job = job_of(base);

	free(job->development.settings.overlay.text);
	free(job->development.settings.overlay.font);
	image_clear(&job->input);
	image_clear(&job->output);
}

static const struct job_type develop_type = {
	.what = "the picture's development",
	.run = develop,
	.abort = withdraw,
	.release = release,
};

int darkroom_open(struct darkroom *darkroom)
{
	return worker_new("camd-darkroom", &darkroom->worker);
}

void darkroom_close(struct darkroom *darkroom)
{
	worker_freep(&darkroom->worker);
}

/* Half of the board's. Asking for more would end with the kernel killing camd, each time anew. */
static size_t spare_memory(void)
{
	uint64_t total = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);

	return (size_t)MIN(total / 2, SIZE_MAX);
}

static int describe(struct develop_job *job, const struct service_settings *settings,
		    const struct picture *picture)
{
	const struct overlay_settings *from = &settings->develop.overlay;
	struct overlay_settings *to = &job->development.settings.overlay;

	text_copy(job->camera, sizeof(job->camera), settings->name);
	text_copy(job->note, sizeof(job->note), picture->note);
	job->development = (struct development){
		.settings = settings->develop,
		.label = { picture->taken, job->camera, job->note, trigger_name(picture->trigger),
			   .is_commit = picture->committed },
		.allowance = { spare_memory(), &job->withdrawn },
	};
	to->text = from->text ? strdup(from->text) : NULL;
	to->font = from->font ? strdup(from->font) : NULL;
	return (from->text && !to->text) || (from->font && !to->font) ? -ENOMEM : 0;
}

int darkroom_develop(struct darkroom *darkroom, const struct service_settings *settings,
		     const struct picture *picture, bool is_time_wrong, struct image *image,
		     struct error *error)
{
	CLEANUP(job_unrefp) struct develop_job *job = job_new(&develop_type, sizeof(*job));

	if (!job)
		return -ENOMEM;
	TRY(describe(job, settings, picture));
	job->development.label.is_time_wrong = is_time_wrong;
	job->input = (struct image){ TAKE(image->jpeg), image->size };

	int r = WAIT_FOR_MS(DEVELOP_LIMIT, worker_run(darkroom->worker, &job->job));
	if (r == -ECANCELED || r == -EBADMSG)
		return r;
	if (r == -ETIME)
		return FAIL(error, -ETIMEDOUT,
			    "Cannot finish a picture within %s. Lower the resolution, or check the "
			    "disk that holds the font.",
			    duration_format(DEVELOP_LIMIT).text);
	if (r < 0)
		return FAIL(error, r, "Cannot finish a picture: %s", error_text(&job->error, r));

	if (job->flaw.text[0])
		problem_raise(&darkroom->flaw, &job->flaw);
	else
		problem_resolve(&darkroom->flaw, "Pictures look as they should again.");
	*image = (struct image){ TAKE(job->output.jpeg), job->output.size };
	darkroom->size = image->size;
	return 0;
}
