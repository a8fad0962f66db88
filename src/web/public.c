#include "web/public.h"

#include <inttypes.h>

#include "web/copy.h"
#include "web/reply.h"

/* The least time from one answer to the next, which leaves the loop to camd's own work. */
#define ANSWER_PAUSE 5

#define RETRY_PAUSE SECOND

/* Those who wait for a new width leave room for those who need none. */
#define SCALINGS_MAX (DEFERRED_PUBLIC_MAX * 3 / 4)

/* A cache may go on showing a picture for this long after a newer one, or a new mask. */
#define CACHE_RULE "public, max-age=5"

static void edition_clear(struct edition *edition)
{
	blob_unref(TAKE(edition->jpeg));
}

static void edition_share(struct edition *to, const struct edition *from)
{
	edition_clear(to);
	*to = (struct edition){ from->id, from->taken, from->masking, blob_ref(from->jpeg) };
}

static bool edition_is_of(const struct edition *edition, int64_t id, msec_t taken)
{
	return edition->jpeg && edition->id == id && edition->taken == taken;
}

void public_picture_clear(struct public_picture *cache)
{
	edition_clear(&cache->whole);
	for (size_t i = 0; i < PUBLIC_WIDTHS; i++)
		edition_clear(&cache->scaled[i].edition);
	task_worker_free(TAKE(cache->scaler));
}

static int read_whole(struct public_picture *cache, int64_t id)
{
	CLEANUP(blob_unrefp) struct blob *jpeg = NULL;
	struct error error = { 0 };
	struct picture picture;

	edition_clear(&cache->whole);
	TRY(api_read_picture(cache->api, id, &picture, &jpeg, &error));
	TRY(copy_options_apply((struct copy_options){ .is_stripped = true }, cache->worker, &jpeg,
			       &error));
	cache->whole =
		(struct edition){ picture.id, picture.taken.unix_ms, picture.masking, TAKE(jpeg) };
	return 0;
}

/* -ENODATA if there is no picture that may be shown. */
static int get_whole(struct public_picture *cache, struct edition *ret)
{
	CLEANUP(task_lock_releasep) struct task_lock *turn = NULL;

	TRY(task_lock_acquire(&cache->reading, "its turn at the public picture", &turn));
	TRY(task_sleep_ms(cache->not_before - task_now_ms(), "the next answer's time"));
	cache->not_before = task_now_ms() + ANSWER_PAUSE;

	const struct picture *newest = api_newest_picture(cache->api);
	if (!newest || !api_may_publish(cache->api, newest->masking))
		return -ENODATA;
	if (!edition_is_of(&cache->whole, newest->id, newest->taken.unix_ms)) {
		if (task_now_ms() < cache->retry_at)
			return -EAGAIN;
		int r = read_whole(cache, newest->id);
		if (r < 0 && r != -ECANCELED)
			cache->retry_at = task_now_ms() + RETRY_PAUSE;
		TRY(r);
	}
	edition_share(ret, &cache->whole);
	return 0;
}

/* Replaces the edition with its copy of that width, if that is kept. */
static bool take_kept(const struct public_picture *cache, unsigned width, struct edition *edition)
{
	for (const struct scaled_edition *each = cache->scaled;
	     each < cache->scaled + PUBLIC_WIDTHS; each++)
		if (each->width == width &&
		    edition_is_of(&each->edition, edition->id, edition->taken)) {
			edition_share(edition, &each->edition);
			return true;
		}
	return false;
}

static void keep(struct public_picture *cache, unsigned width, const struct edition *edition)
{
	struct scaled_edition *kept = cache->scaled;

	edition_clear(&kept[PUBLIC_WIDTHS - 1].edition);
	memmove(kept + 1, kept, (PUBLIC_WIDTHS - 1) * sizeof(*kept));
	kept[0] = (struct scaled_edition){ .width = width };
	edition_share(&kept[0].edition, edition);
}

static int scale_in_turn(struct public_picture *cache, unsigned width, struct edition *edition)
{
	CLEANUP(task_lock_releasep) struct task_lock *turn = NULL;

	TRY(task_lock_acquire(&cache->scaling, "its turn at scaling", &turn));
	if (take_kept(cache, width, edition))
		return 0;
	if (!cache->scaler)
		TRY(task_worker_new("camd-public", &cache->scaler));
	TRY(copy_options_apply((struct copy_options){ width, .yields = true }, cache->scaler,
			       &edition->jpeg, &(struct error){ 0 }));
	keep(cache, width, edition);
	return 0;
}

static int scale(struct public_picture *cache, unsigned width, struct edition *edition)
{
	if (take_kept(cache, width, edition))
		return 0;
	if (cache->scalings == SCALINGS_MAX)
		return -EBUSY;
	cache->scalings++;
	int r = scale_in_turn(cache, width, edition);
	cache->scalings--;
	return r;
}

/* A reload can bring a mask at any wait, so the last look at the masks comes after all of them. */
static int get_edition(struct public_picture *cache, unsigned width, struct edition *ret)
{
	TRY(get_whole(cache, ret));
	if (width > 0)
		TRY(scale(cache, width, ret));
	return api_may_publish(cache->api, ret->masking) ? 0 : -ENODATA;
}

/* The tag is made of what the picture itself tells: its id would say how many there are. There is
 * no Last-Modified, since two pictures can be of one second, and a clock can go back. */
static int reply_edition(struct exchange *exchange, const struct edition *edition)
{
	char tag[48];

	text_format(tag, sizeof(tag), "\"%" PRIx64 "-%zx\"", (uint64_t)edition->taken,
		    edition->jpeg->size);
	TRY(reply_blob(exchange, TYPE_JPEG, edition->jpeg));
	return reply_allow_caching(exchange, CACHE_RULE, tag);
}

int public_picture_serve(struct public_picture *cache, struct exchange *exchange)
{
	CLEANUP(edition_clear) struct edition edition = { 0 };
	struct copy_options options;

	cache->requests++;
	TRY(copy_options_read(exchange, &options));
	int r = get_edition(cache, options.width, &edition);
	if (r == -ENODATA)
		return REFUSE(exchange, MHD_HTTP_NOT_FOUND, "There is no picture yet.");
	return r < 0 ? r : reply_edition(exchange, &edition);
}
