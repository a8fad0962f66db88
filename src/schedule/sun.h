/* Sunrise and sunset, as almanacs give them: the sun's upper edge on a level horizon. */
#pragma once

#include "base/clock.h"

/* Degrees north and east. */
struct location {
	double latitude;
	double longitude;
};

/* For the day whose solar noon is nearest to `midday`. Where the sun stays up, the functions give
 * the solar midnights around it, so that one day ends as the next begins. Where it stays down, both
 * give solar noon. */
msec_t sun_rise(struct location location, msec_t midday);
msec_t sun_set(struct location location, msec_t midday);
