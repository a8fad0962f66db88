#include "image/caption.h"

#include <ctype.h>
#include <strings.h>

#include "buildinfo.h"
#include "image/lettering.h"

#define CAMERA_FIELD "{camera}"
#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

#define EXPANDED_SIZE 2048

/* The length of the {word} that `text` begins with, or 0. Other braces are only text. */
static size_t field_length(const char *text)
{
	size_t letters = text[0] == '{' ? strspn(text + 1, LETTERS) : 0;

	return letters > 0 && text[letters + 1] == '}' ? letters + 2 : 0;
}

static int too_long(struct error *error)
{
	return FAIL(error, -E2BIG, "it comes to more than %d bytes; shorten it", EXPANDED_SIZE - 1);
}

static int append(char out[EXPANDED_SIZE], const char *text, struct error *error)
{
	if (strlen(out) + strlen(text) >= EXPANDED_SIZE)
		return too_long(error);
	text_append(out, EXPANDED_SIZE, "%s", text);
	return 0;
}

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral" /* strftime() takes no arguments by it */
static int append_time(char out[EXPANDED_SIZE], const char *codes, size_t length, struct date taken,
		       struct error *error)
{
	char format[CAPTION_TEXT_MAX + 2];
	char text[EXPANDED_SIZE];
	struct tm local = { 0 };

	/* Unlike date_local(), localtime_r() knows the zone's name. */
	localtime_r(&(time_t){ (time_t)(taken.unix_ms / SECOND) }, &local);
	/* The blank tells an empty result from one that does not fit. */
	text_format(format, sizeof(format), " %.*s", (int)length, codes);
	if (strftime(text, sizeof(text), format, &local) == 0)
		return too_long(error);
	return append(out, text + 1, error);
}
#pragma GCC diagnostic pop

/* As append_time(), with a dash for each letter and digit that a code gives. */
static int append_unknown_time(char out[EXPANDED_SIZE], const char *codes, size_t length,
			       struct date taken, struct error *error)
{
	for (size_t at = 0, step; at < length; at += step) {
		char *added = out + strlen(out);
		bool is_code = codes[at] == '%';

		step = is_code ? 2 + strspn(codes + at + 1, "_-^#EO0123456789")
			       : strcspn(codes + at, "%");
		step = MIN(step, length - at);
		TRY(append_time(out, codes + at, step, taken, error));
		for (; is_code && *added; added++)
			if (isalnum((unsigned char)*added))
				*added = '-';
	}
	return 0;
}

/* The camera's name never passes through strftime(), so a % in it or before it stays a %. */
static int expand(const char *text, const struct label *label, char out[EXPANDED_SIZE],
		  struct error *error)
{
	for (;;) {
		size_t length = 0;

		while (text[length] && !field_length(text + length))
			length++;
		TRY((label->is_time_wrong ? append_unknown_time
					  : append_time)(out, text, length, label->taken, error));
		text += length;
		if (!*text)
			return 0;
		if (strncasecmp(text, CAMERA_FIELD, strlen(CAMERA_FIELD)) != 0)
			return FAIL(error, -EINVAL,
				    "%.*s is unknown; there is {camera}, %%F for the date and %%T "
				    "for the time",
				    (int)MIN(field_length(text), 32), text);
		TRY(append(out, label->camera, error));
		text += strlen(CAMERA_FIELD);
	}
}

static unsigned pixels_for(struct text_size size, struct resolution picture)
{
	unsigned pixels = size.pixels ?: (unsigned)(size.share * picture.height + 0.5);

	if (size.pixels == 0 && size.share == 0)
		pixels = MAX(MIN(picture.width, picture.height) / 30, 12);
	return MAX(CAPTION_PIXELS_MIN, MIN(pixels, CAPTION_PIXELS_MAX));
}

int caption_make(const struct overlay_settings *overlay, const struct label *label,
		 struct resolution picture, struct caption *ret, struct error *error)
{
	char text[EXPANDED_SIZE] = "";
	unsigned margin = MIN(picture.width, picture.height) / 60;
	struct lettering lettering = {
		.font = overlay->font ?: DEFAULT_FONT,
		.text = text,
		.pixels = pixels_for(overlay->size, picture),
		.alignment = (enum alignment)(overlay->position % POSITION_BOTTOM_LEFT),
		.room = { picture.width - 2 * margin, picture.height - 2 * margin },
	};

	TRY(expand(overlay->text, label, text, error));
	TRY(lettering_draw(&lettering, ret, error));
	ret->x = margin + (lettering.room.width - ret->size.width) * lettering.alignment / 2;
	ret->y = margin;
	if (overlay->position >= POSITION_BOTTOM_LEFT)
		ret->y += lettering.room.height - ret->size.height;
	return 0;
}

bool overlay_is_on(const struct overlay_settings *settings)
{
	return settings->text;
}

void overlay_make(const struct overlay_settings *settings, const struct label *label,
		  struct resolution picture, struct overlay *ret, struct error *flaw)
{
	struct error cause = { 0 };

	if (!settings->text)
		return;
	int r = caption_make(settings, label, picture, &ret->layers[ret->count], &cause);
	if (r < 0)
		FAIL(flaw, r, "Pictures lack their caption: %s.", error_text(&cause, r));
	else
		ret->count++;
}
