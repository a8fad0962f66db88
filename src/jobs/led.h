/* The job "led": a flash for a stored picture, and a slow blink while there is a problem. */
#pragma once

#include "gpio/line.h"
#include "status/health.h"

struct led_handles {
	const struct line_settings *settings;
	const struct picture_figures *figures;
	const struct health *health;
};

extern const struct job_type led_job;
