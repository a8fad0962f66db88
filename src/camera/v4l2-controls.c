#include "camera/v4l2-controls.h"

#include <ctype.h>
#include <linux/videodev2.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/ioctl.h>

/* A menu's range may be far larger than its items are many. */
#define MENU_MAX 256

struct control_name {
	char text[CONTROL_TEXT_MAX + 1];
};

/* "White Balance, Automatic" is white_balance_automatic. */
static struct control_name normalize(const char *words)
{
	struct control_name out = { "" };
	bool gap = false;

	for (const char *c = words; *c; c++) {
		bool counts = isalnum((unsigned char)*c);

		if (counts)
			text_append(out.text, sizeof(out.text), "%s%c", gap ? "_" : "",
				    tolower((unsigned char)*c));
		gap = !counts && out.text[0];
	}
	return out;
}

int controls_put(struct controls *controls, const char *name, const char *value,
		 struct error *error)
{
	struct control_name normalized = normalize(name);
	struct control_setting *item = controls->items;
	struct control_setting *end = item + controls->count;

	if (!normalized.text[0])
		return FAIL(error, -EINVAL, "name a control, as in control.brightness");
	if (MAX(strlen(name), strlen(value)) > CONTROL_TEXT_MAX)
		return FAIL(error, -EINVAL, "a name or value may have %d bytes at most",
			    CONTROL_TEXT_MAX);

	while (item < end && !text_equal(item->name, normalized.text))
		item++;
	if (item < end) {
		memmove(item, item + 1, (size_t)(end - item - 1) * sizeof(*item));
		controls->count--;
	}
	if (!value[0])
		return 0;
	if (controls->count == CONTROLS_MAX)
		return FAIL(error, -EINVAL, "there may be %d controls at most", CONTROLS_MAX);

	item = &controls->items[controls->count++];
	text_copy(item->name, sizeof(item->name), normalized.text);
	text_copy(item->value, sizeof(item->value), value);
	return 0;
}

int controls_undo(struct controls *controls, const struct controls *other)
{
	for (const struct control_setting *set = other->items; set < other->items + other->count;
	     set++) {
		size_t i = 0;

		while (i < controls->count && !text_equal(controls->items[i].name, set->name))
			i++;
		if (i < controls->count)
			continue;
		if (controls->count == CONTROLS_MAX)
			return -E2BIG;
		controls->items[controls->count] = (struct control_setting){ 0 };
		text_copy(controls->items[controls->count++].name, sizeof(set->name), set->name);
	}
	return 0;
}

static int find(int fd, const char *name, struct v4l2_query_ext_ctrl *ret, struct error *error)
{
	struct suggestion suggestion = { .typed = name };
	struct control_name nearest = { "" };

	*ret = (struct v4l2_query_ext_ctrl){ .id = V4L2_CTRL_FLAG_NEXT_CTRL };
	for (; ioctl(fd, VIDIOC_QUERY_EXT_CTRL, ret) == 0; ret->id |= V4L2_CTRL_FLAG_NEXT_CTRL) {
		struct control_name normalized = normalize(ret->name);

		if (ret->type == V4L2_CTRL_TYPE_CTRL_CLASS || ret->flags & V4L2_CTRL_FLAG_DISABLED)
			continue;
		if (text_equal(normalized.text, name))
			return 0;
		suggestion_offer(&suggestion, normalized.text);
		if (suggestion.best == normalized.text) {
			nearest = normalized;
			suggestion.best = nearest.text;
		}
	}
	if (suggestion.best)
		return FAIL(error, -ENOENT, "it has no such control; did you mean %s?",
			    nearest.text);
	return FAIL(error, -ENOENT, "it has no such control; v4l2-ctl --list-ctrls shows them.");
}

/* Reads decimal even after a leading zero, or hexadecimal, in which v4l2-ctl shows a mask. */
static bool read_integer(const char *text, int64_t *ret)
{
	char *end;

	errno = 0;
	*ret = strtoll(text, &end, strpbrk(text, "xX") ? 16 : 10);
	return errno == 0 && end != text && !*end;
}

static int read_boolean(const char *text, int64_t *ret, struct error *error)
{
	static const char *const words[] = { "0", "1", "no", "yes", "off", "on", "false", "true" };

	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		if (strcasecmp(text, words[i]) == 0) {
			*ret = (int64_t)(i % 2);
			return 0;
		}
	return FAIL(error, -EINVAL, "it must be yes or no.");
}

static int read_item(int fd, const struct v4l2_query_ext_ctrl *control, const char *text,
		     int64_t *ret, struct error *error)
{
	bool is_number = read_integer(text, ret);
	const char *separator = " ";

	FAIL(error, 0, "it must be one of");
	for (int64_t i = control->minimum; i <= MIN(control->maximum, MENU_MAX); i++) {
		struct v4l2_querymenu item = { .id = control->id, .index = (uint32_t)i };
		struct control_name name;

		if (ioctl(fd, VIDIOC_QUERYMENU, &item) < 0)
			continue;
		if (control->type == V4L2_CTRL_TYPE_MENU)
			name = normalize((const char *)item.name);
		else
			text_format(name.text, sizeof(name.text), "%lld", item.value);
		if (is_number ? *ret == i : text_equal(name.text, normalize(text).text)) {
			*ret = i;
			return 0;
		}
		text_append(error->text, sizeof(error->text), "%s%u (%s)", separator, item.index,
			    name.text);
		separator = ", ";
	}
	text_append(error->text, sizeof(error->text), ".");
	return -EINVAL;
}

static int read_value(int fd, const struct v4l2_query_ext_ctrl *control, const char *text,
		      int64_t *ret, struct error *error)
{
	if (control->flags & V4L2_CTRL_FLAG_READ_ONLY)
		return FAIL(error, -EINVAL, "it can only be read.");
	switch (control->flags & V4L2_CTRL_FLAG_HAS_PAYLOAD ? 0 : control->type) {
	case V4L2_CTRL_TYPE_BOOLEAN:
		return read_boolean(text, ret, error);
	case V4L2_CTRL_TYPE_MENU:
	case V4L2_CTRL_TYPE_INTEGER_MENU:
		return read_item(fd, control, text, ret, error);
	case V4L2_CTRL_TYPE_INTEGER:
	case V4L2_CTRL_TYPE_INTEGER64:
	case V4L2_CTRL_TYPE_BITMASK:
		/* The kernel would take the nearest limit without a word. */
		if (read_integer(text, ret) && *ret >= control->minimum && *ret <= control->maximum)
			return 0;
		return FAIL(error, -EINVAL, "it must be a whole number from %lld to %lld.",
			    control->minimum, control->maximum);
	default:
		return FAIL(error, -EINVAL, "camd sets only numbers, switches and menus.");
	}
}

static int write_value(int fd, const struct v4l2_query_ext_ctrl *control, int64_t value)
{
	struct v4l2_ext_control change = { .id = control->id };
	struct v4l2_ext_controls changes = { .count = 1, .controls = &change };

	if (control->type == V4L2_CTRL_TYPE_INTEGER64)
		change.value64 = value;
	else
		change.value = (int32_t)value;
	return ioctl(fd, VIDIOC_S_EXT_CTRLS, &changes) < 0 ? last_error() : 0;
}

static int set(int fd, const struct v4l2_query_ext_ctrl *control, const char *text,
	       struct error *error)
{
	int64_t value = 0;

	TRY(read_value(fd, control, text, &value, error));
	int refusal = write_value(fd, control, value);
	/* Some drivers refuse an inactive control, and others take it to no effect. */
	if (control->flags & V4L2_CTRL_FLAG_INACTIVE)
		return FAIL(error, -EINVAL,
			    "it is inactive; switch off the automatic control that governs it.");
	if (refusal < 0)
		return FAIL(error, refusal, "the camera refuses it: %s.", strerror(-refusal));
	return 0;
}

static bool is_mode(const struct v4l2_query_ext_ctrl *control)
{
	return control->type == V4L2_CTRL_TYPE_BOOLEAN || control->type == V4L2_CTRL_TYPE_MENU;
}

/* A control that cannot go back is inactive or unknown, and so does nothing to the picture. Writing
 * to a button would press it. */
static void restore_defaults(const struct controls *controls, int fd, bool modes)
{
	for (size_t i = 0; i < controls->count; i++) {
		struct v4l2_query_ext_ctrl control;

		if (!controls->items[i].value[0] &&
		    find(fd, controls->items[i].name, &control, &(struct error){ 0 }) >= 0 &&
		    is_mode(&control) == modes && control.type != V4L2_CTRL_TYPE_BUTTON &&
		    !(control.flags & V4L2_CTRL_FLAG_HAS_PAYLOAD))
			write_value(fd, &control, control.default_value);
	}
}

static void apply(const struct controls *controls, int fd, bool modes, struct error *control_errors)
{
	for (size_t i = 0; i < controls->count; i++) {
		const struct control_setting *item = &controls->items[i];
		struct v4l2_query_ext_ctrl control;
		struct error why;

		if (!item->value[0])
			continue;
		int r = find(fd, item->name, &control, &why);
		if ((r >= 0 && is_mode(&control)) == modes &&
		    (r < 0 || set(fd, &control, item->value, &why) < 0))
			text_append(control_errors->text, sizeof(control_errors->text),
				    "%scontrol.%s = %s: %s", control_errors->text[0] ? " " : "",
				    item->name, item->value, why.text);
	}
}

void controls_apply(const struct controls *controls, int fd, struct error *control_errors)
{
	control_errors->text[0] = '\0';
	/* An exposure time can be set only while the exposure is manual. So it goes back to its
	 * default before the modes change, or after, and gets its value last. */
	restore_defaults(controls, fd, false);
	restore_defaults(controls, fd, true);
	apply(controls, fd, true, control_errors);
	restore_defaults(controls, fd, false);
	apply(controls, fd, false, control_errors);
	text_sanitize(control_errors->text);
}
