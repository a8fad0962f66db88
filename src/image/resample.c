#include "image/resample.h"

#include "image/filter.h"
#include "image/layout.h"

/* The filter reaches this many of the copy's pixels to each side. */
#define LOBES 3

/* libjpeg's own scaling is cheap but turns fine patterns into false ones, so it leaves a picture at
 * least this many times as large as the copy. */
#define OVERSAMPLING 2

/* Rows are padded to whole runs of this many samples, which compilers turn into vector code. */
#define RUN 16

struct resampler {
	j_decompress_ptr decoder;
	struct resolution size;
	struct filter across;
	struct filter down;
	size_t row_size;   /* of the source, in samples and padded */
	JSAMPARRAY window; /* the source's row N is at N % down.taps */
	float *blend;	   /* the window as one row */
	unsigned next_row; /* of the copy */
};

static struct filter filter_new(j_compress_ptr jpeg, unsigned pixels, double extent, unsigned count)
{
	struct filter_spec spec = { LOBES, pixels, extent, count };

	return filter_make(spec, pool_allocate(jpeg, filter_size(spec)));
}

struct resampler *resampler_start(j_compress_ptr jpeg, j_decompress_ptr decoder,
				  struct resolution size)
{
	struct resampler *resampler = pool_allocate(jpeg, sizeof(*resampler));
	unsigned eighths = MAX(divide_up(8 * OVERSAMPLING * size.width, decoder->image_width),
			       divide_up(8 * OVERSAMPLING * size.height, decoder->image_height));

	decoder->scale_num = eighths = MIN(eighths, 8);
	decoder->scale_denom = 8;
	jpeg_start_decompress(decoder);

	unsigned samples = decoder->output_width * (unsigned)decoder->output_components;
	*resampler = (struct resampler){
		decoder,
		size,
		.across = filter_new(jpeg, decoder->output_width,
				     decoder->image_width * eighths / 8.0, size.width),
		.down = filter_new(jpeg, decoder->output_height,
				   decoder->image_height * eighths / 8.0, size.height),
		.row_size = (size_t)divide_up(samples, RUN) * RUN,
	};
	resampler->blend = pool_allocate(jpeg, sizeof(float) * resampler->row_size);
	resampler->window = rows_new(jpeg, resampler->row_size, resampler->down.taps);
	for (unsigned i = 0; i < resampler->down.taps; i++)
		memset(resampler->window[i], 0, resampler->row_size);
	return resampler;
}

static void add_row(float *restrict sums, const JSAMPLE *restrict row, size_t size, float weight)
{
	for (size_t at = 0; at < size; at += RUN)
		for (size_t i = 0; i < RUN; i++)
			sums[at + i] += weight * (float)row[at + i];
}

static void filter_down(struct resampler *resampler)
{
	const struct filter *filter = &resampler->down;
	size_t y = resampler->next_row;

	memset(resampler->blend, 0, sizeof(float) * resampler->row_size);
	for (unsigned tap = 0; tap < filter->taps; tap++)
		add_row(resampler->blend,
			resampler->window[(filter->first[y] + tap) % filter->taps],
			resampler->row_size, filter->weights[y * filter->taps + tap]);
}

static void filter_across(const struct resampler *resampler, JSAMPROW row)
{
	const struct filter *filter = &resampler->across;
	size_t components = (size_t)resampler->decoder->output_components;

	for (size_t x = 0; x < resampler->size.width; x++)
		for (size_t component = 0; component < components; component++) {
			const float *weights = filter->weights + x * filter->taps;
			const float *samples =
				resampler->blend + filter->first[x] * components + component;
			float sum = 0.5F;

			for (size_t tap = 0; tap < filter->taps; tap++)
				sum += weights[tap] * samples[tap * components];
			*row++ = (JSAMPLE)MIN(MAX((int)sum, 0), MAXJSAMPLE);
		}
}

unsigned resampler_step(struct resampler *resampler, JSAMPROW row)
{
	const struct filter *down = &resampler->down;
	unsigned decoded = resampler->decoder->output_scanline;

	if (decoded < down->first[resampler->next_row] + down->taps) {
		jpeg_read_scanlines(resampler->decoder, &resampler->window[decoded % down->taps],
				    1);
		return 0;
	}
	filter_down(resampler);
	filter_across(resampler, row);
	resampler->next_row++;
	return 1;
}
