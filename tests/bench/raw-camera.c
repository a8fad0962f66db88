/* For LD_PRELOAD: makes a file of one 1080p YUYV frame answer as a V4L2 camera whose buffers are
 * always ready. So camd's own code runs, but no driver's, as with fswebcam's source raw. */
#include <errno.h>
#include <linux/videodev2.h>
#include <stdarg.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define WIDTH 1920
#define HEIGHT 1080

/* Every other second the frame begins 16 rows into the file, so that the camera is not frozen. */
#define SHIFT (16 * WIDTH * 2)

static int describe_format(struct v4l2_fmtdesc *format)
{
	format->pixelformat = V4L2_PIX_FMT_YUYV;
	return format->index == 0 ? 0 : -1;
}

static int describe_buffer(struct v4l2_buffer *buffer)
{
	buffer->length = buffer->bytesused = WIDTH * HEIGHT * 2;
	buffer->m.offset = buffer->index % 2 * SHIFT;
	return 0;
}

static int answer(unsigned long request, void *argument)
{
	switch (request) {
	case VIDIOC_QUERYCAP:
		*(struct v4l2_capability *)argument = (struct v4l2_capability){
			.card = "a file",
			.capabilities = V4L2_CAP_VIDEO_CAPTURE | V4L2_CAP_STREAMING,
		};
		return 0;
	case VIDIOC_ENUM_FMT:
		return describe_format(argument);
	case VIDIOC_TRY_FMT:
	case VIDIOC_S_FMT:
	case VIDIOC_G_FMT:
		((struct v4l2_format *)argument)->fmt.pix = (struct v4l2_pix_format){
			.width = WIDTH,
			.height = HEIGHT,
			.pixelformat = V4L2_PIX_FMT_YUYV,
			.field = V4L2_FIELD_NONE,
			.bytesperline = WIDTH * 2,
			.sizeimage = WIDTH * HEIGHT * 2,
			.colorspace = V4L2_COLORSPACE_JPEG,
		};
		return 0;
	case VIDIOC_QUERYBUF:
		return describe_buffer(argument);
	case VIDIOC_DQBUF:
		((struct v4l2_buffer *)argument)->index = (unsigned)(time(NULL) % 2);
		return describe_buffer(argument);
	case VIDIOC_REQBUFS:
	case VIDIOC_QBUF:
	case VIDIOC_STREAMON:
	case VIDIOC_STREAMOFF:
		return 0;
	default:
		return -1;
	}
}

int ioctl(int fd, unsigned long request, ...)
{
	va_list arguments;

	va_start(arguments, request);
	void *argument = va_arg(arguments, void *);
	va_end(arguments);
	if (_IOC_TYPE(request) != 'V')
		return (int)syscall(SYS_ioctl, fd, request, argument);
	errno = EINVAL;
	return answer(request, argument);
}
