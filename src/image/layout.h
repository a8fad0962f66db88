/* Where the parts of a JPEG are (ITU-T T.81, annex B). */
#pragma once

#include "image/image.h"

enum marker {
	TEM = 0x01,
	SOF0 = 0xc0,
	SOF2 = 0xc2,
	DHT = 0xc4,
	JPG = 0xc8,
	SOF9 = 0xc9,
	DAC = 0xcc,
	SOF15 = 0xcf,
	RST0 = 0xd0,
	RST7 = 0xd7,
	SOI = 0xd8,
	EOI = 0xd9,
	SOS = 0xda,
	DQT = 0xdb,
	DRI = 0xdd,
	APP0 = 0xe0,
	APP1 = 0xe1,
	APP2 = 0xe2,
	APP14 = 0xee,
	APP15 = 0xef,
	COM = 0xfe,
};

#define MARKER_SIZE 2
#define SEGMENT_HEAD 4 /* a marker and a length */
#define SEGMENT_MAX 65533

/* The pointers point into the picture. */
struct layout {
	const uint8_t *start;
	const uint8_t *frame; /* the body of the frame's header */
	const uint8_t *first_scan;
	const uint8_t *coded; /* that scan's data */
	const uint8_t *coded_end;
	const uint8_t *end; /* past the end marker */

	struct resolution size;
	struct resolution unit; /* a minimum coded unit, in a scan of all components */
	uint8_t frame_marker;
	unsigned scans;
	unsigned restart_interval; /* of the first scan, in units */
	bool has_huffman;
	bool has_restarts;
	/* A scan has more restart intervals than the size calls for, as when the end of one frame
	 * has run into the middle of the next. */
	bool has_surplus;
};

/* Each of these describes a kind of damage, and returns -EBADMSG. */
int fail_broken_header(struct error *error);
int fail_lost_data(struct error *error);
int fail_surplus(struct error *error);

/* Checks the picture on the way, and fails as image_accept() does. What is `known` is skipped. */
MUST_CHECK int layout_read_rest(const uint8_t *data, size_t size, struct known_scan known,
				struct layout *ret, struct error *error);

MUST_CHECK static inline int layout_read(const uint8_t *data, size_t size, struct layout *ret,
					 struct error *error)
{
	return layout_read_rest(data, size, (struct known_scan){ 0 }, ret, error);
}

/* Describes only the head of a picture, as if that ended where its coded data begins. */
MUST_CHECK int layout_read_head(const uint8_t *data, size_t size, struct layout *ret);

static inline size_t layout_size(const struct layout *layout)
{
	return (size_t)(layout->end - layout->start);
}

struct segment {
	uint8_t marker;
	const uint8_t *body;
	size_t size;
};

static inline unsigned read_u16(const uint8_t *at)
{
	return (unsigned)at[0] << 8 | at[1];
}

/* The segment whose marker begins at `at`. Its length must have been checked. */
static inline struct segment segment_at(const uint8_t *at)
{
	return (struct segment){ at[1], at + SEGMENT_HEAD, read_u16(at + MARKER_SIZE) - 2 };
}

MUST_CHECK int segment_append(struct blob *output, uint8_t marker, const void *body, size_t size);

/* Steps through the segments before the first scan. Begin with a zeroed one. */
bool layout_next_segment(const struct layout *layout, struct segment *segment);

static inline bool segment_is(const struct segment *segment, enum marker marker, const char *name)
{
	return segment->marker == marker && segment->size > strlen(name) &&
	       memcmp(segment->body, name, strlen(name) + 1) == 0;
}

/* Where the next marker begins, past any coded data and stray bytes; or NULL. */
const uint8_t *marker_find(const uint8_t *at, const uint8_t *end);

static inline unsigned divide_up(unsigned total, unsigned part)
{
	return (total + part - 1) / part;
}
