/* The answer to the method `status`, and those parts of it that other methods answer with. */
#include "api/views.h"
#include "buildinfo.h"
#include "status/hooks.h"

static json_t *view_camera(const struct camera_status *camera)
{
	return json_pack("{so si si sI}", "source", rpc_text(camera->name), "width",
			 (int)camera->size.width, "height", (int)camera->size.height, "damaged",
			 (json_int_t)camera->damaged);
}

static json_t *view_snapshot(const struct status *status)
{
	msec_t interval = status->interval;

	return json_pack(
		"{ss so so sI sI sI}", "state", tasks_state_name(status->snapshot_state),
		"interval_ms", interval == INTERVAL_OFF ? json_null() : json_integer(interval),
		"next", view_time_or_null(status->next_due), "missed", (json_int_t)status->missed,
		"dark", (json_int_t)status->dark, "overdue_ms", (json_int_t)status->overdue);
}

static json_t *view_motion(const struct status *status)
{
	const struct motion_figures *motion = status->motion;

	if (!motion)
		return json_null();
	return json_pack(
		"{ss sb sb sI sI sI so so}", "state", tasks_state_name(status->motion_state),
		"watching", motion->state != MOTION_IDLE, "moving", motion->state == MOTION_EVENT,
		"frames", (json_int_t)motion->frames, "events", (json_int_t)motion->events,
		"skipped", (json_int_t)motion->skipped, "last_event",
		view_time_or_null(motion->last_event), "zones", view_zones(motion->zones.text));
}

json_t *view_profile(const struct profiles *profiles, const struct profile_choice *choice)
{
	const char *names[PROFILES_MAX];

	for (size_t i = 0; i < profiles->count; i++)
		names[i] = profiles->items[i].name;
	return json_pack("{ss? sb so ss? so}", "active",
			 choice->current ? choice->current->name : NULL, "forced",
			 choice->is_forced, "until", view_time_or_null(choice->until), "next",
			 choice->next ? choice->next->name : NULL, "profiles",
			 view_names(names, profiles->count));
}

json_t *view_power(const struct status *status)
{
	const struct power_figures *power = status->power;

	return json_pack("{sb so so so so}", "sleep", status->sleeps, "awake_for",
			 view_text_or_null(power->awake_for), "held_until",
			 view_time_or_null(power->held_until), "next_wake",
			 view_time_or_null(power->next_wake), "boot_ms",
			 view_number_or_null(power->boot_time));
}

static json_t *view_rebuild(const struct rebuild_progress *rebuild)
{
	if (!rebuild->is_under_way)
		return json_null();
	return json_pack("{sI sI}", "done", (json_int_t)rebuild->done, "total",
			 (json_int_t)rebuild->total);
}

static json_t *view_store(const struct status *status)
{
	const struct ledger *ledger = status->ledger;
	int64_t days = status->days_of_room;

	return json_pack(
		"{so sI sI sI so sI sI so so}", "directory", rpc_text(status->directory),
		"pictures", (json_int_t)ledger->totals.pictures, "bytes",
		(json_int_t)ledger->totals.bytes, "free_bytes", (json_int_t)ledger->free_bytes,
		"days_left", days < 0 ? json_null() : json_integer(days), "overwritten",
		(json_int_t)ledger->overwritten, "only_copies_deleted",
		(json_int_t)ledger->only_copies_deleted, "rebuild", view_rebuild(&ledger->rebuild),
		"newest",
		status->newest ? view_picture(status->directory, status->newest) : json_null());
}

static json_t *view_hold(const struct hold *hold, msec_t caught_up_at)
{
	if (hold->reason == HOLD_NONE)
		return json_null();
	return json_pack("{ss so so}", "reason", hold->reason == HOLD_HOURS ? "hours" : "budget",
			 "until", view_time_or_null(hold->until), "caught_up",
			 view_time_or_null(MAX(caught_up_at, hold->until)));
}

static json_t *view_budget(const struct traffic *traffic)
{
	const struct budget_status *budget = &traffic->budget;

	if (budget->allowance.bytes == 0)
		return json_null();
	return json_pack("{sI ss sI sI sI so so}", "limit", (json_int_t)budget->allowance.bytes,
			 "period", budget_period_name(budget->allowance.period), "used",
			 (json_int_t)budget->count.used, "wasted", (json_int_t)budget->count.wasted,
			 "forecast", (json_int_t)traffic->forecast, "need",
			 view_number_or_null(traffic->need), "resets", view_time(budget->resets));
}

static json_t *view_uplink(const struct uplink_status *uplink, enum task_state state,
			   msec_t caught_up_at)
{
	const struct uplink_counts *counts = &uplink->counts;

	return json_pack(
		"{ss ss ss sb sI sI sI so sI sI sI sI sI so so sI so}", "name", uplink->name,
		"mode", uplink_mode_name(uplink->mode), "state", tasks_state_name(state), "failing",
		uplink->failure != NULL, "pending", (json_int_t)uplink->pending, "rejected",
		(json_int_t)uplink->rejected, "missing", (json_int_t)uplink->missing, "oldest",
		view_time_or_null(uplink->pending > 0 ? uplink->oldest : 0), "delivered",
		(json_int_t)counts->delivered, "delivered_bytes", (json_int_t)counts->bytes,
		"failures", (json_int_t)counts->failures, "expired", (json_int_t)counts->expired,
		"renamed", (json_int_t)counts->renamed, "failure",
		view_text_or_null(uplink->failure), "rejection",
		view_text_or_null(uplink->rejection), "traffic", (json_int_t)counts->traffic,
		"held", view_hold(&uplink->hold, caught_up_at));
}

static json_t *view_uplinks(const struct status *status)
{
	CLEANUP(json_decrefp) json_t *uplinks = json_array();

	for (size_t i = 0; i < status->uplink_count; i++)
		if (view_append(uplinks, view_uplink(&status->uplinks[i], status->uplink_states[i],
						     status->traffic.caught_up_at[i])) < 0)
			return NULL;
	return TAKE(uplinks);
}

json_t *view_film_progress(const struct film_progress *progress)
{
	msec_t left = film_time_left(progress);

	return json_pack("{sI sI so}", "done", (json_int_t)progress->done, "total",
			 (json_int_t)progress->total, "left_ms",
			 left < 0 ? json_null() : json_integer(left));
}

json_t *view_film_request(const struct film_request_figures *request)
{
	if (request->number == 0)
		return json_null();
	return json_pack("{sI ss so so so}", "number", (json_int_t)request->number, "state",
			 tasks_state_name(request->state), "making",
			 request->state == TASK_RUNNING ? view_film_progress(&request->progress)
							: json_null(),
			 "id", view_number_or_null(request->id), "failure",
			 request->state == TASK_FAILED ? rpc_text(request->failure.text)
						       : json_null());
}

static json_t *view_film_status(const struct film_status *film)
{
	const struct film_figures *figures = film->figures ?: &(const struct film_figures){ 0 };

	return json_pack(
		"{ss ss sb so so sI sI so}", "name", film->name, "state",
		tasks_state_name(film->state), "failing", problem_is_present(&figures->failure),
		"making", figures->is_making ? view_film_progress(&figures->progress) : json_null(),
		"next", view_time_or_null(figures->next_due), "stored", (json_int_t)film->count,
		"bytes", (json_int_t)film->bytes, "newest", view_number_or_null(film->newest_id));
}

static json_t *view_films(const struct status *status)
{
	CLEANUP(json_decrefp) json_t *films = json_array();

	for (size_t i = 0; i < status->film_count; i++)
		if (view_append(films, view_film_status(&status->films[i])) < 0)
			return NULL;
	return TAKE(films);
}

static json_t *view_hooks(const struct hook_list *list)
{
	CLEANUP(json_decrefp) json_t *hooks = json_array();

	for (size_t i = 0; i < list->count; i++) {
		const struct hook_figures *hook = list->items[i];

		if (view_append(hooks,
				json_pack("{ss sb sI sI sI sI}", "name", hook->name, "failing",
					  problem_is_present(&hook->failure), "queued",
					  (json_int_t)hook->queued, "runs", (json_int_t)hook->runs,
					  "failures", (json_int_t)hook->failures, "dropped",
					  (json_int_t)hook->dropped)) < 0)
			return NULL;
	}
	return TAKE(hooks);
}

static json_t *view_heartbeat(const struct heartbeat_figures *heartbeat)
{
	if (!heartbeat)
		return json_null();
	return json_pack("{ss? so sb sI sI}", "told", verdict_name(heartbeat->told), "last",
			 view_time_or_null(heartbeat->last), "failing",
			 problem_is_present(&heartbeat->failure), "sent",
			 (json_int_t)heartbeat->sent, "failures", (json_int_t)heartbeat->failures);
}

static int add_problem(const char *problem, size_t topic_length, void *problems)
{
	(void)topic_length;
	return view_append(problems, rpc_text(problem));
}

json_t *view_status(const struct health *health)
{
	CLEANUP(json_decrefp) json_t *problems = json_array();
	struct status status;

	if (health_list_problems(health, add_problem, problems) < 0)
		return NULL;
	health_read_status(health, &status);
	return json_pack(
		"{sb sO so ss so sI sb sI sI sI sI so so so so so so so so so so so so so}",
		"healthy", json_array_size(problems) == 0, "problems", problems, "name",
		rpc_text(status.name), "version", PACKAGE_VERSION, "time", view_time(clock_wall()),
		"uptime_ms", (json_int_t)status.uptime, "stopping", status.stopping, "taken",
		(json_int_t)status.taken, "failed", (json_int_t)status.failed, "restarts",
		(json_int_t)status.restarts, "longest_stall_ms",
		(json_int_t)(status.longest_stall / NSEC_PER_MSEC), "camera",
		view_camera(&status.camera), "profile",
		view_profile(status.profiles, &status.profile), "snapshot", view_snapshot(&status),
		"motion", view_motion(&status), "power", view_power(&status), "store",
		view_store(&status), "uplinks", view_uplinks(&status), "budget",
		view_budget(&status.traffic), "films", view_films(&status), "film_request",
		view_film_request(status.film_request), "hooks", view_hooks(status.hooks),
		"heartbeat", view_heartbeat(status.heartbeat), "series",
		view_series(status.series));
}
