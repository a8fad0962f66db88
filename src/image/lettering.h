/* Draws text as pixels. Configure chooses the file that does it. */
#pragma once

#include "image/overlay.h"

/* The value is how many halves of the spare width go to the left of a line. */
enum alignment {
	ALIGN_LEFT,
	ALIGN_CENTRE,
	ALIGN_RIGHT,
};

struct lettering {
	const char *font;
	const char *text; /* UTF-8; it may have several lines */
	unsigned pixels;
	enum alignment alignment;
	struct resolution room; /* text that needs more is made smaller, and in the end cut off */
	bool needs_every_glyph; /* otherwise a box stands for a character that the font lacks */
};

/* Sets the caption's size and ink. */
MUST_CHECK int lettering_draw(const struct lettering *lettering, struct layer *ret,
			      struct error *error);
