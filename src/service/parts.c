#include "service/parts.h"

void pending_settings_clear(struct pending_settings *pending)
{
	camera_free(TAKE(pending->camera));
	for (size_t i = 0; i < UPLINKS_MAX; i++)
		uplink_free(TAKE(pending->uplinks[i]));
}

static bool is_changed(const struct pending_settings *pending, const char *section)
{
	return !pending->changes || changes_include(pending->changes, section);
}

static int prepare_worker(const struct line_settings *line, const char *name,
			  struct task_worker **worker)
{
	return line->name && !*worker ? task_worker_new(name, worker) : 0;
}

int parts_prepare(struct service *service, struct pending_settings *pending)
{
	const struct service_settings *settings = pending->settings;

	if (is_changed(pending, "camera"))
		TRY(camera_new(&settings->camera, &pending->camera));
	for (size_t i = 0; i < settings->uplink_count; i++) {
		char section[TASK_NAME_SIZE];

		text_format(section, sizeof(section), "uplink:%s", settings->uplinks[i].name);
		if (is_changed(pending, section))
			TRY(uplink_new(&settings->uplinks[i], service->store,
				       store_changed(service->store), &pending->uplinks[i]));
	}
	TRY(prepare_worker(&settings->button.line, "camd-button", &service->button_worker));
	return prepare_worker(&settings->led, "camd-led", &service->led_worker);
}

/* A unit is called as its section is. The snapshot loop follows new settings by itself. */
static bool must_restart(struct service *service, const struct pending_settings *pending,
			 const struct unit *unit)
{
	ptrdiff_t index = unit - service->units;
	ptrdiff_t door = index - UNIT_FIRST_DOOR;

	if (door >= 0 && door < DOORS_MAX && pending->settings->doors[door].uses_name &&
	    !text_equal(pending->settings->name, service->settings->name))
		return true;
	return index != UNIT_SNAPSHOT && is_changed(pending, unit->name);
}

int parts_pause(struct service *service, const struct pending_settings *pending)
{
	FOR_EACH_UNIT (unit, service)
		if (must_restart(service, pending, unit))
			unit_pause(unit);
	FOR_EACH_OUTLET (outlet, &service->outlets)
		if (outlet->unit->is_paused)
			TRY(outlet_quiet(outlet));
	FOR_EACH_UNIT (unit, service)
		if (unit->is_paused && unit->task)
			TRY(task_watch(unit->task));
	return 0;
}

static struct unit *current_unit(struct service *service)
{
	FOR_EACH_UNIT (unit, service)
		if (unit->task == task_current())
			return unit;
	return NULL;
}

static int door_loop(void *arg, struct error *error)
{
	struct service *service = arg;
	CLEANUP(settings_unrefp)
	const struct service_settings *settings = settings_ref(service->settings);
	const struct door *door =
		&settings->doors[current_unit(service) - &service->units[UNIT_FIRST_DOOR]];

	return door->run(service, door->settings, error);
}

void service_door_is_open(struct service *service)
{
	unit_ready(current_unit(service));
}

/* For a unit that the settings can switch on and off. */
static void switch_unit(struct service *service, struct unit *unit, const char *name,
			int (*run)(void *arg, struct error *error), bool is_on)
{
	if (!is_on)
		unit_clear(unit);
	if (!is_on || unit->run)
		return;
	unit_init(unit, name, run, service, store_changed(service->store));
	unit->says_when_ready = true;
	unit->wanted = !is_stopping(service);
}

static bool names_uplink(const struct service_settings *settings, const char *name)
{
	for (size_t i = 0; i < settings->uplink_count; i++)
		if (text_equal(settings->uplinks[i].name, name))
			return true;
	return false;
}

static void on_delivered(const char *uplink, const struct picture *picture, void *service)
{
	notice_post(service, NOTICE_DELIVERED, picture->id, uplink, NULL);
}

static void install_uplinks(struct service *service, struct pending_settings *pending)
{
	const struct unstored *unstored = service_unstored(service);

	FOR_EACH_OUTLET (outlet, &service->outlets)
		if (!names_uplink(pending->settings, uplink_status(outlet->uplink).name))
			outlet_remove(outlet);
	for (size_t i = 0; i < UPLINKS_MAX; i++) {
		if (!pending->uplinks[i])
			continue;
		uplink_observe(pending->uplinks[i], on_delivered, service);
		if (unstored)
			uplink_offer(pending->uplinks[i], &unstored->picture, unstored->jpeg);
		outlets_install(&service->outlets, TAKE(pending->uplinks[i]), pending->settings);
	}
}

void parts_install(struct service *service, struct pending_settings *pending)
{
	const struct service_settings *settings = pending->settings;
	struct unit *units = service->units;

	settings_unref(service->settings);
	service->settings = settings_ref(settings);
	capture_configure(service->capture,
			  (struct capture_settings){ settings->name, &settings->develop,
						     settings->schedule.interval });
	if (pending->camera)
		capture_set_camera(service->capture, TAKE(pending->camera), settings->edition);
	snapshot_follow_reload(&service->timetable, is_changed(pending, "snapshot"));
	install_uplinks(service, pending);

	switch_unit(service, &units[UNIT_BUTTON], "button", button_loop,
		    settings->button.line.name);
	switch_unit(service, &units[UNIT_LED], "led", led_loop, settings->led.name);
	for (size_t i = 0; i < DOORS_MAX; i++)
		switch_unit(service, &units[UNIT_FIRST_DOOR + i], settings->doors[i].name,
			    door_loop, settings->doors[i].run);
}

int parts_resume(struct service *service)
{
	int failure = 0;

	FOR_EACH_UNIT (unit, service) {
		int r = unit_resume(unit);

		failure = failure ?: r;
	}
	return failure;
}

size_t parts_list_accounts(const struct service_settings *settings,
			   struct uplink_account ret[static UPLINKS_MAX])
{
	for (size_t i = 0; i < settings->uplink_count; i++)
		ret[i] = uplink_account_for(&settings->uplinks[i]);
	return settings->uplink_count;
}
