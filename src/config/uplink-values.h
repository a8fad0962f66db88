/* The kinds of value that only an uplink has. */
#pragma once

#include "config/values.h"

extern const struct value_kind value_uplink_url;
extern const struct value_kind value_triggers; /* stores the triggers that are left out, as bits */
extern const struct value_kind value_keeps;
extern const struct value_kind value_width;  /* an unsigned, which is 0 for "none" */
extern const struct value_kind value_header; /* adds a line */
extern const struct value_kind value_header_file;
extern const struct value_kind value_s3_region;
