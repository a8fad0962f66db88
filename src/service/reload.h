/* Applying the configuration anew, all or nothing. */
#pragma once

#include "service/service.h"

#define RELOAD_MESSAGES_MAX 52

/* The sections that differ: "camera", "uplink:nas" and so on. */
struct changes {
	size_t count;
	struct task_name sections[16 + 2 * UPLINKS_MAX];
};

bool changes_include(const struct changes *changes, const char *section);

/* It is large, and belongs on the heap. */
struct reloaded {
	struct changes changes;
	struct forecast_lines retention; /* if the store or an uplink has changed */
	/* What was reported about the files, each with its place. */
	size_t message_count;
	struct {
		bool is_mistake;
		char text[1024];
	} messages[RELOAD_MESSAGES_MAX];
};

/* Waits while the files are read and compared with the present settings. It fills in `outcome`, and
 * gives a reference in *ret. -EINVAL if there is a mistake. */
typedef int reread_fn(const struct service_settings *present, struct reloaded *outcome,
		      const struct service_settings **ret, void *arg);

void service_set_reread(struct service *service, reread_fn *reread, void *arg);

/* Is told when a reload begins, and when it has ended in any way. It must not wait. */
typedef void reload_observer_fn(bool is_under_way, void *arg);

void service_observe_reloads(struct service *service, reload_observer_fn *observe, void *arg);

/* Reloads with nobody waiting. The outcome is logged, as it always is. */
void service_reload_soon(struct service *service);

/* Waits until the files are read and applied. *ret is filled in after a failure too: with -EINVAL
 * its messages are the mistakes, and nothing has changed. A cancel ends only the wait. */
MUST_CHECK int service_reload(struct service *service, struct reloaded *ret, struct error *error);
