/* The keys of [camera], and the checks between them. */
#include "camera/rpicam-arguments.h"
#include "camera/v4l2-controls.h"
#include "camera/v4l2-format.h"
#include "config/keys.h"
#include "config/loader.h"
#include "net/url.h"

#define SIDE_MIN 16
#define SIDE_MAX 65500

static int parse_source(const struct value *value, void *field, struct error *error)
{
	static const char *const keywords[] = { "auto", "command", "pattern", "rpicam" };
	const char *text = value->text;

	for (size_t i = 0; i < ARRAY_SIZE(keywords); i++)
		if (names_match(text, keywords[i]))
			return field_take_string(field, strdup(keywords[i]));
	if (url_is_http(text) || url_is_rtsp(text))
		return url_check(text, error) ?: field_take_string(field, strdup(text));
	if (text[0] == '/' || text[0] == '.')
		return value_path.parse(value, field, error);
	return FAIL(error, -EINVAL,
		    "it must be auto, rpicam, command, pattern, a device such as /dev/video0, or a "
		    "URL that begins with http://, https://, rtsp:// or rtsps://");
}

static int parse_resolution(const struct value *value, void *field, struct error *error)
{
	static const char *const crosses[] = { "x", "X", "\u00d7" };
	const char *rest = value->text;
	long height = -1;

	if (names_match(rest, "max")) {
		*(struct resolution *)field = (struct resolution){ 0 };
		return 0;
	}

	long width = value_read_number(&rest);
	for (size_t i = 0; i < ARRAY_SIZE(crosses); i++)
		if (text_starts_with(rest, crosses[i])) {
			rest += strlen(crosses[i]);
			rest += strspn(rest, " \t");
			height = value_read_number(&rest);
			break;
		}
	if (*rest || width < 0 || height < 0)
		return FAIL(error, -EINVAL,
			    "it must be max or a size such as 1920x1080, not \"%.64s\"",
			    value->text);
	if (MIN(width, height) < SIDE_MIN || MAX(width, height) > SIDE_MAX ||
	    (int64_t)width * height > IMAGE_MAX_PIXELS)
		return FAIL(error, -EINVAL,
			    "each side must be from %d to %d, and the whole 128 megapixels at most",
			    SIDE_MIN, SIDE_MAX);
	*(struct resolution *)field = (struct resolution){ (unsigned)width, (unsigned)height };
	return 0;
}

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

static const struct value_kind value_source = { parse_source, .is_string = true, .is_url = true };
static const struct value_kind value_resolution = { .parse = parse_resolution };
static const struct value_kind value_pixel_format = { .parse = parse_pixel_format };
const struct value_kind value_control = { .parse = parse_control, .accumulates = true };
const struct value_kind value_rpicam_arguments = { parse_rpicam_arguments, .is_string = true };

const struct key camera_keys[] = {
	{ "camera", "source", &value_source, "auto", CONFIG(camera.source) },
	{ "camera", "command", &value_command, CONFIG(camera.command), .max = COMMAND_MAX },
	{ "camera", "arguments", &value_rpicam_arguments, CONFIG(camera.arguments),
	  .max = COMMAND_MAX },
	/* NOLINTNEXTLINE(bugprone-sizeof-expression): the field is that pointer */
	{ "camera", "format", &value_pixel_format, "auto", CONFIG(camera.format) },
	{ "camera", CONTROL_PREFIX "NAME", &value_control, "", CONFIG(camera.controls) },
	{ "camera", "resolution", &value_resolution, "max", CONFIG(camera.resolution) },
	{ "camera", "quality", &value_integer, "85", CONFIG(camera.quality), .min = 1, .max = 100 },
	{ "camera", "timeout", &value_duration, "10s", CONFIG(camera.timeout), .min = 1,
	  .max = DAY },
	{ "camera", "warmup", &value_duration, "1s", CONFIG(camera.warmup), .max = HOUR },
	{ "camera", "rotate", &value_keyword, "0", CONFIG(edits.rotate),
	  WORDS("0", "90", "180", "270") },
	{ "camera", "flip", &value_keyword, "none", CONFIG(edits.flip),
	  WORDS("none", "horizontal", "vertical") },
	{ "camera", "crop", &value_crop, "none", CONFIG(edits.crop) },
	{ "camera", "user", &value_text, CONFIG(camera.credentials.user), .max = 256 },
	{ "camera", "password", &value_secret, CONFIG(camera.credentials.password) },
	{ "camera", "password_file", &value_secret_file, CONFIG(camera.credentials.password) },
	{ "camera", "ca_file", &value_readable_path, CONFIG(camera.credentials.ca_file) },
	{ "camera", "unverified_rtsps", &value_switch, "no",
	  CONFIG(camera.allows_unverified_rtsps) },
	{ 0 },
};

void loader_check_camera(struct loader *loader)
{
	const struct camera_settings *camera = &loader->config->camera;
	bool is_auto = text_equal(camera->source, "auto");
	bool is_command = text_equal(camera->source, "command");

	loader_point_at(loader, &camera->credentials.password);
	loader_check_credentials(loader, &camera->credentials);
	loader_point_at(loader, &camera->source);
	if (is_command && !camera->command)
		loader_mistake(loader, "source = command needs a command that prints one JPEG; add "
				       "command = ...");
	if (url_has_scheme(camera->source, "rtsps") && !camera->allows_unverified_rtsps)
		loader_mistake(
			loader,
			"ffmpeg does not check an rtsps:// camera's certificate, so an impostor would get the password; use the camera's https:// URL or, on a network that you trust, add unverified_rtsps = yes");
	if (camera->credentials.ca_file && url_has_scheme(camera->source, "rtsps"))
		loader_mistake(loader, "ffmpeg does not check an RTSP camera's certificate; remove "
				       "ca_file from [camera]");
	if (camera->command && !is_command)
		loader_warning(loader, "command in [camera] is used only with source = command");
	if (camera->arguments && !is_auto && !text_equal(camera->source, "rpicam"))
		loader_warning(loader, "arguments in [camera] are used only for a ribbon camera");
	if ((camera->controls.count > 0 || camera->format) && !is_auto && camera->source[0] != '/')
		loader_warning(loader, "format and controls in [camera] are used only for V4L2");
}
