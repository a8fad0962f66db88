/* A light that is on for each picture. */
#pragma once

#include "gpio/line.h"

struct light_settings {
	struct line_settings line;
};
