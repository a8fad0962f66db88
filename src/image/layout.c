/* Checks a JPEG by walking its segments (ITU-T T.81, annex B). Looking for an end marker is not
 * enough: a thumbnail has its own, and a frame that lost a stretch of its middle keeps it. */
#include "image/layout.h"

/* To decode a scan is a pass over the whole picture, however few bytes it has. Encoders write about
 * ten. */
#define SCANS_MAX 64

struct parser {
	const uint8_t *at;
	const uint8_t *end;
	struct layout *layout;
	struct error *error;
	struct known_scan known;
	bool wants_only_head;

	unsigned components;
	unsigned units; /* minimum coded units, in a scan of all components */
	unsigned restart_interval;
	bool has_quantization;
};

int fail_broken_header(struct error *error)
{
	return FAIL(error, -EBADMSG, "the picture has a broken header.");
}

int fail_lost_data(struct error *error)
{
	return FAIL(error, -EBADMSG, "the picture has lost a part of its data.");
}

int fail_surplus(struct error *error)
{
	return FAIL(error, -EBADMSG, "the picture runs into the next one.");
}

static int damaged(struct parser *parser, const char *how)
{
	return FAIL(parser->error, -EBADMSG, "the picture %s.", how);
}

const uint8_t *marker_find(const uint8_t *at, const uint8_t *end)
{
	while ((at = memchr(at, 0xff, (size_t)(end - at))) && ++at < end)
		if (*at != 0x00 && *at != 0xff)
			return at - 1;
	return NULL;
}

/* Moves past the next marker and returns it. */
static int next_marker(struct parser *parser)
{
	const uint8_t *marker = marker_find(parser->at, parser->end);

	if (!marker)
		return damaged(parser, "is cut short");
	parser->at = marker + MARKER_SIZE;
	return marker[1];
}

static int read_frame_header(struct parser *parser, uint8_t marker, const uint8_t *body,
			     size_t size)
{
	struct layout *layout = parser->layout;
	unsigned unit_width = 1;
	unsigned unit_height = 1;

	if (layout->frame_marker || size < 6 || body[5] == 0 || size != 6 + 3 * (size_t)body[5])
		return fail_broken_header(parser->error);
	layout->frame_marker = marker;
	layout->frame = body;
	layout->size = (struct resolution){ read_u16(body + 3), read_u16(body + 1) };
	parser->components = body[5];
	if (layout->size.width == 0 || layout->size.height == 0)
		return damaged(parser, "has no size");
	if ((uint64_t)layout->size.width * layout->size.height > IMAGE_MAX_PIXELS)
		return FAIL(parser->error, -EFBIG, "the picture has more than 128 megapixels.");

	for (size_t i = 0; parser->components > 1 && i < parser->components; i++) {
		unsigned sampling = body[7 + 3 * i];

		unit_width = MAX(unit_width, sampling >> 4);
		unit_height = MAX(unit_height, sampling & 15);
	}
	/* libjpeg can recode a picture whose samplings do not divide the unit, but not show it. */
	for (size_t i = 0; parser->components > 1 && i < parser->components; i++) {
		unsigned across = body[7 + 3 * i] >> 4;
		unsigned down = body[7 + 3 * i] & 15;

		if (across == 0 || down == 0 || unit_width % across != 0 || unit_height % down != 0)
			return fail_broken_header(parser->error);
	}
	layout->unit = (struct resolution){ 8 * unit_width, 8 * unit_height };
	parser->units = divide_up(layout->size.width, layout->unit.width) *
			divide_up(layout->size.height, layout->unit.height);
	return 0;
}

/* Passes over a scan's coded data, and leaves the marker after it unread. */
static int read_scan(struct parser *parser, unsigned components)
{
	const uint8_t *start = parser->at;
	unsigned restarts = 0;
	int marker;

	if (parser->known.end && start == parser->layout->start + parser->known.start) {
		parser->at = parser->layout->start + parser->known.end;
		restarts = parser->known.restarts;
	}
	while ((marker = next_marker(parser)) >= RST0 && marker <= RST7)
		if ((unsigned)marker != RST0 + restarts++ % 8)
			return damaged(parser, "has a gap");
	TRY(marker);
	parser->at -= MARKER_SIZE;
	parser->layout->coded_end = parser->layout->coded_end ?: parser->at;
	parser->layout->has_restarts |= restarts > 0;

	if (components != parser->components)
		return 0;
	if (parser->restart_interval &&
	    restarts + 1 < divide_up(parser->units, parser->restart_interval))
		return damaged(parser, "has a gap");
	/* Some encoders end the last interval with a marker too. */
	if (parser->restart_interval &&
	    restarts > divide_up(parser->units, parser->restart_interval))
		parser->layout->has_surplus = true;
	/* A Huffman-coded block takes two bits at the very least. */
	if (parser->layout->frame_marker < SOF2 &&
	    (size_t)(parser->at - start) < (size_t)parser->units / 4 * components)
		return damaged(parser, "has a gap");
	return 0;
}

static bool is_frame_marker(int marker)
{
	return marker >= SOF0 && marker <= SOF15 && marker != DHT && marker != JPG && marker != DAC;
}

static int read_segment(struct parser *parser, int marker)
{
	const uint8_t *start = parser->at - MARKER_SIZE;
	size_t left = (size_t)(parser->end - parser->at);

	if (left < 2 || read_u16(parser->at) > left)
		return damaged(parser, "is cut short");
	if (read_u16(parser->at) < 2)
		return fail_broken_header(parser->error);
	const uint8_t *body = parser->at + 2;
	size_t size = read_u16(parser->at) - 2;
	parser->at = body + size;

	if (is_frame_marker(marker))
		return read_frame_header(parser, (uint8_t)marker, body, size);
	if (marker == DQT)
		parser->has_quantization = true;
	if (marker == DHT && !parser->layout->first_scan)
		parser->layout->has_huffman = true;
	if (marker == DRI && size == 2)
		parser->restart_interval = read_u16(body);
	if (marker != SOS)
		return 0;

	if (!parser->layout->frame_marker || !parser->has_quantization || size == 0)
		return fail_broken_header(parser->error);
	if (parser->layout->scans == SCANS_MAX)
		return FAIL(parser->error, -EFBIG, "the picture has more than %d scans.",
			    SCANS_MAX);
	if (parser->layout->scans++ == 0) {
		parser->layout->first_scan = start;
		parser->layout->coded = parser->at;
		parser->layout->restart_interval = parser->restart_interval;
	}
	return parser->wants_only_head ? 0 : read_scan(parser, body[0]);
}

static int read_segments(struct parser *parser)
{
	if (parser->end - parser->at < MARKER_SIZE || parser->at[0] != 0xff || parser->at[1] != SOI)
		return FAIL(parser->error, -ENOMSG, "what it sent is not a JPEG picture.");
	*parser->layout = (struct layout){ .start = parser->at };
	parser->at += MARKER_SIZE;

	while (!parser->wants_only_head || !parser->layout->first_scan) {
		int marker = next_marker(parser);

		TRY(marker);
		if (marker == EOI)
			break;
		if (marker == SOI)
			return fail_surplus(parser->error);
		if (marker == TEM)
			continue;
		if (marker < SOF0 || (marker >= RST0 && marker <= RST7))
			return damaged(parser, "is garbled");
		TRY(read_segment(parser, marker));
	}
	parser->layout->end = parser->at;
	return parser->layout->first_scan ? 0 : damaged(parser, "is empty");
}

int layout_read_rest(const uint8_t *data, size_t size, struct known_scan known, struct layout *ret,
		     struct error *error)
{
	return read_segments(&(struct parser){ data, data + size, ret, error, .known = known });
}

int layout_read_head(const uint8_t *data, size_t size, struct layout *ret)
{
	struct error ignored;

	return read_segments(
		&(struct parser){ data, data + size, ret, &ignored, .wants_only_head = true });
}

bool layout_next_segment(const struct layout *layout, struct segment *segment)
{
	const uint8_t *at = segment->body ? segment->body + segment->size : layout->start;

	while ((at = marker_find(at, layout->first_scan)) && (at[1] == SOI || at[1] == TEM))
		at += MARKER_SIZE;
	if (at)
		*segment = segment_at(at);
	return at != NULL;
}

int segment_append(struct blob *output, uint8_t marker, const void *body, size_t size)
{
	uint8_t head[] = { 0xff, marker, (uint8_t)((size + 2) >> 8), (uint8_t)(size + 2) };

	return blob_append(output, head, sizeof(head)) ?: blob_append(output, body, size);
}
