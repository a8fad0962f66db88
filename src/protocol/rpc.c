#include "protocol/rpc.h"

#include <stdint.h>

struct extent {
	int depth;
	size_t values; /* an empty array or object counts twice */
};

/* jansson recurses for each level, and allows more levels than a task's stack holds. And it turns
 * the three bytes of "{}," into more than two hundred. */
static struct extent measure(const char *line, size_t length)
{
	struct extent extent = { .values = 1 };
	bool in_string = false;
	int depth = 0;

	for (size_t i = 0; i < length; i++) {
		char c = line[i];
		bool opens = c == '[' || c == '{';

		if (in_string && c == '\\') {
			i++;
		} else if (c == '"') {
			in_string = !in_string;
		} else if (!in_string) {
			depth += opens - (c == ']' || c == '}');
			extent.depth = MAX(extent.depth, depth);
			extent.values += opens || c == ',';
		}
	}
	return extent;
}

/* When jansson cannot grow the buffer for a token, it drops a character and reads on: a note comes
 * out changed, or a string without its closing quote is read past its end. So while it parses,
 * the first allocation that fails makes all the later ones fail. */
static json_malloc_t allocate;
static bool out_of_memory;

static void *allocate_until_failure(size_t size)
{
	void *block = out_of_memory ? NULL : allocate(size);

	out_of_memory = !block;
	return block;
}

static json_t *load(const char *line, size_t length, json_error_t *why)
{
	json_free_t release;

	out_of_memory = false;
	json_get_alloc_funcs(&allocate, &release);
	json_set_alloc_funcs(allocate_until_failure, release);
	json_t *message = json_loadb(line, length, JSON_DECODE_ANY | JSON_REJECT_DUPLICATES, why);
	json_set_alloc_funcs(allocate, release);
	return message;
}

static int parse(const char *line, size_t length, size_t values_max, json_t **ret,
		 struct error *error)
{
	struct extent extent = measure(line, length);
	json_error_t why;

	if (extent.depth > RPC_MAX_DEPTH)
		return FAIL(error, -EBADMSG, "The message is nested more than %d levels deep.",
			    RPC_MAX_DEPTH);
	if (extent.values > values_max)
		return FAIL(error, -EBADMSG, "The message holds more than %zu values.", values_max);
	*ret = load(line, length, &why);
	if (!*ret && out_of_memory)
		return FAIL(error, -ENOMEM, "There is not enough memory to read the message.");
	if (!*ret)
		return FAIL(error, -EBADMSG, "The message is not JSON: %s.", why.text);
	return 0;
}

int rpc_parse(const char *line, size_t length, json_t **ret, struct error *error)
{
	return parse(line, length, RPC_MAX_VALUES, ret, error);
}

int rpc_parse_answer(const char *line, size_t length, json_t **ret, struct error *error)
{
	return parse(line, length, SIZE_MAX, ret, error);
}

/* A parameter that stands beside "params", or under a misspelling of it, would be lost. */
static int refuse_unknown_members(json_t *request, struct error *error)
{
	const char *name;
	json_t *value;

	json_object_foreach (request, name, value)
		if (!text_equal(name, "jsonrpc") && !text_equal(name, "id") &&
		    !text_equal(name, "method") && !text_equal(name, "params"))
			return FAIL(
				error, -EINVAL,
				"A request has no member \"%.64s\". Parameters go in \"params\".",
				name);
	return 0;
}

int rpc_read_request(json_t *message, struct rpc_request *ret, struct error *error)
{
	const char *version = json_string_value(json_object_get(message, "jsonrpc"));
	json_t *id = json_object_get(message, "id");

	*ret = (struct rpc_request){
		.method = json_string_value(json_object_get(message, "method")),
		.params = json_object_get(message, "params"),
	};
	if (!json_is_object(message))
		return FAIL(error, -EINVAL, "A request must be a JSON object.");
	if (id && !json_is_string(id) && !json_is_number(id) && !json_is_null(id))
		return FAIL(error, -EINVAL, "A request's \"id\" must be a string or a number.");
	ret->id = id;
	if (!version || !text_equal(version, "2.0"))
		return FAIL(error, -EINVAL, "A request needs \"jsonrpc\": \"2.0\".");
	if (!ret->method)
		return FAIL(error, -EINVAL, "A request needs a \"method\", as a string.");
	return refuse_unknown_members(message, error);
}

json_t *rpc_request(json_t *id, const char *method, json_t *params)
{
	return json_pack("{ss sO* ss so}", "jsonrpc", "2.0", "id", id, "method", method, "params",
			 params);
}

json_t *rpc_result(json_t *id, json_t *result)
{
	return json_pack("{ss sO? so}", "jsonrpc", "2.0", "id", id, "result", result);
}

json_t *rpc_error(json_t *id, int code, const char *message, json_t *data)
{
	return json_pack("{ss sO? s{si so so*}}", "jsonrpc", "2.0", "id", id, "error", "code", code,
			 "message", rpc_text(message), "data", data);
}

/* When json_dumps() cannot grow its buffer, it may leave a key out and still succeed. */
char *rpc_format(const json_t *message, size_t *length)
{
	size_t size = json_dumpb(message, NULL, 0, JSON_COMPACT);
	CLEANUP(freep) char *line = size > 0 ? malloc(size + sizeof("\n")) : NULL;

	if (!line || json_dumpb(message, line, size, JSON_COMPACT) != size)
		return NULL;
	memcpy(line + size, "\n", sizeof("\n"));
	*length = size + 1;
	return TAKE(line);
}

json_t *rpc_text(const char *text)
{
	json_t *string = json_string(text);

	if (string)
		return string;

	CLEANUP(freep) char *ascii = strdup(text);
	for (char *c = ascii; c && *c; c++)
		if ((unsigned char)*c >= 0x80)
			*c = '?';
	return json_string(ascii);
}
