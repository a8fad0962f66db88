/* What the service is to do. */
#pragma once

#include "capture/capture.h"
#include "gpio/button.h"
#include "image/develop.h"
#include "schedule/schedule.h"
#include "store/store.h"
#include "uplink/uplink.h"

#define DOORS_MAX 2
#define HELD_BACK_MAX 8

struct service;

enum action {
	ACTION_NONE,
	ACTION_SNAP,
	ACTION_COMMIT,
	ACTION_FLUSH,
	ACTION_TOGGLE,
	ACTION_SHUTDOWN,
	ACTION_POWEROFF,
};

/* The long-lived task of a front door. It holds all that it needs in its own scope, and returns
 * only when cancelled or with a failure. That is a problem in status, and it is run again after a
 * pause. The settings last while it runs: a reload that changes them cancels it, and runs it again.
 */
typedef int door_fn(struct service *service, const void *settings, struct error *error);

struct door {
	const char *name; /* of its task, and of its section */
	door_fn *run;	  /* NULL while it is off */
	const void *settings;
	bool uses_name; /* so a new name for the camera restarts it */
};

struct service_settings {
	struct refcount *edition;
	char *name;
	char ascii_name[CAMERA_NAME_MAX + 1];
	char file_name[CAMERA_NAME_MAX + 1]; /* the same, with a checksum if that loses too much */
	msec_t grace;
	struct camera_settings camera;
	struct develop_settings develop;
	struct schedule_settings schedule;
	struct store_settings store;
	struct limit_origins limit_origins;
	struct button_settings button;
	enum action actions[GESTURE_COUNT];
	struct line_settings led;
	size_t uplink_count;
	struct uplink_settings uplinks[UPLINKS_MAX];
	struct door doors[DOORS_MAX];

	/* The mistakes that camd has started in spite of, each with what is held back for it. */
	size_t held_back_count;
	struct error held_back[HELD_BACK_MAX];
};

static inline const struct service_settings *settings_ref(const struct service_settings *settings)
{
	refcount_ref(settings->edition);
	return settings;
}

static inline void settings_unref(const struct service_settings *settings)
{
	if (settings)
		refcount_unref(settings->edition);
}
DEFINE_CLEANUP(const struct service_settings *, settings_unref)
