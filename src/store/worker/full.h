/* The message for a store that is full. */
#pragma once

#include "store/worker/disk.h"

/* Names the cause of the retention's shortage, and its remedy, in words that stay the same for as
 * long as the cause does. Returns -ENOSPC, or a fault of the index. It blocks. */
MUST_CHECK int full_explain(struct disk *disk, struct error *error);
