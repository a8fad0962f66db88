#include "web/pictures.h"

#include "web/copy.h"
#include "web/reply.h"

static int set_headers(struct exchange *exchange, const struct picture *picture, bool is_final)
{
	TRY(reply_name_file(exchange, picture_file_name(picture)));
	if (!is_final)
		return 0;
	/* What a browser has kept, it gives only to a request that the guard would let through. */
	TRY(reply_set_header(exchange, MHD_HTTP_HEADER_VARY, "Authorization, Sec-Fetch-Site"));
	return reply_set_header(exchange, MHD_HTTP_HEADER_CACHE_CONTROL, "private, max-age=3600");
}

/* A reload can bring a mask at any wait, so this comes after the last. */
static int check_masks(const struct pictures *pictures, struct exchange *exchange,
		       const struct picture *picture)
{
	if (api_may_publish(pictures->api, picture->masking))
		return 0;
	return REFUSE(
		exchange, MHD_HTTP_NOT_FOUND,
		"The newest picture may be older than a mask or the crop. Wait for the next.");
}

int pictures_serve(struct pictures *pictures, struct exchange *exchange, int64_t id)
{
	CLEANUP(task_lock_releasep) struct task_lock *turn = NULL;
	CLEANUP(blob_unrefp) struct blob *jpeg = NULL;
	bool is_owner = exchange->audience == AUDIENCE_OWNER;
	struct picture picture;
	struct copy_options options;

	TRY(copy_options_read(exchange, &options));
	TRY(task_lock_acquire(&pictures->turn, "its turn at the pictures", &turn));
	int r = api_read_picture(pictures->api, id, &picture, &jpeg, &exchange->error);
	if (r == -ENOENT && !is_owner)
		return REFUSE(exchange, MHD_HTTP_NOT_FOUND, "There is no picture yet.");
	if (r == -ENOENT)
		exchange->status = MHD_HTTP_NOT_FOUND;
	TRY(r);
	TRY(copy_options_apply(options, pictures->worker, &jpeg, &exchange->error));
	if (!is_owner)
		TRY(check_masks(pictures, exchange, &picture));
	TRY(reply_blob(exchange, TYPE_JPEG, jpeg));
	return is_owner ? set_headers(exchange, &picture, id != 0) : 0;
}
