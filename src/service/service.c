/* The service's life: put together, started, and stopped in order. */
#include "service/service.h"

#include "base/log.h"
#include "base/tasks.h"
#include "base/units.h"
#include "service/parts.h"

/* Cancelled tasks end at once. This is only so that a bug cannot keep camd from exiting. */
#define CLEANUP_LIMIT (2 * SECOND)

/* What the store is given to close in when no grace is left. */
#define CLOSE_MINIMUM 250

/* Each member reports its own failure, as a problem or to whoever waits for it. */
static void open_group(struct task_group *group)
{
	*group = (struct task_group){ .supervises = true, .on_failure = tasks_ignore_failure };
	task_group_open(group);
}

int service_new(const struct service_settings *settings, struct service **ret)
{
	CLEANUP(service_freep) struct service *service = calloc(1, sizeof(*service));
	CLEANUP(pending_settings_clear) struct pending_settings pending = { .settings = settings };

	if (!service)
		return -ENOMEM;
	service->started_at = task_now_ms();
	service->timetable.overdue_since = FOREVER;
	list_init(&service->commits);
	list_init(&service->watchers);
	list_init(&service->shots.unnumbered);
	list_init(&service->snaps);
	open_group(&service->running);
	open_group(&service->promised);
	TRY(store_new(&settings->store, &service->store));
	for (size_t i = 0; i < UNITS_MAX; i++)
		service->units[i].home = &service->running;
	unit_init(&service->units[UNIT_SNAPSHOT], "snapshot", snapshot_loop, service,
		  store_changed(service->store));
	unit_init_group(&service->units[UNIT_UPLINK], "uplink", &service->units[UNIT_FIRST_UPLINK],
			UPLINKS_MAX, store_changed(service->store));
	outlets_init(&service->outlets, &service->units[UNIT_UPLINK]);

	TRY(capture_new(&store_ledger(service->store)->clock, &service->capture));
	TRY(parts_prepare(service, &pending));
	parts_install(service, &pending);
	*ret = TAKE(service);
	return 0;
}

void service_free(struct service *service)
{
	if (!service)
		return;
	task_group_end(&service->running);
	task_group_end(&service->promised);
	commits_clear(service);
	FOR_EACH_OUTLET (outlet, &service->outlets)
		outlet_remove(outlet);
	FOR_EACH_UNIT (unit, service)
		unit_clear(unit);
	task_worker_free(service->button_worker);
	task_worker_free(service->led_worker);
	blob_unref(service->shots.unstored.jpeg);
	store_free(service->store);
	capture_free(service->capture);
	settings_unref(service->settings);
	free(service);
}

const struct service_settings *service_settings(const struct service *service)
{
	return service->settings;
}

int service_start(struct service *service, struct error *error)
{
	struct uplink_account uplink_accounts[UPLINKS_MAX];
	size_t count = parts_list_accounts(service->settings, uplink_accounts);

	/* A press must not go unseen while the disk is slow. */
	TRY(unit_resume(&service->units[UNIT_BUTTON]));
	int r = WAIT_UNLESS_STOPPING(service, DISK_PATIENCE, error,
				     store_open(service->store, uplink_accounts, count, error));
	if (r != -ETIME)
		TRY(r);
	return parts_resume(service);
}

void service_request_stop(struct service *service, const char *why, bool now)
{
	if (!is_stopping(service)) {
		log_info("Stopping: %s.", why);
		notice_post(service, NOTICE_STOPPING, 0, NULL, why);
	}
	task_event_set(&service->stop.requested);
	if (now) {
		service->stop.hurry = true;
		task_deadline_set(&service->stop.grace, 0);
	}
}

void request_poweroff(struct service *service, const char *why)
{
	service->stop.ending.poweroff = true;
	service_request_stop(service, why, false);
}

int service_await_stop_request(struct service *service)
{
	return task_event_wait(&service->stop.requested, "a reason to stop");
}

/* Names the shielded tasks in `ending`, and returns how many there are. */
static size_t list_shielded(struct ending *ending)
{
	ending->cut_count = 0;
	FOR_EACH_TASK (task) {
		struct task_info info = task_inspect(task);

		if (info.shielded && ending->cut_count < ARRAY_SIZE(ending->cut))
			text_copy(ending->cut[ending->cut_count++], TASK_NAME_SIZE, info.name);
	}
	return ending->cut_count;
}

static void drain_shielded(struct service *service)
{
	struct ending *ending = &service->stop.ending;
	msec_t grace = service->stop.hurry ? 0 : service->settings->grace;

	if (list_shielded(ending) > 0 && grace > 0)
		log_info("Waiting up to %s for %s%s.", duration_format(grace).text, ending->cut[0],
			 ending->cut_count > 1 ? " and others" : "");
	ignore_result(WAIT_WITHIN(&service->stop.grace, grace, tasks_drain()));
	if (list_shielded(ending) == 0)
		return;

	service->stop.hurry = true;
	ending->picture_lost = service->shots.promised > 0;
	tasks_cut_shielded();
}

static void on_cleanup_limit(struct task_timer *timer)
{
	struct stop *stop = CONTAINER_OF(timer, struct stop, cleanup_limit);

	if (stop->on_stuck)
		stop->on_stuck(&stop->ending);
}

/* Nothing that a task can touch may be freed before it has ended, so this wait has no way out. */
static void await_cleanups(struct service *service)
{
	service->stop.cleanup_limit.fire = on_cleanup_limit;
	task_timer_set(&service->stop.cleanup_limit, CLEANUP_LIMIT);
	task_group_end(&service->running);
	task_group_end(&service->promised);
	task_timer_set(&service->stop.cleanup_limit, FOREVER);
}

void service_on_stuck(struct service *service, stuck_fn *on_stuck)
{
	service->stop.on_stuck = on_stuck;
}

int service_stop(struct service *service)
{
	msec_t grace_ends = task_now_ms() + service->settings->grace;

	task_event_set(&service->stop.requested);
	FOR_EACH_UNIT (unit, service)
		unit_cancel(unit);
	task_group_cancel(&service->running);
	drain_shielded(service);
	await_cleanups(service);

	/* What was stored is safe already. Closing only spares the next start some work. */
	msec_t left = service->stop.hurry ? 0 : grace_ends - task_now_ms();
	int r = WAIT_WITHIN(&service->stop.grace, MAX(left, CLOSE_MINIMUM),
			    store_close(service->store));
	if (r == -ETIME)
		log_warning("Store %s: not waiting for the disk any longer.",
			    service->settings->store.directory);
	task_event_set(&service->stop.ended);
	task_event_pulse(store_changed(service->store));
	return r == -ETIME ? 0 : r;
}

int service_await_end(struct service *service)
{
	return task_event_wait(&service->stop.ended, "the shutdown");
}

const struct ending *service_ending(const struct service *service)
{
	return &service->stop.ending;
}
