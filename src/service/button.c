/* The button's task: wait for a gesture, act on it. */
#include "base/log.h"
#include "service/internal.h"

/* Some actions wait for the disk, and a stuck one must not make the button deaf. */
#define ACTION_PATIENCE (5 * SECOND)

static int toggle_snapshots(struct service *service, struct error *error)
{
	const struct unit *snapshot = &service->units[UNIT_SNAPSHOT];

	if (!snapshot->wanted)
		return tasks_start(service, snapshot->name, "by the button", error);
	tasks_cancel(service, snapshot->name, "by the button");
	return 0;
}

/* Pictures are taken by tasks of their own, so no press goes unseen while the camera works. */
static int act(struct service *service, enum action action, struct error *error)
{
	switch (action) {
	case ACTION_NONE:
		return 0;
	case ACTION_SNAP:
		service_snap_soon(service, TRIGGER_BUTTON);
		return 0;
	case ACTION_COMMIT:
		return service_commit(service, TRIGGER_BUTTON, NULL, NULL, error);
	case ACTION_FLUSH:
		return outlets_flush(&service->outlets, NULL, error);
	case ACTION_TOGGLE:
		return toggle_snapshots(service, error);
	case ACTION_SHUTDOWN:
		service_request_stop(service, "the button was pressed", false);
		return 0;
	case ACTION_POWEROFF:
		request_poweroff(service, "the button was pressed");
		return 0;
	}
	return -EINVAL;
}

static int respond(struct service *service, enum gesture gesture)
{
	static const char *const names[] = {
		[GESTURE_PRESS] = "press",
		[GESTURE_DOUBLE] = "double press",
		[GESTURE_HOLD] = "hold",
	};
	enum action action = service->settings->actions[gesture];
	struct error refusal = { 0 };

	log_debug("Button: a %s.", names[gesture]);
	notice_post(service, NOTICE_BUTTON, 0, names[gesture], NULL);
	int r = WAIT_FOR_MS(ACTION_PATIENCE, act(service, action, &refusal));
	if (r == -ECANCELED)
		return r;
	if (r < 0)
		log_warning("A %s of the button came to nothing: %s", names[gesture],
			    r == -ETIME ? "the disk does not answer." : error_text(&refusal, r));
	return 0;
}

static int serve_button(struct service *service, struct error *error)
{
	struct button_settings settings = service->settings->button;
	CLEANUP(button_closep) struct button *button = NULL;

	/* A press need not wait to be told from a gesture that does nothing. */
	if (service->settings->actions[GESTURE_DOUBLE] == ACTION_NONE)
		settings.double_time = 0;
	if (service->settings->actions[GESTURE_HOLD] == ACTION_NONE)
		settings.hold_time = 0;

	TRY(button_open(&settings, service->button_worker, &button, error));
	service->button = button;
	unit_ready(&service->units[UNIT_BUTTON]);
	for (;;) {
		int gesture = button_wait(button, error);

		TRY(gesture);
		TRY(respond(service, (enum gesture)gesture));
	}
}

int button_loop(void *arg, struct error *error)
{
	struct service *service = arg;
	CLEANUP(settings_unrefp)
	const struct service_settings *settings = settings_ref(service->settings);

	int r = serve_button(service, error);
	service->button = NULL;
	return error_about(error, r, "Button on line %s", settings->button.line.name);
}
