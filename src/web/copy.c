#include "web/copy.h"

#include "base/priority.h"
#include "base/units.h"
#include "image/layout.h"
#include "image/scale.h"
#include "image/strip.h"

/* A JPEG of several scans is decoded in memory as a whole, at up to six bytes a pixel. */
#define MULTISCAN_PIXELS_MAX 16000000

struct copy_call {
	struct copy_options options;
	struct blob *jpeg; /* the original, and then the result */
	atomic_bool is_aborted;
	struct error error;
};

static void replace(struct copy_call *call, struct blob *jpeg)
{
	blob_unref(call->jpeg);
	call->jpeg = jpeg;
}

/* Returns whether the picture is now smaller. */
static int scale(struct copy_call *call)
{
	struct layout layout;
	struct image small;

	TRY(layout_read(call->jpeg->data, call->jpeg->size, &layout, &call->error));
	if (layout.scans > 1 && layout.size.width * layout.size.height > MULTISCAN_PIXELS_MAX)
		return 0;

	int r = image_fit(call->jpeg, call->options.width, 0, &call->is_aborted, &small,
			  &call->error);
	if (r > 0)
		replace(call, small.jpeg);
	/* A picture that has lost data is shown as it is, and not passed off as a sound one. */
	return r == -EBADMSG ? 0 : r;
}

static int run(void *arg)
{
	struct copy_call *call = arg;
	struct blob *stripped;

	if (call->options.yields)
		priority_lower_thread();
	int is_smaller = call->options.width > 0 ? scale(call) : 0;
	TRY(is_smaller);
	if (!is_smaller && !call->options.is_stripped)
		return 0;
	TRY(image_strip(call->jpeg, &stripped, &call->error));
	replace(call, stripped);
	return 0;
}

static void abort_call(void *arg)
{
	((struct copy_call *)arg)->is_aborted = true;
}

static void copy_call_clear(void *arg)
{
	blob_unref(((struct copy_call *)arg)->jpeg);
}

int copy_options_apply(struct copy_options options, struct task_worker *worker, struct blob **jpeg,
		       struct error *error)
{
	if (options.width == 0 && !options.is_stripped)
		return 0;

	CLEANUP(copy_call_clear) struct copy_call call = { options, .jpeg = TAKE(*jpeg) };
	int r = TASK_CALL(worker, &call, .what = "a copy of the picture", .run = run,
			  .abort = abort_call, .release = copy_call_clear);
	if (r == -ECANCELED)
		return r;
	if (r < 0)
		return FAIL(error, r, "Cannot %s the picture: %s", options.width ? "scale" : "copy",
			    error_text(&call.error, r));
	*jpeg = TAKE(call.jpeg);
	return 0;
}

int copy_options_read(struct exchange *exchange, struct copy_options *ret)
{
	const char *text = exchange_argument(exchange, "width");
	int64_t width = text ? whole_number_of(text) : 0;

	*ret = (struct copy_options){ (unsigned)width,
				      .is_stripped = exchange->audience != AUDIENCE_OWNER };
	if (text && (width < 1 || width > 99999))
		return REFUSE(exchange, MHD_HTTP_BAD_REQUEST,
			      "\"width\" must be a number of pixels, from 1 to 99999.");
	return 0;
}
