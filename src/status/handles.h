/* The parts that status reports on. daemon/parts.c fills the struct in, and only the files of
 * status/ look inside. */
#pragma once

#include "status/health.h"

struct health {
	struct capture *capture;
	struct store *store;
	struct uplinks *uplinks;
	struct supervisor *supervisor;
	struct stop *stop;
	struct picture_figures *figures;
	const struct profile_choice *profile;
	struct hook_list *hooks;
	const struct motion_figures *motion;
	const struct list *film_jobs; /* of struct film_figures */
	struct budget *budget;
	const struct film_request_figures *film_request;
	const struct power_figures *power;
	struct heartbeat_figures *heartbeat;
	msec_t started_at;
	struct problem refused_reload;

	/* Of the present configuration. */
	const char *name;
	const char *file_name; /* the name as pictures have it */
	const struct schedule_settings *schedule;
	const struct profiles *profiles;
	const struct held_back *held_back;
	const struct store_settings *store_settings;
	struct traffic_plan traffic_plan;
};
