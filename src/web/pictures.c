#include "web/pictures.h"

#include "image/layout.h"
#include "image/scale.h"
#include "web/reply.h"

#define QUALITY 75

/* A JPEG of several scans is decoded in memory as a whole, at up to six bytes a pixel. */
#define MULTISCAN_PIXELS_MAX 16000000

struct scaling_call {
	unsigned width;
	struct blob *jpeg; /* the original, and then the result */
	atomic_bool is_aborted;
	struct error error;
};

static int scale(void *arg)
{
	struct scaling_call *call = arg;
	struct layout layout;
	struct image small;

	TRY(layout_read(call->jpeg->data, call->jpeg->size, &layout, &call->error));
	struct resolution size = layout.size;
	unsigned eighths = divide_up(8 * call->width, size.width);
	if (eighths >= 8 || (layout.scans > 1 && size.width * size.height > MULTISCAN_PIXELS_MAX))
		return 0;

	int r = image_scale(call->jpeg, (struct scaling){ eighths, QUALITY, &call->is_aborted },
			    &small, &call->error);
	/* A picture that has lost data is shown as it is, and not passed off as a sound one. */
	if (r < 0)
		return r == -EBADMSG ? 0 : r;
	blob_unref(call->jpeg);
	call->jpeg = small.jpeg;
	return 0;
}

static void abort_scaling(void *arg)
{
	((struct scaling_call *)arg)->is_aborted = true;
}

static void scaling_call_clear(void *arg)
{
	blob_unref(((struct scaling_call *)arg)->jpeg);
}

static int shrink(struct task_worker *worker, struct blob **jpeg, unsigned width,
		  struct error *error)
{
	CLEANUP(scaling_call_clear) struct scaling_call call = { width, .jpeg = TAKE(*jpeg) };

	int r = TASK_CALL(worker, &call, .what = "a smaller copy", .run = scale,
			  .abort = abort_scaling, .release = scaling_call_clear);
	if (r == -ECANCELED)
		return r;
	if (r < 0)
		return FAIL(error, r, "Cannot scale the picture: %s", error_text(&call.error, r));
	*jpeg = TAKE(call.jpeg);
	return 0;
}

/* Gives 0 if the request has no `width`. */
static int read_width(struct exchange *exchange, unsigned *ret)
{
	const char *text = exchange_argument(exchange, "width");
	size_t digits = text ? strspn(text, "0123456789") : 0;

	*ret = digits > 0 && digits <= 5 && !text[digits] ? (unsigned)strtoul(text, NULL, 10) : 0;
	if (text && *ret == 0)
		return REFUSE(exchange, MHD_HTTP_BAD_REQUEST,
			      "\"width\" must be a number of pixels, from 1 to 99999.");
	return 0;
}

static int set_headers(struct exchange *exchange, const struct picture *picture, bool is_final)
{
	char value[PICTURE_PATH_SIZE + 32];

	text_format(value, sizeof(value), "inline; filename=\"%s\"", picture_file_name(picture));
	TRY(reply_set_header(exchange, MHD_HTTP_HEADER_CONTENT_DISPOSITION, value));
	if (!is_final)
		return 0;
	/* What a browser has kept, it gives only to a request that the guard would let through. */
	TRY(reply_set_header(exchange, MHD_HTTP_HEADER_VARY, "Authorization, Sec-Fetch-Site"));
	return reply_set_header(exchange, MHD_HTTP_HEADER_CACHE_CONTROL, "private, max-age=3600");
}

int pictures_serve(struct pictures *pictures, struct exchange *exchange, int64_t id)
{
	CLEANUP(task_lock_releasep) struct task_lock *turn = NULL;
	CLEANUP(blob_unrefp) struct blob *jpeg = NULL;
	struct picture picture;
	unsigned width;

	TRY(read_width(exchange, &width));
	TRY(task_lock_acquire(&pictures->turn, "its turn at the pictures", &turn));
	int r = api_read_picture(pictures->api, id, &picture, &jpeg, &exchange->error);
	if (r == -ENOENT)
		exchange->status = MHD_HTTP_NOT_FOUND;
	TRY(r);
	if (width > 0)
		TRY(shrink(pictures->worker, &jpeg, width, &exchange->error));
	TRY(reply_blob(exchange, "image/jpeg", jpeg));
	return set_headers(exchange, &picture, id != 0);
}
