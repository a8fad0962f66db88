#include "uplink/copy.h"

#include "image/scale.h"
#include "image/strip.h"

struct copying {
	struct job job;
	struct copy copy; /* its picture begins as the original */
	atomic_bool withdrawn;
	struct error error;
};

static struct copying *copying_of(struct job *job)
{
	return CONTAINER_OF(job, struct copying, job);
}

static void replace(struct copy *copy, struct blob *jpeg)
{
	blob_unref(copy->jpeg);
	copy->jpeg = jpeg;
}

static int run(struct job *job)
{
	struct copying *work = copying_of(job);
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

static void withdraw(struct job *job)
{
	copying_of(job)->withdrawn = true;
}

static void release(struct job *job)
{
	blob_unref(copying_of(job)->copy.jpeg);
}

static const struct job_type copy_type = {
	.what = "a copy to send",
	.run = run,
	.abort = withdraw,
	.release = release,
};

int copy_make(struct worker *worker, struct blob *jpeg, struct copy *copy, struct error *error)
{
	CLEANUP(job_unrefp) struct copying *work = job_new(&copy_type, sizeof(*work));

	if (!work)
		return -ENOMEM;
	work->copy = *copy;
	work->copy.jpeg = blob_ref(jpeg);
	int r = worker_run(worker, &work->job);
	if (r == -EINVAL || r == -EFBIG || r == -EBADMSG)
		return FAIL(error, -EBADMSG, "%s: %s",
			    work->copy.was_shrunk ? "it cannot be shrunk"
						  : "its private data cannot be removed",
			    work->error.text);
	TRY(r);
	copy->was_shrunk = work->copy.was_shrunk;
	copy->jpeg = TAKE(work->copy.jpeg);
	return 0;
}
