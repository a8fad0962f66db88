/* One request to camd, from the command line's words to an exit status. */
#include "invocation.h"

#include "base/units.h"
#include "connection.h"
#include "copy.h"
#include "fields.h"
#include "listing.h"
#include "output.h"
#include "print.h"
#include "progress.h"

/* camd keeps the deadline itself, and can say what became of the work. camctl's own comes this
 * much later, for a camd that hangs. */
#define TIMEOUT_MARGIN SECOND
#define INSTANT_TIMEOUT (10 * SECOND)

struct exchange {
	const struct invocation *invocation;
	char task[64];	  /* the commit, once camd has accepted it */
	json_t *mistakes; /* of a configuration that was refused */
	bool is_stopping; /* camd has said so */
	struct progress progress;
	struct listing listing;
	struct error error;
};

static int set(json_t *params, const char *name, json_t *value)
{
	return json_object_set_new(params, name, value) < 0 ? -EINVAL : 0;
}

static int add_operands(json_t *params, const struct invocation *invocation)
{
	const char *name = invocation->command->operand_name;

	if (invocation->operand_count == 0 || !name)
		return 0;
	if (invocation->command->operands != OPERANDS_SEVERAL)
		return set(params, name, json_string(invocation->operands[0]));

	TRY(set(params, name, json_array()));
	for (size_t i = 0; i < invocation->operand_count; i++)
		if (json_array_append_new(json_object_get(params, name),
					  json_string(invocation->operands[i])) < 0)
			return -EINVAL;
	return 0;
}

/* Ends with an entry that has no name. */
struct option_param {
	enum command_option option;
	const char *name;
};

static const struct option_param plain_params[] = {
	{ OPTION_NOTE, "note" },
	{ OPTION_SINCE, "since" },
	{ OPTION_UNTIL, "until" },
	{ OPTION_SERIES, "series" },
	{ OPTION_TRIGGER, "trigger" },
	{ OPTION_EVENT, "event" },
	{ OPTION_BEST, "best" },
	{ OPTION_FILMS, "films" },
	{ OPTION_PENDING, "pending" },
	{ OPTION_NO_WAIT, "no_wait" },
	{ OPTION_RETRY, "retry" },
	{ OPTION_NOW, "now" },
	{ 0 },
};

static const struct option_param style_params[] = {
	{ OPTION_HOURS, "hours" },
	{ OPTION_FPS, "fps" },
	{ OPTION_WIDTH, "width" },
	{ OPTION_LENGTH, "length" },
	{ 0 },
};

/* An option that takes no value is sent as true. */
static int add_options(json_t *object, const struct option_param *params,
		       const struct invocation *invocation)
{
	for (const struct option_param *param = params; param->name; param++) {
		const char *value = option_value(invocation, param->option);

		if (invocation->options & param->option)
			TRY(set(object, param->name, value ? json_string(value) : json_true()));
	}
	return 0;
}

static int add_params(json_t *params, const struct invocation *invocation)
{
	CLEANUP(json_decrefp) json_t *style = json_object();

	if (invocation->timeout != FOREVER)
		TRY(set(params, "timeout_ms", json_integer(invocation->timeout)));
	TRY(add_options(params, plain_params, invocation));
	TRY(add_options(style, style_params, invocation));
	if (json_object_size(style) > 0)
		TRY(set(params, "style", TAKE(style)));
	if (invocation->command->has_progress)
		TRY(set(params, "progress", json_true()));
	return add_operands(params, invocation);
}

static msec_t patience_for(const struct invocation *invocation)
{
	if (invocation->timeout != FOREVER)
		return invocation->timeout + TIMEOUT_MARGIN;
	return invocation->command->is_instant ? INSTANT_TIMEOUT : FOREVER;
}

static int hear_event(struct exchange *exchange, json_t *event)
{
	exchange->is_stopping |= text_equal(text_of(event, "event"), "stopping");
	if (exchange->invocation->json)
		say_json(event);
	else
		print_event(event);
	return fflush(stdout) == 0 ? 0 : -EINTR;
}

static void hear_progress(struct exchange *exchange, json_t *news)
{
	if (json_object_get(news, "task"))
		text_copy(exchange->task, sizeof(exchange->task), text_of(news, "task"));
	if (json_object_get(news, "pending") && !exchange->invocation->json)
		progress_show(&exchange->progress, number_of(news, "pending"));
	if (json_object_get(news, "total") && !exchange->invocation->json)
		progress_show_film(&exchange->progress, number_of(news, "done"),
				   number_of(news, "total"),
				   json_is_integer(json_object_get(news, "left_ms"))
					   ? number_of(news, "left_ms")
					   : -1);
}

static int await_answer(struct exchange *exchange, struct connection *connection, json_t **ret)
{
	for (;;) {
		CLEANUP(json_decrefp) json_t *message = NULL;

		TRY(connection_receive(connection, &message));
		if (json_object_get(message, "result") || json_object_get(message, "error")) {
			*ret = TAKE(message);
			return 0;
		}

		if (text_equal(text_of(message, "method"), "event"))
			TRY(hear_event(exchange, json_object_get(message, "params")));
		else
			hear_progress(exchange, json_object_get(message, "params"));
	}
}

static int converse(struct exchange *exchange, struct connection *connection, json_t *params,
		    json_t **answer)
{
	const struct command *command = exchange->invocation->command;
	CLEANUP(json_decrefp) json_t *id = json_integer(1);
	CLEANUP(json_decrefp) json_t *request = rpc_request(id, command->name, json_incref(params));
	CLEANUP(json_decrefp) json_t *nothing = NULL;

	TRY(connection_send(connection, request));
	TRY(await_answer(exchange, connection, answer));
	if (!command->ends_camd || !json_object_get(*answer, "result"))
		return 0;
	int r = connection_receive(connection, &nothing);
	return r == -ENODATA ? 0 : r;
}

/* Ids give the order in which the camera took its pictures, even if its clock was set back. Only
 * their dates can place imports among those. */
static int choose_order(const struct invocation *invocation, struct connection *connection,
			json_t *params)
{
	CLEANUP(json_decrefp) json_t *answer = NULL;

	if (!(invocation->options & (OPTION_SINCE | OPTION_UNTIL)))
		return 0;
	TRY(connection_ask(connection, "list", json_pack("{ss}", "trigger", "import"), &answer));
	json_t *imports = json_object_get(json_object_get(answer, "result"), "pictures");
	return json_array_size(imports) > 0 ? set(params, "by_time", json_true()) : 0;
}

/* Prints each page as it comes, so that a million pictures need no more memory than a hundred. */
static int converse_in_pages(struct exchange *exchange, struct connection *connection,
			     json_t *params, json_t **answer)
{
	TRY(choose_order(exchange->invocation, connection, params));
	for (;;) {
		TRY(converse(exchange, connection, params, answer));
		json_t *page = json_object_get(*answer, "result");
		listing_add(&exchange->listing, page);
		if (number_of(page, "next") == 0)
			return 0;
		TRY(set(params, "after", json_integer(number_of(page, "next"))));
		if (json_object_get(page, "next_time"))
			TRY(set(params, "after_time", json_integer(number_of(page, "next_time"))));
		json_decref(TAKE(*answer));
	}
}

/* A camd that stops does not wait long for a watcher to take its answer. */
static int converse_without_end(struct exchange *exchange, struct connection *connection,
				json_t *params, json_t **answer)
{
	connection_follow(connection);
	int r = converse(exchange, connection, params, answer);
	return r == -EINTR || (r == -ENODATA && exchange->is_stopping) ? 0 : r;
}

/* Says why no answer came, and what has become of the work. */
static enum outcome describe_silence(struct exchange *exchange, int code)
{
	const struct invocation *invocation = exchange->invocation;
	struct error *error = &exchange->error;

	if (code == -EINTR)
		FAIL(error, 0, "Interrupted.");
	else if (code == -ETIME)
		FAIL(error, 0, "camd has not answered for %s.",
		     duration_format(patience_for(invocation)).text);
	else if (code == -ENODATA)
		FAIL(error, 0, "camd closed the connection without an answer.");
	else
		FAIL(error, 0, "Cannot talk to camd: %s.", strerror(-code));

	bool camd_lives = code == -EINTR || code == -ETIME;
	if (exchange->task[0])
		text_append(error->text, sizeof(error->text),
			    " %s %s. Collect its outcome with: camctl wait %s", exchange->task,
			    camd_lives ? "goes on" : "was accepted", exchange->task);
	else if (camd_lives && invocation->command->if_left)
		text_append(error->text, sizeof(error->text), " %s", invocation->command->if_left);

	if (!camd_lives)
		return OUTCOME_UNREACHABLE;
	return code == -EINTR ? OUTCOME_CANCELLED : OUTCOME_TIMED_OUT;
}

static enum outcome describe_refusal(struct exchange *exchange, json_t *refusal)
{
	json_int_t code = number_of(refusal, "code");

	FAIL(&exchange->error, 0, "%s", text_of(refusal, "message"));
	exchange->mistakes =
		json_incref(json_object_get(json_object_get(refusal, "data"), "mistakes"));
	if (code == RPC_INVALID_PARAMS)
		return OUTCOME_USAGE;
	return code > OUTCOME_DONE && code <= OUTCOME_PENDING ? (enum outcome)code : OUTCOME_FAILED;
}

/* *result is set only if the outcome is OUTCOME_DONE. */
static enum outcome ask(struct exchange *exchange, json_t **result)
{
	const struct invocation *invocation = exchange->invocation;
	CLEANUP(connection_close) struct connection connection = CONNECTION_CLOSED;
	CLEANUP(json_decrefp) json_t *params = json_object();
	CLEANUP(json_decrefp) json_t *answer = NULL;

	if (add_params(params, invocation) < 0)
		return (enum outcome)FAIL(&exchange->error, OUTCOME_USAGE,
					  "Notes and names must be UTF-8 text.");
	if (connection_open(&connection, &invocation->target, patience_for(invocation),
			    &exchange->error) < 0)
		return OUTCOME_UNREACHABLE;

	int r;
	if (invocation->command->converse)
		r = invocation->command->converse(invocation, &connection, params, &answer);
	else if (invocation->command->is_paged)
		r = converse_in_pages(exchange, &connection, params, &answer);
	else if (invocation->command->is_endless)
		r = converse_without_end(exchange, &connection, params, &answer);
	else
		r = converse(exchange, &connection, params, &answer);
	progress_end(&exchange->progress);
	if (r < 0)
		return describe_silence(exchange, r);
	if (json_object_get(answer, "error"))
		return describe_refusal(exchange, json_object_get(answer, "error"));
	*result = json_incref(json_object_get(answer, "result"));
	return OUTCOME_DONE;
}

static json_t *view_failure(const struct exchange *exchange, enum outcome outcome)
{
	return json_pack("{so si ss* sO*}", "error", rpc_text(exchange->error.text), "code",
			 (int)outcome, "task", exchange->task[0] ? exchange->task : NULL,
			 "mistakes", exchange->mistakes);
}

static enum outcome fail(struct exchange *exchange, enum outcome outcome)
{
	CLEANUP(json_decrefp) json_t *failure = view_failure(exchange, outcome);

	complain_of_each(exchange->mistakes);
	complain("%s", exchange->error.text);
	/* A stream of events holds nothing else. */
	if (exchange->invocation->json && !exchange->invocation->command->is_endless)
		say_json(failure);
	json_decref(TAKE(exchange->mistakes));
	return outcome;
}

/* If this fails, camd deletes its copy in a day. */
static void discard_original(const struct invocation *invocation, json_t *result)
{
	CLEANUP(connection_close) struct connection connection = CONNECTION_CLOSED;
	CLEANUP(json_decrefp) json_t *answer = NULL;

	if (connection_open(&connection, &invocation->target, INSTANT_TIMEOUT,
			    &(struct error){ 0 }) >= 0)
		ignore_result(connection_ask(&connection, "delete",
					     json_pack("{s[I]}", "ids", number_of(result, "id")),
					     &answer));
	json_object_set_new(result, "path", rpc_text(option_value(invocation, OPTION_OUTPUT)));
}

enum outcome invocation_run(const struct invocation *invocation)
{
	struct exchange exchange = {
		.invocation = invocation,
		.listing = { invocation->json, .has_films = invocation->options & OPTION_FILMS }
	};
	CLEANUP(json_decrefp) json_t *result = NULL;
	const char *output = option_value(invocation, OPTION_OUTPUT);

	/* A film may take an hour, and should not fail only then. */
	if (output && invocation->command->moves_output &&
	    copy_check_target(output, &exchange.error) < 0)
		return fail(&exchange, OUTCOME_FAILED);

	enum outcome outcome = ask(&exchange, &result);
	if (invocation->command->is_paged)
		listing_end(&exchange.listing, outcome == OUTCOME_DONE);
	if (outcome != OUTCOME_DONE)
		return fail(&exchange, outcome);
	if (!invocation->command->print)
		return outcome;
	if (output && copy_picture(text_of(result, "path"), output, &exchange.error) < 0)
		return fail(&exchange, OUTCOME_FAILED);
	if (output && invocation->command->moves_output)
		discard_original(invocation, result);

	if (invocation->json)
		say_json(result);
	else if (!output || !text_equal(output, "-"))
		invocation->command->print(result);
	return invocation->command->judge ? invocation->command->judge(result) : OUTCOME_DONE;
}
