/* Scales with a Catmull-Rom filter, which leaves a logo of the right size as it is. The alpha is
 * multiplied in first, so that the colour of transparent pixels makes no fringe. */
#include <math.h>

#include "image/logo-pixels.h"

/* The source's pixels, along one side, that make up one of the result. */
struct window {
	unsigned first, end;
	float centre, step;
};

static struct window window_of(unsigned at, unsigned size, unsigned source_size)
{
	float ratio = (float)source_size / (float)size;
	float centre = ((float)at + 0.5F) * ratio;
	float reach = 2 * MAX(ratio, 1);

	return (struct window){ (unsigned)MAX(centre - reach, 0),
				MIN((unsigned)(centre + reach) + 1, source_size), centre,
				2 / reach };
}

static float weight_at(const struct window *window, unsigned at)
{
	float x = fabsf((float)at + 0.5F - window->centre) * window->step;

	if (x < 1)
		return (1.5F * x - 2.5F) * x * x + 1;
	return x < 2 ? ((2.5F - 0.5F * x) * x - 4) * x + 2 : 0;
}

/* Adds up the window's rows in `sums`, and returns their total weight. */
static float add_rows(const struct logo_pixels *source, struct window window, float *restrict sums)
{
	size_t length = (size_t)4 * source->size.width;
	float total = 0;

	memset(sums, 0, length * sizeof(*sums));
	for (unsigned y = window.first; y < window.end; y++) {
		const uint8_t *restrict row = source->rgba + y * length;
		float weight = weight_at(&window, y);

		total += weight;
		for (size_t at = 0; at < length; at += 4) {
			float cover = weight * (float)row[at + 3];

			for (size_t channel = 0; channel < 3; channel++)
				sums[at + channel] += cover * (float)row[at + channel];
			sums[at + 3] += cover * 255;
		}
	}
	return total;
}

static void add_columns(const float *sums, float row_weight, struct window window, uint8_t ret[4])
{
	float pixel[4] = { 0 };
	float total = 0;

	for (unsigned x = window.first; x < window.end; x++) {
		float weight = weight_at(&window, x);

		total += weight;
		for (size_t channel = 0; channel < 4; channel++)
			pixel[channel] += weight * sums[(size_t)4 * x + channel];
	}

	/* The filter overshoots at an edge, and no colour may exceed its alpha. */
	float scale = 1 / (255 * total * row_weight);
	float alpha = MIN(pixel[3] * scale, 255);
	for (size_t channel = 0; channel < 4; channel++)
		ret[channel] = (uint8_t)lrintf(MAX(MIN(pixel[channel] * scale, alpha), 0));
}

int logo_scale(const struct logo_pixels *source, struct resolution size, struct layer *ret)
{
	CLEANUP(freep) float *sums = calloc(source->size.width, 4 * sizeof(*sums));
	CLEANUP(blob_unrefp) struct blob *rgba = blob_new((size_t)4 * size.width * size.height);

	if (!sums || !rgba)
		return -ENOMEM;
	for (unsigned y = 0; y < size.height; y++) {
		float weight =
			add_rows(source, window_of(y, size.height, source->size.height), sums);

		for (unsigned x = 0; x < size.width; x++, rgba->size += 4)
			add_columns(sums, weight, window_of(x, size.width, source->size.width),
				    rgba->data + rgba->size);
	}
	*ret = (struct layer){ .size = size, .rgba = TAKE(rgba) };
	return 0;
}
