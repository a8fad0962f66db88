/* A light that is on for each picture. While one is configured it has a task, "light", which alone
 * switches it. That task is in a group of the light's own, so that a stop leaves it to the commits
 * that get the grace. */
#pragma once

#include "base/refcount.h"
#include "capture/light-switch.h"

struct light;

/* `problem_changed` is pulsed when light_problem() may have changed. The calling task owns the
 * light's group, so only that task may stop and free the light. */
MUST_CHECK int light_new(struct task_event *problem_changed, struct light **ret);

/* Says that a stop has begun. From then on, pictures leave part of the grace to the camera. */
void light_begin_grace(struct light *light, msec_t grace);

/* Waits until the light is off and its task has ended, for little longer than its `timeout`. */
void light_stop(struct light *light);

/* Stops the light first, unless that was done. */
void light_free(struct light *light);

/* Takes a reference to `config`, which holds the settings. Does not wait. Returns true if a frame
 * that is being exposed may not be lit as the new settings ask. */
bool light_configure(struct light *light, const struct light_settings *settings,
		     struct refcount *config);

/* Says when the next picture is due by the wall clock, or 0 for never. */
void light_expect(struct light *light, msec_t due);

/* Keeps the light on until a moment after the release. Neither waits. Returns `light`. */
struct light *light_hold(struct light *light);
void light_release(struct light *light);
DEFINE_CLEANUP(struct light *, light_release)

/* Begins a calm, for a caller that compares frames, and so cannot use those that show a switch. In
 * a calm, the light stays on between the pictures of a quick schedule. Returns `light`. */
struct light *light_begin_calm(struct light *light);
void light_end_calm(struct light *light);
DEFINE_CLEANUP(struct light *, light_end_calm)

/* Waits, during a hold, until the light has been on for its lead. It gives up on a light that
 * fails, or that takes longer than `patience` to switch, and so fails only when cancelled. */
MUST_CHECK int light_await(struct light *light, msec_t patience);

/* Whether a frame of that recent time, by task_now_ms(), shows no sign of a switch. */
bool light_was_steady(const struct light *light, msec_t time);

/* As light_was_steady(), for a frame that is also lit. */
bool light_was_on(const struct light *light, msec_t time);

bool light_is_configured(const struct light *light);
bool light_is_enabled(const struct light *light);

/* NULL if there is none. It lasts until the caller next waits. */
const char *light_problem(const struct light *light);

/* For the doctor: switches the light on, and waits. Either way, `words` says what was found. */
MUST_CHECK int light_try(struct light *light, struct error *words);
