/* Notices the pictures that users have deleted or moved by hand, a few at a time, and sets them
 * aside as missing. Until then they count against max_size. An audit blocks. */
#pragma once

#include "store/recover/missing.h"

#define AUDIT_PERIOD DAY

/* An audit starts zeroed but for `due`. Its times are by clock_since_boot(). */
struct audit {
	msec_t due;
	msec_t not_before; /* no pass begins before this, however urgent */
	msec_t began;
	int64_t after;
	int64_t dropped;
};

/* Does nothing unless a pass is due, which `is_urgent` brings forward. Returns how many pictures it
 * set aside. */
MUST_CHECK int audit_step(struct audit *audit, struct missing *missing, bool is_urgent);
