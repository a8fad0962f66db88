/* A V4L2 camera as tasks see it, down to the ioctls. */
#include <limits.h>
#include <sys/stat.h>

#include "base/tasks.h"
#include "camera/camera.h"
#include "support/fake-clock.h"
#include "support/fake-v4l2.h"
#include "support/in-task.h"
#include "support/jpeg.h"

#define WARMUP (2 * SECOND)
#define TIMEOUT (10 * SECOND)

#define camera_test(test) cmocka_unit_test_setup_teardown(test, enter, leave)

static const enum stamp stamps[] = { STAMP_AT_START, STAMP_AT_END, STAMP_NONE, STAMP_WRONG_CLOCK };

static char automatic[] = "auto";
static struct camera_settings settings;
static struct camera *camera;

struct grab {
	struct image image;
	struct error error;
};

static void grab_clear(struct grab *grab)
{
	image_clear(&grab->image);
}

static int run_grab(void *arg)
{
	struct grab *grab = arg;

	return camera_grab(camera, &grab->image, &grab->error);
}

static struct image take(void)
{
	struct grab grab = { 0 };

	assert_that(run_grab(&grab) == 0, "%s", grab.error.text);
	return grab.image;
}

/* Takes a picture, and returns how long after the request its exposure began. */
static nsec_t take_and_time(const struct fake_camera *device)
{
	nsec_t asked = clock_monotonic();
	CLEANUP(image_clear) struct image image = take();

	return fake_camera_exposure(device, &image) - asked;
}

static void assert_grab_fails(int code, const char *words)
{
	struct grab grab = { 0 };

	assert_fails(run_grab(&grab), code);
	assert_contains(grab.error.text, words);
	assert_null(grab.image.jpeg);
}

/* Lets the camera's thread finish: the virtual clock stands still until it has. */
static void settle(void)
{
	assert_ok(task_sleep_ms(1, "the camera's thread"));
}

static int enter(void **state)
{
	fake_v4l2_enter(state);
	settings = (struct camera_settings){
		.source = automatic,
		.quality = 100,
		.timeout = TIMEOUT,
		.warmup = WARMUP,
	};
	return camera_new(&settings, &camera);
}

static int leave(void **state)
{
	camera_free(TAKE(camera));
	assert_ok(task_wait_idle());
	return fake_v4l2_leave(state);
}

static struct fake_camera *plug_webcam(unsigned number)
{
	return fake_camera_plug(number, WEBCAM(MJPEG(64, 48)));
}

TEST(a_jpeg_frame_is_passed_through_with_tables_and_without_padding)
{
	const struct fake_camera *device = plug_webcam(0);
	CLEANUP(image_clear) struct image image = take();
	CLEANUP(pixels_clear) struct pixels pixels = jpeg_decode(image.jpeg);
	CLEANUP(blob_unrefp) struct blob *original = fake_camera_jpeg(device, pixels.rgb[0]);

	assert_int_equal(image.jpeg->size, original->size);
	assert_memory_equal(image.jpeg->data, original->data, original->size);
	assert_int_equal(image.size.width, 64);
	assert_contains(camera_status(camera).name, "dev/video0 (Fake?cam)");
}

TEST(a_yuyv_frame_is_encoded_by_the_drivers_stride_and_range)
{
	static const struct {
		enum v4l2_colorspace colorspace;
		enum v4l2_quantization quantization;
		bool is_full;
	} cases[] = {
		{ V4L2_COLORSPACE_SRGB, V4L2_QUANTIZATION_DEFAULT, false },
		{ V4L2_COLORSPACE_SRGB, V4L2_QUANTIZATION_FULL_RANGE, true },
		{ V4L2_COLORSPACE_JPEG, V4L2_QUANTIZATION_DEFAULT, true },
		{ V4L2_COLORSPACE_JPEG, V4L2_QUANTIZATION_LIM_RANGE, false },
	};
	struct fake_camera *device = fake_camera_plug(0, WEBCAM(YUYV(50, 30)));

	device->row_padding = 28;
	FOR_EACH_CASE (each, cases) {
		device->colorspace = each->colorspace;
		device->quantization = each->quantization;
		CLEANUP(image_clear) struct image image = take();
		CLEANUP(pixels_clear) struct pixels pixels = jpeg_decode(image.jpeg);
		nsec_t shade = (clock_monotonic() - device->streaming_since) / FRAME_TIME - 2;
		nsec_t grey = each->is_full ? shade : (shade - 16) * 255 / 219;

		assert_int_equal(pixels.size.height, 30);
		for (size_t i = 0; i < (size_t)3 * 50 * 30; i++)
			assert_in_range(pixels.rgb[i], grey, grey + 1);
		assert_ok(task_wait_idle());
	}
}

TEST(a_driver_with_only_the_multi_planar_interface_gives_fresh_pictures)
{
	struct fake_camera *device = plug_webcam(0);

	device->capabilities = V4L2_CAP_VIDEO_CAPTURE_MPLANE | V4L2_CAP_STREAMING;
	take_and_time(device);
	assert_in_range(take_and_time(device), 0, FRAME_TIME);
	CLEANUP(image_clear) struct image image = take();
	assert_int_equal(image.size.width, 64);
}

TEST(the_first_picture_waits_for_the_warm_up_and_no_longer)
{
	struct fake_camera *device = plug_webcam(0);

	FOR_EACH_CASE (stamp, stamps) {
		device->stamp = *stamp;
		assert_in_range(take_and_time(device), nsec_from_msec(WARMUP),
				nsec_from_msec(WARMUP) + FRAME_TIME);
		assert_ok(task_wait_idle());
	}
}

TEST(a_camera_that_was_prepared_is_warm_when_the_picture_is_due)
{
	const struct fake_camera *device = plug_webcam(0);

	camera_prepare(camera);
	assert_ok(task_sleep_ms(camera_lead_time(camera), "the picture's time"));
	fake_clock_advance(nsec_from_msec(camera_lead_time(camera)));
	assert_in_range(take_and_time(device), 0, FRAME_TIME);
	assert_int_equal(device->opens, 1);
}

TEST(a_picture_is_the_first_exposed_after_the_request_whatever_has_queued_up)
{
	struct fake_camera *device = plug_webcam(0);

	take_and_time(device);
	FOR_EACH_CASE (stamp, stamps)
		for (nsec_t pause = 0; pause < 8 * FRAME_TIME; pause += FRAME_TIME * 3 / 10) {
			device->stamp = *stamp;
			fake_clock_advance(pause);
			assert_in_range(take_and_time(device), 0, FRAME_TIME);
		}
	assert_int_equal(device->opens, 1);
}

TEST(the_stream_stops_when_no_more_pictures_are_wanted)
{
	const struct fake_camera *device = plug_webcam(0);

	take_and_time(device);
	settle();
	assert_true(device->is_open);
	assert_ok(task_sleep_ms(10 * SECOND, "quiet"));
	assert_false(device->is_open);
	assert_true(take_and_time(device) >= nsec_from_msec(WARMUP));
}

static void assert_damage_is_passed_over(struct fake_camera *device, enum damage damage)
{
	uint64_t before = camera_status(camera).damaged;

	/* The first of them is stale, and is not looked at. */
	device->damage = damage;
	device->damaged_frames = 4;
	take_and_time(device);
	assert_int_equal(device->damaged_frames, 0);
	assert_int_equal(camera_status(camera).damaged - before, 3);
	assert_int_equal(device->opens, 1);
}

TEST(damaged_jpeg_frames_are_counted_and_another_is_taken)
{
	struct fake_camera *device = plug_webcam(0);

	take_and_time(device);
	assert_damage_is_passed_over(device, DAMAGE_CUT_SHORT);
	assert_damage_is_passed_over(device, DAMAGE_FLAGGED);
	assert_damage_is_passed_over(device, DAMAGE_ZEROED);
}

TEST(damaged_yuyv_frames_are_counted_and_another_is_taken)
{
	struct fake_camera *device = fake_camera_plug(0, WEBCAM(YUYV(64, 48)));

	take_and_time(device);
	assert_damage_is_passed_over(device, DAMAGE_CUT_SHORT);
	assert_damage_is_passed_over(device, DAMAGE_FLAGGED);
}

TEST(a_camera_that_sends_only_damaged_frames_gives_no_picture)
{
	settings.timeout = 100;
	plug_webcam(0)->damaged_frames = UINT_MAX;
	assert_grab_fails(ETIMEDOUT, "only damaged frames");
}

TEST(a_busy_camera_is_named_and_works_once_it_is_free)
{
	struct fake_camera *device = plug_webcam(0);

	device->failing_request = VIDIOC_S_FMT;
	device->failure = EBUSY;
	assert_grab_fails(EBUSY, "Camera auto: it is busy. Stop the other program");
	device->failing_request = 0;
	assert_true(take_and_time(device) >= 0);
}

/* A driver may answer with any code, even one that means something else to camd. */
TEST(a_failure_of_any_request_is_reported_as_one_and_closes_the_device)
{
	static const unsigned long requests[] = {
		VIDIOC_QUERYCAP, VIDIOC_S_FMT, VIDIOC_G_FMT,	VIDIOC_REQBUFS,
		VIDIOC_QUERYBUF, VIDIOC_QBUF,  VIDIOC_STREAMON, VIDIOC_DQBUF,
	};
	static const int codes[] = { EIO, ENOSPC, ECANCELED, ETIME, EBADMSG };
	struct fake_camera *device = plug_webcam(0);

	FOR_EACH_CASE (request, requests)
		FOR_EACH_CASE (code, codes) {
			device->failing_request = *request;
			device->failure = *code;
			assert_grab_fails(EIO, strerror(*code));
			assert_false(device->is_open);
		}
}

TEST(a_camera_that_is_unplugged_is_closed_at_once_and_found_under_a_new_number)
{
	assert_grab_fails(ENODEV, "no camera was found");

	struct fake_camera *device = plug_webcam(0);
	take_and_time(device);
	fake_camera_unplug(device);
	assert_grab_fails(ENODEV, "Camera auto:");
	assert_false(device->is_open);

	assert_true(take_and_time(plug_webcam(2)) >= nsec_from_msec(WARMUP));
	assert_contains(camera_status(camera).name, "dev/video2");
}

TEST(a_camera_that_came_back_between_two_pictures_costs_neither)
{
	struct fake_camera *device = plug_webcam(0);

	take_and_time(device);
	fake_camera_unplug(device);
	assert_true(take_and_time(plug_webcam(2)) >= nsec_from_msec(WARMUP));
	assert_false(device->is_open);
}

TEST(a_stream_that_broke_down_between_two_pictures_is_started_again)
{
	struct fake_camera *device = plug_webcam(0);

	take_and_time(device);
	device->broken = true;
	assert_true(take_and_time(device) >= nsec_from_msec(WARMUP));
	assert_int_equal(device->opens, 2);
}

TEST(a_camera_that_returns_within_seconds_costs_no_picture)
{
	CLEANUP(grab_clear) struct grab grab = { 0 };
	CLEANUP(task_unrefp) struct task *task = spawn(run_grab, &grab);

	assert_ok(task_sleep_ms(2 * SECOND, "the USB bus"));
	struct fake_camera *device = plug_webcam(1);
	assert_ok(task_join(task));
	assert_int_equal(device->opens, 1);
}

TEST(the_tries_back_off_and_leave_time_to_name_the_cause)
{
	struct fake_camera *device = plug_webcam(0);
	msec_t began = task_now_ms();

	device->failing_request = VIDIOC_S_FMT;
	device->failure = EBUSY;
	assert_grab_fails(EBUSY, "busy");
	assert_int_equal(device->opens, 5);
	assert_int_equal(task_now_ms() - began, 3 * SECOND);

	settings.timeout = 500;
	assert_grab_fails(EBUSY, "busy");
	assert_int_equal(device->opens, 7);
}

/* `list` has names and values in turn. */
static void use_controls(const char *const *list)
{
	struct error error;

	camera_free(TAKE(camera));
	assert_ok(task_wait_idle());
	settings.controls.count = 0;
	for (; *list; list += 2)
		assert_ok(controls_put(&settings.controls, list[0], list[1], &error));
	assert_ok(camera_new(&settings, &camera));
}

TEST(controls_are_set_modes_first_and_again_after_a_replug)
{
	const int64_t expected[FAKE_CONTROL_END] = { 0, -10, 1, 300, 1, 3, 5000000000 };

	use_controls((const char *[]){ "exposure_time_absolute", "0300", "Auto-Exposure",
				       "Manual Mode", "brightness", "-10",
				       "white_balance_automatic", "On", "iso_sensitivity", "3",
				       "duration", "5000000000", NULL });
	for (unsigned number = 0; number < 2; number++) {
		struct fake_camera *device = plug_webcam(number);

		take_and_time(device);
		assert_memory_equal(device->controls, expected, sizeof(expected));
		assert_null(camera_status(camera).problem);
		fake_camera_unplug(device);
	}
}

TEST(controls_that_an_earlier_profile_set_go_back_to_their_defaults)
{
	struct fake_camera *device = plug_webcam(0);

	use_controls((const char *[]){ "auto_exposure", "1", "exposure_time_absolute", "300",
				       "brightness", "5", "zoom", "1", NULL });
	take_and_time(device);

	struct controls night = settings.controls;
	use_controls((const char *[]){ "brightness", "7", NULL });
	assert_ok(controls_undo(&settings.controls, &night));
	camera_free(camera);
	assert_ok(camera_new(&settings, &camera));
	take_and_time(device);
	assert_int_equal(device->controls[FAKE_EXPOSURE_MODE], 3);
	assert_int_equal(device->controls[FAKE_EXPOSURE_TIME], 156);
	assert_int_equal(device->controls[FAKE_BRIGHTNESS], 7);
	assert_null(camera_status(camera).problem);
}

TEST(a_wrong_control_is_named_and_stops_neither_pictures_nor_other_controls)
{
	static const char *const cases[][3] = {
		{ "brigthness", "1",
		  "control.brigthness = 1: it has no such control; did you mean brightness?" },
		{ "zoom", "1", "v4l2-ctl --list-ctrls shows them" },
		{ "brightness", "65", "from -64 to 64" },
		{ "brightness", "50%", "from -64 to 64" },
		{ "auto_exposure", "2", "one of 1 (manual_mode), 3 (aperture_priority_mode)." },
		{ "exposure_time_absolute", "5", "it is inactive" },
		{ "iso_sensitivity", "100", "one of 1 (100), 3 (300)." },
		{ "temperature", "5", "it can only be read" },
		{ "trigger", "1", "only numbers, switches and menus" },
	};
	struct fake_camera *device = plug_webcam(0);

	FOR_EACH_CASE (each, cases) {
		device->controls[FAKE_WHITE_BALANCE] = 0;
		use_controls((const char *[]){ (*each)[0], (*each)[1], "white_balance_automatic",
					       "1", NULL });
		take_and_time(device);
		assert_contains(camera_status(camera).problem ?: "", (*each)[2]);
		assert_int_equal(device->controls[FAKE_WHITE_BALANCE], 1);
		assert_int_equal(device->controls[FAKE_BRIGHTNESS], 0);
	}
}

TEST(a_control_that_the_camera_refuses_is_a_problem_until_it_is_taken)
{
	struct fake_camera *device = plug_webcam(0);

	use_controls((const char *[]){ "brightness", "0x10", NULL });
	device->failing_request = VIDIOC_S_EXT_CTRLS;
	device->failure = EPIPE;
	take_and_time(device);
	assert_contains(camera_status(camera).problem ?: "", "refuses it: Broken pipe");

	device->failing_request = 0;
	assert_ok(task_wait_idle());
	take_and_time(device);
	assert_null(camera_status(camera).problem);
	assert_int_equal(device->controls[FAKE_BRIGHTNESS], 16);
}

TEST(auto_takes_a_ribbon_camera_through_rpicam_still)
{
	CLEANUP(blob_unrefp) struct blob *jpeg = jpeg_make((struct recipe){ .size = { 24, 16 } });
	CLEANUP(fclosep) FILE *file = fopen(scratch_path("rpicam-still.jpg").text, "we");

	assert_true(fwrite(jpeg->data, jpeg->size, 1, file) == 1 && fflush(file) == 0);
	setenv("PATH", scratch_path(".").text, 1);
	fake_camera_plug(0, WEBCAM(YUYV(64, 48)))->driver = "rp1-cfe";
	assert_grab_fails(ENOENT, "Camera rpicam: a ribbon camera needs rpicam-still. Install");

	scratch_write("rpicam-still", "#!/bin/sh\nexec /bin/cat \"$0.jpg\"\n");
	assert_ok(chmod(scratch_path("rpicam-still").text, 0700));
	CLEANUP(image_clear) struct image image = take();
	assert_int_equal(image.size.width, 24);
}

static struct task *begin_stalled_grab(struct fake_camera *device, struct grab *grab)
{
	struct task *task = spawn(run_grab, grab);

	device->stalled = true;
	assert_ok(task_wait_fd(fake_v4l2_stall_fd(), TASK_READABLE, "the stall"));
	return task;
}

TEST(a_cancel_ends_a_grab_and_leaves_the_stream_on_for_the_next)
{
	struct fake_camera *device = plug_webcam(0);
	struct grab grab = { 0 };
	CLEANUP(task_unrefp) struct task *task = begin_stalled_grab(device, &grab);

	task_cancel(task);
	assert_fails(task_join(task), ECANCELED);
	settle();
	assert_true(device->is_open);
	device->stalled = false;
	assert_true(take_and_time(device) >= 0);
}

TEST(a_cancel_ends_a_stalled_grab_and_the_camera_is_restarted)
{
	struct fake_camera *device = plug_webcam(0);
	struct grab grab = { 0 };
	CLEANUP(task_unrefp) struct task *task = begin_stalled_grab(device, &grab);

	fake_clock_advance(3 * NSEC_PER_SEC);
	task_cancel(task);
	assert_fails(task_join(task), ECANCELED);
	settle();
	assert_false(device->is_open);
	device->stalled = false;
	assert_true(take_and_time(device) >= 0);
}

/* The virtual clock would stand still for the stalled thread, so this runs on the fake one. */
TEST(a_stalled_grab_ends_at_its_deadline)
{
	struct grab grab = { 0 };
	CLEANUP(task_unrefp) struct task *task = begin_stalled_grab(plug_webcam(0), &grab);

	fake_clock_advance(nsec_from_msec(WARMUP + TIMEOUT));
	assert_fails(task_join(task), ETIMEDOUT);
	assert_contains(grab.error.text, "no picture within 10s");
}

/* Wants a frame at a time, until it has had `count`. */
struct viewer {
	struct frame_sink sink;
	unsigned count;
	struct camera_frame last;
	struct task_event done;
	struct task *task;
};

static void view(struct frame_sink *sink, const struct camera_frame *frame)
{
	struct viewer *viewer = CONTAINER_OF(sink, struct viewer, sink);

	if (viewer->count == 0)
		return;
	camera_frame_clear(&viewer->last);
	viewer->last = camera_frame_share(frame);
	sink->due = --viewer->count > 0 ? task_now_ms() + SECOND : FOREVER;
	if (viewer->count == 0)
		task_event_set(&viewer->done);
}

static int run_stream(void *arg)
{
	return camera_stream(camera, &((struct viewer *)arg)->sink);
}

static void viewer_start(struct viewer *viewer, unsigned count)
{
	*viewer = (struct viewer){ { view, .period = SECOND }, .count = count };
	viewer->task = spawn(run_stream, viewer);
	assert_ok(task_event_wait(&viewer->done, "the frames"));
}

static void viewer_stop(struct viewer *viewer)
{
	task_end(viewer->task);
	camera_frame_clear(&viewer->last);
}

TEST(a_stream_stays_on_and_its_pictures_are_fresh)
{
	struct fake_camera *device = plug_webcam(0);
	CLEANUP(viewer_stop) struct viewer viewer;

	viewer_start(&viewer, 20);
	FOR_EACH_CASE (stamp, stamps) {
		assert_ok(task_sleep_ms(MINUTE, "the next picture"));
		device->stamp = *stamp;
		fake_clock_advance(10 * FRAME_TIME + FRAME_TIME / 3);
		assert_in_range(take_and_time(device), 0, 3 * FRAME_TIME);
	}
	assert_int_equal(device->opens, 1);
	assert_false(task_has_ended(viewer.task));
}

TEST(a_streams_frame_is_warm_and_kept_as_it_came_with_no_room_to_spare)
{
	struct fake_camera *device = fake_camera_plug(0, WEBCAM(YUYV(64, 48)));
	CLEANUP(task_worker_freep) struct task_worker *worker = NULL;
	CLEANUP(image_clear) struct image image = { 0 };
	CLEANUP(viewer_stop) struct viewer viewer;

	device->row_padding = 32;
	device->quantization = V4L2_QUANTIZATION_FULL_RANGE;
	viewer_start(&viewer, 1);
	assert_int_equal(viewer.last.bytes->capacity, 64 * 48 * 2);
	assert_ok(task_worker_new("test", &worker));
	assert_ok(camera_frame_to_image(&viewer.last, worker, &image, &(struct error){ 0 }));
	assert_in_range(fake_camera_exposure(device, &image) - device->streaming_since,
			nsec_from_msec(WARMUP), nsec_from_msec(WARMUP) + 3 * FRAME_TIME);
}

TEST(a_stream_passes_over_damage_and_ends_with_its_camera)
{
	struct fake_camera *device = plug_webcam(0);
	CLEANUP(viewer_stop) struct viewer viewer;

	device->damaged_frames = 30;
	viewer_start(&viewer, 2);
	assert_in_range(camera_status(camera).damaged, 1, 10);
	assert_true(jpeg_find(viewer.last.bytes, MARKER_DHT) < viewer.last.bytes->size);
	assert_int_equal(viewer.last.bytes->capacity, viewer.last.bytes->size);

	fake_camera_unplug(device);
	assert_grab_fails(ENODEV, "Camera auto");
	assert_true(task_has_ended(viewer.task));
}

TEST(auto_streams_from_a_ribbon_camera_once_it_has_seen_a_still)
{
	CLEANUP(blob_unrefp) struct blob *jpeg = jpeg_make((struct recipe){ .size = { 24, 16 } });
	CLEANUP(viewer_stop) struct viewer viewer = { .sink.take = view };

	scratch_write_bytes("frame", jpeg->data, jpeg->size);
	scratch_write("rpicam-still", "#!/bin/sh\n[ $1 != --list-cameras ] && exec /bin/cat frame\n"
				      "echo '0 : imx219 [30.00 fps - ]'");
	scratch_write("rpicam-vid", "#!/bin/sh\nwhile :; do /bin/cat frame; done");
	assert_ok(chmod("rpicam-still", 0700) | chmod("rpicam-vid", 0700));
	setenv("PATH", scratch_path(".").text, 1);
	settings.warmup = 0;
	fake_camera_plug(0, WEBCAM(YUYV(64, 48)))->driver = "rp1-cfe";

	assert_ok(camera_stream(camera, &viewer.sink));
	assert_false(camera_can_stream(camera));
	CLEANUP(image_clear) struct image image = take();
	assert_true(camera_can_stream(camera));
	viewer_start(&viewer, 1);
	assert_true(viewer.sink.is_paced);
	assert_int_equal(viewer.last.bytes->size, jpeg->size);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		camera_test(a_jpeg_frame_is_passed_through_with_tables_and_without_padding),
		camera_test(a_yuyv_frame_is_encoded_by_the_drivers_stride_and_range),
		camera_test(a_driver_with_only_the_multi_planar_interface_gives_fresh_pictures),
		camera_test(the_first_picture_waits_for_the_warm_up_and_no_longer),
		camera_test(a_camera_that_was_prepared_is_warm_when_the_picture_is_due),
		camera_test(
			a_picture_is_the_first_exposed_after_the_request_whatever_has_queued_up),
		camera_test(the_stream_stops_when_no_more_pictures_are_wanted),
		camera_test(damaged_jpeg_frames_are_counted_and_another_is_taken),
		camera_test(damaged_yuyv_frames_are_counted_and_another_is_taken),
		camera_test(a_camera_that_sends_only_damaged_frames_gives_no_picture),
		camera_test(a_busy_camera_is_named_and_works_once_it_is_free),
		camera_test(a_failure_of_any_request_is_reported_as_one_and_closes_the_device),
		camera_test(
			a_camera_that_is_unplugged_is_closed_at_once_and_found_under_a_new_number),
		camera_test(a_camera_that_came_back_between_two_pictures_costs_neither),
		camera_test(a_stream_that_broke_down_between_two_pictures_is_started_again),
		camera_test(a_camera_that_returns_within_seconds_costs_no_picture),
		camera_test(the_tries_back_off_and_leave_time_to_name_the_cause),
		camera_test(controls_are_set_modes_first_and_again_after_a_replug),
		camera_test(a_wrong_control_is_named_and_stops_neither_pictures_nor_other_controls),
		camera_test(a_control_that_the_camera_refuses_is_a_problem_until_it_is_taken),
		camera_test(auto_takes_a_ribbon_camera_through_rpicam_still),
		camera_test(a_cancel_ends_a_stalled_grab_and_the_camera_is_restarted),
		camera_test(a_cancel_ends_a_grab_and_leaves_the_stream_on_for_the_next),
		camera_test(a_stream_stays_on_and_its_pictures_are_fresh),
		camera_test(a_streams_frame_is_warm_and_kept_as_it_came_with_no_room_to_spare),
		camera_test(a_stream_passes_over_damage_and_ends_with_its_camera),
	};
	const struct CMUnitTest deadline_tests[] = {
		camera_test(a_stalled_grab_ends_at_its_deadline),
		camera_test(controls_that_an_earlier_profile_set_go_back_to_their_defaults),
		camera_test(auto_streams_from_a_ribbon_camera_once_it_has_seen_a_still),
	};

	return run_tests_in_task(tests, TEST_CLOCK_VIRTUAL) +
	       run_tests_in_task(deadline_tests, TEST_CLOCK_MONOTONIC);
}
