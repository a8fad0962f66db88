#include "api/params.h"

#include <limits.h>

#include "base/moment.h"
#include "base/units.h"
#include "store/ledger.h"

struct kind {
	const char *description;
	bool (*read)(json_t *value, void *field);
};

static bool read_count(json_t *value, void *field)
{
	*(int64_t *)field = json_integer_value(value);
	return json_is_integer(value) && json_integer_value(value) >= 0;
}

static bool read_string(json_t *value, void *field)
{
	*(const char **)field = json_string_value(value);
	return json_is_string(value);
}

static bool read_flag(json_t *value, void *field)
{
	*(bool *)field = json_is_true(value);
	return json_is_boolean(value);
}

static bool read_names(json_t *value, void *field)
{
	struct names *names = field;

	if (json_array_size(value) == 0 || json_array_size(value) > TASKS_MAX)
		return false;
	for (; names->count < json_array_size(value); names->count++)
		if (!read_string(json_array_get(value, names->count), &names->items[names->count]))
			return false;
	return true;
}

static bool read_moment(json_t *value, void *field)
{
	return moment_parse(json_string_value(value) ?: "", clock_wall(), field) >= 0;
}

static bool read_end(json_t *value, void *field)
{
	msec_t *end = field;

	if (moment_parse_end(json_string_value(value) ?: "", clock_wall(), end) < 0)
		return false;
	*end = *end ?: -1; /* as 0 would be no end */
	return true;
}

static bool read_duration(json_t *value, void *field)
{
	return duration_parse(json_string_value(value) ?: "", field) >= 0;
}

static bool read_series(json_t *value, void *field)
{
	return read_string(value, field) && json_string_length(value) > 0 &&
	       json_string_length(value) <= SERIES_NAME_MAX;
}

static bool read_path(json_t *value, void *field)
{
	return read_string(value, field) && json_string_length(value) < PATH_MAX;
}

static bool read_action(json_t *value, void *field)
{
	const char *word = json_string_value(value) ?: "";

	return read_string(value, field) && (text_equal(word, "start") || text_equal(word, "stop"));
}

/* An id may also be a string of digits, as it is on a command line or in a file's name. */
static bool read_id(json_t *value, void *field)
{
	const char *text = json_string_value(value) ?: "";
	int64_t *id = field;

	*id = json_is_integer(value) ? json_integer_value(value) : MAX(whole_number_of(text), 0);
	return *id > 0 || text_equal(text, "latest");
}

static bool read_ids(json_t *value, void *field)
{
	json_t *each;
	size_t i;

	*(json_t **)field = value;
	json_array_foreach (value, i, each)
		if (json_integer_value(each) <= 0)
			return false;
	return json_array_size(value) > 0 && json_array_size(value) <= RPC_MAX_IDS;
}

static bool read_object(json_t *value, void *field)
{
	*(json_t **)field = value;
	return json_is_object(value);
}

static bool read_masks(json_t *value, void *field)
{
	const char *word = json_string_value(value) ?: "";

	return read_string(value, field) &&
	       (text_equal(word, "raw") || text_equal(word, "upright") || text_equal(word, "none"));
}

static bool read_event(json_t *value, void *field)
{
	return read_id(value, field) && *(int64_t *)field > 0;
}

static bool read_trigger(json_t *value, void *field)
{
	const char *name = json_string_value(value) ?: "";

	return read_string(value, field) && text_equal(name, trigger_name(trigger_from_name(name)));
}

static const struct kind moment = { "a time such as " MOMENT_EXAMPLES, read_moment };
static const struct kind end = { "a time such as " MOMENT_EXAMPLES, read_end };
static const struct kind duration = { "a duration such as 30min or 2h", read_duration };
static const struct kind series = { "a name of 1 to 255 bytes", read_series };
static const struct kind path = { "a path of up to 4095 bytes", read_path };
static const struct kind action = { "start or stop", read_action };
static const struct kind masks = { "raw, upright or none", read_masks };
static const struct kind ids = { "an array of 1 to 500 pictures' numbers", read_ids };
static const struct kind id = { "a picture's number, or latest", read_id };
static const struct kind event = { "an event's number", read_event };
static const struct kind trigger = { "schedule, button, request, motion, import or unknown",
				     read_trigger };
static const struct kind count = { "a whole number that is not negative", read_count };
static const struct kind string = { "a string", read_string };
static const struct kind style = { "an object", read_object };
static const struct kind flag = { "true or false", read_flag };
static const struct kind names = { "an array of 1 to 64 strings", read_names };

static const struct field {
	const char *name;
	const struct kind *kind;
	size_t offset;
} fields[] = {
	{ "timeout_ms", &count, offsetof(struct params, timeout) },
	{ "note", &string, offsetof(struct params, note) },
	{ "task", &string, offsetof(struct params, task) },
	{ "tasks", &names, offsetof(struct params, tasks) },
	{ "uplink", &string, offsetof(struct params, uplink) },
	{ "profile", &string, offsetof(struct params, profile) },
	{ "no_wait", &flag, offsetof(struct params, no_wait) },
	{ "retry", &flag, offsetof(struct params, retry) },
	{ "now", &flag, offsetof(struct params, now) },
	{ "progress", &flag, offsetof(struct params, progress) },
	{ "since", &moment, offsetof(struct params, since) },
	{ "until", &end, offsetof(struct params, until) },
	{ "series", &series, offsetof(struct params, series) },
	{ "action", &action, offsetof(struct params, action) },
	{ "by_time", &flag, offsetof(struct params, by_time) },
	{ "reverse", &flag, offsetof(struct params, reverse) },
	{ "after_time", &count, offsetof(struct params, after_time) },
	{ "pending", &flag, offsetof(struct params, pending) },
	{ "trigger", &trigger, offsetof(struct params, trigger) },
	{ "event", &event, offsetof(struct params, event) },
	{ "best", &flag, offsetof(struct params, best) },
	{ "films", &flag, offsetof(struct params, films) },
	{ "film", &string, offsetof(struct params, film) },
	{ "style", &style, offsetof(struct params, style) },
	{ "after", &count, offsetof(struct params, after) },
	{ "path", &path, offsetof(struct params, path) },
	{ "modified_ms", &count, offsetof(struct params, modified) },
	{ "bytes", &count, offsetof(struct params, bytes) },
	{ "masks", &masks, offsetof(struct params, masks) },
	{ "ids", &ids, offsetof(struct params, ids) },
	{ "force", &flag, offsetof(struct params, force) },
	{ "dry_run", &flag, offsetof(struct params, dry_run) },
	{ "duration", &duration, offsetof(struct params, duration) },
	{ "id", &id, offsetof(struct params, id) },
};

static bool is_among(const char *name, const char *list)
{
	for (size_t length; (length = strcspn(list, " ")) > 0;
	     list += length + (list[length] == ' '))
		if (length == strlen(name) && strncmp(list, name, length) == 0)
			return true;
	return false;
}

static int read_param(const char *name, json_t *value, bool is_allowed, struct params *params,
		      struct error *error)
{
	for (const struct field *field = fields; field < fields + ARRAY_SIZE(fields); field++) {
		if (!is_allowed || !text_equal(name, field->name))
			continue;
		if (json_is_null(value) || field->kind->read(value, (char *)params + field->offset))
			return 0;
		return FAIL(error, -EINVAL, "\"%s\" must be %s.", name, field->kind->description);
	}
	return FAIL(error, -EINVAL, "This method has no parameter \"%.64s\".", name);
}

int params_read(json_t *object, const char *required, const char *optional, struct params *ret,
		struct error *error)
{
	bool is_absent = !object || json_is_null(object) ||
			 (json_is_array(object) && json_array_size(object) == 0);
	const char *name;
	json_t *value;

	*ret = (struct params){ .timeout = FOREVER, .since = SINCE_EVER };
	if (!is_absent && !json_is_object(object))
		return FAIL(error, -EINVAL, "Parameters go by name: \"params\" must be an object.");
	json_object_foreach (object, name, value) {
		bool is_allowed = is_among(name, required) || is_among(name, optional) ||
				  text_equal(name, "timeout_ms");

		TRY(read_param(name, value, is_allowed, ret, error));
	}

	for (const struct field *field = fields; field < fields + ARRAY_SIZE(fields); field++) {
		value = json_object_get(object, field->name);
		if (is_among(field->name, required) && (!value || json_is_null(value)))
			return FAIL(error, -EINVAL, "This method needs \"%s\", %s.", field->name,
				    field->kind->description);
	}
	return 0;
}
