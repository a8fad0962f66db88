/* What differs between two configurations. */
#pragma once

#include "config/config.h"

/* Lists the sections that differ. A key that only a restart can change is reported as a mistake of
 * the new configuration, and gives -EINVAL. */
MUST_CHECK int config_compare(const struct config *old, const struct config *new,
			      const struct config_sources *sources, struct changes *ret);

/* For a section that stands once. */
bool config_section_differs(const struct config *a, const struct config *b, const char *section);
