/* One component of a JPEG, as blocks of coefficients: turned upright, cropped and masked. */
#pragma once

#include "image/recode.h"
#include "image/scan.h"

/* Places and sizes are in blocks of the upright picture, before any crop. */
struct plane {
	/* The camera's blocks: an index of their codes or, where there is none, all coefficients.
	 */
	const struct scan_component *coded;
	JBLOCKARRAY decoded;
	struct transform transform;
	struct resolution size;
	struct resolution unit;
	unsigned left, top; /* of the crop */

	const struct cover *cover; /* NULL for no masks */
	JCOEF black;		   /* the DC coefficient of a black block */

	/* The last shade that was worked out in each column of tiles. */
	struct tile {
		unsigned bottom;
		JCOEF shade;
	} tiles[MASK_TILES];
};

/* Whether masks and layers can be painted in the picture's colours. */
static inline bool has_screen_colours(const struct jpeg_decompress_struct *decoder)
{
	J_COLOR_SPACE space = decoder->jpeg_color_space;

	return space == JCS_YCbCr || space == JCS_GRAYSCALE || space == JCS_RGB;
}

/* The unit of a grey picture is one block, whatever its header says. */
static inline void copy_parameters(j_decompress_ptr decoder, j_compress_ptr jpeg)
{
	jpeg_copy_critical_parameters(decoder, jpeg);
	if (jpeg->num_components == 1)
		jpeg->comp_info[0].h_samp_factor = jpeg->comp_info[0].v_samp_factor = 1;
}

/* `info` is a component of the new picture. The caller fills in `coded` or `decoded`. */
struct plane plane_describe(const struct layout *picture, const struct recode_options *options,
			    j_compress_ptr jpeg, const jpeg_component_info *info);

/* The DC coefficient of a block under a mask, which has no others. */
JCOEF plane_mask_shade(struct plane *plane, unsigned x, unsigned y);

/* Makes the first `width` blocks in one row of the new picture. */
void plane_make_row(struct plane *plane, unsigned row, unsigned width, JBLOCKROW out);
