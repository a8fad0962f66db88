#include "image/overlay.h"

#include "buildinfo.h"
#include "image/caption-text.h"
#include "image/lettering.h"
#include "image/logo.h"

static unsigned margin_of(struct resolution picture)
{
	return MIN(picture.width, picture.height) / 60;
}

static struct resolution room_in(struct resolution picture)
{
	return (struct resolution){ picture.width - 2 * margin_of(picture),
				    picture.height - 2 * margin_of(picture) };
}

static enum alignment alignment_at(enum position position)
{
	return (enum alignment)(position % POSITION_BOTTOM_LEFT);
}

static void place(struct layer *layer, enum position position, struct resolution picture)
{
	struct resolution room = room_in(picture);

	layer->x = layer->y = margin_of(picture);
	layer->x += (room.width - layer->size.width) * alignment_at(position) / 2;
	if (position >= POSITION_BOTTOM_LEFT)
		layer->y += room.height - layer->size.height;
}

/* 0 for auto. */
static unsigned pixels_of(struct text_size size, struct resolution picture)
{
	if (size.share > 0)
		return MAX((unsigned)(size.share * picture.height + 0.5), 1);
	return size.pixels;
}

static struct lettering lettering_of(const struct overlay_settings *overlay, const char *text,
				     struct resolution picture)
{
	unsigned pixels = pixels_of(overlay->size, picture)
				  ?: MAX(MIN(picture.width, picture.height) / 30, 12);

	return (struct lettering){
		.font = overlay->font ?: DEFAULT_FONT,
		.text = text,
		.pixels = MAX(CAPTION_PIXELS_MIN, MIN(pixels, CAPTION_PIXELS_MAX)),
		.alignment = alignment_at(overlay->position),
		.room = room_in(picture),
	};
}

int caption_check(const struct overlay_settings *overlay, const struct label *label,
		  struct error *error)
{
	CLEANUP(layer_clear) struct layer caption = { 0 };
	struct caption_text text;

	TRY(caption_text_fixed(overlay->text, label, &text, error));
	struct lettering lettering =
		lettering_of(overlay, text.text, (struct resolution){ 640, 480 });
	lettering.needs_every_glyph = true;
	return lettering_draw(&lettering, &caption, error);
}

int caption_make(const struct overlay_settings *overlay, const struct label *label,
		 struct resolution picture, struct layer *ret, struct error *error)
{
	struct caption_text text;

	TRY(caption_text_whole(overlay->text, label, &text, error));
	if (text.live_fields > 0 && !text.text[0]) {
		*ret = (struct layer){ 0 };
		return 0;
	}

	struct lettering lettering = lettering_of(overlay, text.text, picture);
	TRY(lettering_draw(&lettering, ret, error));
	place(ret, overlay->position, picture);
	return 0;
}

bool overlay_is_on(const struct overlay_settings *settings)
{
	return settings->text || settings->logo;
}

static void add_flaw(struct error *flaw, const char *what, const char *cause)
{
	text_append(flaw->text, sizeof(flaw->text), "%sPictures lack %s: %s.",
		    flaw->text[0] ? " " : "", what, cause);
}

static void add_caption(const struct overlay_settings *settings, const struct label *label,
			struct resolution picture, struct overlay *overlay, struct error *flaw)
{
	struct layer *caption = &overlay->layers[overlay->count];
	struct error cause = { 0 };

	int r = caption_make(settings, label, picture, caption, &cause);
	if (r < 0 || cause.text[0])
		add_flaw(flaw, r < 0 ? "their caption" : "a part of their caption",
			 error_text(&cause, r));
	if (r >= 0 && caption->ink)
		overlay->count++;
}

/* Moves a logo that would meet the caption to beneath or above it, as far as there is room. */
static void avoid_caption(struct layer *logo, const struct layer *caption,
			  struct resolution picture)
{
	unsigned gap = margin_of(picture);
	unsigned beneath = caption->y + caption->size.height + gap;

	if (logo->x >= caption->x + caption->size.width ||
	    caption->x >= logo->x + logo->size.width ||
	    logo->y >= caption->y + caption->size.height ||
	    caption->y >= logo->y + logo->size.height)
		return;
	if (caption->y == gap)
		logo->y = MIN(beneath, picture.height - logo->size.height);
	else
		logo->y = caption->y - MIN(caption->y, gap + logo->size.height);
}

static void add_logo(const struct overlay_settings *settings, struct resolution picture,
		     struct overlay *overlay, struct error *flaw)
{
	struct layer *logo = &overlay->layers[overlay->count];
	struct logo_fit fit = { pixels_of(settings->logo_size, picture), room_in(picture) };
	struct error cause = { 0 };

	if (fit.height == 0)
		fit.room = (struct resolution){ MAX(picture.width / 4, 1),
						MAX(MIN(picture.width, picture.height) / 8, 1) };
	int r = logo_get(settings->logo, fit, logo, &cause);
	if (r < 0) {
		add_flaw(flaw, "their logo", error_text(&cause, r));
		return;
	}
	place(logo, settings->logo_position, picture);
	if (overlay->count++ > 0)
		avoid_caption(logo, &overlay->layers[0], picture);
}

void overlay_make(const struct overlay_settings *settings, const struct label *label,
		  struct resolution picture, struct overlay *ret, struct error *flaw)
{
	if (settings->text)
		add_caption(settings, label, picture, ret, flaw);
	if (settings->logo)
		add_logo(settings, picture, ret, flaw);
}
