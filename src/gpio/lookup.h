/* Finds a line as people name it. Chip numbers move between kernels; labels and names stay. */
#pragma once

#include "base/error.h"
#include "gpio/chip.h"

/* `chip` is a label, a name or a path; if it is empty, the line is on the board's header, on the
 * only chip, or wherever its name is. `line` is a name, an offset, or GPIO and an offset.
 * Returns the offset, and the open chip in *ret. It blocks. */
MUST_CHECK int line_lookup(const char *chip, const char *line, struct chip **ret,
			   struct error *error);

/* Whether the names alone show two lines to be one. It opens no chip. */
bool line_is_same(const char *chip_a, const char *line_a, const char *chip_b, const char *line_b);
