/* A store in the scratch folder, without its thread: the test does the worker's part. */
#pragma once

#include "scratch.h"
#include "store/worker/operations.h"

/* Zero it, and set any limits in `settings`. It must not move while it is open. */
struct bare_disk {
	struct store_settings settings;
	struct scratch_path directory;
	struct disk disk;
	struct report report; /* of the last call */
	struct error error;
	int64_t last_id;
};

/* It needs closing even if this fails, and can be used all the same. */
int bare_open(struct bare_disk *bare, const char *name,
	      const struct uplink_account *uplink_accounts, size_t count);
void bare_close(struct bare_disk *bare);

int bare_put(struct bare_disk *bare, struct picture *picture, struct blob *jpeg);
int bare_mark_delivered(struct bare_disk *bare, const char *uplink, int64_t id);
