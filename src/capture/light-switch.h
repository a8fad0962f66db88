/* What switches the light: a GPIO line, or two commands. It is for one task at a time. */
#pragma once

#include "base/refcount.h"
#include "gpio/line.h"

struct light_settings {
	struct line_settings line;
	char *on; /* these two are NULL where there is a line */
	char *off;
	msec_t timeout;
	msec_t lead; /* how long the light is on before an exposure */
	bool is_enabled;
};

struct light_switch {
	const struct light_settings *settings;
	struct refcount *config; /* that holds them */
	struct task_worker *worker;
	struct line *line; /* NULL until it is taken, and after a failure */
};

static inline bool light_switch_exists(const struct light_settings *settings)
{
	return settings->line.name || settings->on;
}

/* Whether the settings differ at most in when the light is on. */
bool light_switch_is_same(const struct light_settings *a, const struct light_settings *b);

/* Takes a reference to `config`. The line and the thread are taken when they are first needed. */
void light_switch_open(struct light_switch *light_switch, const struct light_settings *settings,
		       struct refcount *config);

/* Waits, within the settings' `timeout`. A line stays driven until the switch is closed. */
MUST_CHECK int light_switch_set(struct light_switch *light_switch, bool on, struct error *error);

/* Both make a line inactive and give it back, and are harmless if that was done. Only the first
 * waits a moment for it. */
MUST_CHECK int light_switch_close(struct light_switch *light_switch);
void light_switch_clear(struct light_switch *light_switch);
