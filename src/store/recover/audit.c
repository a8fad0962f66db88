#include "store/recover/audit.h"

#include <inttypes.h>

#include "base/log.h"
#include "base/units.h"

#define BATCH 500

/* So that passes over a large store take a twentieth of the time at most. */
#define PAUSE_FACTOR 20

/* Returns how many it set aside. Moves *after on, or back to 0 at the end of the pass. */
static int check_batch(struct missing *missing, int64_t *after)
{
	int dropped = 0;

	for (int i = 0; i < BATCH; i++) {
		struct picture picture;

		int found = index_find_next(missing->index, *after, &picture);
		TRY(found);
		*after = found ? picture.id : 0;
		if (!found)
			break;
		int present = files_have(missing->files, &picture);
		TRY(present ?: missing_add(missing, &picture));
		dropped += !present;
	}
	return files_end_removals(missing->files) ?: dropped;
}

int audit_step(struct audit *audit, struct missing *missing, bool is_urgent)
{
	int64_t after = audit->after;

	if (is_urgent)
		audit->due = MIN(audit->due, audit->not_before);
	if (clock_since_boot() < audit->due)
		return 0;
	if (after == 0)
		audit->began = clock_since_boot();
	int dropped = SQL_TRANSACTION(missing->index, SQL_LAZY, check_batch(missing, &after));
	TRY(dropped);
	bool is_large = audit->after > 0;
	audit->after = after;
	audit->dropped += dropped;
	if (after > 0)
		return dropped;

	if (audit->dropped > 0)
		log_info("The store no longer lists %" PRId64 " picture%s that somebody removed.",
			 audit->dropped, plural(audit->dropped));
	msec_t now = clock_since_boot();
	msec_t least_pause = is_large ? (now - audit->began) * PAUSE_FACTOR : 0;
	*audit = (struct audit){ .due = now + AUDIT_PERIOD, .not_before = now + least_pause };
	return dropped;
}
