/* What the methods act on. Front doors see only a pointer to this struct. */
#pragma once

#include "api/methods.h"
#include "jobs/commit.h"
#include "jobs/film.h"
#include "jobs/motion.h"
#include "jobs/power.h"
#include "jobs/profile.h"

struct api {
	struct capture *capture;
	struct store *store;
	struct uplinks *uplinks;
	struct supervisor *supervisor;
	struct pipeline *pipeline;
	struct commits *commits;
	struct reloader *reloader;
	struct events *events;
	const struct health *health;
	struct stop *stop;
	struct profile_switch *profile_switch;
	struct film_maker *film_maker;
	struct motion *motion;
	struct power *power;
	/* Of the present configuration. */
	const struct motion_settings *motion_settings;
	struct film_catalog {
		const struct film_settings *items;
		size_t count;
		struct location location;
	} films;
};

/* Takes over the result. NULL gives -ENOMEM. */
static inline int reply(struct api_call *call, json_t *result)
{
	call->result = result;
	return result ? 0 : -ENOMEM;
}

/* delete.c and import.c */
int call_delete(struct api_call *call);
int call_import(struct api_call *call);

/* films.c */
int call_film(struct api_call *call);

/* pictures.c */
int call_list(struct api_call *call);
int call_get(struct api_call *call);

/* queues.c */
int call_flush(struct api_call *call);
int call_resend(struct api_call *call);
int call_forget(struct api_call *call);

/* scene.c */
int call_scene(struct api_call *call);
int call_detector(struct api_call *call);

/* series.c */
int call_series(struct api_call *call);
