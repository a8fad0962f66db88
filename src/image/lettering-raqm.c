/* Raqm puts each line in order and chooses its glyphs, and FreeType draws them. Both measure in
 * 64ths of a pixel. Nothing is kept between pictures, so an abandoned call shares nothing. */
#undef HAVE_CONFIG_H /* or raqm.h includes a config.h, which is not installed with it */
#include <raqm.h>

#include "base/utf8.h"
#include "image/lettering.h"

#define LOAD_FLAGS (FT_LOAD_NO_BITMAP | FT_LOAD_NO_HINTING)

struct line {
	raqm_t *layout;
	const raqm_glyph_t *glyphs;
	size_t count;
	int64_t width;
};

struct typesetter {
	const struct lettering *lettering;
	struct error *error;
	FT_Library library;
	FT_Face face;

	unsigned pixels;
	struct line lines[CAPTION_LINES_MAX];
	size_t line_count;
	int64_t width; /* of the widest line */
};

static void clear_lines(struct typesetter *setter)
{
	while (setter->line_count > 0)
		raqm_destroy(setter->lines[--setter->line_count].layout);
	setter->width = 0;
}

static void typesetter_clear(struct typesetter *setter)
{
	clear_lines(setter);
	FT_Done_FreeType(setter->library);
}

static int check(const struct typesetter *setter, FT_Error code)
{
	if (code == FT_Err_Out_Of_Memory)
		return -ENOMEM;
	if (code)
		return FAIL(setter->error, -EINVAL,
			    "%s is damaged, or no font of outlines; set font in [overlay] to a "
			    "TrueType or OpenType file",
			    setter->lettering->font);
	return 0;
}

static int open_font(struct typesetter *setter)
{
	const char *path = setter->lettering->font;

	/* FreeType does not say why it cannot open a file. */
	if (access(path, R_OK) < 0)
		return FAIL(setter->error, -errno,
			    "cannot read the font %s: %m; install it (Debian's default is in "
			    "fonts-dejavu-core), or set font in [overlay]",
			    path);
	TRY(check(setter, FT_Init_FreeType(&setter->library)));
	TRY(check(setter, FT_New_Face(setter->library, path, 0, &setter->face)));
	return check(setter, FT_IS_SCALABLE(setter->face) ? 0 : FT_Err_Invalid_Outline);
}

/* A cluster can be several characters, such as a letter and its accent. */
static int name_missing(const struct typesetter *setter, const uint32_t *codes, size_t length,
			size_t cluster)
{
	size_t at = cluster;

	while (at + 1 < length && FT_Get_Char_Index(setter->face, codes[at]))
		at++;

	const char *start = setter->lettering->text;
	const char *end = start;
	while (*end && utf8_next(&end) != codes[at])
		start = end;
	return FAIL(setter->error, -EILSEQ,
		    "the font %s has no \"%.*s\" (U+%04X); set font in [overlay] to one that has",
		    setter->lettering->font, (int)(end - start), start, (unsigned)codes[at]);
}

/* A font's own sign for a missing character may be blank, so camd draws a box of its own. */
static int64_t advance_of(const struct typesetter *setter, const raqm_glyph_t *glyph)
{
	return glyph->index ? glyph->x_advance : (int64_t)setter->pixels * 64 * 2 / 3;
}

static int shape_line(struct typesetter *setter, const char *text, size_t size)
{
	CLEANUP(freep) uint32_t *codes = calloc(size + 1, sizeof(*codes));
	struct line *line = &setter->lines[setter->line_count++];
	size_t length = 0;

	*line = (struct line){ .layout = raqm_create() };
	if (!codes || !line->layout)
		return -ENOMEM;
	for (const char *end = text + size; text < end; length++) {
		uint32_t code = utf8_next(&text);

		codes[length] = MAX(code, ' '); /* a tab is a blank */
	}
	if (length == 0)
		return 0;

	if (raqm_set_text(line->layout, codes, length) &&
	    raqm_set_freetype_face(line->layout, setter->face) &&
	    raqm_set_freetype_load_flags(line->layout, LOAD_FLAGS) && raqm_layout(line->layout))
		line->glyphs = raqm_get_glyphs(line->layout, &line->count);
	if (!line->glyphs)
		return -ENOMEM;

	for (size_t i = 0; i < line->count; i++) {
		if (line->glyphs[i].index == 0 && setter->lettering->needs_every_glyph)
			return name_missing(setter, codes, length, line->glyphs[i].cluster);
		line->width += advance_of(setter, &line->glyphs[i]);
	}
	setter->width = MAX(setter->width, line->width);
	return 0;
}

static int shape(struct typesetter *setter, unsigned pixels)
{
	clear_lines(setter);
	setter->pixels = pixels;
	TRY(check(setter, FT_Set_Pixel_Sizes(setter->face, 0, pixels)));
	for (const char *text = setter->lettering->text; setter->line_count < CAPTION_LINES_MAX;
	     text++) {
		size_t size = strcspn(text, "\n");

		TRY(shape_line(setter, text, size));
		text += size;
		if (!*text)
			return 0;
	}
	return FAIL(setter->error, -E2BIG, "it may have %d lines at most", CAPTION_LINES_MAX);
}

static int64_t line_height(const struct typesetter *setter)
{
	const FT_Size_Metrics *metrics = &setter->face->size->metrics;

	return MAX((metrics->ascender - metrics->descender) / 64, 1);
}

/* The border of the caption's box, beside the text and above it. */
static struct resolution border(const struct typesetter *setter)
{
	return (struct resolution){ setter->pixels / 3, setter->pixels / 8 };
}

static struct resolution box_size(const struct typesetter *setter)
{
	return (struct resolution){
		(unsigned)((setter->width + 63) / 64) + 2 * border(setter).width,
		(unsigned)line_height(setter) * (unsigned)setter->line_count +
			2 * border(setter).height,
	};
}

static int shape_to_fit(struct typesetter *setter)
{
	struct resolution room = setter->lettering->room;

	for (unsigned pixels = setter->lettering->pixels;;) {
		TRY(shape(setter, pixels));
		struct resolution size = box_size(setter);
		if (pixels <= CAPTION_PIXELS_MIN ||
		    (size.width <= room.width && size.height <= room.height))
			return 0;
		pixels = MIN(pixels * room.width / size.width, pixels * room.height / size.height);
		pixels = MAX(pixels, CAPTION_PIXELS_MIN);
	}
}

/* The coverage adds up where glyphs meet, so that letters which are joined show no seam. */
static void draw_glyph(struct layer *caption, const FT_Bitmap *bitmap, int64_t left, int64_t top)
{
	for (int64_t y = MAX(top, 0); y < MIN(top + bitmap->rows, caption->size.height); y++)
		for (int64_t x = MAX(left, 0); x < MIN(left + bitmap->width, caption->size.width);
		     x++) {
			uint8_t *ink = &caption->ink[y * caption->size.width + x];
			int sum = *ink + bitmap->buffer[(y - top) * bitmap->pitch + (x - left)];

			*ink = (uint8_t)MIN(sum, 255);
		}
}

static void draw_missing(struct layer *caption, int64_t pixels, int64_t pen, int64_t baseline)
{
	int64_t stroke = MAX(pixels / 14, 1);
	int64_t left = pen + stroke;
	int64_t right = left + pixels / 2;
	int64_t top = baseline - pixels * 3 / 4;

	for (int64_t y = MAX(top, 0); y < MIN(baseline, caption->size.height); y++)
		for (int64_t x = MAX(left, 0); x < MIN(right, caption->size.width); x++)
			if (MIN(x - left, right - 1 - x) < stroke ||
			    MIN(y - top, baseline - 1 - y) < stroke)
				caption->ink[y * caption->size.width + x] = 255;
}

static int draw_line(const struct typesetter *setter, size_t number, struct layer *caption)
{
	const struct line *line = &setter->lines[number];
	FT_GlyphSlot slot = setter->face->glyph;
	int64_t pen = (int64_t)border(setter).width * 64 +
		      (setter->width - line->width) * setter->lettering->alignment / 2;
	int64_t baseline = border(setter).height + (int64_t)number * line_height(setter) +
			   setter->face->size->metrics.ascender / 64;

	for (size_t i = 0; i < line->count; i++) {
		const raqm_glyph_t *glyph = &line->glyphs[i];
		int64_t x = pen + glyph->x_offset;

		pen += advance_of(setter, glyph);
		if (glyph->index == 0) {
			draw_missing(caption, setter->pixels, x / 64, baseline);
			continue;
		}
		FT_Set_Transform(setter->face, NULL,
				 &(FT_Vector){ (FT_Pos)(x % 64), glyph->y_offset });
		TRY(check(setter,
			  FT_Load_Glyph(setter->face, glyph->index, LOAD_FLAGS | FT_LOAD_RENDER)));
		draw_glyph(caption, &slot->bitmap, x / 64 + slot->bitmap_left,
			   baseline - slot->bitmap_top);
	}
	return 0;
}

int lettering_draw(const struct lettering *lettering, struct layer *ret, struct error *error)
{
	CLEANUP(typesetter_clear)
	struct typesetter setter = { .lettering = lettering, .error = error };
	CLEANUP(layer_clear) struct layer caption = { 0 };

	TRY(open_font(&setter));
	TRY(shape_to_fit(&setter));
	caption.size.width = MIN(box_size(&setter).width, lettering->room.width);
	caption.size.height = MIN(box_size(&setter).height, lettering->room.height);
	caption.ink = calloc(caption.size.height, caption.size.width);
	if (!caption.ink)
		return -ENOMEM;
	for (size_t i = 0; i < setter.line_count; i++)
		TRY(draw_line(&setter, i, &caption));

	*ret = (struct layer){ .size = caption.size, .ink = TAKE(caption.ink) };
	return 0;
}
