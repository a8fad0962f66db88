/* The weights with which one side of a picture is scaled to any size, by a Lanczos filter. */
#pragma once

#include <stddef.h>

struct filter_spec {
	unsigned lobes;	 /* how many of the larger pixels it reaches to each side */
	unsigned pixels; /* of the source */
	double extent;	 /* how much of those the picture covers: libjpeg rounds a scaled size up */
	unsigned count;	 /* of the copy's pixels */
};

/* Pixel N of the copy is a weighted sum of `taps` pixels from first[N] on. */
struct filter {
	unsigned taps;
	unsigned *first;
	float *weights; /* `taps` for each pixel, which add up to 1 */
};

/* The filter lies in `memory`, which is the caller's and has filter_size() bytes. */
size_t filter_size(struct filter_spec spec);
struct filter filter_make(struct filter_spec spec, void *memory);
