/* Finds the blocks in a JPEG that has one sequential scan, as nearly every camera's has. It works
 * within compressor_run(), and its memory is libjpeg's. */
#pragma once

#include "image/huffman.h"
#include "image/layout.h"

struct scan_component {
	struct block_tables tables;
	struct resolution unit; /* in blocks */
	JCOEF dc;		/* of the last block that was read */

	/* From scan_index(): all blocks, in rows of `stride`. */
	struct indexed_block {
		uint32_t ac_start;
		JCOEF dc;
	} * index;
	size_t stride;
	const uint8_t *data;
};

struct scan_block {
	unsigned component;
	unsigned x, y; /* y counts from the top of the unit */
	struct coded_block coded;
	JCOEF dc;
};

struct scan {
	const struct layout *picture;
	const atomic_bool *withdrawn;
	struct error *error;
	bool refuses_surplus; /* see scan_check_surplus() */

	j_decompress_ptr decoder;
	struct scan_component *components;
	struct resolution units;
	unsigned interval;	   /* in units; without restart markers, all of them */
	struct scan_block *blocks; /* of the last row that was read, in the order of their codes */
	unsigned blocks_per_unit;
	uint8_t *data; /* holds those codes, as huffman_unstuff() gives them */

	const uint8_t *next_interval;
	uint32_t at, end; /* in bits: the next block, and the end of its interval */
};

/* Set the first four fields, and zero the others. -EAGAIN for a picture that only libjpeg can
 * read. */
MUST_CHECK int scan_open(struct scan *scan, j_decompress_ptr decoder);

/* Whether a restart interval begins at that unit, counted row by row, or the picture ends there. */
static inline bool scan_restarts_at(const struct scan *scan, unsigned unit)
{
	return unit % scan->interval == 0 || unit == scan->units.width * scan->units.height;
}

/* These two go through the picture in order: one reads a row of units into `blocks`, and the other
 * passes over an interval and gives its coded data. -EBADMSG, -ECANCELED. */
MUST_CHECK int scan_read_row(struct scan *scan, unsigned row);
MUST_CHECK int scan_take_interval(struct scan *scan, const uint8_t **start, const uint8_t **end);

/* For a caller that reads the codes itself: puts an interval that was taken into `data`, from `at`
 * to `end`. */
void scan_load_interval(struct scan *scan, const uint8_t *start, const uint8_t *end);

/* Reads the whole picture into each component's `index`, which is a sixteenth of the size of its
 * coefficients. Reading may then begin anew, after which only the index's `dc` is valid. */
MUST_CHECK int scan_index(struct scan *scan);

/* Looks at the bytes that are left over after an interval's last unit. -EBADMSG if they are more of
 * a picture: rows are then out of their place, and would be seen beside a mask. */
MUST_CHECK int scan_check_surplus(const uint8_t *start, const uint8_t *end, struct error *error);

/* The same for what is left of the interval in `data`. */
MUST_CHECK int scan_check_rest(const struct scan *scan);
