#include "web/actions.h"

#include <strings.h>

#include "base/units.h"
#include "web/reply.h"

/* A form on another site can send anything but JSON, and old browsers do not name the form's
 * origin. */
static int parse_body(struct exchange *exchange, json_t **ret)
{
	const char *type = exchange_header(exchange, MHD_HTTP_HEADER_CONTENT_TYPE);
	const struct blob *body = exchange->body;

	if ((type || body->size > 0) &&
	    strncasecmp(type ?: "", "application/json", strlen("application/json")) != 0)
		return REFUSE(exchange, MHD_HTTP_UNSUPPORTED_MEDIA_TYPE,
			      "Send JSON, with Content-Type: application/json");
	if (body->size == 0)
		return 0;

	int r = rpc_parse((const char *)body->data, body->size, ret, &exchange->error);
	if (r == -EBADMSG)
		exchange->status = MHD_HTTP_BAD_REQUEST;
	if (r >= 0 && !json_is_object(*ret))
		return REFUSE(exchange, MHD_HTTP_BAD_REQUEST, "The body must be a JSON object.");
	return r;
}

/* The failures that are the client's own doing have a status that says so. */
static unsigned status_for(int code)
{
	switch (code) {
	case -EPARAM:
	case -E2BIG:
		return MHD_HTTP_BAD_REQUEST;
	case -ESRCH:
		return MHD_HTTP_NOT_FOUND;
	case -EPERM:
	case -EDEADLK:
		return MHD_HTTP_CONFLICT;
	default:
		return 0;
	}
}

/* An HTTP answer cannot report progress, and a request must not wait through failures. */
static int read_params(const struct api_method *method, json_t *params, struct params *ret,
		       struct error *error)
{
	static const char *const refused[] = { "progress", "retry" };

	for (size_t i = 0; i < ARRAY_SIZE(refused); i++)
		if (json_object_get(params, refused[i]))
			return FAIL(error, -EINVAL, "This route has no parameter \"%s\".",
				    refused[i]);
	return params_read(params, method->required, method->optional, ret, error);
}

static int run(const char *name, json_t *params, struct api *api, struct exchange *exchange)
{
	const struct api_method *method = api_find(name);
	CLEANUP(api_call_clear) struct api_call call = { .api = api };

	if (read_params(method, params, &call.params, &exchange->error) < 0) {
		exchange->status = MHD_HTTP_BAD_REQUEST;
		return -EINVAL;
	}

	int r = api_run(method, &call);
	exchange->error = call.error;
	exchange->status = status_for(r);
	if (r == -ETIME)
		return exchange_time_out(exchange, call.params.timeout);
	return r < 0 ? r : reply_json(exchange, TAKE(call.result));
}

int action_run(const char *name, struct api *api, struct exchange *exchange)
{
	CLEANUP(json_decrefp) json_t *body = NULL;

	TRY(parse_body(exchange, &body));
	return run(name, body, api, exchange);
}

/* A query has only text. What does not read as a flag or a count stays text, for the method to
 * take or to refuse. */
static json_t *value_of(const char *text)
{
	int64_t number = whole_number_of(text);

	if (text_equal(text, "true") || text_equal(text, "false"))
		return json_boolean(text[0] == 't');
	return number >= 0 ? json_integer(number) : rpc_text(text);
}

int action_list(struct api *api, struct exchange *exchange)
{
	static const char *const names[] = { "since", "until", "series", "pending", "trigger",
					     "event", "best",  "films",	 "reverse", "next" };
	CLEANUP(json_decrefp) json_t *params = json_object();

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		const char *text = exchange_argument(exchange, names[i]);
		const char *param = text_equal(names[i], "next") ? "after" : names[i];
		bool is_text = text_equal(param, "series");

		if (text && json_object_set_new(params, param,
						is_text ? rpc_text(text) : value_of(text)) < 0)
			return -ENOMEM;
	}
	return run("list", params, api, exchange);
}
