#include "camera/source.h"

#include "base/units.h"
#include "image/inspect.h"

struct check_call {
	struct image_call base;
	size_t offset;
	struct known_scan known;
};

msec_t source_time_limit(const struct source *source)
{
	const struct camera_settings *settings = source->settings;
	msec_t warmup = source->type->warms_up ? settings->warmup : 0;

	return settings->timeout + MAX(warmup - source->type->implied_warmup, 0);
}

int source_only_damaged(const struct source *source, struct error *error)
{
	return FAIL(error, -ETIMEDOUT,
		    "it sent only damaged frames for %s. Check its %s and power, or lower the "
		    "resolution.",
		    duration_format(source->settings->timeout).text,
		    source->type->is_on_network ? "network" : "cable");
}

int source_kept_silent(const struct source *source, struct error *error)
{
	return FAIL(error, -ETIMEDOUT,
		    "no picture within %s. Check its connection, or raise timeout in [camera].",
		    duration_format(source->settings->timeout).text);
}

int source_call(struct task_worker *worker, const struct task_job *spec, struct image *ret,
		struct error *error)
{
	struct image_call *call = spec->arg;

	int r = task_call(worker, spec);
	if (r >= 0)
		*ret = image_take(&call->image);
	else if (r != -ECANCELED)
		*error = call->error;
	spec->release(call);
	return MIN(r, 0);
}

void image_call_clear(void *call)
{
	image_clear(&((struct image_call *)call)->image);
}

/* The worker that checks frames. */
static struct task_worker *source_checker(const struct source *source)
{
	return source->stream.sink ? source->checker : source->worker;
}

static int check(void *arg)
{
	struct check_call *call = arg;

	return image_accept_in_place(&call->base.image, call->offset, call->known,
				     &call->base.error);
}

int source_accept(struct source *source, struct image *image, size_t offset,
		  struct known_scan known, struct error *error)
{
	if (image_accept_is_quick(image, offset, known))
		return image_accept_in_place(image, offset, known, error);

	struct check_call call = { { .image = image_take(image) }, offset, known };
	return source_call(source_checker(source),
			   &(struct task_job){ "the picture's check", check, &call, sizeof(call),
					       .release = image_call_clear },
			   image, error);
}

static int check_flatness(void *call)
{
	return inspect_is_flat(((struct image_call *)call)->image.jpeg);
}

int source_is_flat(struct source *source, struct blob *jpeg)
{
	CLEANUP(image_call_clear) struct image_call call = { .image.jpeg = blob_ref(jpeg) };

	return TASK_CALL(source_checker(source), &call, .what = "the picture's check",
			 .run = check_flatness, .release = image_call_clear);
}

int source_accept_output(struct source *source, const char *name, struct blob *output,
			 struct image *ret, struct error *error)
{
	CLEANUP(image_clear) struct image image = { .jpeg = blob_ref(output) };

	int r = source_accept(source, &image, 0, (struct known_scan){ 0 }, error);
	if (r == -ENOMSG) {
		FAIL(error, 0, "%s printed %s. It must write one JPEG to standard output.", name,
		     output->size > 0 ? "something that is not a JPEG picture" : "nothing");
		source_append_stderr(source, error);
	}
	TRY(r);
	*ret = image_take(&image);
	return 0;
}

void source_append_stderr(const struct source *source, struct error *error)
{
	if (source->last_stderr.text[0])
		text_append(error->text, sizeof(error->text), " It last said: \"%s\".",
			    source->last_stderr.text);
}
