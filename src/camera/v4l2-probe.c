#include "camera/v4l2-probe.h"

#include <fcntl.h>
#include <sys/ioctl.h>

int v4l2_error(const char *action, struct error *error)
{
	switch (errno) {
	case EACCES:
	case EPERM:
		return FAIL(error, -EACCES,
			    "permission denied. Add camd's user to the group video.");
	case EBUSY:
		return FAIL(error, -EBUSY, "it is busy. Stop the other program that uses it.");
	case ENODEV:
	case ENOENT:
	case ENXIO:
		return FAIL(error, -ENODEV, "it is not there. Check its cable and power.");
	case ENOSPC:
		return FAIL(error, -EIO,
			    "cannot %s: %m. Lower the resolution, or give it a USB bus of its own.",
			    action);
	default:
		/* A driver's own code could pass for a cancel, a deadline or a damaged frame. */
		return FAIL(error, -EIO, "cannot %s: %m.", action);
	}
}

static bool offers_format(int fd, enum v4l2_buf_type type, uint32_t code)
{
	struct v4l2_fmtdesc format = { .type = type };

	for (; ioctl(fd, VIDIOC_ENUM_FMT, &format) == 0; format.index++)
		if (format.pixelformat == code)
			return true;
	return false;
}

/* How far a size is from the one that is wanted, or else from the largest. Lower is better. */
static int64_t mismatch(struct resolution size, struct resolution wanted)
{
	if (wanted.width == 0)
		return -(int64_t)size.width * size.height;
	return llabs((int64_t)size.width - wanted.width) +
	       llabs((int64_t)size.height - wanted.height);
}

static void consider(struct v4l2_choice *best, const struct pixel_format *format,
		     struct resolution size, struct resolution wanted)
{
	uint64_t pixels = (uint64_t)size.width * size.height;

	if (pixels == 0 || pixels > IMAGE_MAX_PIXELS)
		return;
	if (!best->format || mismatch(size, wanted) < mismatch(best->size, wanted)) {
		best->format = format;
		best->size = size;
	}
}

/* A driver that lists no fixed sizes adjusts a request to what it can do. */
static struct resolution nearest_size(int fd, enum v4l2_buf_type type, uint32_t code,
				      struct resolution wanted)
{
	struct v4l2_pix_format_mplane format = {
		.pixelformat = code,
		.width = wanted.width ?: 8192,
		.height = wanted.height ?: 8192,
	};

	if (v4l2_format_ioctl(fd, VIDIOC_TRY_FMT, type, &format) < 0)
		v4l2_format_ioctl(fd, VIDIOC_G_FMT, type, &format);
	return (struct resolution){ format.width, format.height };
}

static void consider_sizes(int fd, const struct pixel_format *format, struct resolution wanted,
			   struct v4l2_choice *best)
{
	struct v4l2_frmsizeenum size = { .pixel_format = format->code };

	for (; ioctl(fd, VIDIOC_ENUM_FRAMESIZES, &size) == 0; size.index++) {
		if (size.type != V4L2_FRMSIZE_TYPE_DISCRETE)
			break;
		consider(best, format,
			 (struct resolution){ size.discrete.width, size.discrete.height }, wanted);
	}
	if (size.index == 0)
		consider(best, format, nearest_size(fd, best->type, format->code, wanted), wanted);
}

static int choose_format(int fd, struct v4l2_preference preference, struct v4l2_choice *best,
			 struct error *error)
{
	char offered[128] = "";

	for (const struct pixel_format *format = pixel_formats; format->name; format++) {
		/* No size is worth the loss of colour. */
		bool loses_colour = format->layout == RAW_GREY && best->format;

		if (loses_colour || !offers_format(fd, best->type, format->code))
			continue;
		text_append(offered, sizeof(offered), "%s%s", offered[0] ? ", " : "", format->name);
		if (!preference.format || preference.format == format)
			consider_sizes(fd, format, preference.size, best);
	}
	if (best->format)
		return 0;
	if (preference.format && offered[0])
		return FAIL(error, -EINVAL,
			    "it does not offer %s, only %s. Change format in [camera].",
			    preference.format->name, offered);

	FAIL(error, 0, "it offers none of ");
	pixel_formats_append(error->text, sizeof(error->text));
	text_append(error->text, sizeof(error->text), ". Try ffmpeg with source = command.");
	return -ENOTSUP;
}

/* A board has many nodes that are no camera: metadata, codecs, and parts of an image pipeline
 * that work only under libcamera. A Raspberry Pi has a receiver only while it has a sensor. */
static int capture_type(const struct v4l2_capability *device, struct error *error)
{
	const char *driver = (const char *)device->driver;
	uint32_t caps = device->capabilities & V4L2_CAP_DEVICE_CAPS ? device->device_caps
								    : device->capabilities;

	if (strstr(driver, "unicam") || text_starts_with(driver, "rp1-cfe"))
		return FAIL(error, -ERIBBON,
			    "it only receives a ribbon camera's signal. Set source = rpicam.");
	if (caps & V4L2_CAP_IO_MC || text_equal(driver, "bcm2835-isp") ||
	    text_equal(driver, "pispbe"))
		return FAIL(error, -ENOTSUP,
			    "it belongs to a camera that needs libcamera. Set source = rpicam on a "
			    "Raspberry Pi, and elsewhere source = command.");
	if (!(caps & (V4L2_CAP_VIDEO_CAPTURE | V4L2_CAP_VIDEO_CAPTURE_MPLANE)) ||
	    !(caps & V4L2_CAP_STREAMING) || caps & (V4L2_CAP_VIDEO_M2M | V4L2_CAP_VIDEO_M2M_MPLANE))
		return FAIL(error, -ENOTSUP,
			    "it does not capture pictures. camd --list-cameras shows what does.");
	return caps & V4L2_CAP_VIDEO_CAPTURE ? V4L2_BUF_TYPE_VIDEO_CAPTURE
					     : V4L2_BUF_TYPE_VIDEO_CAPTURE_MPLANE;
}

static int probe_path(const char *path, struct v4l2_preference preference, struct v4l2_choice *ret,
		      struct error *error)
{
	CLEANUP(closep) int fd = open(path, O_RDWR | O_NONBLOCK | O_CLOEXEC | O_NOCTTY);
	struct v4l2_capability device = { 0 };

	if (fd < 0)
		return v4l2_error("open it", error);
	if (ioctl(fd, VIDIOC_QUERYCAP, &device) < 0)
		return errno == ENOTTY ? FAIL(error, -ENOTSUP, "it is not a video device.")
				       : v4l2_error("ask what it is", error);
	int type = capture_type(&device, error);
	TRY(type);

	*ret = (struct v4l2_choice){ .type = (enum v4l2_buf_type)type };
	text_copy(ret->path, sizeof(ret->path), path);
	text_copy(ret->card, sizeof(ret->card), (const char *)device.card);
	text_sanitize(ret->card);
	TRY(choose_format(fd, preference, ret, error));
	return take_fd(&fd);
}

static int compare_paths(const void *a, const void *b)
{
	return strverscmp(*(char *const *)a, *(char *const *)b);
}

void v4l2_find_nodes(glob_t *nodes)
{
	if (glob("/dev/video[0-9]*", GLOB_NOSORT, NULL, nodes) == 0)
		qsort(nodes->gl_pathv, nodes->gl_pathc, sizeof(*nodes->gl_pathv), compare_paths);
}

static int probe_all(struct v4l2_preference preference, struct v4l2_choice *ret,
		     struct error *error)
{
	CLEANUP(globfree) glob_t nodes = { 0 };
	int r = FAIL(error, -ENODEV,
		     "no camera was found. Plug one in, or set source in [camera].");

	v4l2_find_nodes(&nodes);
	for (size_t i = 0; i < nodes.gl_pathc; i++) {
		struct error why = { 0 };
		int fd = probe_path(nodes.gl_pathv[i], preference, ret, &why);

		if (fd >= 0)
			return fd;
		/* A node that cannot be asked may well be the camera. */
		if (fd != -ENOTSUP && fd != -ENODEV && (r == -ENODEV || r == -ERIBBON))
			r = FAIL(error, fd, "%s: %s", nodes.gl_pathv[i], why.text);
	}
	return r;
}

int v4l2_probe(const char *source, struct v4l2_preference preference, struct v4l2_choice *ret,
	       struct error *error)
{
	if (text_equal(source, "auto"))
		return probe_all(preference, ret, error);
	return probe_path(source, preference, ret, error);
}
