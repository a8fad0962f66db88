/* Each component is scaled by eighths as it is decoded, by reduce.c or else by libjpeg, and no
 * colour is upsampled or converted. A filter then takes each to its plane's size.
 *
 * A film has thousands of pictures, so this does with 16-bit sums and two lobes what resample.c
 * does more finely, at several times the cost. */
#include "image/planar.h"

#include <math.h>

#include "image/exif.h"
#include "image/filter.h"
#include "image/inspect.h"
#include "image/reduce.h"
#include "image/transform.h"

#define LOBES 2
#define PLANES 3

/* A pixel's weights add up to this power of two. With samples that are centred on zero, a sum fits
 * 16 bits. */
#define WEIGHT_BITS 7

/* The weights across are padded to whole runs of this many, which compilers make vector code. */
#define RUN 8

/* Where a picture's pixel (x, y) goes: to origin[x * across + y * down]. */
struct target {
	struct resolution size; /* as the JPEG lies */
	uint8_t *origin;
	ptrdiff_t across, down;
};

struct pass {
	struct filter filter;
	size_t stride; /* from one pixel's weights to the next's */
	int16_t *weights;
};

/* One component on its way to its target. */
struct channel {
	struct target target;
	struct pass across, down;
	size_t width;	      /* of the source */
	unsigned batch;	      /* how many rows are decoded at once */
	JSAMPARRAY window;    /* the source's row N is at N % window_rows */
	unsigned window_rows; /* whole batches */
	int16_t *blend;	      /* the window as one row */
	unsigned decoded, next_row;
};

struct decoding {
	struct layout picture;
	struct resolution frame;
	uint8_t *pixels;
	const atomic_bool *withdrawn;
	struct error *error;

	struct transform transform;
	struct resolution shown; /* the part of the frame between the bars */
};

static struct resolution turned(struct resolution size, struct transform transform)
{
	return transform.transpose ? (struct resolution){ size.height, size.width } : size;
}

/* Rounding the frame's sides to even numbers changes its shape a little, which gets no bars. */
static unsigned fit_side(double side, unsigned room)
{
	return side > 0.995 * room - 2 ? room : MAX(2 * (unsigned)lround(side / 2), 2);
}

static struct resolution fit(struct resolution picture, struct resolution frame)
{
	double factor =
		fmin((double)frame.width / picture.width, (double)frame.height / picture.height);

	return (struct resolution){ fit_side(factor * picture.width, frame.width),
				    fit_side(factor * picture.height, frame.height) };
}

static size_t stride_of(const struct decoding *decoding, size_t plane)
{
	return decoding->frame.width >> (plane > 0);
}

/* The top left pixel of the part between the bars. */
static uint8_t *corner_of(const struct decoding *decoding, size_t plane)
{
	size_t scale = plane == 0 ? 2 : 1;
	size_t left = (decoding->frame.width - decoding->shown.width) / 4 * scale;
	size_t top = (decoding->frame.height - decoding->shown.height) / 4 * scale;

	return decoding->pixels + planar_offset(decoding->frame, plane) +
	       top * stride_of(decoding, plane) + left;
}

static struct target target_at(uint8_t *corner, size_t stride, struct resolution upright,
			       struct transform transform)
{
	ptrdiff_t right = transform.mirror_x ? -1 : 1;
	ptrdiff_t down = transform.mirror_y ? -(ptrdiff_t)stride : (ptrdiff_t)stride;

	corner += transform.mirror_x ? upright.width - 1 : 0;
	corner += transform.mirror_y ? (upright.height - 1) * stride : 0;
	return (struct target){ turned(upright, transform), corner,
				transform.transpose ? down : right,
				transform.transpose ? right : down };
}

static struct target target_in_frame(const struct decoding *decoding, size_t plane)
{
	struct resolution size = { decoding->shown.width >> (plane > 0),
				   decoding->shown.height >> (plane > 0) };

	return target_at(corner_of(decoding, plane), stride_of(decoding, plane), size,
			 decoding->transform);
}

/* It rounds the running sum of the weights, so that they add up exactly, and a shade stays. */
static struct pass pass_new(j_compress_ptr jpeg, unsigned pixels, double extent, unsigned count)
{
	struct filter_spec spec = { LOBES, pixels, extent, count };
	struct pass pass = { .filter = filter_make(spec, pool_allocate(jpeg, filter_size(spec))) };
	const float *weight = pass.filter.weights;

	pass.stride = (size_t)divide_up(pass.filter.taps, RUN) * RUN;
	pass.weights = pool_allocate_zeroed(jpeg, sizeof(*pass.weights) * pass.stride * count);
	for (size_t i = 0; i < count; i++) {
		double sum = 0;

		for (long tap = 0, given = 0; tap < (long)pass.filter.taps; tap++) {
			sum += *weight++;
			long due = lround(sum * (1 << WEIGHT_BITS));
			pass.weights[i * pass.stride + (size_t)tap] = (int16_t)(due - given);
			given = due;
		}
	}
	return pass;
}

/* The size of a component before it is scaled. Its last pixels may reach past the picture. */
static double width_of(j_decompress_ptr decoder, const jpeg_component_info *info)
{
	return (double)decoder->image_width * info->h_samp_factor / decoder->max_h_samp_factor;
}

static double height_of(j_decompress_ptr decoder, const jpeg_component_info *info)
{
	return (double)decoder->image_height * info->v_samp_factor / decoder->max_v_samp_factor;
}

/* A block is decoded to `side` pixels each way, and `block_rows` rows of them at once. */
static struct channel channel_new(j_compress_ptr jpeg, j_decompress_ptr decoder,
				  const jpeg_component_info *info, unsigned side,
				  unsigned block_rows, struct target target)
{
	double width = width_of(decoder, info) * side / DCTSIZE;
	double height = height_of(decoder, info) * side / DCTSIZE;
	struct channel channel = {
		target,
		.across = pass_new(jpeg, (unsigned)ceil(width), width, target.size.width),
		.down = pass_new(jpeg, (unsigned)ceil(height), height, target.size.height),
		.width = (size_t)ceil(width),
		.batch = block_rows * side,
	};
	size_t blocks = (size_t)info->width_in_blocks + MAX_SAMP_FACTOR;

	channel.window_rows =
		(divide_up(channel.down.filter.taps, channel.batch) + 1) * channel.batch;
	channel.window = rows_new(jpeg, blocks * side, channel.window_rows);
	channel.blend = pool_allocate_zeroed(jpeg, sizeof(*channel.blend) * (channel.width + RUN));
	return channel;
}

static void add_rows(int16_t *restrict sums, size_t size, const JSAMPLE *restrict first,
		     int16_t first_weight, const JSAMPLE *restrict second, int16_t second_weight)
{
	for (size_t i = 0; i < size; i++)
		sums[i] = (int16_t)(sums[i] + first_weight * first[i] + second_weight * second[i]);
}

/* The sums may wrap on the way. A tap past the last has no weight. */
static void filter_down(const struct channel *channel)
{
	const struct pass *pass = &channel->down;
	const int16_t *weights = pass->weights + channel->next_row * pass->stride;
	unsigned first = pass->filter.first[channel->next_row];
	unsigned last = first + pass->filter.taps - 1;
	int16_t *blend = channel->blend;

	for (size_t i = 0, width = channel->width; i < width; i++)
		blend[i] = -(CENTERJSAMPLE << WEIGHT_BITS);
	for (unsigned row = first; row <= last; row += 2, weights += 2)
		add_rows(blend, channel->width, channel->window[row % channel->window_rows],
			 weights[0], channel->window[MIN(row + 1, last) % channel->window_rows],
			 weights[1]);
}

static int sum_run(const int16_t *weights, const int16_t *samples)
{
	int sum = 0;

	for (size_t i = 0; i < RUN; i++)
		sum += weights[i] * samples[i];
	return sum;
}

static uint8_t to_sample(int value)
{
	return (uint8_t)MIN(MAX(value, 0), MAXJSAMPLE);
}

static void filter_across(const struct channel *channel)
{
	const struct pass pass = channel->across;
	const struct target target = channel->target;
	const int16_t *weights = pass.weights;
	const int16_t *blend = channel->blend;
	uint8_t *row = target.origin + (ptrdiff_t)channel->next_row * target.down;

	for (ptrdiff_t x = 0; x < (ptrdiff_t)target.size.width; x++) {
		const int16_t *samples = blend + pass.filter.first[x];
		int sum = (2 * CENTERJSAMPLE + 1) << (2 * WEIGHT_BITS - 1);

		for (size_t tap = 0; tap < pass.stride; tap += RUN, weights += RUN)
			sum += sum_run(weights, samples + tap);
		row[x * target.across] = to_sample(sum >> 2 * WEIGHT_BITS);
	}
}

/* Makes the rows for which a new batch has brought the last of the source. */
static void channel_advance(struct channel *channel)
{
	const struct filter *down = &channel->down.filter;

	channel->decoded += channel->batch;
	for (; channel->next_row < channel->target.size.height &&
	       down->first[channel->next_row] + down->taps <= channel->decoded;
	     channel->next_row++) {
		filter_down(channel);
		filter_across(channel);
	}
}

/* The fewest eighths of a component that are as large as its target. */
static unsigned side_needed(j_decompress_ptr decoder, const jpeg_component_info *info,
			    struct resolution wanted)
{
	double factor = fmax(wanted.width / width_of(decoder, info),
			     wanted.height / height_of(decoder, info));

	return (unsigned)fmin(ceil(factor * DCTSIZE), DCTSIZE);
}

/* Halving is much cheaper in libjpeg than its other steps. It chooses the colours' scale itself. */
static void start_libjpeg(j_decompress_ptr decoder, unsigned *sides)
{
	decoder->scale_num = 1;
	decoder->scale_denom = DCTSIZE;
	while (decoder->scale_num < sides[0])
		decoder->scale_num *= 2;
	decoder->raw_data_out = TRUE;
	jpeg_start_decompress(decoder);
	for (int i = 0; i < decoder->num_components; i++)
		sides[i] = (unsigned)decoder->comp_info[i].DCT_scaled_size;
}

/* libjpeg passes over two kinds of damage: a component without a scan, which it leaves grey, and
 * codes that have lost their step and fill the picture before they end. */
static int check_whole(const struct decoding *decoding, j_decompress_ptr decoder)
{
	const struct layout *picture = &decoding->picture;

	for (int i = 0; i < decoder->num_components; i++)
		if (!decoder->comp_info[i].quant_table)
			return fail_lost_data(decoding->error);
	if (picture->scans > 1 || decoder->src->next_input_byte >= picture->coded_end)
		return 0;
	return scan_check_surplus(decoder->src->next_input_byte, picture->coded_end,
				  decoding->error);
}

static int read_channels(j_compress_ptr jpeg, j_decompress_ptr decoder,
			 const struct decoding *decoding, const struct target *targets)
{
	size_t count = (size_t)decoder->num_components;
	struct channel channels[PLANES];
	JSAMPARRAY batches[PLANES];
	unsigned sides[PLANES] = { 0 };

	for (size_t i = 0; i < count; i++)
		sides[i] = side_needed(decoder, &decoder->comp_info[i], targets[i].size);

	struct reducer *reducer =
		reducer_new(jpeg, decoder, &decoding->picture, sides, decoding->error);
	/* A grey picture's unit is one block, yet libjpeg gives as many rows as its header says. */
	bool has_low_rows = reducer && count == 1;
	unsigned batch_height = DCTSIZE * (has_low_rows ? 1 : (unsigned)decoder->max_v_samp_factor);

	if (!reducer)
		start_libjpeg(decoder, sides);
	for (size_t i = 0; i < count; i++) {
		const jpeg_component_info *info = &decoder->comp_info[i];

		channels[i] =
			channel_new(jpeg, decoder, info, sides[i],
				    has_low_rows ? 1 : (unsigned)info->v_samp_factor, targets[i]);
	}
	for (unsigned y = 0; y < decoder->image_height; y += batch_height) {
		if (*decoding->withdrawn)
			return -ECANCELED;
		for (size_t i = 0; i < count; i++)
			batches[i] =
				channels[i].window + channels[i].decoded % channels[i].window_rows;
		TRY(reducer ? reducer_read(reducer, batches)
			    : (int)jpeg_read_raw_data(decoder, batches, batch_height));
		for (size_t i = 0; i < count; i++)
			channel_advance(&channels[i]);
	}
	return reducer ? 0 : check_whole(decoding, decoder);
}

/* The mean of a square of 1 or 4 pixels. */
static float mean_at(const uint8_t *at, size_t stride, size_t side)
{
	return (float)(at[0] + at[side - 1] + at[(side - 1) * stride] +
		       at[(side - 1) * (stride + 1)]) /
	       4;
}

static void mix_plane(const struct decoding *decoding, size_t plane, const uint8_t *rgb)
{
	/* Of red, green and blue, and what is added. */
	static const float shares[PLANES][PLANES + 1] = {
		{ 0.299f, 0.587f, 0.114f, 0 },
		{ -0.168736f, -0.331264f, 0.5f, CENTERJSAMPLE },
		{ 0.5f, -0.418688f, -0.081312f, CENTERJSAMPLE },
	};
	size_t width = decoding->shown.width;
	size_t area = width * decoding->shown.height;
	size_t side = plane == 0 ? 1 : 2;

	for (size_t y = 0; y < decoding->shown.height / side; y++) {
		uint8_t *row = corner_of(decoding, plane) + y * stride_of(decoding, plane);

		for (size_t x = 0; x < width / side; x++) {
			const uint8_t *at = rgb + (y * width + x) * side;
			float sum = shares[plane][PLANES] + 0.5f;

			for (size_t i = 0; i < PLANES; i++)
				sum += shares[plane][i] * mean_at(at + i * area, width, side);
			row[x] = to_sample((int)sum);
		}
	}
}

/* A few programs code red, green and blue as they are. Those go to planes of their own first. */
static int read_rgb(j_compress_ptr jpeg, j_decompress_ptr decoder, const struct decoding *decoding)
{
	struct resolution shown = decoding->shown;
	size_t area = (size_t)shown.width * shown.height;
	uint8_t *rgb = pool_allocate(jpeg, PLANES * area);
	struct target targets[PLANES];

	for (size_t i = 0; i < PLANES; i++)
		targets[i] = target_at(rgb + i * area, shown.width, shown, decoding->transform);
	TRY(read_channels(jpeg, decoder, decoding, targets));
	for (size_t i = 0; i < PLANES; i++)
		mix_plane(decoding, i, rgb);
	return 0;
}

static int decode(j_compress_ptr jpeg, void *arg)
{
	const struct decoding *decoding = arg;
	const struct layout *picture = &decoding->picture;
	j_decompress_ptr decoder = decoder_open(jpeg, picture->start, layout_size(picture));
	struct target targets[PLANES];

	for (size_t i = 0; i < PLANES; i++)
		targets[i] = target_in_frame(decoding, i);
	return decoder->jpeg_color_space == JCS_RGB
		       ? read_rgb(jpeg, decoder, decoding)
		       : read_channels(jpeg, decoder, decoding, targets);
}

int planar_decode(const struct blob *jpeg, struct resolution frame, uint8_t *pixels,
		  const atomic_bool *withdrawn, struct raw_frame *ret, struct error *error)
{
	struct decoding decoding = {
		.frame = frame, .pixels = pixels, .withdrawn = withdrawn, .error = error
	};
	const struct layout *picture = &decoding.picture;

	TRY(layout_read(jpeg->data, jpeg->size, &decoding.picture, error));
	if (picture->has_surplus)
		return fail_surplus(error);
	if (!inspect_is_decodable(picture))
		return FAIL(error, -ENOTSUP, "camd cannot decode this kind of JPEG.");
	decoding.transform = transform_of(exif_orientation(picture));
	decoding.shown = fit(turned(picture->size, decoding.transform), frame);

	/* For the bars, and for the colour of a grey picture. */
	size_t area = planar_offset(frame, 1);
	memset(pixels, 0, area);
	memset(pixels + area, CENTERJSAMPLE, area / 2);

	int r = compressor_run(decode, &decoding, NULL, error);
	TRY(r == -EINVAL ? fail_broken_header(error) : r);
	*ret = (struct raw_frame){ RAW_YU12, decoding.shown, .full_range = true };
	for (size_t i = 0; i < PLANES; i++)
		ret->planes[i] =
			(struct raw_plane){ corner_of(&decoding, i), stride_of(&decoding, i) };
	return 0;
}

int planar_measure(const uint8_t *data, size_t size, struct resolution *ret)
{
	struct layout head;

	TRY(layout_read_head(data, size, &head));
	*ret = turned(head.size, transform_of(exif_orientation(&head)));
	return 0;
}
