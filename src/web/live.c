#include "web/live.h"

#include "base/tasks.h"
#include "base/units.h"
#include "web/copy.h"
#include "web/reply.h"

#define BOUNDARY "frame"
#define TYPE_STREAM "multipart/x-mixed-replace; boundary=" BOUNDARY

/* A viewer who has lost the network is found out only by sending. */
#define FRAME_TIMEOUT (2 * MINUTE)

/* A program that takes a snapshot of each layer of a print may wait only two seconds for it, which
 * is less than many cameras need to start. So from the second snapshot within this time on, the
 * camera stays open for as long. */
#define SNAPSHOTS_APART_MAX (5 * MINUTE)

struct viewer {
	struct live *live;
	struct copy_options options;
	uint64_t seen;
	msec_t since;	  /* for a snapshot, when it was asked for; or 0 */
	msec_t stay_open; /* after its frame */
	struct blob *jpeg;
};

static int take_frame(const struct viewer *viewer, struct error *error)
{
	CLEANUP(frame_clear) struct frame frame = { 0 };
	struct live *live = viewer->live;

	TRY(task_sleep_ms(live->not_before - task_now_ms(), "the next frame's time"));
	live->not_before = task_now_ms() + live->interval;

	/* A frame that is exposed from now on also serves the snapshots that wait behind this. */
	struct preview_request request = { live->interval, viewer->since ? task_now_ms() : 0,
					   viewer->stay_open };
	TRY(capture_preview(live->capture, &request, &frame, error));
	blob_unref(live->jpeg);
	live->jpeg = TAKE(frame.image.jpeg);
	live->exposed_after = request.since;
	live->view_number = capture_view_number(live->capture);
	live->number++;
	return 0;
}

static bool is_outdated(const struct live *live, uint64_t view_number)
{
	return view_number != capture_view_number(live->capture);
}

/* The kept frame is dropped if it may show what has been masked since. */
static bool has_newer_frame(const struct viewer *viewer)
{
	struct live *live = viewer->live;

	if (is_outdated(live, live->view_number))
		blob_unref(TAKE(live->jpeg));
	return live->jpeg && live->number != viewer->seen && live->exposed_after >= viewer->since;
}

/* The first viewer to want a new frame takes it. A slow viewer finds a newer frame waiting. */
static int await_frame(const struct viewer *viewer, struct error *error)
{
	CLEANUP(task_lock_releasep) struct task_lock *held = NULL;

	if (!has_newer_frame(viewer))
		TRY(task_lock_acquire(&viewer->live->camera, "the next frame", &held));
	return has_newer_frame(viewer) ? 0 : take_frame(viewer, error);
}

/* Mainsail and Home Assistant find a stream's frames by their first and last marker, and so trip
 * over a thumbnail within one. */
static bool has_thumbnail(const struct blob *jpeg)
{
	struct layout head;

	return layout_read_head(jpeg->data, jpeg->size, &head) < 0 ||
	       memmem(head.start + 1, (size_t)(head.first_scan - head.start), "\xff\xd8\xff", 3);
}

static int copy_frame(struct viewer *viewer, struct error *error)
{
	struct live *live = viewer->live;
	uint64_t view_number;

	do {
		struct copy_options options = viewer->options;

		blob_unref(TAKE(viewer->jpeg));
		TRY(await_frame(viewer, error));
		viewer->seen = live->number;
		viewer->jpeg = blob_ref(live->jpeg);
		view_number = live->view_number;
		options.is_stripped |= !viewer->since && has_thumbnail(viewer->jpeg);
		TRY(copy_options_apply(options, live->worker, &viewer->jpeg, error));
	} while (is_outdated(live, view_number));
	return 0;
}

static int next_frame(struct viewer *viewer, struct error *error)
{
	int r = WAIT_FOR_MS(FRAME_TIMEOUT, copy_frame(viewer, error));

	if (r == -ETIME)
		return FAIL(error, -ETIMEDOUT, "The camera has had no frame to spare for %s.",
			    duration_format(FRAME_TIMEOUT).text);
	return r;
}

static int send_frame(struct exchange *exchange, const struct blob *jpeg)
{
	char head[128];

	text_format(head, sizeof(head),
		    "--" BOUNDARY "\r\nContent-Type: image/jpeg\r\nContent-Length: %zu\r\n\r\n",
		    jpeg->size);
	TRY(exchange_send(exchange, head, strlen(head)));
	TRY(exchange_send(exchange, jpeg->data, jpeg->size));
	return exchange_send(exchange, "\r\n", strlen("\r\n"));
}

static struct viewer viewer_enter(struct live *live)
{
	live->users++;
	return (struct viewer){ live, .seen = live->number };
}

static void viewer_leave(struct viewer *viewer)
{
	blob_unref(viewer->jpeg);
	if (--viewer->live->users == 0)
		blob_unref(TAKE(viewer->live->jpeg));
}

static int stream(struct live *live, struct exchange *exchange)
{
	CLEANUP(viewer_leave) struct viewer viewer = viewer_enter(live);

	TRY(copy_options_read(exchange, &viewer.options));
	/* Until the answer has begun, it can still say what is wrong with the camera. */
	TRY(next_frame(&viewer, &exchange->error));
	TRY(exchange_stream(exchange, TYPE_STREAM, MHD_SIZE_UNKNOWN));
	/* Without this header nginx would collect frames for a slow viewer, who would fall ever
	 * further behind. */
	TRY(reply_set_header(exchange, "X-Accel-Buffering", "no"));
	for (;;) {
		TRY(send_frame(exchange, viewer.jpeg));
		TRY(next_frame(&viewer, &exchange->error));
	}
}

int live_serve(struct live *live, struct exchange *exchange)
{
	unsigned *viewers = &live->viewers[exchange->audience];

	if (exchange_is_head(exchange))
		return reply_copy(exchange, TYPE_STREAM, "", 0);
	if (*viewers == VIEWERS_MAX)
		return REFUSE(exchange, MHD_HTTP_SERVICE_UNAVAILABLE,
			      "The live view has %d viewers already.", VIEWERS_MAX);
	++*viewers;
	int r = stream(live, exchange);
	--*viewers;
	return r;
}

int live_serve_snapshot(struct live *live, struct exchange *exchange)
{
	CLEANUP(viewer_leave) struct viewer viewer = viewer_enter(live);

	TRY(copy_options_read(exchange, &viewer.options));
	viewer.since = MAX(task_now_ms(), 1);
	viewer.stay_open = viewer.since < live->regular_until ? SNAPSHOTS_APART_MAX : 0;
	live->regular_until = viewer.since + SNAPSHOTS_APART_MAX;
	TRY(next_frame(&viewer, &exchange->error));
	live->snapshots++;
	return reply_blob(exchange, TYPE_JPEG, viewer.jpeg);
}
