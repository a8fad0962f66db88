/* Keeps a copy of each picture and film that leaves camd, for the disk or for a server, and looks
 * afterwards whether any shows what the mask should hide. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define PRIVACY_MASK "[mask a]\nregion = 0,0 50%x50%"

/* A film is raw frames, as install_ffmpeg() makes it. They must be square, and this wide. */
#define PRIVACY_FILM_SIDE 32

/* Forgets the last run. Nothing is kept of a run that is not masked. Call it after
 * fake_disk_reset(). */
void privacy_reset(bool is_masked);

/* `place` must be a constant. Safe on any thread, and allocates nothing. */
void privacy_witness(const char *place, const void *data, size_t size);

bool privacy_has_film_from(const char *place);

/* camd has ended. Reports a violation for each copy that is not black under the mask. */
void privacy_check(void);
