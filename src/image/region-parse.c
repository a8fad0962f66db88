/* Reads a region as people type it. */
#include <ctype.h>
#include <strings.h>

#include "image/region.h"

/* No JPEG is wider or higher. */
#define SIDE_MAX 65536

struct reader {
	const char *text;
	const char *at;
	struct error *error;
	bool has_unit; /* of the last number */
};

/* Points are often written in parentheses, which say nothing more. */
static void skip_blanks(struct reader *reader)
{
	reader->at += strspn(reader->at, " \t()");
}

static bool take(struct reader *reader, const char *word)
{
	skip_blanks(reader);
	if (strncasecmp(reader->at, word, strlen(word)) != 0)
		return false;
	reader->at += strlen(word);
	return true;
}

static int refuse(const struct reader *reader)
{
	return FAIL(
		reader->error, -EINVAL,
		"\"%.64s\" is neither a rectangle X,Y WIDTHxHEIGHT, such as 0,0 50%%x100%%, nor "
		"three or more points, such as 0,0 640,0 0,12.5%%",
		reader->text);
}

static int read_coordinate(struct reader *reader, struct coordinate *ret)
{
	uint64_t number = 0;

	if (take(reader, "-") || take(reader, "\u2212"))
		return FAIL(
			reader->error, -EINVAL,
			"no number may be negative; 0,0 is the top left corner, and 100%%,100%% "
			"the bottom right");
	if (!isdigit((unsigned char)reader->at[reader->at[0] == '.']))
		return refuse(reader);
	for (; isdigit((unsigned char)*reader->at); reader->at++)
		number = MIN(10 * number + (uint64_t)(*reader->at - '0'), SIDE_MAX + 1);
	number *= COORDINATE_ONE;
	if (*reader->at == '.')
		for (uint64_t worth = COORDINATE_ONE; isdigit((unsigned char)*++reader->at);)
			number += (worth /= 10) * (uint64_t)(*reader->at - '0');
	if (*reader->at == '.')
		return refuse(reader);

	if (take(reader, "%")) {
		reader->has_unit = true;
		*ret = (struct coordinate){ .percent = (uint32_t)number };
		return 0;
	}
	reader->has_unit = take(reader, "px");
	*ret = (struct coordinate){ .pixels = (uint32_t)number };
	return 0;
}

static struct coordinate sum_of(struct coordinate a, struct coordinate b)
{
	return (struct coordinate){ a.pixels + b.pixels, a.percent + b.percent };
}

/* Reads on from the cross. The region has its top left corner. */
static int finish_rectangle(struct reader *reader, struct coordinate width, struct region *region)
{
	struct region_point first = region->points[0];
	struct coordinate height = { 0 };
	bool may_be_percent =
		!reader->has_unit && width.pixels > 0 && width.pixels <= 100 * COORDINATE_ONE;

	TRY(read_coordinate(reader, &height));
	skip_blanks(reader);
	if (*reader->at || region->point_count != 1)
		return refuse(reader);
	/* To ImageMagick, 25x100% is a quarter of the width. */
	if (may_be_percent && height.percent > 0)
		return FAIL(reader->error, -EINVAL,
			    "the width could be in pixels or percent; write px or %% after it");
	struct region_point last = { sum_of(first.x, width), sum_of(first.y, height) };
	*region = (struct region){ 4,
				   true,
				   { first, { last.x, first.y }, last, { first.x, last.y } } };
	return 0;
}

static int read_points(struct reader *reader, struct region *region)
{
	unsigned commas = 0; /* between points */

	for (;;) {
		struct region_point point = { 0 };

		TRY(read_coordinate(reader, &point.x));
		if (take(reader, "x") || take(reader, "\u00d7") || take(reader, "*"))
			return finish_rectangle(reader, point.x, region);
		if (!take(reader, ","))
			return refuse(reader);
		TRY(read_coordinate(reader, &point.y));
		if (region->point_count == REGION_POINTS_MAX)
			return FAIL(reader->error, -EINVAL, "it may have %d points at most",
				    REGION_POINTS_MAX);
		region->points[region->point_count++] = point;

		bool has_comma = !take(reader, ";") && take(reader, ",");
		skip_blanks(reader);
		if (!*reader->at)
			break;
		commas += has_comma;
	}
	/* Commas between only some points are more likely decimal commas, as in 10,5,20,5 30,5,40.
	 */
	if (region->point_count < 3 || (commas > 0 && commas != region->point_count - 1))
		return refuse(reader);
	return 0;
}

/* The shape of a region that mixes pixels and percent depends on the picture, so it need be sound
 * in only one size. */
static int check_shape(const struct region *region, struct error *error)
{
	const char *fault = "it reaches past the picture's edge, which is at 100%";

	for (unsigned side = 64; side <= SIDE_MAX; side *= 2) {
		struct resolution picture = { side, side };
		struct bounds bounds = region_bounds(region, picture);

		if (bounds.right > side || bounds.bottom > side)
			continue;
		if (region_crosses_itself(region, picture))
			fault = "its edges cross; list the points in their order around the outline";
		else if (region_area(region, picture) < 1)
			fault = "it has no area; a number is in pixels, unless a % follows it";
		else
			return 0;
	}
	return FAIL(error, -EINVAL, "%s", fault);
}

int region_parse(const char *text, struct region *ret, struct error *error)
{
	struct region region = { 0 };

	TRY(read_points(&(struct reader){ text, text, .error = error }, &region));
	TRY(check_shape(&region, error));
	*ret = region;
	return 0;
}
