#include "image/mask.h"

#include "image/layout.h"

int cover_init(struct cover *cover, struct resolution picture, struct resolution unit)
{
	struct resolution count = { divide_up(picture.width, unit.width),
				    divide_up(picture.height, unit.height) };
	unsigned step = MAX(unit.width, unit.height);
	unsigned tile = step * divide_up(MAX(picture.width, picture.height), MASK_TILES * step);

	*cover = (struct cover){
		.grid = { picture, unit, count, calloc(count.height, count.width) },
		.tile = { divide_up(tile, unit.width), divide_up(tile, unit.height) },
	};
	return cover->grid.cells ? 0 : -ENOMEM;
}

void cover_add(struct cover *cover, const struct mask *mask, struct resolution doubt)
{
	/* Where colour has fewer samples than brightness, encoders and viewers blend it across the
	 * edge of a unit, by half a sample. */
	struct resolution margin = { doubt.width + cover->grid.cell.width / 16,
				     doubt.height + cover->grid.cell.height / 16 };

	region_mark(&mask->region, margin, (uint8_t)(1 << mask->style), &cover->grid);
	cover->has_tiles |= mask->style == MASK_PIXELATE;
}

bool cover_touches_row(const struct cover *cover, unsigned row)
{
	const uint8_t *cells = grid_row(&cover->grid, row);

	for (unsigned i = 0; i < cover->grid.count.width; i++)
		if (cells[i])
			return true;
	return false;
}
