/* The table of jobs. */
#include "daemon/parts.h"
#include "jobs/led.h"
#include "jobs/snapshot.h"

/* The size of a job's handles. It does not compile if the supervisor has no room for them. */
#define SIZE_OF(type) sizeof(char[sizeof(type) <= JOB_HANDLES_MAX ? (int)sizeof(type) : -1])

/* The row for NAME_job, which gets a struct NAME_handles with the values that follow `is_on`. */
#define JOB(job, is_on, ...)                                       \
	{                                                          \
		.name = #job, .type = (is_on) ? &job##_job : NULL, \
		.size = SIZE_OF(struct job##_handles),             \
		.handles = &(struct job##_handles){ __VA_ARGS__ }, \
	}

void jobs_configure(struct daemon *daemon)
{
	struct config *config = daemon->config;
	const struct job_spec table[] = {
		JOB(snapshot, true, &daemon->active->schedule, &daemon->profile_switch.began,
		    daemon->active->skips_dark, &daemon->pipeline, daemon->capture,
		    &daemon->figures, &daemon->power),
		JOB(profile, config->profiles.count > 0, &daemon->profile_switch, daemon->capture),
		JOB(motion, config_watches(config), &daemon->active->motion, &daemon->active->edits,
		    config_has_motion_trigger(config), &daemon->motion, &daemon->pipeline),
		JOB(button, config->button.line.name, &config->button, config->actions,
		    &daemon->events, &daemon->pipeline, &daemon->commits, daemon->uplinks,
		    daemon->supervisor, &daemon->motion, .stop = &daemon->stop),
		JOB(led, config->led.name, &config->led, &daemon->figures, &daemon->health),
		JOB(web, config->web.listen, &config->web, &daemon->api, &daemon->health,
		    daemon->capture),
		{ "power", config->power.sleeps ? &power_job : NULL, .handles = &daemon->power },
		JOB(mqtt, config->mqtt.url, &config->mqtt, config->name, config->ascii_name,
		    &daemon->api, &daemon->health, config->mqtt.is_metered ? daemon->budget : NULL),
		JOB(heartbeat, config->heartbeat.url, &config->heartbeat, &daemon->heartbeat,
		    &daemon->health, config->heartbeat.is_metered ? daemon->budget : NULL),
		{ "uplink", .type = &job_group },
	};
	struct job_spec jobs[JOBS_MAX];
	struct task_name film_tasks[FILMS_MAX];
	struct film_handles films[FILMS_MAX];
	size_t count = ARRAY_SIZE(table);

	_Static_assert(ARRAY_SIZE(table) + UPLINKS_MAX + FILMS_MAX + HOOKS_MAX <= JOBS_MAX,
		       "raise JOBS_MAX");
	memcpy(jobs, table, sizeof(table));
	FOR_EACH_UPLINK (uplink, daemon->uplinks)
		jobs[count++] = (struct job_spec){ uplink_status(uplink).task, &sender_job, uplink,
						   .group = "uplink" };
	for (size_t i = 0; i < config->film_count; i++) {
		film_tasks[i] = film_task_name(config->films[i].name);
		films[i] = (struct film_handles){ &config->films[i], &daemon->film_maker,
						  daemon->capture };
		jobs[count++] = (struct job_spec){ film_tasks[i].text, &film_job, &films[i],
						   .size = SIZE_OF(struct film_handles) };
	}
	for (size_t i = 0; i < daemon->hooks.list.count; i++)
		jobs[count++] = (struct job_spec){ daemon->hooks.list.items[i]->task, &hook_job,
						   .handles = daemon->hooks.all[i] };
	supervisor_configure(daemon->supervisor, jobs, count, &config->refcount);
}
