/* The keys of [overlay]. */
#include <ctype.h>
#include <inttypes.h>
#include <limits.h>

#include "base/units.h"
#include "config/keys.h"
#include "config/loader.h"
#include "image/caption-text.h"
#include "image/logo.h"

/* Appends the path of a {file:PATH}, made absolute. `typed` is what follows the colon. */
static int append_caption_path(const struct value *value, const char *typed, struct blob *caption,
			       struct error *error)
{
	CLEANUP(freep) char *path = NULL;

	typed += strspn(typed, " \t");
	size_t length = strcspn(typed, "}");
	if (length == 0 || !typed[length])
		return FAIL(error, -EINVAL,
			    "a file needs its path and a closing brace, as in "
			    "{file:/dev/shm/weather.txt}");
	while (isblank((unsigned char)typed[length - 1]))
		length--;

	CLEANUP(freep) char *name = strndup(typed, length);
	if (!name)
		return -ENOMEM;
	TRY(value_path.parse(&(struct value){ .text = name, .directory = value->directory }, &path,
			     error));
	if (strchr(path, '}') || strlen(path) >= PATH_MAX)
		return FAIL(error, -EINVAL,
			    "a file's path must be shorter than %d bytes, and hold no }, unlike %s",
			    PATH_MAX, path);
	return blob_append(caption, path, strlen(path));
}

/* Where the next field's path begins, or NULL. */
static const char *find_caption_path(const char *text)
{
	for (; (text = strchr(text, '{')); text++)
		if (caption_path_offset(text))
			return text + caption_path_offset(text);
	return NULL;
}

/* Paths do not count towards the limit, so that what --print-config shows can be read back. */
static int parse_caption(const struct value *value, void *field, struct error *error)
{
	const char *rest = value->text;
	size_t counted = 0;

	if (!find_caption_path(rest))
		return value_optional_text.parse(value, field, error);
	CLEANUP(blob_unrefp) struct blob *caption = blob_new(0);
	if (!caption)
		return -ENOMEM;

	for (const char *path; (path = find_caption_path(rest)); rest = strchr(path, '}')) {
		counted += (size_t)(path - rest);
		TRY(blob_append(caption, rest, (size_t)(path - rest)));
		TRY(append_caption_path(value, path, caption, error));
	}
	if ((int64_t)(counted + strlen(rest)) > value->key->max)
		return FAIL(error, -EINVAL,
			    "it may have %" PRId64 " bytes at most, beside its paths",
			    value->key->max);
	TRY(blob_append(caption, rest, strlen(rest) + 1));
	return field_take_string(field, strdup((const char *)caption->data));
}

static const struct value_kind value_caption = { parse_caption, .is_string = true,
						 .is_prose = true };

static int parse_text_size(const struct value *value, void *field, struct error *error)
{
	struct text_size size = { 0 };
	char *unit;
	long pixels = strtol(value->text, &unit, 10);

	unit += strspn(unit, " \t");
	if (pixels >= CAPTION_PIXELS_MIN && pixels <= CAPTION_PIXELS_MAX &&
	    (!*unit || names_match(unit, "px")))
		size.pixels = (unsigned)pixels;
	else if (!names_match(value->text, "auto") &&
		 (share_parse(value->text, &size.share) < 0 || size.share <= 0 || size.share > 0.5))
		return FAIL(
			error, -EINVAL,
			"it must be auto, from %dpx to %dpx, or a share of the picture's height "
			"up to 50%%, not \"%.64s\"",
			CAPTION_PIXELS_MIN, CAPTION_PIXELS_MAX, value->text);
	*(struct text_size *)field = size;
	return 0;
}

static const struct value_kind value_text_size = { .parse = parse_text_size };

static int parse_logo(const struct value *value, void *field, struct error *error)
{
	if (!names_match(value->text, "none"))
		return value_path.parse(value, field, error);
	free(TAKE(*(char **)field));
	return 0;
}

static const struct value_kind value_logo = { parse_logo, .is_string = true };

#define POSITIONS WORDS("top-left", "top", "top-right", "bottom-left", "bottom", "bottom-right")

const struct key overlay_keys[] = {
	{ "overlay", "text", &value_caption, CONFIG(edits.overlay.text), .max = CAPTION_TEXT_MAX },
	{ "overlay", "position", &value_keyword, "bottom-left", CONFIG(edits.overlay.position),
	  POSITIONS },
	{ "overlay", "size", &value_text_size, "auto", CONFIG(edits.overlay.size) },
	{ "overlay", "font", &value_readable_path, CONFIG(edits.overlay.font) },
	{ "overlay", "logo", &value_logo, CONFIG(edits.overlay.logo) },
	{ "overlay", "logo_position", &value_keyword, "top-right",
	  CONFIG(edits.overlay.logo_position), POSITIONS },
	{ "overlay", "logo_size", &value_text_size, "auto", CONFIG(edits.overlay.logo_size) },
	{ 0 },
};

static int check_caption(struct loader *loader, const struct overlay_settings *overlay)
{
	struct label label = { date_from_unix(clock_wall()), loader->config->name, .note = "" };
	struct error error = { 0 };

	int r = overlay->text ? caption_check(overlay, &label, &error) : 0;
	if (r >= 0 || r == -ENOMEM)
		return r;
	loader_point_at(loader, &overlay->text);
	loader_mistake(loader, "text: %s", error.text);
	return 0;
}

/* A logo that is away may be on a disk that comes later. One that is unfit fails a check and a
 * reload, but no start: the file may have been replaced while camd ran, and pictures matter more.
 */
static int check_logo(struct loader *loader, const struct overlay_settings *overlay)
{
	struct error error = { 0 };

	int r = overlay->logo ? logo_check(overlay->logo, &error) : 0;
	if (r >= 0 || r == -ENOMEM)
		return r;
	loader_point_at(loader, &overlay->logo);
	bool is_unfit = r == -EBADMSG || r == -EFBIG || r == -EISDIR || r == -ESPIPE;
	if (r == -ENOTSUP || (is_unfit && !loader->sources->may_hold_back))
		loader_mistake(loader, "logo: %s", error.text);
	else
		loader_warning(loader, "logo: %s. Pictures go without it for now.", error.text);
	return 0;
}

int loader_check_overlay(struct loader *loader)
{
	const struct overlay_settings *overlay = &loader->config->edits.overlay;

	return check_caption(loader, overlay) ?: check_logo(loader, overlay);
}
