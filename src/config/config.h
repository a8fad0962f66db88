/* Turns the configuration files and --set into each module's settings. It blocks. */
#pragma once

#include "mqtt/mqtt.h"
#include "service/service.h"
#include "web/web.h"

struct config {
	struct refcount edition;
	char *socket;
	struct service_settings service;
	struct web_settings web;
	struct mqtt_settings mqtt;
	struct list origins;
};

struct config_sources {
	const char *file; /* its drop-ins are FILE.d/NAME.conf */
	bool file_may_be_missing;
	const char *instance;		/* or NULL; it names the camera and its default places */
	const char *const *assignments; /* SECTION.KEY=VALUE */
	size_t assignment_count;
	/* For a start: camd 0.1.0 ran with some of what is now a mistake, and nobody may be there
	 * to mend it. Such a mistake is then a warning, and what it makes unsafe is held back. */
	bool may_hold_back;

	/* Is told each mistake, and each thing that is allowed but unwise. */
	void (*report)(bool is_mistake, const char *message, void *arg);
	void *arg;
};

/* -EINVAL if any mistake was reported; -ENOMEM is none. The caller owns *ret. */
MUST_CHECK int config_load(const struct config_sources *sources, struct config **ret);

/* It lasts for as long as somebody has a reference to its `service`. */
void config_free(struct config *config);
DEFINE_CLEANUP(struct config *, config_free)
