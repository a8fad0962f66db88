#include "image/strip.h"

#include "image/exif.h"
#include "image/layout.h"

/* The parts of these two segments that a decoder reads. JFIF's may go on with a thumbnail. */
#define JFIF_SIZE 12
#define ADOBE_SIZE 12

static int append_jfif(const struct layout *picture, struct blob *output)
{
	uint8_t without_thumbnail[JFIF_SIZE + 2] = { 0 };

	for (struct segment segment = { 0 }; layout_next_segment(picture, &segment);)
		if (segment_is(&segment, APP0, "JFIF") && segment.size >= JFIF_SIZE) {
			memcpy(without_thumbnail, segment.body, JFIF_SIZE);
			return segment_append(output, APP0, without_thumbnail,
					      sizeof(without_thumbnail));
		}
	return 0;
}

/* Cameras put serial numbers and places into comments and into segments of their own. */
static int append_if_needed(struct blob *output, const struct segment *segment)
{
	if (segment->marker == APP14 && segment->size >= ADOBE_SIZE &&
	    memcmp(segment->body, "Adobe", strlen("Adobe")) == 0)
		return segment_append(output, APP14, segment->body, ADOBE_SIZE);
	/* No marker from APP0 on is needed to decode a picture. */
	if (segment->marker >= APP0 && !segment_is(segment, APP2, "ICC_PROFILE"))
		return 0;
	return segment_append(output, segment->marker, segment->body, segment->size);
}

/* Where the marker after a scan's coded data begins. */
static const uint8_t *end_of_scan(const uint8_t *at, const uint8_t *end)
{
	while ((at = marker_find(at, end))[1] >= RST0 && at[1] <= RST7)
		at += MARKER_SIZE;
	return at;
}

/* Metadata may stand between scans too. layout_read() has checked each length. */
static int append_segments(const struct layout *picture, struct blob *output)
{
	const uint8_t *at = picture->start + MARKER_SIZE;

	while ((at = marker_find(at, picture->end))[1] != EOI) {
		if (at[1] == TEM) {
			at += MARKER_SIZE;
			continue;
		}

		struct segment segment = segment_at(at);
		TRY(append_if_needed(output, &segment));
		const uint8_t *coded = segment.body + segment.size;
		at = segment.marker == SOS ? end_of_scan(coded, picture->end) : coded;
		TRY(blob_append(output, coded, (size_t)(at - coded)));
	}
	return blob_append(output, at, MARKER_SIZE);
}

static int strip(const struct blob *jpeg, int (*append_exif)(const struct layout *, struct blob *),
		 struct blob **ret, struct error *error)
{
	CLEANUP(blob_unrefp) struct blob *output = image_blob_new(jpeg->size + 1024);
	struct layout picture;

	if (!output)
		return -ENOMEM;
	if (layout_read(jpeg->data, jpeg->size, &picture, error) < 0)
		return -EINVAL;
	TRY(blob_append(output, picture.start, MARKER_SIZE));
	TRY(append_jfif(&picture, output));
	TRY(append_exif(&picture, output));
	TRY(append_segments(&picture, output));
	*ret = TAKE(output);
	return 0;
}

int image_strip(const struct blob *jpeg, struct blob **ret, struct error *error)
{
	return strip(jpeg, exif_write_minimal, ret, error);
}

int image_strip_scene(const struct blob *jpeg, struct blob **ret, struct error *error)
{
	return strip(jpeg, exif_write_camera, ret, error);
}
