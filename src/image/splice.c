/* A caption at the cost of its own rows. Each stretch between two restart markers is coded by
 * itself, so the stretches under the caption can be exchanged and the others left as they are. */
#include "image/recode.h"

#define RESTART_NUMBERS 8

/* Whole rows of units that are also whole restart intervals. */
struct band {
	unsigned top;
	unsigned height;
	unsigned first_interval;
	const uint8_t *coded;
	const uint8_t *coded_end;
};

/* Where the marker that ends an interval begins; for the last, where the scan ends. */
static const uint8_t *end_of_interval(const struct layout *picture, unsigned interval)
{
	const uint8_t *marker = marker_find(picture->coded, picture->coded_end);

	while (marker && interval-- > 0)
		marker = marker_find(marker + MARKER_SIZE, picture->coded_end);
	return marker ?: picture->coded_end;
}

static int find_band(const struct layout *picture, const struct caption *caption, struct band *ret)
{
	unsigned interval = picture->restart_interval;
	unsigned across = divide_up(picture->size.width, picture->unit.width);
	unsigned rows = divide_up(picture->size.height, picture->unit.height);
	unsigned first = caption->y / picture->unit.height;
	unsigned end = divide_up(caption->y + caption->size.height, picture->unit.height);

	while (first * across % interval != 0)
		first--;
	while (end < rows && end * across % interval != 0)
		end++;

	*ret = (struct band){
		.top = first * picture->unit.height,
		.first_interval = first * across / interval,
		.coded = picture->coded,
		.coded_end = end_of_interval(picture, divide_up(end * across, interval) - 1),
	};
	ret->height = MIN(end * picture->unit.height, picture->size.height) - ret->top;
	if (first > 0)
		ret->coded = end_of_interval(picture, ret->first_interval - 1) + MARKER_SIZE;
	return ret->coded <= ret->coded_end ? 0 : -EAGAIN;
}

static int append_part(struct blob *output, const uint8_t *start, const uint8_t *end)
{
	return blob_append(output, start, (size_t)(end - start));
}

/* Appends coded data, and numbers its markers as from that interval on. */
static int append_coded(struct blob *output, const uint8_t *start, const uint8_t *end,
			unsigned interval)
{
	size_t offset = output->size;

	TRY(append_part(output, start, end));
	for (const uint8_t *at = start; (at = marker_find(at, end)); at += MARKER_SIZE)
		output->data[offset + (size_t)(at - start) + 1] =
			(uint8_t)(RST0 + interval++ % RESTART_NUMBERS);
	return 0;
}

/* Makes the band a JPEG of its own. */
static int extract_band(const struct layout *picture, const struct band *band, struct blob *output)
{
	TRY(append_part(output, picture->start, picture->coded));

	uint8_t *height = output->data + (picture->frame - picture->start) + 1;
	height[0] = (uint8_t)(band->height >> 8);
	height[1] = (uint8_t)band->height;
	TRY(append_coded(output, band->coded, band->coded_end, 0));
	return blob_append(output, (uint8_t[]){ 0xff, EOI }, MARKER_SIZE);
}

int splice_caption(const struct layout *picture, const struct recode_options *options,
		   struct blob *output, struct error *error)
{
	struct band band;
	struct layout layout;
	struct recode_options band_options = *options;

	if (!transform_is_identity(options->transform) || picture->frame_marker >= SOF2 ||
	    options->overlay->count != 1 || picture->scans > 1 || picture->restart_interval == 0)
		return -EAGAIN;
	TRY(find_band(picture, &options->overlay->layers[0], &band));

	CLEANUP(blob_unrefp) struct blob *plain = blob_new(0);
	CLEANUP(blob_unrefp) struct blob *painted = blob_new(0);
	if (!plain || !painted)
		return -ENOMEM;
	TRY(extract_band(picture, &band, plain));
	TRY(layout_read(plain->data, plain->size, &layout, error));
	band_options.is_band = true;
	band_options.band_top = band.top;
	TRY(recode(&layout, &band_options, painted, error));
	TRY(layout_read(painted->data, painted->size, &layout, error));

	TRY(append_part(output, picture->start, band.coded));
	TRY(append_coded(output, layout.coded, layout.coded_end, band.first_interval));
	return append_part(output, band.coded_end, picture->end);
}
