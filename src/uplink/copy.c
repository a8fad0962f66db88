#include "uplink/copy.h"

#include "image/scale.h"
#include "image/strip.h"

struct copying {
	struct copy copy; /* its picture begins as the original */
	atomic_bool withdrawn;
	const char *failure; /* what to say if the present step fails */
	struct error error;
};

static void replace(struct copy *copy, struct blob *jpeg)
{
	blob_unref(copy->jpeg);
	copy->jpeg = jpeg;
}

/* Returns 1 with a smaller picture, or 0 if none is needed. */
static int shrink(struct copying *work, struct image *ret)
{
	const struct copy *copy = &work->copy;

	if (copy->width > 0)
		return image_fit(copy->jpeg, copy->width, copy->limit, &work->withdrawn, ret,
				 &work->error);
	if (copy->limit == 0 || copy->jpeg->size <= copy->limit)
		return 0;
	TRY(image_shrink(copy->jpeg, copy->limit, &work->withdrawn, ret, &work->error));
	return 1;
}

static int run(void *arg)
{
	struct copying *work = arg;
	struct copy *copy = &work->copy;
	struct image changed;

	if (copy->is_stripped) {
		work->failure = "its private data cannot be removed";
		TRY(image_strip(copy->jpeg, &changed.jpeg, &work->error));
		replace(copy, changed.jpeg);
	}
	work->failure = "it cannot be shrunk";
	int r = shrink(work, &changed);
	copy->was_shrunk = r > 0;
	if (copy->was_shrunk)
		replace(copy, changed.jpeg);
	return MIN(r, 0);
}

static void withdraw(void *arg)
{
	((struct copying *)arg)->withdrawn = true;
}

static void copying_clear(void *arg)
{
	blob_unref(((struct copying *)arg)->copy.jpeg);
}

int copy_make(struct task_worker *worker, struct blob *jpeg, struct copy *copy, struct error *error)
{
	CLEANUP(copying_clear) struct copying work = { .copy = *copy };

	work.copy.jpeg = blob_ref(jpeg);
	int r = TASK_CALL(worker, &work, .what = "a copy to send", .run = run, .abort = withdraw,
			  .release = copying_clear);
	if (r == -EINVAL || r == -EFBIG || r == -EBADMSG)
		return FAIL(error, -EBADMSG, "%s: %s", work.failure, work.error.text);
	TRY(r);
	copy->was_shrunk = work.copy.was_shrunk;
	copy->jpeg = TAKE(work.copy.jpeg);
	return 0;
}
