/* Durations and sizes as people write and read them. */
#pragma once

#include <stdint.h>

#include "base/clock.h"
#include "base/macros.h"

#define DURATION_MAX (36500 * DAY)
#define SIZE_LIMIT ((int64_t)1 << 50)

struct quantity {
	char text[32];
};

/* The value of a text that is 1 to 17 digits and nothing else. -1 for any other text, and for NULL.
 */
int64_t whole_number_of(const char *text);

/* Reads 500ms, 10s, 5 min, 1.5h, 1h30m, 7d or bare seconds.
 * -EINVAL for anything else, -ERANGE past DURATION_MAX or between 0 and a millisecond. */
MUST_CHECK int duration_parse(const char *text, msec_t *ret);

/* Reads 500M, 2GiB, 1.5 GB or bare bytes. As for df and dd, G and GiB count in 1024s, and GB in
 * 1000s. -EINVAL for anything else, -ERANGE past SIZE_LIMIT. */
MUST_CHECK int size_parse(const char *text, int64_t *ret);

/* Reads 5% or 0.5 %, and gives it as a fraction. -EINVAL. */
MUST_CHECK int share_parse(const char *text, double *ret);

/* Reads 5, 2.5/s or 5 fps, as so many a second. -EINVAL. */
MUST_CHECK int rate_parse(const char *text, double *ret);

/* At most two units: "250ms", "1.5s", "5min", "1h 30min". */
struct quantity duration_format(msec_t duration);

/* "347 kB", "1.5 GB" */
struct quantity size_format(uint64_t bytes);

struct amount {
	char text[80];
};

/* "3 pictures", "1 film" or "3 pictures and 1 film". */
struct amount amount_format(int64_t pictures, int64_t films);

/* For "%d picture%s". */
static inline const char *plural(int64_t count)
{
	return count == 1 ? "" : "s";
}
