#include "camera/v4l2-stream.h"

#include <poll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#define BUFFERS_WANTED 4

/* The single-planar API describes its one plane in the buffer itself. */
struct buffer {
	struct v4l2_buffer head;
	struct v4l2_plane planes[RAW_MAX_PLANES];
};

/* Makes a request about one buffer in either API, and fails as ioctl() does. */
static int buffer_ioctl(const struct v4l2_stream *stream, unsigned long request, unsigned index,
			struct buffer *ret)
{
	struct v4l2_buffer *head = &ret->head;

	*ret = (struct buffer){
		.head = { .type = stream->choice.type, .memory = V4L2_MEMORY_MMAP, .index = index },
	};
	if (V4L2_TYPE_IS_MULTIPLANAR(head->type)) {
		head->m.planes = ret->planes;
		head->length = stream->format.num_planes;
		return ioctl(stream->fd, request, head);
	}

	int r = ioctl(stream->fd, request, head);
	ret->planes[0].bytesused = head->bytesused;
	ret->planes[0].length = head->length;
	ret->planes[0].m.mem_offset = head->m.offset;
	return r;
}

static int set_format(struct v4l2_stream *stream, struct error *error)
{
	const struct v4l2_choice *choice = &stream->choice;
	struct v4l2_pix_format_mplane *format = &stream->format;

	*format = (struct v4l2_pix_format_mplane){
		.pixelformat = choice->format->code,
		.width = choice->size.width,
		.height = choice->size.height,
	};
	/* The format is set before the controls, since that fails if another program has the
	 * camera. */
	if (v4l2_format_ioctl(stream->fd, VIDIOC_S_FMT, choice->type, format) < 0)
		return v4l2_error("set its format", error);
	controls_apply(&stream->controls, stream->fd, &stream->control_errors);
	/* A control may have changed the size or the colours. */
	if (v4l2_format_ioctl(stream->fd, VIDIOC_G_FMT, choice->type, format) < 0)
		return v4l2_error("read its format", error);

	if (format->pixelformat != choice->format->code || !format->width || !format->height ||
	    !format->num_planes || format->num_planes > RAW_MAX_PLANES)
		return FAIL(error, -ENOTSUP,
			    "it offers %s, but then refuses it. Set another format in [camera].",
			    choice->format->name);
	return 0;
}

static int queue_buffer(struct v4l2_stream *stream, unsigned index, struct error *error)
{
	struct buffer buffer;

	if (buffer_ioctl(stream, VIDIOC_QBUF, index, &buffer) < 0)
		return v4l2_error("queue a buffer", error);
	return 0;
}

static int map_buffer(struct v4l2_stream *stream, unsigned index, struct error *error)
{
	struct buffer buffer;

	if (buffer_ioctl(stream, VIDIOC_QUERYBUF, index, &buffer) < 0)
		return v4l2_error("get buffers", error);
	for (size_t i = 0; i < stream->format.num_planes; i++) {
		const struct v4l2_plane *plane = &buffer.planes[i];
		/* camd only reads, but some drivers refuse a mapping that cannot be written. */
		void *data = mmap(NULL, plane->length, PROT_READ | PROT_WRITE, MAP_SHARED,
				  stream->fd, plane->m.mem_offset);

		if (data == MAP_FAILED)
			return v4l2_error("map a buffer", error);
		stream->buffers[index][i] = (struct mapping){ data, plane->length };
	}
	return 0;
}

static int map_buffers(struct v4l2_stream *stream, struct error *error)
{
	struct v4l2_requestbuffers request = {
		.type = stream->choice.type,
		.memory = V4L2_MEMORY_MMAP,
		.count = BUFFERS_WANTED,
	};

	if (ioctl(stream->fd, VIDIOC_REQBUFS, &request) < 0)
		return v4l2_error("get buffers", error);
	if (request.count == 0)
		return FAIL(error, -ENOBUFS, "it has no memory for frames. Lower the resolution.");

	stream->buffer_count = MIN(request.count, STREAM_MAX_BUFFERS);
	for (unsigned i = 0; i < stream->buffer_count; i++) {
		TRY(map_buffer(stream, i, error));
		TRY(queue_buffer(stream, i, error));
	}
	return 0;
}

static int start_streaming(struct v4l2_stream *stream, struct error *error)
{
	TRY(set_format(stream, error));
	TRY(map_buffers(stream, error));
	if (ioctl(stream->fd, VIDIOC_STREAMON, &stream->choice.type) < 0)
		return v4l2_error("start streaming", error);
	stream->warm_at = clock_monotonic() + nsec_from_msec(stream->warmup);
	return 0;
}

static bool is_unplugged(const struct v4l2_stream *stream)
{
	struct v4l2_capability device;

	return ioctl(stream->fd, VIDIOC_QUERYCAP, &device) < 0 && errno == ENODEV;
}

int v4l2_stream_start(struct v4l2_stream *stream, struct error *error)
{
	/* Nobody watches the stream between pictures, so the camera may have gone and come back. */
	if (stream->is_on && is_unplugged(stream))
		v4l2_stream_stop(stream);
	if (stream->is_on)
		return 0;
	stream->fd = v4l2_probe(stream->source, stream->preference, &stream->choice, error);
	TRY(stream->fd);
	stream->is_on = true;

	int r = start_streaming(stream, error);
	if (r < 0)
		v4l2_stream_stop(stream);
	return r;
}

void v4l2_stream_stop(struct v4l2_stream *stream)
{
	if (!stream->is_on)
		return;
	ioctl(stream->fd, VIDIOC_STREAMOFF, &stream->choice.type);
	for (size_t i = 0; i < stream->buffer_count; i++)
		for (size_t j = 0; j < RAW_MAX_PLANES && stream->buffers[i][j].data; j++)
			munmap(TAKE(stream->buffers[i][j].data), stream->buffers[i][j].size);
	close(stream->fd);
	stream->buffer_count = 0;
	memset(stream->stamps, 0, sizeof(stream->stamps));
	stream->is_on = false;
}

/* -EAGAIN if no frame is ready. */
static int dequeue(struct v4l2_stream *stream, struct buffer *ret, struct error *error)
{
	if (buffer_ioctl(stream, VIDIOC_DQBUF, 0, ret) < 0)
		return errno == EAGAIN ? -EAGAIN : v4l2_error("take a frame", error);
	if (ret->head.index >= stream->buffer_count)
		return FAIL(error, -EIO, "it returned a buffer that it was not given.");
	return 0;
}

static int await_frame(struct v4l2_stream *stream, int abort_fd, struct buffer *ret,
		       struct error *error)
{
	struct pollfd watched[] = { { abort_fd, POLLIN, 0 }, { stream->fd, POLLIN, 0 } };

	for (;;) {
		/* The task that waits for this thread holds the deadline. */
		nsec_t began = clock_monotonic();
		if (poll(watched, ARRAY_SIZE(watched), -1) < 0 && errno != EINTR)
			return v4l2_error("wait for a frame", error);
		stream->silence += clock_monotonic() - began;
		if (watched[0].revents)
			return -EINTR;

		int r = dequeue(stream, ret, error);
		if (r != -EAGAIN) {
			stream->silence = 0;
			return r;
		}
		if (watched[1].revents & (POLLERR | POLLHUP))
			return FAIL(error, -EIO,
				    "its stream broke down. Check its cable and power.");
	}
}

/* Frames that queued up while nobody watched may be a whole interval old. */
static int discard_queued(struct v4l2_stream *stream, struct error *error)
{
	for (unsigned i = 0; i < stream->buffer_count; i++) {
		struct buffer buffer;
		int r = dequeue(stream, &buffer, error);

		if (r < 0)
			return r == -EAGAIN ? 0 : r;
		TRY(queue_buffer(stream, buffer.head.index, error));
	}
	return 0;
}

/* The driver's timestamp, or 0 if that is not on the monotonic clock. The flag alone does not tell,
 * since uvcvideo sets it even with clock=realtime. */
static nsec_t timestamp_of(const struct v4l2_buffer *buffer)
{
	nsec_t timestamp =
		buffer->timestamp.tv_sec * NSEC_PER_SEC + (nsec_t)buffer->timestamp.tv_usec * 1000;
	bool monotonic =
		(buffer->flags & V4L2_BUF_FLAG_TIMESTAMP_MASK) == V4L2_BUF_FLAG_TIMESTAMP_MONOTONIC;

	return monotonic && timestamp <= clock_monotonic() ? timestamp : 0;
}

/* A frame is exposed while the one before it is read out. So its exposure began after the last
 * frame's timestamp if those mark beginnings, and after the one before that if they mark ends. A
 * frame without a timestamp has only just ended. */
static void note_times(struct v4l2_stream *stream, const struct v4l2_buffer *buffer,
		       struct v4l2_take *take)
{
	nsec_t *stamps = stream->stamps;
	nsec_t timestamp = timestamp_of(buffer);
	bool marks_beginning = timestamp && buffer->flags & V4L2_BUF_FLAG_TSTAMP_SRC_SOE;

	stamps[2] = stamps[1];
	stamps[1] = stamps[0];
	stamps[0] = timestamp ?: clock_monotonic();
	take->exposed = stamps[0];
	take->earliest = stamps[marks_beginning ? 1 : 2];
}

static int await_fresh_frame(struct v4l2_stream *stream, struct v4l2_take *take, struct buffer *ret,
			     struct error *error)
{
	TRY(discard_queued(stream, error));
	for (;;) {
		TRY(await_frame(stream, take->abort_fd, ret, error));
		note_times(stream, &ret->head, take);
		if (take->earliest >= MAX(take->since, stream->warm_at))
			return 0;
		TRY(queue_buffer(stream, ret->head.index, error));
	}
}

static int convert(const struct v4l2_stream *stream, const struct buffer *buffer,
		   struct v4l2_take *take, struct error *error)
{
	struct payload payloads[RAW_MAX_PLANES] = { 0 };

	if (buffer->head.flags & V4L2_BUF_FLAG_ERROR)
		return FAIL(error, -EBADMSG, "the driver marked the frame as bad.");
	for (size_t i = 0; i < stream->format.num_planes; i++) {
		const struct mapping *mapping = &stream->buffers[buffer->head.index][i];
		size_t end = MIN(buffer->planes[i].bytesused, mapping->size);
		size_t start = MIN(buffer->planes[i].data_offset, end);

		payloads[i] = (struct payload){ mapping->data + start, end - start };
	}
	if (take->is_for_stream)
		return v4l2_copy(stream->choice.format, &stream->format, payloads, stream->quality,
				 &take->frame, error);
	return v4l2_convert(stream->choice.format, &stream->format, payloads, stream->quality,
			    &take->image, error);
}

static int take_frame(struct v4l2_stream *stream, struct v4l2_take *take, struct error *error)
{
	struct buffer buffer = { 0 };

	TRY(await_fresh_frame(stream, take, &buffer, error));
	int r = convert(stream, &buffer, take, error);
	TRY(queue_buffer(stream, buffer.head.index, error));
	return r;
}

int v4l2_stream_take(struct v4l2_stream *stream, struct v4l2_take *take, struct error *error)
{
	TRY(v4l2_stream_start(stream, error));

	/* Closing at once lets an unplugged camera keep its number, and a stalled one restart. A
	 * stream that works stays on after an abort, so the picture that was more urgent needs no
	 * warm-up. */
	int r = take_frame(stream, take, error);
	bool has_stalled = stream->silence >= nsec_from_msec(stream->stall);
	if (r == -EINTR ? has_stalled : r < 0 && r != -EBADMSG) {
		v4l2_stream_stop(stream);
		stream->silence = 0;
	}
	return r;
}
