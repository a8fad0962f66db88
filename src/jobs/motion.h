/* The job "motion": watches the camera's stream, and keeps pictures of what moves. */
#pragma once

#include "jobs/pipeline.h"
#include "look/detector.h"
#include "look/event-plan.h"

enum motion_light {
	MOTION_LIGHT_EVENTS,
	MOTION_LIGHT_ALWAYS,
	MOTION_LIGHT_NEVER,
};

/* It holds no pointers, so it can be copied and compared as bytes. */
struct motion_settings {
	bool is_enabled;
	enum motion_light light;
	struct calendar calendar;
	struct event_rules rules;
	struct detector_settings detector;
};

/* What outlasts the job's restarts. Zero it first. */
struct motion {
	struct motion_figures figures;
	struct hour_count hour;
	msec_t triggered_at;   /* by task_now_ms(), or 0 */
	struct task_lock turn; /* is held by the event whose pictures are being stored */
	size_t waiting;	       /* frames that events have yet to store */
	size_t waiting_bytes;
	struct task_event looked;
	unsigned map_waiters; /* tasks in motion_await_map() */
	/* Of the last frame, while a task waits for it. NULL if it has none. */
	struct detector_map *map;
};

/* Makes the next frame count as movement, whatever it shows. It does not wait. Outside the hours
 * it does nothing. */
void motion_trigger(struct motion *motion);

typedef int map_fn(const struct detector_map *map, void *arg);

/* Waits until the detector has looked at another frame, and lends its map to `use`, which must not
 * wait. -EAGAIN if the job has stopped looking instead, or has had no memory for the map. */
MUST_CHECK int motion_await_map(struct motion *motion, map_fn *use, void *arg);

struct motion_handles {
	const struct motion_settings *settings;
	const struct edit_settings *edits;
	bool has_trigger; /* so the stream is watched even if the detector is not enabled */
	struct motion *motion;
	struct pipeline *pipeline;
};

extern const struct job_type motion_job;
