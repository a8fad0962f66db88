/* Paints the caption or the logo into a JPEG's blocks of coefficients. */
#pragma once

#include "image/compressor.h"
#include "image/overlay.h"

/* Changes only those blocks in one row of a component that the layer touches. */
void paint_row(const struct layer *layer, j_compress_ptr jpeg, const jpeg_component_info *component,
	       unsigned row, JBLOCKROW blocks);
