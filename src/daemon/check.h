#pragma once

#include "config/config.h"

/* For --check: prints what a sound configuration will do. Reads the store's index, and touches no
 * device or server. */
MUST_CHECK int check_print(struct config *whole);
