/* Scales a picture down to any size with a Lanczos filter, and holds only a few of its rows. */
#pragma once

#include "image/compressor.h"
#include "image/image.h"

struct resampler;

/* Starts the decoder, whose picture is at least of that `size`. Call it within compressor_run(),
 * which frees the resampler. */
struct resampler *resampler_start(j_compress_ptr jpeg, j_decompress_ptr decoder,
				  struct resolution size);

/* Decodes one more row of the source if the copy's next row needs it, and returns 0. Otherwise it
 * fills `row` with that next row, and returns 1. */
unsigned resampler_step(struct resampler *resampler, JSAMPROW row);
