#include "store/worker/losses.h"

#include <inttypes.h>

#include "base/log.h"
#include "base/units.h"

void losses_add(struct losses *losses, const struct store_settings *settings,
		const struct picture *picture, const char *limit, bool is_overwritten)
{
	bool is_first_overwritten = is_overwritten && losses->overwritten++ == 0;
	bool is_first_loss = !picture->archived && losses->only_copies++ == 0;

	if (is_first_loss) {
		losses->logged = 1;
		losses->logged_at = clock_since_boot();
	}
	if (is_first_overwritten)
		log_warning("Store %s is full. From now on, new pictures %s, even if they are the "
			    "only copy.",
			    settings->directory,
			    settings->when_full == WHEN_FULL_THIN ? "thin out the others"
								  : "replace the oldest");
	else if (is_first_loss)
		log_info("Store %s: %s deletes pictures that are the only copy, beginning with %s.",
			 settings->directory, limit, picture_file_name(picture));
}

void losses_log(struct losses *losses, const char *directory, bool at_once)
{
	int64_t more = losses->only_copies - losses->logged;
	msec_t now = clock_since_boot();

	if (more == 0 || (!at_once && now - losses->logged_at < DAY))
		return;
	log_info("Store %s: its limits have deleted %" PRId64
		 " more picture%s that no archive had, and %" PRId64 " since the start.",
		 directory, more, plural(more), losses->only_copies);
	losses->logged = losses->only_copies;
	losses->logged_at = now;
}
