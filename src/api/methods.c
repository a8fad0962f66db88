#include "api/methods.h"

#include "api/views.h"
#include "base/tasks.h"

static int reply(struct api_call *call, json_t *result)
{
	call->result = result;
	return result ? 0 : -ENOMEM;
}

static int call_status(struct api_call *call)
{
	return reply(call, view_status(call->service));
}

static int call_tasks(struct api_call *call)
{
	return reply(call, view_tasks(call->service));
}

static int call_snap(struct api_call *call)
{
	struct picture picture;

	TRY(service_snap(call->service, call->params.note, &picture, &call->error));
	return reply(call, view_picture(call->service, &picture));
}

static int wait_for_task(struct api_call *call, const char *name)
{
	struct commit_outcome outcome;

	TRY(service_wait(call->service, name, &outcome, &call->error));
	return reply(call, view_outcome(call->service, name, &outcome));
}

static int call_commit(struct api_call *call)
{
	struct task_name task;

	TRY(service_commit(call->service, TRIGGER_REQUEST, call->params.note, &task, &call->error));
	call->data = json_pack("{ss}", "task", task.text);
	if (call->params.no_wait)
		return reply(call, json_incref(call->data));
	if (call->params.progress)
		TRY(call->notify(call, "progress", json_incref(call->data)));
	return wait_for_task(call, task.text);
}

static int call_wait(struct api_call *call)
{
	return wait_for_task(call, call->params.task);
}

static int call_cancel(struct api_call *call)
{
	const struct names *tasks = &call->params.tasks;

	TRY(service_cancel(call->service, tasks->items, tasks->count, &call->error));
	return reply(call, json_pack("{so}", "cancelled", view_names(tasks->items, tasks->count)));
}

static int call_start(struct api_call *call)
{
	const struct names *tasks = &call->params.tasks;

	TRY(service_resume(call->service, tasks->items, tasks->count, &call->error));
	return reply(call, json_pack("{so}", "started", view_names(tasks->items, tasks->count)));
}

static int tell_pending(int64_t pending, void *arg)
{
	struct api_call *call = arg;

	return call->notify(call, "progress", json_pack("{sI}", "pending", (json_int_t)pending));
}

static int call_flush(struct api_call *call)
{
	struct flush flush = {
		.uplink = call->params.uplink,
		.retry = call->params.retry,
		.progress = call->params.progress ? tell_pending : NULL,
		.arg = call,
	};

	TRY(service_flush(call->service, &flush, &call->error));
	return reply(call, json_pack("{si}", "pending", 0));
}

static int call_list(struct api_call *call)
{
	const struct params *params = &call->params;
	struct query query = { params->since, params->pending, params->after };
	CLEANUP(freep) struct page *page = malloc(sizeof(*page));

	if (!page)
		return -ENOMEM;
	TRY(service_list(call->service, &query, page, &call->error));
	return reply(call, view_page(call->service, page));
}

static int call_get(struct api_call *call)
{
	struct record record;

	TRY(service_get(call->service, call->params.id, &record, &call->error));
	return reply(call, view_picture(call->service, &record.picture));
}

static int call_resend(struct api_call *call)
{
	const struct params *params = &call->params;
	struct tally tally;

	TRY(service_resend(call->service, params->uplink, params->since, &tally, &call->error));
	return reply(call, view_tally(&tally, "queued"));
}

static int call_forget(struct api_call *call)
{
	struct tally tally;

	TRY(service_forget(call->service, call->params.uplink, &tally, &call->error));
	return reply(call, view_tally(&tally, "forgotten"));
}

static int call_reload(struct api_call *call)
{
	CLEANUP(freep) struct reloaded *reloaded = calloc(1, sizeof(*reloaded));

	if (!reloaded)
		return -ENOMEM;
	int r = service_reload(call->service, reloaded, &call->error);
	if (r == -EINVAL)
		call->data = view_mistakes(reloaded);
	return r < 0 ? r : reply(call, view_reloaded(reloaded));
}

static int add_finding(const struct finding *finding, void *report)
{
	if (finding->is_problem && json_object_set(report, "healthy", json_false()) < 0)
		return -ENOMEM;
	return json_array_append_new(json_object_get(report, "findings"), view_finding(finding)) < 0
		       ? -ENOMEM
		       : 0;
}

static int call_doctor(struct api_call *call)
{
	TRY(reply(call, json_pack("{sb s[]}", "healthy", true, "findings")));
	return service_doctor(call->service, add_finding, call->result, &call->error);
}

static int tell_notice(const struct notice *notice, void *arg)
{
	struct api_call *call = arg;

	return call->notify(call, "event", view_notice(call->service, notice));
}

static int call_watch(struct api_call *call)
{
	TRY(service_watch(call->service, tell_notice, call));
	return reply(call, json_object());
}

static int call_shutdown(struct api_call *call)
{
	service_request_stop(call->service, "a client asked for it", call->params.now);
	int r = service_await_end(call->service);
	if (r < 0)
		return FAIL(&call->error, r, "The shutdown goes on.");
	return reply(call, view_ending(service_ending(call->service)));
}

static const struct api_method methods[] = {
	{ "status", call_status, 0, 0, true },
	{ "tasks", call_tasks, 0, 0, true },
	{ "snap", call_snap, 0, PARAM_NOTE, false },
	{ "commit", call_commit, 0, PARAM_NOTE | PARAM_NO_WAIT | PARAM_PROGRESS, false },
	{ "wait", call_wait, PARAM_TASK, 0, false },
	{ "cancel", call_cancel, PARAM_TASKS, 0, true },
	{ "start", call_start, PARAM_TASKS, 0, false },
	{ "flush", call_flush, 0, PARAM_UPLINK | PARAM_RETRY | PARAM_PROGRESS, false },
	{ "list", call_list, 0, PARAM_SINCE | PARAM_PENDING | PARAM_AFTER, false },
	{ "get", call_get, PARAM_ID, 0, false },
	{ "resend", call_resend, PARAM_UPLINK, PARAM_SINCE, false },
	{ "forget", call_forget, PARAM_UPLINK, 0, false },
	{ "reload", call_reload, 0, 0, true },
	{ "doctor", call_doctor, 0, 0, false },
	{ "watch", call_watch, 0, 0, false },
	{ "shutdown", call_shutdown, 0, PARAM_NOW, true },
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

void api_call_clear(struct api_call *call)
{
	json_decref(TAKE(call->result));
	json_decref(TAKE(call->data));
}
