/* A push button or a motion sensor on a GPIO line. */
#pragma once

#include "gpio/gesture.h"
#include "gpio/line.h"

struct button_settings {
	struct line_settings line;
	enum bias bias;
	msec_t debounce;
	msec_t double_time; /* from a release to a second press; 0 if that is just another press */
	msec_t hold_time;   /* 0 if a long press is just a press */
	msec_t cooldown;
};

struct button;

/* Waits until the line is found and taken. For the worker, see line.h. */
MUST_CHECK int button_open(const struct button_settings *settings, struct task_worker *worker,
			   struct button **ret, struct error *error);
void button_close(struct button *button);
DEFINE_CLEANUP(struct button *, button_close)

bool button_is_down(const struct button *button);

/* Waits for a gesture, and returns it as soon as it can be no other. A press that was under way
 * when the button was opened is none. */
MUST_CHECK int button_wait(struct button *button, struct error *error);
