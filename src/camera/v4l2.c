/* A V4L2 camera as tasks see it. Any ioctl may hang, so the stream lives on the worker. It runs
 * only around pictures, which spares power and the USB bus. */
#include <sys/eventfd.h>

#include "camera/rpicam.h"
#include "camera/source.h"
#include "camera/v4l2-stream.h"
#include "task/deadline.h"
#include "task/runtime.h"

/* Beyond the warm-up, how long the stream stays on in case another picture is wanted. */
#define LINGER (3 * SECOND)

/* A USB camera that drops off is back within seconds. These pauses double, and make three. */
#define FIRST_PAUSE ((msec_t)200)
#define LAST_PAUSE ((msec_t)1600)

/* The worker's last job holds the stream, which therefore outlives all the others. */
struct close_job {
	struct job job;
	struct v4l2_stream stream;
};

struct switch_job {
	struct job job;
	struct v4l2_stream *stream;
	bool on;
};

struct grab_job {
	struct image_job base;
	struct v4l2_stream *stream;
	nsec_t asked;
	int abort_fd;
	struct v4l2_choice choice;
	struct error complaint;
};

struct v4l2_camera {
	struct source source;
	struct close_job *closing;
	struct job *switching;
	struct timer idle;
	struct problem glitch; /* what the last picture got over */
};

static struct v4l2_camera *camera_of(struct source *source)
{
	return CONTAINER_OF(source, struct v4l2_camera, source);
}

static int switch_run(struct job *base)
{
	struct switch_job *job = CONTAINER_OF(base, struct switch_job, job);
	struct error left_to_the_grab;

	if (job->on)
		return v4l2_stream_start(job->stream, &left_to_the_grab);
	v4l2_stream_stop(job->stream);
	return 0;
}

static const struct job_type switch_type = { .what = "the camera", .run = switch_run };

/* Declines while the last such job is unfinished, so that none pile up behind a hung driver. */
static bool switch_stream(struct v4l2_camera *camera, bool on)
{
	if (camera->switching && !camera->switching->finished.is_set)
		return false;

	struct switch_job *job = job_new(&switch_type, sizeof(*job));
	if (!job)
		return false;
	job->stream = &camera->closing->stream;
	job->on = on;
	worker_post(camera->source.worker, &job->job);
	job_unref(camera->switching);
	camera->switching = &job->job;
	return true;
}

static void linger(struct v4l2_camera *camera)
{
	timer_start(&camera->idle, nsec_from_msec(camera->source.settings->warmup + LINGER));
}

static void on_idle(struct timer *timer)
{
	struct v4l2_camera *camera = CONTAINER_OF(timer, struct v4l2_camera, idle);

	if (!switch_stream(camera, false))
		linger(camera);
}

static void v4l2_prepare(struct source *source)
{
	switch_stream(camera_of(source), true);
	linger(camera_of(source));
}

static struct grab_job *grab_of(struct job *job)
{
	return CONTAINER_OF(job, struct grab_job, base.job);
}

static int grab_run(struct job *base)
{
	struct grab_job *job = grab_of(base);
	int r = v4l2_stream_grab(job->stream, job->asked, job->abort_fd, &job->base.image,
				 &job->base.error);

	job->choice = job->stream->choice;
	job->complaint = job->stream->complaint;
	return r;
}

static void grab_abort(struct job *job)
{
	eventfd_write(grab_of(job)->abort_fd, 1);
}

static void grab_release(struct job *job)
{
	closep(&grab_of(job)->abort_fd);
	image_job_release(job);
}

static const struct job_type grab_type = {
	.what = "a frame",
	.run = grab_run,
	.abort = grab_abort,
	.release = grab_release,
};

/* A wrong control is no reason to go without pictures. */
static void note_controls(struct source *source, struct error *complaint)
{
	if (!complaint->text[0]) {
		problem_resolve(&source->problem, "Camera %s takes its controls.", source->name);
		return;
	}
	error_about(complaint, -EINVAL, "Camera %s", source->name);
	problem_raise(&source->problem, complaint);
}

static int grab_once(struct source *source, nsec_t asked, struct image *ret, struct error *error)
{
	struct v4l2_camera *camera = camera_of(source);
	CLEANUP(job_unrefp) struct grab_job *job = job_new(&grab_type, sizeof(*job));

	if (!job)
		return -ENOMEM;
	job->stream = &camera->closing->stream;
	job->asked = asked;
	job->abort_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (job->abort_fd < 0)
		return last_error();

	timer_stop(&camera->idle);
	int r = source_run(source, &job->base, ret, error);
	linger(camera);

	if (r >= 0) {
		text_format(source->name, sizeof(source->name), "%s (%s)", job->choice.path,
			    job->choice.card);
		note_controls(source, &job->complaint);
	} else if (r == -ENODEV) {
		text_copy(source->name, sizeof(source->name), source->settings->source);
	}
	return r;
}

static bool may_pass(int failure)
{
	return failure == -ENODEV || failure == -EBUSY || failure == -EIO;
}

static void note_glitch(struct source *source, struct error *glitch)
{
	struct problem *problem = &camera_of(source)->glitch;

	if (!glitch->text[0]) {
		*problem = (struct problem){ 0 };
		return;
	}
	error_about(glitch, -EIO, "Camera %s needed another try", source->name);
	problem_raise(problem, glitch);
}

/* The tries end in time for the last one to succeed, or to name its failure, by the deadline. */
static int v4l2_grab(struct source *source, nsec_t asked, struct image *ret, struct error *error)
{
	msec_t give_up_at = runtime_now_ms() + source->settings->timeout / 2;
	struct error glitch = { 0 };

	int r = grab_once(source, asked, ret, error);
	for (msec_t pause = FIRST_PAUSE;
	     may_pass(r) && pause <= LAST_PAUSE && runtime_now_ms() + pause < give_up_at;
	     pause *= 2) {
		if (!glitch.text[0])
			glitch = *error;
		error->text[0] = '\0';
		TRY(task_sleep_ms(pause, "another try at the camera"));
		r = grab_once(source, asked, ret, error);
	}
	if (r >= 0)
		note_glitch(source, &glitch);
	return r;
}

static int auto_grab(struct source *source, nsec_t asked, struct image *ret, struct error *error)
{
	int r = v4l2_grab(source, asked, ret, error);

	if (r != -ERIBBON)
		return r;
	error->text[0] = '\0';
	text_copy(source->name, sizeof(source->name), "rpicam");
	problem_resolve(&source->problem, "Camera rpicam has no use for V4L2 controls.");
	return rpicam_grab(source, asked, ret, error);
}

static int close_run(struct job *job)
{
	v4l2_stream_stop(&CONTAINER_OF(job, struct close_job, job)->stream);
	return 0;
}

static void close_release(struct job *job)
{
	free(CONTAINER_OF(job, struct close_job, job)->stream.source);
}

static const struct job_type close_type = {
	.what = "the camera",
	.run = close_run,
	.release = close_release,
};

static int v4l2_open(struct source *source)
{
	const struct camera_settings *settings = source->settings;
	CLEANUP(job_unrefp) struct close_job *closing = job_new(&close_type, sizeof(*closing));

	if (!closing)
		return -ENOMEM;
	closing->stream = (struct v4l2_stream){
		.source = strdup(settings->source),
		.wish = { settings->resolution, settings->format },
		.controls = settings->controls,
		.quality = settings->quality,
		.warmup = settings->warmup,
	};
	if (!closing->stream.source)
		return -ENOMEM;
	camera_of(source)->closing = TAKE(closing);
	camera_of(source)->idle.fire = on_idle;
	return 0;
}

static void v4l2_close(struct source *source)
{
	struct v4l2_camera *camera = camera_of(source);

	timer_stop(&camera->idle);
	job_unref(camera->switching);
	worker_post(source->worker, &camera->closing->job);
	job_unref(&camera->closing->job);
}

const struct source_type v4l2_source = {
	.size = sizeof(struct v4l2_camera),
	.open = v4l2_open,
	.close = v4l2_close,
	.warms_up = true,
	.streams = true,
	.prepare = v4l2_prepare,
	.grab = v4l2_grab,
};

const struct source_type auto_source = {
	.size = sizeof(struct v4l2_camera),
	.open = v4l2_open,
	.close = v4l2_close,
	.warms_up = true,
	.streams = true,
	.prepare = v4l2_prepare,
	.grab = auto_grab,
};
