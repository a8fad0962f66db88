#include "camera/frozen.h"

#include "image/inspect.h"

#define FRAMES_MAX 10

/* The loop has no time to read all of a frame. Any change moves the coded data that follows it. */
#define SAMPLES 256
#define SAMPLE_SIZE 16

static uint32_t checksum_of(const struct blob *jpeg)
{
	uint32_t sum = checksum_add(CHECKSUM_START, &jpeg->size, sizeof(jpeg->size));
	size_t step = MAX(jpeg->size / SAMPLES, SAMPLE_SIZE);

	/* A frozen camera may still put the time into the first segments. */
	for (size_t end = jpeg->size; end >= jpeg->size / 4 + step; end -= step)
		sum = checksum_add(sum, jpeg->data + end - SAMPLE_SIZE, SAMPLE_SIZE);
	return sum;
}

static int judge_flatness(void *jpeg)
{
	return inspect_is_flat(*(struct blob **)jpeg);
}

static void release(void *jpeg)
{
	blob_unrefp(jpeg);
}

int source_is_flat(struct source *source, struct blob *jpeg)
{
	CLEANUP(blob_unrefp) struct blob *held = blob_ref(jpeg);

	return task_call(source->worker,
			 &(struct task_job){ "the picture's check", judge_flatness, &held,
					     sizeof(struct blob *), .release = release });
}

int frozen_observe(struct frozen *frozen, struct source *source, struct blob *jpeg)
{
	uint32_t checksum = checksum_of(jpeg);
	struct error cause;

	if (checksum != frozen->checksum) {
		frozen->checksum = checksum;
		frozen->count = 0;
		problem_resolve(&frozen->problem, "Camera %s gives new frames again.",
				source->name);
	}
	if (frozen->count > FRAMES_MAX || ++frozen->count != FRAMES_MAX)
		return 0;

	int r = source_is_flat(source, jpeg);
	/* The next frame gets the check that this one could not. */
	frozen->count -= r < 0;
	if (r != 0)
		return r == -ECANCELED ? r : 0;
	FAIL(&cause, 0,
	     "Camera %s: its last %d frames are identical, so it may have frozen. Restart it, and "
	     "check any proxy or cache on the way.",
	     source->name, FRAMES_MAX);
	problem_raise(&frozen->problem, &cause);
	return 0;
}
