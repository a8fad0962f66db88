/* Paints the caption or the logo into a JPEG's blocks of coefficients. */
#pragma once

#include "image/caption.h"
#include "image/compressor.h"

/* Changes only those blocks in one row of a component that the layer touches. `top` is the
 * row of the whole picture with which the compressor's part begins. */
void paint_row(const struct caption *caption, unsigned top, j_compress_ptr jpeg,
	       const jpeg_component_info *component, unsigned row, JBLOCKROW blocks);
