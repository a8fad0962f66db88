/* Makes the service's parts from its settings: all at the start, and some anew at a reload. */
#pragma once

#include "service/internal.h"

/* What new settings need, made before anything is touched. Zero it first. */
struct pending_settings {
	const struct service_settings *settings;
	const struct changes *changes; /* NULL at the start */
	struct camera *camera;
	struct uplink *uplinks[UPLINKS_MAX];
};

/* Frees what was not installed. */
void pending_settings_clear(struct pending_settings *pending);

/* A failure leaves the service as it was. */
MUST_CHECK int parts_prepare(struct service *service, struct pending_settings *pending);

/* Waits until the tasks whose settings change have ended. */
MUST_CHECK int parts_pause(struct service *service, const struct pending_settings *pending);

/* Neither waits nor fails, so nobody sees half of it. */
void parts_install(struct service *service, struct pending_settings *pending);

/* Starts the tasks that are paused or new. */
MUST_CHECK int parts_resume(struct service *service);

/* Fills in what the store has to know of the uplinks, and returns how many there are. */
size_t parts_list_accounts(const struct service_settings *settings,
			   struct uplink_account ret[static UPLINKS_MAX]);
