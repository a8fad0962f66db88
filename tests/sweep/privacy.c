#include "privacy.h"

#include <fcntl.h>
#include <pthread.h>

#include "../unit/support/check.h"
#include "../unit/support/fake-disk.h"
#include "../unit/support/jpeg.h"
#include "base/text.h"
#include "run.h"
#include "verdict.h"

#define COPY_MAX 8192
#define FRAME_SIZE ((size_t)PRIVACY_FILM_SIDE * PRIVACY_FILM_SIDE * 3 / 2)

/* A film's black is 16. Under the mask, the test pattern's darkest bar is 112. */
#define BLACK_MAX 32

/* In pixels. Scaling blurs the mask's edge. */
#define BLUR 2

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static bool is_watching;
static size_t copy_count;

static struct copy {
	const char *place;
	size_t size;
	uint8_t data[COPY_MAX];
} copies[256];

void privacy_witness(const char *place, const void *data, size_t size)
{
	if (!is_watching || size == 0)
		return;
	pthread_mutex_lock(&mutex);
	if (copy_count < ARRAY_SIZE(copies) && size < COPY_MAX) {
		struct copy *copy = &copies[copy_count++];

		copy->place = place;
		copy->size = size;
		memcpy(copy->data, data, size);
	} else {
		violation("%s gets more than the sweep can look at", place);
	}
	pthread_mutex_unlock(&mutex);
}

/* Each file is synced before it gets its name, so this also sees those that do not stay. */
static void on_disk_call(const char *call)
{
	if (!text_starts_with(call, "sync " RUN_STORE "/pictures/") &&
	    !text_starts_with(call, "sync " RUN_STORE "/films/.draft"))
		return;

	CLEANUP(closep) int fd = open(call + strlen("sync "), O_RDONLY | O_CLOEXEC);
	uint8_t data[COPY_MAX];
	ssize_t size = read(fd, data, sizeof(data));

	REQUIRE(size >= 0 || errno == EISDIR, "cannot read the file of: %s", call);
	privacy_witness("the store", data, (size_t)MAX(size, 0));
}

void privacy_reset(bool is_masked)
{
	is_watching = is_masked;
	copy_count = 0;
	if (is_masked)
		fake_disk_before_each(on_disk_call);
}

static bool is_film(const struct copy *copy)
{
	return copy->data[0] != 0xff || copy->data[1] != 0xd8;
}

bool privacy_has_film_from(const char *place)
{
	bool found = false;

	pthread_mutex_lock(&mutex);
	for (size_t i = 0; i < copy_count; i++)
		found |= is_film(&copies[i]) && text_equal(copies[i].place, place);
	pthread_mutex_unlock(&mutex);
	return found;
}

/* `depth` is the bytes of a pixel. */
static bool is_black_under_mask(const uint8_t *pixels, struct resolution size, size_t depth)
{
	for (size_t y = 0; y + BLUR < size.height / 2; y++)
		for (size_t x = 0; x + BLUR * depth < size.width / 2 * depth; x++)
			if (pixels[y * size.width * depth + x] > BLACK_MAX)
				return false;
	return true;
}

static bool film_is_masked(const struct copy *copy)
{
	const struct resolution size = { PRIVACY_FILM_SIDE, PRIVACY_FILM_SIDE };
	bool is_masked = copy->size % FRAME_SIZE == 0;

	for (size_t offset = 0; is_masked && offset < copy->size; offset += FRAME_SIZE)
		is_masked = is_black_under_mask(copy->data + offset, size, 1);
	return is_masked;
}

static bool picture_is_masked(const struct copy *copy)
{
	CLEANUP(blob_unrefp) struct blob *jpeg = blob_new(copy->size);

	assert_ok(blob_append(jpeg, copy->data, copy->size));
	CLEANUP(pixels_clear) struct pixels pixels = jpeg_decode(jpeg);

	return is_black_under_mask(pixels.rgb, pixels.size, 3);
}

void privacy_check(void)
{
	for (const struct copy *copy = copies; copy < copies + copy_count; copy++)
		if (is_film(copy))
			REQUIRE(film_is_masked(copy), "an unmasked film reached %s", copy->place);
		else
			REQUIRE(picture_is_masked(copy), "an unmasked picture reached %s",
				copy->place);
}
