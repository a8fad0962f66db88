#include "fake-v4l2.h"

#include <fcntl.h>
#include <poll.h>
#include <stdatomic.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include "fake-clock.h"
#include "fake-dev.h"
#include "jpeg.h"
#include "wrap.h"

#define BUFFERS 4
#define BUFFER_SIZE 16384
#define JPEG_PADDING 16
#define PLANE_HEADER 64

WRAP(close);
WRAP_LIBC(ioctl);
WRAP_LIBC(mmap);
WRAP(munmap);
WRAP_LIBC(open);

/* glibc 2.36 declares, wrongly, that poll() does not read its array. */
typedef int poll_fn(struct pollfd *watched, nfds_t count, int timeout);
WRAP_TYPED(poll, "poll", poll_fn);

struct device {
	struct fake_camera camera;
	struct scratch_path path;
	nsec_t frames; /* since the stream began */

	uint8_t memory[BUFFERS][BUFFER_SIZE];
	struct v4l2_buffer buffers[BUFFERS];
	/* Buffers pass through `line` in order: they are queued, filled, and taken. */
	unsigned line[BUFFERS];
	unsigned queued, filled, taken;

	atomic_int fd; /* any thread that closes a descriptor looks at it */
};

static struct device devices[12];
static size_t device_count;
static atomic_int mappings;
static int stall_fd;

static struct device *device_with(int fd)
{
	for (size_t i = 0; i < device_count; i++)
		if (devices[i].fd == fd)
			return &devices[i];
	return NULL;
}

static struct recipe recipe_for(const struct fake_camera *camera, uint8_t shade)
{
	return (struct recipe){
		.size = { camera->format.width, camera->format.height },
		.flat = true,
		.shade = shade,
	};
}

static size_t yuyv_row_size(const struct v4l2_pix_format *format)
{
	return ((size_t)format->width + 1) / 2 * 4;
}

/* Returns how many bytes it used. */
static size_t draw(const struct fake_camera *camera, uint8_t shade, uint8_t *memory)
{
	const struct v4l2_pix_format *format = &camera->format;

	memset(memory, 0, BUFFER_SIZE);
	if (format->pixelformat == V4L2_PIX_FMT_YUYV) {
		for (size_t y = 0; y < format->height; y++)
			for (size_t i = 0; i < yuyv_row_size(format); i++)
				memory[y * format->bytesperline + i] = i % 2 ? 128 : shade;
		return (size_t)format->bytesperline * format->height;
	}

	struct recipe recipe = recipe_for(camera, shade);
	recipe.omit_tables = true;
	CLEANUP(blob_unrefp) struct blob *jpeg = jpeg_make(recipe);
	memcpy(memory, jpeg->data, jpeg->size);
	return jpeg->size + JPEG_PADDING;
}

static void stamp(struct v4l2_buffer *buffer, enum stamp kind, nsec_t arrival)
{
	nsec_t time = kind == STAMP_AT_START ? arrival - FRAME_TIME : arrival;

	if (kind == STAMP_NONE)
		return;
	if (kind == STAMP_WRONG_CLOCK)
		time += nsec_from_msec(DAY);
	buffer->timestamp.tv_sec = (time_t)(time / NSEC_PER_SEC);
	buffer->timestamp.tv_usec = (suseconds_t)(time % NSEC_PER_SEC / 1000);
	buffer->flags |= V4L2_BUF_FLAG_TIMESTAMP_MONOTONIC;
	if (kind != STAMP_AT_END)
		buffer->flags |= V4L2_BUF_FLAG_TSTAMP_SRC_SOE;
}

static void damage(struct v4l2_buffer *buffer, uint8_t *memory, enum damage kind)
{
	if (kind == DAMAGE_CUT_SHORT)
		buffer->bytesused -= 2 * JPEG_PADDING;
	else if (kind == DAMAGE_FLAGGED)
		buffer->flags |= V4L2_BUF_FLAG_ERROR;
	else
		memset(memory, 0, BUFFER_SIZE);
}

static nsec_t next_arrival(const struct device *device)
{
	return device->camera.streaming_since + (device->frames + 2) * FRAME_TIME;
}

static void fill_buffer(struct device *device)
{
	struct fake_camera *camera = &device->camera;
	unsigned index = device->line[device->filled++ % BUFFERS];
	struct v4l2_buffer *buffer = &device->buffers[index];

	*buffer = (struct v4l2_buffer){
		.index = index,
		.bytesused = (uint32_t)draw(camera, (uint8_t)device->frames, device->memory[index]),
	};
	stamp(buffer, camera->stamp, next_arrival(device));
	if (camera->damaged_frames > 0) {
		camera->damaged_frames--;
		damage(buffer, device->memory[index], camera->damage);
	}
}

static void catch_up(struct device *device)
{
	if (!device->camera.streaming_since || device->camera.stalled || device->camera.broken)
		return;
	for (; next_arrival(device) <= clock_monotonic(); device->frames++)
		if (device->filled < device->queued)
			fill_buffer(device);
}

static const struct fake_mode *find_mode(const struct fake_camera *camera, uint32_t format,
					 unsigned nth)
{
	FOR_EACH_CASE (mode, camera->modes)
		if (mode->format && (!format || mode->format == format) && nth-- == 0)
			return mode;
	return NULL;
}

static int describe(const struct fake_camera *camera, struct v4l2_capability *ret)
{
	/* The first set is that of the whole device, and says nothing of this node. */
	*ret = (struct v4l2_capability){
		.card = "Fake\ncam",
		.capabilities = V4L2_CAP_DEVICE_CAPS | V4L2_CAP_VIDEO_CAPTURE | V4L2_CAP_STREAMING,
		.device_caps = camera->capabilities,
	};
	text_copy((char *)ret->driver, sizeof(ret->driver), camera->driver ?: "uvcvideo");
	return 0;
}

static int list_format(const struct fake_camera *camera, struct v4l2_fmtdesc *entry)
{
	const struct fake_mode *mode = find_mode(camera, 0, entry->index);

	entry->pixelformat = mode ? mode->format : 0;
	return mode ? 0 : -EINVAL;
}

static int list_size(const struct fake_camera *camera, struct v4l2_frmsizeenum *entry)
{
	const struct fake_mode *mode = find_mode(camera, entry->pixel_format, entry->index);

	if (!mode)
		return -EINVAL;
	entry->type = camera->any_size ? V4L2_FRMSIZE_TYPE_STEPWISE : V4L2_FRMSIZE_TYPE_DISCRETE;
	if (!camera->any_size)
		entry->discrete =
			(struct v4l2_frmsize_discrete){ mode->size.width, mode->size.height };
	return 0;
}

static int adjust_format(const struct fake_camera *camera, struct v4l2_pix_format *format)
{
	const struct fake_mode *mode = find_mode(camera, format->pixelformat, 0);

	if (!mode)
		return -EINVAL;
	if (camera->any_size) {
		format->width = MIN(format->width, mode->size.width);
		format->height = MIN(format->height, mode->size.height);
	}
	format->bytesperline = (uint32_t)yuyv_row_size(format) + camera->row_padding;
	format->colorspace = camera->colorspace;
	format->quantization = camera->quantization;
	return 0;
}

static int describe_control(const struct fake_camera *camera, struct v4l2_query_ext_ctrl *entry)
{
	static const struct v4l2_query_ext_ctrl controls[] = {
		{ FAKE_BRIGHTNESS, V4L2_CTRL_TYPE_INTEGER, "Brightness", .minimum = -64,
		  .maximum = 64 },
		{ FAKE_WHITE_BALANCE, V4L2_CTRL_TYPE_BOOLEAN, "White Balance, Automatic",
		  .maximum = 1 },
		{ FAKE_EXPOSURE_TIME, V4L2_CTRL_TYPE_INTEGER, "Exposure Time, Absolute",
		  .maximum = 5000, .default_value = 156 },
		{ FAKE_EXPOSURE_MODE, V4L2_CTRL_TYPE_MENU, "Auto Exposure", .maximum = 3,
		  .default_value = 3 },
		{ FAKE_SENSITIVITY, V4L2_CTRL_TYPE_INTEGER_MENU, "ISO Sensitivity", .maximum = 3 },
		{ FAKE_DURATION, V4L2_CTRL_TYPE_INTEGER64, "Duration", .maximum = INT64_MAX },
		{ FAKE_TEMPERATURE, V4L2_CTRL_TYPE_INTEGER, "Temperature", .maximum = 100,
		  .flags = V4L2_CTRL_FLAG_READ_ONLY },
		{ FAKE_TRIGGER, V4L2_CTRL_TYPE_BUTTON, "Trigger", .maximum = 0 },
	};
	uint32_t after = entry->id & ~(uint32_t)V4L2_CTRL_FLAG_NEXT_CTRL;

	if (after >= ARRAY_SIZE(controls))
		return -EINVAL;
	*entry = controls[after];
	if (entry->id == FAKE_EXPOSURE_TIME && camera->controls[FAKE_EXPOSURE_MODE] != 1)
		entry->flags = V4L2_CTRL_FLAG_INACTIVE;
	return 0;
}

static int describe_item(struct v4l2_querymenu *item)
{
	if (item->index % 2 == 0)
		return -EINVAL;
	if (item->id == FAKE_SENSITIVITY)
		item->value = (int64_t)item->index * 100;
	else
		text_copy((char *)item->name, sizeof(item->name),
			  item->index == 1 ? "Manual Mode" : "Aperture Priority Mode");
	return 0;
}

static int set_control(struct fake_camera *camera, const struct v4l2_ext_control *change)
{
	if (change->id == FAKE_EXPOSURE_TIME && camera->controls[FAKE_EXPOSURE_MODE] != 1)
		return -EACCES;
	camera->controls[change->id] =
		change->id == FAKE_DURATION ? change->value64 : change->value;
	return 0;
}

static int queue(struct device *device, unsigned index)
{
	for (unsigned i = device->taken; i < device->queued; i++)
		if (device->line[i % BUFFERS] == index)
			return -EINVAL;
	/* Whoever reads a buffer after giving it back sees this. */
	memset(device->memory[index], 0xff, BUFFER_SIZE);
	device->line[device->queued++ % BUFFERS] = index;
	return 0;
}

static int control(struct device *device, unsigned long request, void *arg)
{
	struct fake_camera *camera = &device->camera;
	struct v4l2_buffer *buffer = arg;

	if (camera->unplugged)
		return -ENODEV;
	if (request == camera->failing_request)
		return -camera->failure;
	catch_up(device);

	switch (request) {
	case VIDIOC_QUERYCAP:
		return describe(camera, arg);
	case VIDIOC_ENUM_FMT:
		return list_format(camera, arg);
	case VIDIOC_ENUM_FRAMESIZES:
		return list_size(camera, arg);
	case VIDIOC_TRY_FMT:
		return adjust_format(camera, &((struct v4l2_format *)arg)->fmt.pix);
	case VIDIOC_S_FMT:
		TRY(adjust_format(camera, &((struct v4l2_format *)arg)->fmt.pix));
		camera->format = ((struct v4l2_format *)arg)->fmt.pix;
		return 0;
	case VIDIOC_G_FMT:
		((struct v4l2_format *)arg)->fmt.pix = camera->format;
		return 0;
	case VIDIOC_QUERY_EXT_CTRL:
		return describe_control(camera, arg);
	case VIDIOC_QUERYMENU:
		return describe_item(arg);
	case VIDIOC_S_EXT_CTRLS:
		return set_control(camera, ((struct v4l2_ext_controls *)arg)->controls);
	case VIDIOC_REQBUFS:
		((struct v4l2_requestbuffers *)arg)->count = BUFFERS;
		return 0;
	case VIDIOC_QUERYBUF:
		buffer->length = BUFFER_SIZE;
		buffer->m.offset = buffer->index * BUFFER_SIZE;
		return 0;
	case VIDIOC_QBUF:
		return queue(device, buffer->index);
	case VIDIOC_DQBUF:
		if (device->taken == device->filled)
			return -EAGAIN;
		*buffer = device->buffers[device->line[device->taken++ % BUFFERS]];
		return 0;
	case VIDIOC_STREAMON:
	case VIDIOC_STREAMOFF:
		camera->broken = false;
		camera->streaming_since = request == VIDIOC_STREAMON ? clock_monotonic() : 0;
		return 0;
	default:
		return -ENOTTY;
	}
}

static int control_planar_format(struct device *device, unsigned long request,
				 struct v4l2_format *message)
{
	struct v4l2_pix_format_mplane *format = &message->fmt.pix_mp;
	struct v4l2_format single = {
		.fmt.pix = { .width = format->width,
			     .height = format->height,
			     .pixelformat = format->pixelformat },
	};

	if (message->type != V4L2_BUF_TYPE_VIDEO_CAPTURE_MPLANE)
		return -EINVAL;
	TRY(control(device, request, &single));
	*format = (struct v4l2_pix_format_mplane){
		.width = single.fmt.pix.width,
		.height = single.fmt.pix.height,
		.pixelformat = single.fmt.pix.pixelformat,
		.num_planes = 1,
		.plane_fmt[0].bytesperline = single.fmt.pix.bytesperline,
	};
	return 0;
}

/* A plane's data may follow a header, which counts among the bytes that are used. */
static int control_planar_buffer(struct device *device, unsigned long request,
				 struct v4l2_buffer *buffer)
{
	struct v4l2_buffer single = { .index = buffer->index };

	if (buffer->type != V4L2_BUF_TYPE_VIDEO_CAPTURE_MPLANE || buffer->length < 1)
		return -EINVAL;
	TRY(control(device, request, &single));
	if (request == VIDIOC_DQBUF) {
		uint8_t *memory = device->memory[single.index];

		memmove(memory + PLANE_HEADER, memory, single.bytesused);
		memset(memory, 0, PLANE_HEADER);
	}
	buffer->index = single.index;
	buffer->flags = single.flags;
	buffer->timestamp = single.timestamp;
	buffer->m.planes[0] = (struct v4l2_plane){
		.bytesused = PLANE_HEADER + single.bytesused,
		.length = single.length,
		.m.mem_offset = single.m.offset,
		.data_offset = PLANE_HEADER,
	};
	return 0;
}

static int control_either_way(struct device *device, unsigned long request, void *arg)
{
	if (!(device->camera.capabilities & V4L2_CAP_VIDEO_CAPTURE_MPLANE))
		return control(device, request, arg);
	if (request == VIDIOC_TRY_FMT || request == VIDIOC_S_FMT || request == VIDIOC_G_FMT)
		return control_planar_format(device, request, arg);
	if (request == VIDIOC_QUERYBUF || request == VIDIOC_QBUF || request == VIDIOC_DQBUF)
		return control_planar_buffer(device, request, arg);
	return control(device, request, arg);
}

static int as_system_call(int result)
{
	errno = -result;
	return result < 0 ? -1 : 0;
}

int wrap_ioctl(int fd, unsigned long request, ...)
{
	struct device *device = device_with(fd);
	va_list arguments;

	va_start(arguments, request);
	void *arg = va_arg(arguments, void *);
	va_end(arguments);
	return as_system_call(device ? control_either_way(device, request, arg) : -ENOTTY);
}

int wrap_open(const char *path, int flags, ...)
{
	for (struct device *device = devices; device < devices + device_count; device++) {
		if (device->camera.unplugged || !text_equal(path, device->path.text))
			continue;
		if (device->camera.open_failure)
			return as_system_call(-device->camera.open_failure);
		device->camera.opens++;
		device->camera.is_open = true;
		device->queued = device->filled = device->taken = 0;
		device->frames = 0;
		device->fd = real_open(path, flags);
		return device->fd;
	}
	return real_open(path, flags, 0666);
}

int wrap_close(int fd)
{
	struct device *device = device_with(fd);

	if (device) {
		device->fd = -1;
		device->camera.is_open = false;
		device->camera.streaming_since = 0;
	}
	return real_close(fd);
}

void *wrap_mmap(void *address, size_t size, int protection, int flags, int fd, off_t offset)
{
	struct device *device = fd >= 0 ? device_with(fd) : NULL;

	if (!device)
		return real_mmap(address, size, protection, flags, fd, offset);
	/* Drivers need to support no other. */
	if (protection != (PROT_READ | PROT_WRITE) || flags != MAP_SHARED) {
		errno = EINVAL;
		return MAP_FAILED;
	}
	mappings++;
	return device->memory[offset / BUFFER_SIZE];
}

int wrap_munmap(void *address, size_t size)
{
	if ((uintptr_t)address - (uintptr_t)devices >= sizeof(devices))
		return real_munmap(address, size);
	mappings--;
	return 0;
}

/* Knows camd's one use of it: a descriptor that aborts the wait, and then the device. */
int wrap_poll(struct pollfd *watched, nfds_t count, int timeout)
{
	struct device *device = count == 2 ? device_with(watched[1].fd) : NULL;

	if (!device)
		return real_poll(watched, count, timeout);
	watched[1].revents = 0;
	if (device->camera.stalled)
		eventfd_write(stall_fd, 1);
	int ready = real_poll(watched, 1, device->camera.stalled ? timeout : 0);
	if (ready != 0)
		return ready;

	catch_up(device);
	if (device->taken == device->filled)
		fake_clock_advance(next_arrival(device) - clock_monotonic());
	bool is_dead = device->camera.unplugged || device->camera.broken;
	watched[1].revents = is_dead || device->taken == device->queued ? POLLERR : POLLIN;
	return 1;
}

int fake_v4l2_enter(void **state)
{
	scratch_enter(state);
	fake_dev_verify();
	device_count = 0;
	mappings = 0;
	stall_fd = eventfd(0, EFD_NONBLOCK);
	return 0;
}

int fake_v4l2_leave(void **state)
{
	closep(&stall_fd);
	scratch_leave(state);
	assert_int_equal(mappings, 0);
	return 0;
}

struct fake_camera *fake_camera_plug(unsigned number, struct fake_camera model)
{
	struct device *device = &devices[device_count];
	char name[32];

	assert_that(device_count < ARRAY_SIZE(devices), "too many cameras");
	text_format(name, sizeof(name), "dev/video%u", number);
	scratch_write(name, "");
	device->camera = model;
	device->path = scratch_path(name);
	device->fd = -1;
	device_count++;
	return &device->camera;
}

void fake_camera_unplug(struct fake_camera *camera)
{
	camera->unplugged = true;
	scratch_remove(CONTAINER_OF(camera, struct device, camera)->path.text);
}

int fake_v4l2_stall_fd(void)
{
	return stall_fd;
}

nsec_t fake_camera_exposure(const struct fake_camera *camera, const struct image *image)
{
	CLEANUP(pixels_clear) struct pixels pixels = jpeg_decode(image->jpeg);
	nsec_t newest = (clock_monotonic() - camera->streaming_since) / FRAME_TIME;

	return camera->streaming_since + (newest - (uint8_t)(newest - pixels.rgb[0])) * FRAME_TIME;
}

struct blob *fake_camera_jpeg(const struct fake_camera *camera, uint8_t shade)
{
	return jpeg_make(recipe_for(camera, shade));
}
