/* The kinds of value that only a camera has. */
#include "config/values.h"

#include "camera/rpicam-arguments.h"
#include "camera/v4l2-controls.h"
#include "camera/v4l2-format.h"
#include "config/keys.h"

static int parse_control(const struct value *value, void *field, struct error *error)
{
	return controls_put(field, value->name + strlen(CONTROL_PREFIX), value->text, error);
}

static int parse_pixel_format(const struct value *value, void *field, struct error *error)
{
	const struct pixel_format *format = pixel_format_find(value->text);

	if (format || names_match(value->text, "auto")) {
		*(const struct pixel_format **)field = format;
		return 0;
	}
	FAIL(error, 0, "it must be auto, ");
	pixel_formats_append(error->text, sizeof(error->text));
	text_append(error->text, sizeof(error->text), ", not \"%.64s\"", value->text);
	return -EINVAL;
}

static int parse_rpicam_arguments(const struct value *value, void *field, struct error *error)
{
	CLEANUP(rpicam_arguments_clear) struct rpicam_arguments arguments = { 0 };

	TRY(rpicam_arguments_split(&arguments, value->text, error));
	return value_text.parse(value, field, error);
}

const struct value_kind value_control = { .parse = parse_control, .accumulates = true };
const struct value_kind value_pixel_format = { .parse = parse_pixel_format };
const struct value_kind value_rpicam_arguments = { parse_rpicam_arguments, .is_string = true };
