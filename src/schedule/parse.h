/* Hours, days and places as people type them. On failure each parser gives -EINVAL, says what is
 * wrong as the end of a sentence, and leaves *ret as it was. */
#pragma once

#include "base/error.h"
#include "schedule/calendar.h"

/* always, or a list of spans such as 7:00-19:00, 10pm to 6am and sunrise-30m..sunset+30m. */
MUST_CHECK int hours_parse(const char *text, struct hours *ret, struct error *error);

/* always, or a list of days and ranges such as mon..fri. Gives the days that are left out. */
MUST_CHECK int days_off_parse(const char *text, uint8_t *ret, struct error *error);

/* 48.1, -33,9, 48.1N, or 48°6'N. */
MUST_CHECK int latitude_parse(const char *text, double *ret, struct error *error);
MUST_CHECK int longitude_parse(const char *text, double *ret, struct error *error);
