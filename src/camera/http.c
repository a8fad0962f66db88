/* A camera that answers a URL with one JPEG, or with a stream of them. Its headers are often wrong,
 * so the JPEG's own markers say where a picture ends. */
#include "camera/http-camera.h"
#include "camera/mjpeg.h"
#include "net/url.h"

/* An ESP32 answers with the frame that it took at the request before. After this long without a
 * request, that frame is too old, and the first answer is thrown away. */
#define STALE_AFTER (3 * SECOND)

/* How long to wait for more of an answer that may have ended, and for a stream's second frame. */
#define LINGER 200
#define LINGER_IN_STREAM (2 * SECOND)

#define AGE_MAX (3 * SECOND)

/* The answer to one request, as it arrives. */
struct answer {
	struct http_download download;
	struct http_response response;
	struct mjpeg_scan scan;
	struct source *source;
	bool is_warming; /* its first frame is to be thrown away */
	bool has_skipped;
	msec_t stream_linger; /* for a second frame */
	bool has_frame;
	struct task_deadline linger; /* for more bytes, once the answer may have ended */
};

/* ffmpeg calls its stream application/octet-stream. */
bool response_may_be_stream(const struct http_response *response)
{
	return mjpeg_is_stream(response->type) ||
	       (response->length < 0 && !text_starts_with(response->type, "image/"));
}

static bool is_enough(struct http_download *download, const struct http_response *response)
{
	struct answer *answer = CONTAINER_OF(download, struct answer, download);
	const struct blob *body = download->body;
	bool has_length = response->length >= 0 && body->size >= (uint64_t)response->length;
	bool had_frame = answer->has_frame;

	answer->scan.is_single = !mjpeg_is_stream(response->type);
	answer->has_frame = mjpeg_find_frame(&answer->scan, body->data, body->size);
	if (answer->has_frame && answer->is_warming && !answer->has_skipped &&
	    response_may_be_stream(response)) {
		answer->has_skipped = true;
		source_restart_timeout(answer->source);
		mjpeg_skip_frame(&answer->scan, body->data);
		answer->has_frame = mjpeg_find_frame(&answer->scan, body->data, body->size);
	}

	/* An answer that is read to its end leaves its connection for the next request. But Dahua
	 * and Lorex cameras announce more bytes than they send, so that wait has a deadline. */
	if (answer->has_frame && (download->ignores_length || response_may_be_stream(response)))
		return true;
	if (!answer->has_frame && answer->has_skipped)
		task_deadline_set(&answer->linger, task_now_ms() + answer->stream_linger);
	else if (answer->has_frame ? !had_frame : download->ignores_length && has_length)
		task_deadline_set(&answer->linger, task_now_ms() + LINGER);
	return false;
}

/* Returns -ENOTREADY, which asks for a retry, while the fault is new. After that, returns `code` at
 * once until the fault ends. */
static int retry_briefly(const struct http_camera *camera, nsec_t *since, int code)
{
	msec_t limit = MIN(BRIEF_RETRY_TIME, camera->source.settings->timeout / 2);

	*since = *since ?: clock_monotonic();
	return clock_monotonic() - *since < nsec_from_msec(limit) ? -ENOTREADY : code;
}

static bool is_transient(long status)
{
	return status == 408 || status == 409 || status == 423 || status == 425 || status == 429 ||
	       (status >= 500 && status != 501);
}

int response_check_status(struct source *source, const struct http_response *response,
			  struct error *error)
{
	long status = response->status;

	if (status / 100 == 2)
		return 0;
	if (status == 401) {
		FAIL(error, 0, "401 Unauthorized. %s user and password in [camera].",
		     source->settings->credentials.user ? "Check" : "Set");
		return http_add_explanation(response, -EPROTO, error);
	}
	source->retry_after = response->retry_after;
	int r = http_status_error(response, error);
	return is_transient(status) ? -ENOTREADY : r;
}

static int fetch(struct http_camera *camera, struct answer *answer, struct error *error)
{
	const struct camera_settings *settings = camera->source.settings;
	const struct http_response *response = &answer->response;

	int r = WAIT_WITHIN(&answer->linger, FOREVER,
			    http_get(camera->session, settings->source, &settings->credentials,
				     &answer->download, &answer->response, error));
	if (r == -ECONNREFUSED)
		return retry_briefly(camera, &camera->refused_since, r);
	if (r == -ECANCELED || r == -ENOMEM)
		return r;
	camera->refused_since = 0;
	if (r == -EFBIG)
		return FAIL(
			error, r,
			"it sent more than 64 MiB. Give the URL of a snapshot or an MJPEG stream.");

	/* The bytes that have come are checked as they are, however the transfer ended. */
	if (r == -ETIME || (response->status / 100 == 2 && answer->download.body->size > 0))
		r = 0;
	/* libcurl refuses a Content-Length that is no number. */
	if (r == -EPROTO && response->status == 200 && !answer->download.ignores_length) {
		camera->length_is_short = true;
		return -ENOTREADY;
	}
	if (r < 0)
		return r == -ECONNRESET ? -ENOTREADY : r;
	*error = (struct error){ 0 };
	return response_check_status(&camera->source, response, error);
}

/* Some cameras give one Last-Modified date for all their frames, so an old date counts only for a
 * frame that repeats. */
static bool repeats_old_frame(struct http_camera *camera, const struct answer *answer)
{
	size_t end = MIN(answer->scan.at, answer->download.body->size);
	size_t tail = MIN(end, 4096);
	uint32_t before = camera->old_checksum;

	camera->old_checksum = 0;
	if (answer->response.unchanged_for < HOUR)
		return false;
	camera->old_checksum =
		checksum_add(CHECKSUM_START, answer->download.body->data + end - tail, tail);
	return camera->old_checksum == before;
}

/* uStreamer says that it has no camera in the response's header, or in a stream in each frame's. */
bool is_ustreamer_placeholder(const uint8_t *head, size_t size)
{
	static const char header[] = "X-UStreamer-Online: false";

	return memmem(head, size, header, strlen(header));
}

static bool says_offline(const struct answer *answer)
{
	const struct mjpeg_scan *scan = &answer->scan;

	return answer->response.is_offline ||
	       (scan->has_begun &&
		is_ustreamer_placeholder(answer->download.body->data + scan->origin,
					 scan->start - scan->origin));
}

bool response_is_from_cache(const struct http_response *response)
{
	return response->age > AGE_MAX || response->is_stale;
}

static int check_freshness(struct http_camera *camera, const struct answer *answer,
			   struct error *error)
{
	if (says_offline(answer))
		return FAIL(error, -ENOTREADY,
			    "uStreamer has no camera, and sends a placeholder. Check that camera's "
			    "cable, and uStreamer's log.");
	if (response_is_from_cache(&answer->response))
		return FAIL(
			error, retry_briefly(camera, &camera->old_since, -ESTALE),
			"a cache answers with an old picture. Give the camera's own URL, or turn "
			"caching off for this one.");
	return 0;
}

/* A frame that repeats is refused as old unless it is flat, as a night's frames are. */
static int accept_unless_old(struct http_camera *camera, const struct answer *answer, bool repeats,
			     struct image *ret, struct error *error)
{
	CLEANUP(image_clear) struct image image = { .jpeg = blob_ref(answer->download.body) };

	TRY(source_accept(&camera->source, &image, answer->scan.start, answer->scan.known, error));
	int is_fresh = repeats ? source_is_flat(&camera->source, image.jpeg) : true;
	TRY(is_fresh);
	if (!is_fresh)
		return FAIL(error, retry_briefly(camera, &camera->old_since, -ESTALE),
			    "its picture is old: it has not changed for over an hour. Check the "
			    "program that should renew it.");
	camera->old_since = 0;
	*ret = image_take(&image);
	return 0;
}

/* What follows a picture with no boundary between may be its gain map, or its second view. */
static bool has_second_frame(const struct answer *answer)
{
	const struct mjpeg_scan *scan = &answer->scan;

	return answer->has_skipped && answer->has_frame &&
	       (!scan->is_single || memmem(answer->download.body->data + scan->origin,
					   scan->start - scan->origin, "--", 2));
}

static int no_picture(const struct answer *answer, struct error *error)
{
	const struct blob *body = answer->download.body;
	const char *type = answer->response.type;

	/* motionEye answers so while it wakes its camera. */
	if (body->size == 0)
		return FAIL(error, -ENOTREADY,
			    "its answer is empty, and not a JPEG picture. Check that the camera "
			    "behind it is running.");
	if (strcasestr(type, "html") || body->data[0] == '<')
		return FAIL(
			error, -ENOMSG,
			"its answer is a web page, such as a login page, and not a JPEG picture. "
			"Give the URL of the picture itself; camd can log in with Basic or "
			"Digest, but not through a form.");

	bool is_other_format = (text_starts_with(type, "image/") && !strcasestr(type, "jp")) ||
			       text_starts_with(type, "video/");
	FAIL(error, 0,
	     "its answer (%s) is not a JPEG picture. Give the URL of a snapshot or an MJPEG stream.",
	     type[0] ? type : "of no stated type");
	return http_add_explanation(&answer->response, is_other_format ? -ENOMSG : -ENOTREADY,
				    error);
}

/* If an answer reaches its Content-Length before its frame ends, that length may be too small. The
 * next request ignores the length, to find out. */
static void note_short_length(struct http_camera *camera, const struct answer *answer)
{
	int64_t length = answer->response.length;
	int64_t size = (int64_t)answer->download.body->size;

	if (answer->download.ignores_length)
		camera->length_is_short = answer->has_frame && size > length;
	else
		camera->length_is_short = !answer->has_frame && size == length;
}

/* Returns 1 if the frame was thrown away to warm the camera up. */
static int request_frame(struct http_camera *camera, bool is_warming, struct image *ret,
			 struct error *error)
{
	CLEANUP(blob_unrefp) struct blob *body = image_blob_new(0);
	struct answer answer = {
		.download = { body, IMAGE_MAX_BYTES, is_enough, camera->length_is_short },
		.source = &camera->source,
		.is_warming = is_warming,
		.stream_linger = MIN(LINGER_IN_STREAM, camera->source.settings->timeout / 4),
	};

	if (!body)
		return -ENOMEM;
	camera->length_is_short = false;
	TRY(fetch(camera, &answer, error));
	note_short_length(camera, &answer);
	if (!answer.scan.has_begun && !answer.has_skipped)
		return no_picture(&answer, error);
	TRY(check_freshness(camera, &answer, error));

	bool repeats = repeats_old_frame(camera, &answer);
	camera->warm_until = clock_since_boot() + STALE_AFTER;
	camera->source.stream.outlook =
		response_may_be_stream(&answer.response) ? STREAM_LIKELY : STREAM_UNLIKELY;
	if (is_warming &&
	    !(has_second_frame(&answer) && camera->source.settings->warmup <= HTTP_WARMUP_IMPLIED))
		return 1;
	return accept_unless_old(camera, &answer, repeats, ret, error);
}

/* A stream that nobody watches is joined afresh for each picture, so no frame can have waited in a
 * buffer of ours. */
static int http_grab(struct source *source, struct image *ret, struct error *error)
{
	struct http_camera *camera = http_camera_of(source);
	msec_t warmup = source->settings->warmup;

	int r = request_frame(camera, warmup > 0 && clock_since_boot() >= camera->warm_until, ret,
			      error);
	if (r <= 0)
		return r;
	source_restart_timeout(source);
	source->timeout.restart_to = 0;
	if (warmup > HTTP_WARMUP_IMPLIED)
		TRY(task_sleep_ms(warmup - HTTP_WARMUP_IMPLIED, "the camera to warm up"));
	return request_frame(camera, false, ret, error);
}

static int http_open(struct source *source)
{
	text_copy(source->name, sizeof(source->name), url_public(source->settings->source).text);
	/* The first grab shows whether the URL is a stream's. */
	source->stream.outlook = STREAM_UNLIKELY;
	return session_new(&http_camera_of(source)->session);
}

static void http_close(struct source *source)
{
	session_free(http_camera_of(source)->session);
}

const struct source_type http_source = {
	.size = sizeof(struct http_camera),
	.open = http_open,
	.close = http_close,
	.warms_up = true,
	.implied_warmup = HTTP_WARMUP_IMPLIED,
	.is_on_network = true,
	.grab = http_grab,
	.stream = http_camera_stream,
};
