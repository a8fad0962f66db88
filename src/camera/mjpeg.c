/* Cameras misspell their boundaries, leave out a part's length or get it wrong, and send the next
 * boundary only with the next frame. So frames are found by the JPEG's own markers. */
#include "camera/mjpeg.h"

#include "image/layout.h"

#define PREFIX 0xff

/* PHP scripts put a byte-order mark or a warning before a picture. A JPEG
 * further in is more likely to be the thumbnail of some other kind of file. */
#define PREAMBLE_MAX 4096

bool mjpeg_is_stream(const char *content_type)
{
	return strcasestr(content_type, "multipart/") || strcasestr(content_type, "motion-jpeg") ||
	       strcasestr(content_type, "mjpeg");
}

static bool has_length(uint8_t marker)
{
	return marker >= SOF0 && marker != PREFIX && (marker < RST0 || marker > RST7);
}

/* In a stream, a start marker that follows no header belongs to the thumbnail of a missed frame. */
static bool may_begin(const struct mjpeg_scan *scan, const uint8_t *data)
{
	if (scan->at == scan->origin || data[scan->at - 1] == '\n')
		return true;
	return (scan->is_single || scan->origin > 0) && scan->at - scan->origin <= PREAMBLE_MAX;
}

/* Moves to the next byte that may begin a marker. Returns whether `needed` bytes are there. */
static bool find_prefix(struct mjpeg_scan *scan, const uint8_t *data, size_t size, size_t needed)
{
	if (scan->at >= size)
		return false;
	const uint8_t *at = memchr(data + scan->at, PREFIX, size - scan->at);
	scan->at = at ? (size_t)(at - data) : size;
	return size - scan->at >= needed;
}

static bool find_start(struct mjpeg_scan *scan, const uint8_t *data, size_t size)
{
	for (; !scan->has_begun && find_prefix(scan, data, size, 3); scan->at++) {
		scan->has_begun = data[scan->at + 1] == SOI && data[scan->at + 2] == PREFIX &&
				  may_begin(scan, data);
		scan->start = scan->has_begun ? scan->at : 0;
	}
	return scan->has_begun;
}

/* Notes the marker at `scan->at`, for the frame's check. */
static void note_marker(struct mjpeg_scan *scan, uint8_t marker)
{
	struct known_scan *known = &scan->known;

	if (marker == 0x00 || marker == PREFIX || !known->start || known->end)
		return;
	if (marker == RST0 + known->restarts % 8)
		known->restarts++;
	else
		known->end = scan->at - scan->start;
}

bool mjpeg_find_frame(struct mjpeg_scan *scan, const uint8_t *data, size_t size)
{
	if (!find_start(scan, data, size))
		return false;
	while (find_prefix(scan, data, size, 2)) {
		const uint8_t *at = data + scan->at;

		note_marker(scan, at[1]);
		if (at[1] == EOI || at[1] == SOI)
			return true;
		if (!has_length(at[1]))
			scan->at++;
		else if (size - scan->at < 4)
			return false;
		else
			scan->at += MARKER_SIZE + read_u16(at + MARKER_SIZE);
		if (at[1] == SOS && !scan->known.start)
			scan->known.start = scan->at - scan->start;
	}
	return false;
}

void mjpeg_skip_frame(struct mjpeg_scan *scan, const uint8_t *data)
{
	size_t end = scan->at + (data[scan->at + 1] == EOI ? 2 : 0);

	*scan = (struct mjpeg_scan){ scan->is_single, .origin = end, .at = end };
}
