/* A logo of the right size stays as it is. The alpha is multiplied in first, so that the colour of
 * transparent pixels makes no fringe. */
#include <math.h>

#include "image/filter.h"
#include "image/logo-pixels.h"

#define LOBES 2

/* Adds up in `sums` the source's rows that make row `y` of the result. */
static void filter_down(const struct logo_pixels *source, const struct filter *down, size_t y,
			float *restrict sums)
{
	size_t length = (size_t)4 * source->size.width;

	memset(sums, 0, length * sizeof(*sums));
	for (size_t tap = 0; tap < down->taps; tap++) {
		const uint8_t *restrict row = source->rgba + (down->first[y] + tap) * length;
		float weight = down->weights[y * down->taps + tap];

		for (size_t at = 0; at < length; at += 4) {
			float alpha = weight * (float)row[at + 3];

			for (size_t channel = 0; channel < 3; channel++)
				sums[at + channel] += alpha * (float)row[at + channel];
			sums[at + 3] += alpha * 255;
		}
	}
}

static void filter_across(const float *sums, const struct filter *across, size_t x, uint8_t ret[4])
{
	const float *weights = across->weights + x * across->taps;
	float pixel[4] = { 0 };

	for (size_t tap = 0; tap < across->taps; tap++)
		for (size_t channel = 0; channel < 4; channel++)
			pixel[channel] +=
				weights[tap] * sums[4 * (across->first[x] + tap) + channel];

	/* The filter overshoots at an edge, and no colour may exceed its alpha. */
	float alpha = MIN(pixel[3] / 255, 255);
	for (size_t channel = 0; channel < 4; channel++)
		ret[channel] = (uint8_t)lrintf(MAX(MIN(pixel[channel] / 255, alpha), 0));
}

int logo_scale(const struct logo_pixels *source, struct resolution size, struct layer *ret)
{
	struct resolution own = source->size;
	struct filter_spec across_spec = { LOBES, own.width, own.width, size.width };
	struct filter_spec down_spec = { LOBES, own.height, own.height, size.height };
	CLEANUP(freep) void *across_memory = malloc(filter_size(across_spec));
	CLEANUP(freep) void *down_memory = malloc(filter_size(down_spec));
	CLEANUP(freep) float *sums = calloc(own.width, 4 * sizeof(*sums));
	CLEANUP(blob_unrefp) struct blob *rgba = blob_new((size_t)4 * size.width * size.height);

	if (!across_memory || !down_memory || !sums || !rgba)
		return -ENOMEM;
	struct filter across = filter_make(across_spec, across_memory);
	struct filter down = filter_make(down_spec, down_memory);
	for (size_t y = 0; y < size.height; y++) {
		filter_down(source, &down, y, sums);
		for (size_t x = 0; x < size.width; x++, rgba->size += 4)
			filter_across(sums, &across, x, rgba->data + rgba->size);
	}
	*ret = (struct layer){ .size = size, .rgba = TAKE(rgba) };
	return 0;
}
