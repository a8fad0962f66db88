/* Which device and which format are chosen. */
#include <sys/stat.h>

#include "camera/camera.h"
#include "camera/v4l2-probe.h"
#include "support/fake-v4l2.h"

#define LARGEST ((struct resolution){ 0 })

static struct v4l2_choice choose(struct resolution wanted)
{
	struct v4l2_choice choice;
	struct error error = { 0 };
	CLEANUP(closep)
	int fd = v4l2_probe("auto", (struct v4l2_preference){ .size = wanted }, &choice, &error);

	assert_that(fd >= 0, "%s", error.text);
	return choice;
}

static void assert_chooses(struct resolution wanted, struct fake_mode expected)
{
	struct v4l2_choice choice = choose(wanted);

	assert_int_equal(choice.format->code, expected.format);
	assert_int_equal(choice.size.width, expected.size.width);
	assert_int_equal(choice.size.height, expected.size.height);
}

static void assert_refused(const char *source, int code, const char *words)
{
	struct v4l2_choice choice;
	struct error error;

	assert_fails(v4l2_probe(source, (struct v4l2_preference){ 0 }, &choice, &error), code);
	assert_contains(error.text, words);
}

/* All but the last offer a format that camd could use. */
static void plug_what_is_no_camera(void)
{
	const struct fake_camera webcam = WEBCAM(YUYV(640, 480));

	fake_camera_plug(0, webcam)->driver = "bcm2835-isp";
	fake_camera_plug(1, webcam)->capabilities = V4L2_CAP_META_CAPTURE | V4L2_CAP_STREAMING;
	fake_camera_plug(2, webcam)->capabilities |= V4L2_CAP_VIDEO_M2M;
	fake_camera_plug(3, webcam)->capabilities |= V4L2_CAP_IO_MC;
	fake_camera_plug(4, webcam)->capabilities = V4L2_CAP_VIDEO_CAPTURE | V4L2_CAP_READWRITE;
	fake_camera_plug(11, webcam)->driver = "pispbe";
	fake_camera_plug(12, webcam)->capabilities |= V4L2_CAP_VIDEO_M2M_MPLANE;
	fake_camera_plug(5, WEBCAM({ V4L2_PIX_FMT_H264, { 640, 480 } }));
}

TEST(auto_passes_over_metadata_codec_and_pipeline_nodes)
{
	plug_what_is_no_camera();
	assert_refused("auto", ENODEV, "no camera was found");
	fake_camera_plug(20, WEBCAM(MJPEG(640, 480)));
	assert_contains(choose(LARGEST).path, "dev/video20");
}

TEST(auto_takes_the_lowest_number)
{
	fake_camera_plug(10, WEBCAM(MJPEG(640, 480)));
	fake_camera_plug(2, WEBCAM(MJPEG(640, 480)));
	assert_contains(choose(LARGEST).path, "dev/video2");
}

TEST(auto_names_a_forbidden_node_unless_another_serves)
{
	fake_camera_plug(0, WEBCAM(MJPEG(640, 480)))->open_failure = EACCES;
	assert_refused("auto", EACCES, "video0: permission denied. Add camd's user to the group");
	fake_camera_plug(1, WEBCAM(MJPEG(640, 480)));
	assert_contains(choose(LARGEST).path, "dev/video1");
}

TEST(a_named_node_that_will_not_do_says_why)
{
	plug_what_is_no_camera();
	scratch_write("file", "");
	assert_refused(scratch_path("dev/video0").text, ENOTSUP, "needs libcamera");
	assert_refused(scratch_path("dev/video1").text, ENOTSUP, "does not capture pictures");
	assert_refused(scratch_path("dev/video5").text, ENOTSUP, "none of MJPEG, JPEG, YUYV");
	assert_refused(scratch_path("dev/video9").text, ENODEV, "not there");
	assert_refused(scratch_path("file").text, ENOTSUP, "not a video device");
}

TEST(the_largest_size_wins_and_then_jpeg)
{
	struct fake_camera *camera = fake_camera_plug(
		0, WEBCAM(YUYV(1920, 1080), MJPEG(640, 480), MJPEG(1920, 1080), MJPEG(800, 600)));

	assert_chooses(LARGEST, (struct fake_mode)MJPEG(1920, 1080));
	camera->modes[4] = (struct fake_mode)YUYV(2592, 1944);
	assert_chooses(LARGEST, (struct fake_mode)YUYV(2592, 1944));
}

TEST(a_size_past_the_limit_is_not_chosen)
{
	fake_camera_plug(0, WEBCAM(MJPEG(16320, 12240), MJPEG(4080, 3060)));
	assert_chooses(LARGEST, (struct fake_mode)MJPEG(4080, 3060));
}

TEST(the_size_nearest_to_the_wanted_one_is_chosen)
{
	fake_camera_plug(0, WEBCAM(MJPEG(1920, 1080), MJPEG(1280, 720), YUYV(640, 480)));
	assert_chooses((struct resolution){ 640, 480 }, (struct fake_mode)YUYV(640, 480));
	assert_chooses((struct resolution){ 1200, 800 }, (struct fake_mode)MJPEG(1280, 720));
}

TEST(a_driver_without_a_list_of_sizes_is_asked_what_it_can_do)
{
	fake_camera_plug(0, WEBCAM(YUYV(2592, 1944)))->any_size = true;
	assert_chooses(LARGEST, (struct fake_mode)YUYV(2592, 1944));
	assert_chooses((struct resolution){ 1000, 700 }, (struct fake_mode)YUYV(1000, 700));
}

TEST(grey_is_the_last_resort_whatever_its_size)
{
	const struct fake_mode grey = { V4L2_PIX_FMT_GREY, { 1280, 720 } };
	const struct fake_mode colour = { V4L2_PIX_FMT_BGR24, { 640, 480 } };
	struct fake_camera *camera = fake_camera_plug(0, WEBCAM(grey));

	assert_chooses(LARGEST, grey);
	camera->modes[1] = colour;
	assert_chooses(LARGEST, colour);
}

TEST(a_format_that_is_asked_for_is_taken_or_missed)
{
	const struct fake_mode grey = { V4L2_PIX_FMT_GREY, { 320, 240 } };
	struct v4l2_preference preference = { .format = pixel_format_find("grey") };
	struct v4l2_choice choice;
	struct error error;

	fake_camera_plug(0, WEBCAM(MJPEG(1280, 720), YUYV(640, 480), grey));
	CLEANUP(closep) int fd = v4l2_probe("auto", preference, &choice, &error);
	assert_ok(fd);
	assert_int_equal(choice.size.width, 320);
	closep(&fd);

	preference.format = pixel_format_find("rgb3");
	assert_fails(v4l2_probe("auto", preference, &choice, &error), EINVAL);
	assert_contains(error.text, "does not offer RGB24, only MJPEG, YUYV, GREY.");
}

TEST(a_ribbon_cameras_receiver_is_told_apart_and_yields_to_a_webcam)
{
	fake_camera_plug(0, WEBCAM(YUYV(640, 480)))->driver = "unicam";
	fake_camera_plug(1, WEBCAM(YUYV(640, 480)))->driver = "rp1-cfe";
	assert_refused(scratch_path("dev/video1").text, ERIBBON, "Set source = rpicam");
	assert_refused("auto", ERIBBON, "ribbon camera");
	fake_camera_plug(8, WEBCAM(MJPEG(640, 480)));
	assert_contains(choose(LARGEST).path, "dev/video8");
}

/* In place of the real one. The scratch folder is all of PATH. */
static void install_lister(const char *name)
{
	scratch_write(
		name,
		"#!/bin/sh\n"
		"[ \"$*\" = --list-cameras ] && echo 'Available cameras\n"
		"-----------------\n"
		"0 : imx708 [4608x2592 10-bit RGGB] (/base/soc/i2c0mux/imx708@1a)\n"
		"    Modes: SRGGB10_CSI2P : 1536x864 [120.13 fps - (768, 432)/3072x1728 crop]\n"
		"\n"
		"1 : ov5647 [2592x1944] (/base/soc/i2c0mux/ov5647@36)'\n");
	assert_ok(chmod(scratch_path(name).text, 0700));
}

TEST(the_list_has_the_ribbon_cameras_that_can_be_used)
{
	char text[1024] = "";
	CLEANUP(fclosep) FILE *output = fmemopen(text, sizeof(text), "w");

	setenv("PATH", scratch_path(".").text, 1);
	fake_camera_plug(0, WEBCAM(YUYV(640, 480)))->driver = "unicam";
	assert_int_equal(camera_list(output), 0);
	install_lister("libcamera-still");
	assert_int_equal(camera_list(output), 2);
	fflush(output);
	assert_string_equal(
		text, "rpicam        imx708, JPEG up to 4608x2592\n"
		      "rpicam        ov5647, JPEG up to 2592x1944, with arguments = --camera 1\n");
}

TEST(the_list_has_a_line_for_each_usable_camera)
{
	char text[1024] = "";
	FILE *output = fmemopen(text, sizeof(text), "w");

	plug_what_is_no_camera();
	fake_camera_plug(6, WEBCAM(MJPEG(1280, 720)));
	fake_camera_plug(7, WEBCAM(YUYV(640, 480)));
	assert_int_equal(camera_list(output), 2);
	fclose(output);
	assert_contains(text, "video6 Fake?cam, MJPEG up to 1280x720\n");
	assert_contains(text, "video7 Fake?cam, YUYV up to 640x480\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		v4l2_test(auto_passes_over_metadata_codec_and_pipeline_nodes),
		v4l2_test(auto_takes_the_lowest_number),
		v4l2_test(auto_names_a_forbidden_node_unless_another_serves),
		v4l2_test(a_named_node_that_will_not_do_says_why),
		v4l2_test(the_largest_size_wins_and_then_jpeg),
		v4l2_test(a_size_past_the_limit_is_not_chosen),
		v4l2_test(the_size_nearest_to_the_wanted_one_is_chosen),
		v4l2_test(a_driver_without_a_list_of_sizes_is_asked_what_it_can_do),
		v4l2_test(grey_is_the_last_resort_whatever_its_size),
		v4l2_test(a_format_that_is_asked_for_is_taken_or_missed),
		v4l2_test(a_ribbon_cameras_receiver_is_told_apart_and_yields_to_a_webcam),
		v4l2_test(the_list_has_the_ribbon_cameras_that_can_be_used),
		v4l2_test(the_list_has_a_line_for_each_usable_camera),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
