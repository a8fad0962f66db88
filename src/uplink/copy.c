#include "uplink/copy.h"

#include "image/scale.h"
#include "image/strip.h"

struct copying {
	struct copy copy; /* its picture begins as the original */
	atomic_bool withdrawn;
	struct error error;
};

static void replace(struct copy *copy, struct blob *jpeg)
{
	blob_unref(copy->jpeg);
	copy->jpeg = jpeg;
}

static int run(void *arg)
{
	struct copying *work = arg;
	struct copy *copy = &work->copy;
	struct image changed;

	if (copy->is_stripped) {
		TRY(image_strip(copy->jpeg, &changed.jpeg, &work->error));
		replace(copy, changed.jpeg);
	}
	copy->was_shrunk = copy->limit > 0 && copy->jpeg->size > copy->limit;
	if (copy->was_shrunk) {
		TRY(image_shrink(copy->jpeg, copy->limit, &work->withdrawn, &changed,
				 &work->error));
		replace(copy, changed.jpeg);
	}
	return 0;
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
		return FAIL(error, -EBADMSG, "%s: %s",
			    work.copy.was_shrunk ? "it cannot be shrunk"
						 : "its private data cannot be removed",
			    work.error.text);
	TRY(r);
	copy->was_shrunk = work.copy.was_shrunk;
	copy->jpeg = TAKE(work.copy.jpeg);
	return 0;
}
