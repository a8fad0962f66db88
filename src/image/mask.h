/* Privacy masks, and which of a picture's units they cover. */
#pragma once

#include "image/region.h"

#define MASKS_MAX 16

/* A pixelated mask is made of squares. This many span the picture's longer side, at most. */
#define MASK_TILES 12

enum mask_style {
	MASK_BLACK,
	MASK_PIXELATE,
};

struct mask {
	char name[SECTION_NAME_MAX + 1];
	struct region region;
	enum mask_style style;
};

/* A cell has the bit 1 << style for each mask that covers it. Black wins. */
#define COVER_BLACK (1 << MASK_BLACK)

/* What the masks cover of the upright picture. Each cell is one of the JPEG's units, since only a
 * whole unit can be replaced in every component without a trace of what it held. */
struct cover {
	struct grid grid;
	struct resolution tile; /* in units */
	bool has_tiles;
};

static inline void cover_clear(struct cover *cover)
{
	free(TAKE(cover->grid.cells));
}

/* Begins a cover without masks, for a picture of that size. -ENOMEM. */
MUST_CHECK int cover_init(struct cover *cover, struct resolution picture, struct resolution unit);

/* The region may be out of its place by up to `doubt` pixels. */
void cover_add(struct cover *cover, const struct mask *mask, struct resolution doubt);

/* Whether a mask covers any unit in that row. */
bool cover_touches_row(const struct cover *cover, unsigned row);
