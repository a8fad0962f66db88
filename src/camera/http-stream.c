/* Follows an HTTP camera's stream on one connection, for as long as somebody watches. */
#include "base/backoff.h"
#include "camera/http-camera.h"
#include "camera/splitter.h"

/* Between tries at a stream within BRIEF_RETRY_TIME. */
#define FIRST_PAUSE 50
#define LONGEST_PAUSE 400

/* A frame of a stream is exposed while the one before is encoded, and the one before that sent. */
#define STREAM_LAG 2
#define STREAM_FRAME_AGE 500

/* A server that keeps up 150 frames a second is not tied to a camera's pace. To read it more slowly
 * would let frames grow old in the sockets' buffers, so it is polled. */
#define FLOOD_TIME (2 * SECOND)
#define FLOOD_FRAMES 300

/* A connection that is kept for its frames. */
struct connection {
	struct http_download download;
	struct splitter splitter;
	struct source *source;
	msec_t warm_at; /* 0 until the first frame */
	msec_t counted_since;
	unsigned frames; /* since then, without any backlog */
	int failure;
	struct error error;
};

static bool is_flooding(struct connection *connection, const struct piece *piece)
{
	connection->frames += !piece->is_backlog;
	if (piece->arrived - connection->counted_since < FLOOD_TIME)
		return false;

	bool has_flooded = connection->frames > FLOOD_FRAMES;
	connection->counted_since = piece->arrived;
	connection->frames = 0;
	return has_flooded;
}

static int use_piece(struct connection *connection, const struct piece *piece)
{
	struct source *source = connection->source;
	msec_t warmup = source->settings->warmup;
	bool is_first = !connection->warm_at;

	if (is_ustreamer_placeholder(piece->data - piece->preamble, piece->preamble))
		return FAIL(&connection->error, -ENOTREADY, "uStreamer has no camera.");
	if (is_flooding(connection, piece))
		return -EFLOOD;
	if (is_first)
		connection->warm_at = piece->arrived + MAX(warmup - HTTP_WARMUP_IMPLIED, 0);
	if (is_first ? warmup == 0 : piece->arrived >= connection->warm_at)
		return piece_offer(piece, source, &connection->error);
	stream_skip_cold(source);
	return 0;
}

static bool on_stream_bytes(struct http_download *download, const struct http_response *response)
{
	struct connection *connection = CONTAINER_OF(download, struct connection, download);
	msec_t now = task_now_ms();
	struct piece piece;

	if (response->status / 100 != 2 || !response_may_be_stream(response) ||
	    response->is_offline || response_is_from_cache(response))
		return true;
	while (connection->failure == 0 && splitter_next(&connection->splitter, now, &piece))
		connection->failure = use_piece(connection, &piece);
	return connection->failure < 0;
}

/* -ENOTREADY if the camera may still be busy with the client before. */
static int follow_stream(struct http_camera *camera, struct error *error)
{
	const struct camera_settings *settings = camera->source.settings;
	CLEANUP(blob_unrefp) struct blob *body = blob_new(0);
	struct connection connection = {
		{ body, IMAGE_MAX_BYTES, .is_enough = on_stream_bytes },
		{ body, STREAM_LAG, .max_age = STREAM_FRAME_AGE },
		.source = &camera->source,
	};
	struct http_response response;

	if (!body)
		return -ENOMEM;
	int r = http_get(camera->session, settings->source, &settings->credentials,
			 &connection.download, &response, error);
	if (r == -ECANCELED)
		return r;
	if (connection.failure < 0)
		*error = connection.error;
	if (connection.warm_at)
		return connection.failure == -ENOTREADY ? 0 : connection.failure;
	if (r < 0)
		return r == -ECONNREFUSED || r == -ECONNRESET ? -ENOTREADY : r;
	return response_check_status(&camera->source, &response, error);
}

/* A camera that takes one client may need a moment to notice that the last grab has left. */
int http_camera_stream(struct source *source, struct error *error)
{
	struct backoff backoff = { FIRST_PAUSE, .cap = LONGEST_PAUSE };
	msec_t give_up_at = task_now_ms() + MIN(BRIEF_RETRY_TIME, source->settings->timeout / 2);
	int r;

	while ((r = follow_stream(http_camera_of(source), error)) == -ENOTREADY &&
	       source->stream.outlook == STREAM_LIKELY && task_now_ms() < give_up_at) {
		error->text[0] = '\0';
		TRY(task_sleep_ms(backoff_next(&backoff), "another try at the camera"));
	}
	return r;
}
