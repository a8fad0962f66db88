/* The keys of [overlay]. */
#include "base/units.h"
#include "config/keys.h"
#include "config/loader.h"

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

const struct key overlay_keys[] = {
	{ "overlay", "text", &value_caption, CONFIG(edits.overlay.text), .max = CAPTION_TEXT_MAX },
	{ "overlay", "position", &value_keyword, "bottom-left", CONFIG(edits.overlay.position),
	  WORDS("top-left", "top", "top-right", "bottom-left", "bottom", "bottom-right") },
	{ "overlay", "size", &value_text_size, "auto", CONFIG(edits.overlay.size) },
	{ "overlay", "font", &value_readable_path, CONFIG(edits.overlay.font) },
	{ 0 },
};

int loader_check_overlay(struct loader *loader)
{
	const struct config *config = loader->config;
	struct label label = { date_from_unix(clock_wall()), config->name, .note = "" };
	CLEANUP(caption_clear) struct caption caption = { 0 };
	struct error error = { 0 };

	if (!config->edits.overlay.text)
		return 0;
	int r = caption_make(&config->edits.overlay, &label, (struct resolution){ 640, 480 },
			     &caption, &error);
	if (r == -ENOMEM)
		return r;
	loader_point_at(loader, &config->edits.overlay.text);
	if (r < 0)
		loader_mistake(loader, "text: %s", error.text);
	return 0;
}
