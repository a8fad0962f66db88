#include "image/logo.h"

#include <pthread.h>

#include "base/timed-read.h"
#include "image/logo-pixels.h"

#define FILE_MIB_MAX 16

/* The last logo that a thread has made. The settings cannot hold it, since threads share them. */
struct kept_logo {
	struct file_version version;
	struct logo_fit fit;
	struct layer layer;
};

static pthread_key_t kept_key;
static int kept_key_result;

static void kept_logo_free(void *arg)
{
	layer_clear(&((struct kept_logo *)arg)->layer);
	free(arg);
}

static void make_kept_key(void)
{
	kept_key_result = -pthread_key_create(&kept_key, kept_logo_free);
}

/* NULL if memory ran out. */
static struct kept_logo *kept_by_this_thread(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, make_kept_key);
	if (kept_key_result < 0)
		return NULL;

	struct kept_logo *kept = pthread_getspecific(kept_key);
	if (kept)
		return kept;
	kept = calloc(1, sizeof(*kept));
	if (pthread_setspecific(kept_key, kept) != 0)
		free(TAKE(kept));
	return kept;
}

static int read_file(const char *path, const struct file_version *known, struct file_copy *ret,
		     struct error *error)
{
	TRY(logo_check_support(error));

	int r = timed_read(path, (size_t)FILE_MIB_MAX << 20, known, ret);
	if (r == -EFBIG)
		return FAIL(error, r, "%s is larger than %d MiB; scale it down", path,
			    FILE_MIB_MAX);
	return r < 0 ? timed_read_explain(r, path, SYSCONFDIR "/camd", error) : 0;
}

static struct resolution fitted_size(struct resolution own, struct logo_fit fit)
{
	double scale = (double)MIN(fit.height ?: own.height, fit.room.height) / own.height;

	scale = MIN(scale, (double)fit.room.width / own.width);
	return (struct resolution){ (unsigned)MAX(own.width * scale + 0.5, 1),
				    (unsigned)MAX(own.height * scale + 0.5, 1) };
}

int logo_get(const char *path, struct logo_fit fit, struct layer *ret, struct error *error)
{
	CLEANUP(file_copy_clear) struct file_copy file = { 0 };
	CLEANUP(logo_pixels_clear) struct logo_pixels pixels = { 0 };
	struct kept_logo *kept = kept_by_this_thread();

	if (!kept)
		return -ENOMEM;
	bool has_same_fit = kept->layer.rgba && memcmp(&kept->fit, &fit, sizeof(fit)) == 0;
	TRY(read_file(path, has_same_fit ? &kept->version : NULL, &file, error));
	if (file.content) {
		layer_clear(&kept->layer);
		*kept = (struct kept_logo){ file.version, .fit = fit };
		TRY(logo_decode(file.content, path, &pixels, error));
		TRY(logo_scale(&pixels, fitted_size(pixels.size, fit), &kept->layer));
	}
	*ret = (struct layer){ .size = kept->layer.size, .rgba = blob_ref(kept->layer.rgba) };
	return 0;
}

int logo_check(const char *path, struct error *error)
{
	CLEANUP(file_copy_clear) struct file_copy file = { 0 };
	CLEANUP(logo_pixels_clear) struct logo_pixels pixels = { 0 };

	TRY(read_file(path, NULL, &file, error));
	return logo_decode(file.content, path, &pixels, error);
}
