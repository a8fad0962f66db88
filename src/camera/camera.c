/* A grab asks the camera's stream if that is open, and otherwise the source. It asks again after a
 * damaged frame, all under one deadline, and names the likeliest cause when that has passed. */
#include "camera/camera.h"

#include "base/backoff.h"
#include "base/log.h"
#include "camera/source.h"
#include "net/url.h"

/* Opening a USB camera and starting its stream takes up to about this long. */
#define START_TIME 500

/* The pause between two attempts at one picture. */
#define FIRST_PAUSE 20
#define LONGEST_PAUSE SECOND

/* This many identical frames in a row mean a camera that has hung, or that is behind a cache. */
#define FROZEN_FRAMES 10

/* A frame's checksum covers only samples, since the loop has no time to read all of it. That is
 * enough because any change moves the coded data that follows. */
#define SAMPLES 256
#define SAMPLE_SIZE 16

struct camera {
	struct source *source;
	uint32_t checksum; /* of the last frame */
	unsigned repeats;  /* frames in a row with that checksum */
	struct problem frozen;
};

static const struct source_type *type_for(const char *source)
{
	if (text_equal(source, "command"))
		return &command_source;
	if (text_equal(source, "rpicam"))
		return &rpicam_source;
	if (text_equal(source, "pattern"))
		return &pattern_source;
	if (url_is_rtsp(source))
		return &rtsp_source;
	return url_is_http(source) ? &http_source : &v4l2_source;
}

int camera_new(const struct camera_settings *settings, struct camera **ret)
{
	const struct source_type *type = type_for(settings->source);
	CLEANUP(freep) struct camera *camera = calloc(1, sizeof(*camera));
	CLEANUP(freep) struct source *source = calloc(1, type->size);
	CLEANUP(task_worker_freep) struct task_worker *worker = NULL;

	if (!camera || !source)
		return -ENOMEM;
	TRY(task_worker_new("camd-camera", &worker));
	*source = (struct source){ .type = type, .settings = settings, .worker = worker };
	text_copy(source->name, sizeof(source->name), settings->source);
	if (type->open)
		TRY(type->open(source));

	source->worker = TAKE(worker);
	camera->source = TAKE(source);
	*ret = TAKE(camera);
	return 0;
}

void camera_free(struct camera *camera)
{
	if (!camera)
		return;
	if (camera->source->type->close)
		camera->source->type->close(camera->source);
	task_worker_free(camera->source->worker);
	task_worker_free(camera->source->checker);
	free(camera->source);
	free(camera);
}

/* The attempts at one picture. */
struct attempts {
	struct error cause; /* of the last attempt that failed, or empty */
	bool was_damaged;
	nsec_t began; /* the attempt under way, or 0 */
};

static int grab_whole_frame(struct camera *camera, struct attempts *attempts, struct image *ret,
			    struct error *error)
{
	struct source *source = camera->source;
	struct backoff backoff = { FIRST_PAUSE, .cap = LONGEST_PAUSE };
	msec_t asked = task_now_ms();

	source->asked = clock_monotonic();
	for (;;) {
		struct error cause = { 0 };

		source->retry_after = 0;
		attempts->began = clock_monotonic();
		int r = stream_grab(source, asked, ret, &cause);
		if (r == -ENOSTR)
			r = source->type->grab(source, ret, &cause);
		if (r != -ECANCELED)
			attempts->began = 0;
		if (r != -EBADMSG && r != -ENOTREADY) {
			*error = cause;
			return r;
		}
		attempts->cause = cause;
		attempts->was_damaged = r == -EBADMSG;
		source->damaged += attempts->was_damaged;
		log_debug("Camera %s: %s Asking again.", source->name, cause.text);
		if (source->type->stays_on || source->stream.sink)
			backoff_reset(&backoff);
		msec_t pause = backoff_next(&backoff);
		TRY(task_sleep_ms(
			MAX(pause, MIN(source->retry_after, source->settings->timeout / 2)),
			"another frame"));
	}
}

static int grab_in_time(struct camera *camera, struct image *ret, struct error *error)
{
	msec_t limit = source_time_limit(camera->source);
	struct attempts attempts = { 0 };

	camera->source->timeout.restart_to = limit;
	int r = WAIT_WITHIN(&camera->source->timeout.deadline, limit,
			    grab_whole_frame(camera, &attempts, ret, error));
	if (r != -ETIME)
		return r;

	/* If the last attempt took most of the time, the cause is the camera's silence. */
	bool has_hung = attempts.began &&
			clock_monotonic() - attempts.began > nsec_from_msec(limit) / 4 * 3;
	if (attempts.was_damaged && !has_hung)
		return source_only_damaged(camera->source, error);
	if (attempts.cause.text[0] && !has_hung)
		return FAIL(error, -ETIMEDOUT, "%s", attempts.cause.text);
	return source_kept_silent(camera->source, error);
}

int camera_grab(struct camera *camera, struct image *ret, struct error *error)
{
	CLEANUP(image_clear) struct image image = { 0 };

	camera->source->last_stderr = (struct quote){ 0 };
	int r = grab_in_time(camera, &image, error);
	if (r == -ECANCELED)
		return r;
	if (r == -ETIMEDOUT)
		source_append_stderr(camera->source, error);
	TRY(error_about(error, r, "Camera %s", camera->source->name));

	*ret = image_take(&image);
	return 0;
}

static uint32_t checksum_of(const struct blob *jpeg)
{
	uint32_t sum = checksum_add(CHECKSUM_START, &jpeg->size, sizeof(jpeg->size));
	size_t step = MAX(jpeg->size / SAMPLES, SAMPLE_SIZE);

	/* A frozen camera may still put the time into the first segments. */
	for (size_t end = jpeg->size; end >= jpeg->size / 4 + step; end -= step)
		sum = checksum_add(sum, jpeg->data + end - SAMPLE_SIZE, SAMPLE_SIZE);
	return sum;
}

int camera_compare(struct camera *camera, const struct image *image)
{
	const char *name = camera->source->name;
	uint32_t checksum = checksum_of(image->jpeg);
	struct error cause;

	if (checksum != camera->checksum) {
		camera->checksum = checksum;
		camera->repeats = 0;
		problem_resolve(&camera->frozen, "Camera %s gives new frames again.", name);
	}
	if (camera->repeats > FROZEN_FRAMES || ++camera->repeats != FROZEN_FRAMES)
		return 0;

	int r = source_is_flat(camera->source, image->jpeg);
	/* If the check has failed, the next frame is checked. */
	camera->repeats -= r < 0;
	if (r != 0)
		return r == -ECANCELED ? r : 0;
	FAIL(&cause, 0,
	     "Camera %s: its last %d frames are identical, so it may have frozen. Restart it, and "
	     "check any proxy or cache on the way.",
	     name, FROZEN_FRAMES);
	problem_raise(&camera->frozen, &cause);
	return 0;
}

int camera_discard(struct camera *camera, msec_t spent, struct error *error)
{
	const struct source *source = camera->source;

	camera_count_damaged(camera);
	if (spent >= source->settings->timeout)
		return error_about(error, source_only_damaged(source, error), "Camera %s",
				   source->name);
	*error = (struct error){ 0 };
	return task_sleep_ms(MIN(MAX(spent, FIRST_PAUSE), LONGEST_PAUSE), "another frame");
}

void camera_count_damaged(struct camera *camera)
{
	camera->source->damaged++;
}

bool camera_can_stream(const struct camera *camera)
{
	return camera->source->type->stream && stream_is_worth_a_try(&camera->source->stream);
}

int camera_stream(struct camera *camera, struct frame_sink *sink)
{
	return stream_run(camera->source, sink);
}

static int do_nothing(void *arg)
{
	(void)arg;
	return 0;
}

/* The worker takes its calls in order. */
int camera_await_release(struct camera *camera)
{
	int r = WAIT_FOR_MS(3 * CHILD_GRACE,
			    TASK_CALL(camera->source->worker, &(char){ 0 },
				      .what = "the camera to be free", .run = do_nothing));

	return r == -ECANCELED ? r : 0;
}

void camera_rest(struct camera *camera)
{
	camera->source->stream.refusal = (struct problem){ 0 };
}

msec_t camera_lead_time(const struct camera *camera)
{
	return camera->source->type->prepare ? camera->source->settings->warmup + START_TIME : 0;
}

void camera_prepare(struct camera *camera)
{
	if (camera->source->type->prepare && !camera->source->stream.sink)
		camera->source->type->prepare(camera->source);
}

struct camera_status camera_status(const struct camera *camera)
{
	const struct source *source = camera->source;
	const char *problem = problem_text(&camera->frozen) ?: problem_text(&source->problem);

	return (struct camera_status){
		.name = source->name,
		.damaged = source->damaged,
		.problem = problem ?: problem_text(&source->stream.refusal),
	};
}
