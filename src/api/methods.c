/* The table of methods, and those methods that are too small for a file of their own. */
#include "api/api.h"
#include "api/views.h"
#include "jobs/snap.h"

static int call_status(struct api_call *call)
{
	return reply(call, view_status(call->api->health));
}

static int call_tasks(struct api_call *call)
{
	return reply(call, view_tasks(call->api->supervisor));
}

static int call_snap(struct api_call *call)
{
	struct picture picture;

	TRY(snap_and_wait(call->api->pipeline, call->params.note, &picture, &call->error));
	return reply(call, view_picture(store_directory(call->api->store), &picture));
}

static int wait_for_commit(struct api_call *call, const char *name)
{
	struct commit_outcome outcome;

	TRY(commit_wait(call->api->commits, name, &outcome, &call->error));
	return reply(call, view_outcome(store_directory(call->api->store), name, &outcome));
}

static int call_commit(struct api_call *call)
{
	struct task_name task;

	TRY(commit_begin(call->api->commits, TRIGGER_REQUEST, call->params.note, &task,
			 &call->error));
	call->data = json_pack("{ss}", "task", task.text);
	if (call->params.no_wait)
		return reply(call, json_incref(call->data));
	if (call->params.progress)
		TRY(call->notify(call, "progress", json_incref(call->data)));
	return wait_for_commit(call, task.text);
}

static int call_wait(struct api_call *call)
{
	const char *name = call->params.task;

	if (is_commit_name(name))
		return wait_for_commit(call, name);
	TRY(supervisor_wait(call->api->supervisor, name, &call->error));
	return reply(call, json_pack("{ss}", "task", name));
}

static int call_cancel(struct api_call *call)
{
	const struct names *tasks = &call->params.tasks;

	TRY(supervisor_cancel(call->api->supervisor, tasks->items, tasks->count, "on request",
			      &call->error));
	return reply(call, json_pack("{so}", "cancelled", view_names(tasks->items, tasks->count)));
}

static int call_start(struct api_call *call)
{
	const struct names *tasks = &call->params.tasks;

	TRY(supervisor_start(call->api->supervisor, tasks->items, tasks->count, "on request",
			     &call->error));
	return reply(call, json_pack("{so}", "started", view_names(tasks->items, tasks->count)));
}

static int call_profile(struct api_call *call)
{
	struct profile_switch *switcher = call->api->profile_switch;

	if (call->params.profile) {
		TRY(refuse_if_stopping(call->api->stop, &call->error));
		TRY(profile_force(switcher, call->params.profile, &call->error));
	}
	return reply(call, view_profile(switcher->profiles, &switcher->choice));
}

static int call_stay_awake(struct api_call *call)
{
	struct status status;

	if (call->params.duration > STAY_AWAKE_MAX)
		return FAIL(&call->error, -ERANGE,
			    "The longest is 7d. For longer, make the file /boot/firmware/stay-on.");
	TRY(refuse_if_stopping(call->api->stop, &call->error));
	power_stay_awake(call->api->power, call->params.duration);
	health_read_status(call->api->health, &status);
	return reply(call, view_power(&status));
}

static int call_reload(struct api_call *call)
{
	CLEANUP(freep) struct reloaded *reloaded = calloc(1, sizeof(*reloaded));

	if (!reloaded)
		return -ENOMEM;
	int r = reload_and_wait(call->api->reloader, reloaded, &call->error);
	if (r == -EINVAL)
		call->data = view_mistakes(reloaded);
	return r < 0 ? r : reply(call, view_reloaded(reloaded));
}

static int add_finding(const struct finding *finding, void *report)
{
	if (finding->is_problem && json_object_set(report, "healthy", json_false()) < 0)
		return -ENOMEM;
	return view_append(json_object_get(report, "findings"), view_finding(finding));
}

static int call_doctor(struct api_call *call)
{
	TRY(reply(call, json_pack("{sb s[]}", "healthy", true, "findings")));
	return doctor_run(call->api->health, add_finding, call->result, &call->error);
}

static int send_event(const struct event *event, void *arg)
{
	struct api_call *call = arg;

	return call->notify(call, "event", view_event(store_directory(call->api->store), event));
}

static int call_watch(struct api_call *call)
{
	TRY(events_watch(call->api->events, call->api->health, send_event, call));
	return reply(call, json_object());
}

static int call_shutdown(struct api_call *call)
{
	struct stop *stop = call->api->stop;

	stop_request(stop, "a client asked for it", call->params.now);
	int r = task_event_wait(&stop->ended, "the shutdown");
	if (r < 0)
		return FAIL(&call->error, r, "The shutdown goes on.");
	return reply(call, view_ending(&stop->ending));
}

static const struct api_method methods[] = {
	{ "status", call_status, "", "", METHOD_IS_ESSENTIAL },
	{ "tasks", call_tasks, "", "", METHOD_IS_ESSENTIAL },
	{ "snap", call_snap, "", "note", 0 },
	{ "commit", call_commit, "", "note no_wait progress", 0 },
	{ "wait", call_wait, "task", "", 0 },
	{ "cancel", call_cancel, "tasks", "", METHOD_IS_ESSENTIAL },
	{ "start", call_start, "tasks", "", 0 },
	{ "flush", call_flush, "", "uplink retry progress", 0 },
	{ "list", call_list, "",
	  "since pending trigger event best after until series by_time after_time films reverse",
	  0 },
	{ "get", call_get, "id", "", 0 },
	{ "import", call_import, "path modified_ms bytes", "masks", 0 },
	{ "delete", call_delete, "ids", "force dry_run", 0 },
	{ "resend", call_resend, "uplink", "since", 0 },
	{ "forget", call_forget, "uplink", "", 0 },
	{ "series", call_series, "", "action series", 0 },
	{ "film", call_film, "", "since until series film style progress no_wait", 0 },
	{ "scene", call_scene, "", "", 0 },
	{ "detector", call_detector, "", "", 0 },
	{ "profile", call_profile, "", "profile", 0 },
	{ "stay-awake", call_stay_awake, "duration", "", METHOD_IS_ESSENTIAL },
	{ "reload", call_reload, "", "", METHOD_IS_ESSENTIAL },
	{ "doctor", call_doctor, "", "", 0 },
	{ "watch", call_watch, "", "", 0 },
	{ "shutdown", call_shutdown, "", "now", METHOD_IS_ESSENTIAL | METHOD_ENDS_CAMD },
};

const struct api_method *api_find(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(methods); i++)
		if (text_equal(name, methods[i].name))
			return &methods[i];
	return NULL;
}

int api_run(const struct api_method *method, struct api_call *call)
{
	return WAIT_FOR_MS(call->params.timeout, method->run(call));
}

int api_invoke(struct api *api, const char *name, struct params params, struct error *error)
{
	CLEANUP(api_call_clear) struct api_call call = { api, .params = params };

	int r = api_find(name)->run(&call);
	*error = call.error;
	return r;
}

void api_note_page(struct api *api)
{
	power_note_page(api->power);
}

void api_call_clear(struct api_call *call)
{
	json_decref(TAKE(call->result));
	json_decref(TAKE(call->data));
}
