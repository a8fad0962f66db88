/* camd's time zone, for a client that has no way to look it up. */
#pragma once

#include <jansson.h>

/* Each span with one offset from UTC, from the year 2000 to a year from now. The caller owns the
 * view, which is NULL if memory ran out. */
json_t *view_time_zone(void);
