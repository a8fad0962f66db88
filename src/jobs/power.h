/* The job "power": powers the board off between pictures. schedule/waking.h has the rules. */
#pragma once

#include "jobs/film-maker.h"
#include "jobs/pipeline.h"
#include "power/board.h"
#include "power/notes.h"
#include "schedule/plan.h"

struct power_settings {
	bool sleeps;
	msec_t awake_limit;
	char *alarm_command; /* NULL for the clock chip */
};

#define STAY_AWAKE_MAX (7 * DAY)

/* What outlasts the job's restarts. Fill in the handles and `planned`, and zero the rest.
 */
struct power {
	struct store *store;
	struct uplinks *uplinks;
	const struct pipeline *pipeline;
	struct film_maker *film_maker;
	struct supervisor *supervisor;
	struct heartbeat_figures *heartbeat;
	struct stop *stop;
	struct task_event *changed; /* is pulsed when `figures` change */

	/* Of the present configuration. */
	const struct power_settings *settings;
	struct agenda agenda;

	struct power_figures figures;
	struct waking waking;
	bool is_recalled;
	struct board board; /* as last surveyed */
	msec_t planned;	    /* the schedule's next picture; 0 while it is taken, or FOREVER */
	msec_t page_until;  /* an uptime */
	uint64_t film_failures;
};

/* Waits a moment for the notes of the last sleep, unless they have been read or camd does not
 * sleep. Call it before the schedule starts. -ESHUTDOWN. */
MUST_CHECK int power_recall(struct power *power);

/* None of the following waits, and all may be called while camd does not sleep. */

/* For the schedule: corrects the plan's next picture, as waking_picture_due() says. */
void power_adjust_plan(struct power *power, struct plan *plan, msec_t begins);
void power_note_picture(struct power *power, bool has_failed);

/* For each request of the web page. */
void power_note_page(struct power *power);

/* Replaces an earlier such request, and the time that is left for logging in after a boot. */
void power_stay_awake(struct power *power, msec_t duration);

/* Its handle is the struct power. */
extern const struct job_type power_job;
