/* The methods `scene` and `detector`: where masks, zones and the crop lie, and what moves there.
 * All places are in pixels of the upright, uncropped picture. */
#include <math.h>

#include "api/api.h"

/* The detector may be set to look at one frame in ten seconds. */
#define FRAME_PATIENCE (15 * SECOND)

static json_t *view_bounds(struct bounds bounds)
{
	return json_pack("{si si si si}", "x", (int)lround(bounds.left), "y",
			 (int)lround(bounds.top), "width", (int)lround(bounds.right - bounds.left),
			 "height", (int)lround(bounds.bottom - bounds.top));
}

static json_t *view_size(struct resolution size)
{
	return json_pack("{si si}", "width", (int)size.width, "height", (int)size.height);
}

/* Null while the picture's size is not known. */
static json_t *view_points(const struct region *region, struct resolution picture)
{
	if (picture.width == 0 || region->point_count == 0)
		return json_null();

	CLEANUP(json_decrefp) json_t *points = json_array();
	for (size_t i = 0; i < region->point_count; i++) {
		struct vertex point = region_point_at(region, i, picture);

		if (json_array_append_new(points, json_pack("[ff]", point.x, point.y)) < 0)
			return NULL;
	}
	return TAKE(points);
}

static json_t *view_masks(const struct edit_settings *edits, struct resolution picture)
{
	CLEANUP(json_decrefp) json_t *masks = json_array();

	for (const struct mask *mask = edits->masks; mask < edits->masks + edits->mask_count;
	     mask++) {
		json_t *view = json_pack("{ss ss so}", "name", mask->name, "style",
					 mask->style == MASK_BLACK ? "black" : "pixelate", "points",
					 view_points(&mask->region, picture));

		if (json_array_append_new(masks, view) < 0)
			return NULL;
	}
	return TAKE(masks);
}

static json_t *view_zone_settings(const struct detector_settings *detector,
				  struct resolution picture)
{
	CLEANUP(json_decrefp) json_t *zones = json_array();

	for (const struct zone *zone = detector->zones;
	     zone < detector->zones + detector->zone_count; zone++) {
		json_t *view = json_pack(
			"{ss sb so so}", "name", zone->name, "ignore", zone->ignore, "min_size",
			zone->min_size > 0 ? json_real(100 * zone->min_size) : json_null(),
			"points", view_points(&zone->region, picture));

		if (json_array_append_new(zones, view) < 0)
			return NULL;
	}
	return TAKE(zones);
}

static json_t *view_framing(struct framing framing)
{
	if (framing.upright.width == 0)
		return json_null();
	return json_pack("{si si so so}", "width", (int)framing.upright.width, "height",
			 (int)framing.upright.height, "unit", view_size(framing.unit), "shown",
			 view_bounds(framing.shown));
}

int call_scene(struct api_call *call)
{
	static const char *const flips[] = { "none", "horizontal", "vertical" };
	const struct capture *capture = call->api->capture;
	const struct edit_settings *edits = capture_settings(capture)->edits;
	const struct motion_settings *motion = call->api->motion_settings;
	struct framing framing = capture_framing(capture);

	return reply(call, json_pack("{sI si ss so so so so sf}", "view",
				     (json_int_t)capture_view_number(capture), "rotate",
				     90 * (int)edits->rotate, "flip", flips[edits->flip], "picture",
				     view_framing(framing), "crop",
				     view_points(&edits->crop, framing.upright), "masks",
				     view_masks(edits, framing.upright), "zones",
				     view_zone_settings(&motion->detector, framing.upright),
				     "min_size", 100 * motion->detector.min_size));
}

static json_t *view_cells(const struct detector_map *map)
{
	static const char signs[] = { [CELL_KIND_STILL] = '.',
				      [CELL_KIND_UNWATCHED] = '-',
				      [CELL_KIND_CHANGED] = 'o',
				      [CELL_KIND_MOVER] = '#' };
	size_t count = (size_t)map->count.width * map->count.height;
	CLEANUP(freep) char *text = malloc(count);

	for (size_t i = 0; text && i < count; i++)
		text[i] = signs[map->cells[i]];
	return json_pack("{si si si si so}", "x", (int)map->corner.x, "y", (int)map->corner.y,
			 "side", (int)map->cell_side, "columns", (int)map->count.width, "cells",
			 text ? json_stringn(text, count) : NULL);
}

static json_t *view_zones_hit(const struct detector_settings *detector, uint32_t hit)
{
	CLEANUP(json_decrefp) json_t *names = json_array();

	for (size_t i = 0; i < detector->zone_count; i++)
		if (hit >> i & 1 &&
		    json_array_append_new(names, json_string(detector->zones[i].name)) < 0)
			return NULL;
	return TAKE(names);
}

static int reply_with_map(const struct detector_map *map, void *arg)
{
	struct api_call *call = arg;
	const struct sighting *sighting = &map->sighting;

	return reply(
		call,
		json_pack("{sb sf so so so}", "moving", sighting->is_moving, "size",
			  100 * sighting->size, "box",
			  sighting->is_moving ? view_bounds(sighting->box) : json_null(), "zones",
			  view_zones_hit(&call->api->motion_settings->detector, sighting->zones),
			  "map", view_cells(map)));
}

static int check_is_looking(const struct api *api, struct error *error)
{
	const struct job *job = supervisor_find(api->supervisor, "motion");
	const char *blindness = problem_text(&api->motion->figures.blindness);

	if (!job || !api->motion_settings->is_enabled)
		return FAIL(error, -ENOTSUP,
			    "camd does not look for motion. That needs enabled = yes in [motion].");
	if (job_is_cancelled(job))
		return job_describe_cancel(job, error);
	if (!calendar_is_open(&api->motion_settings->calendar, clock_wall()))
		return FAIL(error, -ENOTSUP,
			    "camd looks for motion only in the hours of [motion].");
	return blindness ? FAIL(error, -EIO, "%s", blindness) : 0;
}

static int await_map(struct api_call *call)
{
	int r;

	do
		TRY(check_is_looking(call->api, &call->error));
	while ((r = motion_await_map(call->api->motion, reply_with_map, call)) == -EAGAIN);
	return r;
}

int call_detector(struct api_call *call)
{
	int r = WAIT_FOR_MS(FRAME_PATIENCE, await_map(call));

	if (r != -ETIME)
		return r;
	TRY(check_is_looking(call->api, &call->error));
	return FAIL(&call->error, -ETIMEDOUT, "The detector has had no frame for 15 seconds.");
}
