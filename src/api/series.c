/* The method series: start one, stop it, or show it. */
#include "jobs/series.h"

#include "api/api.h"
#include "api/views.h"

int call_series(struct api_call *call)
{
	const struct params *params = &call->params;
	bool starts = params->action && text_equal(params->action, "start");
	struct series stopped = { 0 };

	if (starts != (params->series != NULL))
		return FAIL(&call->error, -EPARAM,
			    "\"series\", a name, goes with the action start, and only with that.");
	if (params->action)
		TRY(series_change(call->api->pipeline, params->series, &stopped, &call->error));
	else
		TRY(store_await_ledger(call->api->store, &call->error));
	return reply(call,
		     json_pack("{so so}", "open", view_series(store_series(call->api->store)),
			       "stopped", view_series(stopped.facts.number ? &stopped : NULL)));
}
