#include "image/filter.h"

#include <math.h>

#include "base/macros.h"

static double lanczos(double x, unsigned lobes)
{
	if (fabs(x) >= lobes)
		return 0;
	x *= M_PI;
	return fabs(x) < 1e-9 ? 1 : lobes * sin(x) * sin(x / lobes) / (x * x);
}

/* How many of the source's pixels a lobe spans. */
static double spread_of(struct filter_spec spec)
{
	return fmax(spec.extent / spec.count, 1);
}

static unsigned count_taps(struct filter_spec spec)
{
	return MIN((unsigned)ceil(2 * spec.lobes * spread_of(spec)), spec.pixels);
}

size_t filter_size(struct filter_spec spec)
{
	return spec.count * (sizeof(unsigned) + sizeof(float) * count_taps(spec));
}

struct filter filter_make(struct filter_spec spec, void *memory)
{
	double step = spec.extent / spec.count;
	double spread = spread_of(spec);
	unsigned taps = count_taps(spec);
	struct filter filter = { taps, memory, (void *)((unsigned *)memory + spec.count) };

	for (size_t i = 0; i < spec.count; i++) {
		double centre = ((double)i + 0.5) * step - 0.5;
		double first = floor(centre - spec.lobes * spread) + 1;
		float *weights = filter.weights + i * taps;
		float sum = 0;

		filter.first[i] = (unsigned)fmin(fmax(first, 0), spec.pixels - taps);
		for (unsigned tap = 0; tap < taps; tap++) {
			weights[tap] = (float)lanczos((filter.first[i] + tap - centre) / spread,
						      spec.lobes);
			sum += weights[tap];
		}
		for (unsigned tap = 0; tap < taps; tap++)
			weights[tap] /= sum;
	}
	return filter;
}
