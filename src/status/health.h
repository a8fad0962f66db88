/* Status and problems. They are answered from memory, so they come whatever hangs, and what they
 * lend lasts until the caller next waits. */
#pragma once

#include "capture/capture.h"
#include "schedule/profile.h"
#include "schedule/schedule.h"
#include "status/figures.h"
#include "status/films.h"
#include "status/heartbeat.h"
#include "status/traffic.h"
#include "supervise/supervisor.h"
#include "uplink/uplink.h"

#define HELD_BACK_MAX 8

/* The mistakes that camd has started in spite of, each with what is held back for it. */
struct held_back {
	size_t count;
	struct error mistakes[HELD_BACK_MAX];
};

/* The parts that status reports on; see handles.h. */
struct health;

struct status {
	const char *name;
	bool is_starting; /* the store is not open, or the first picture is near or under way */
	bool stopping;
	bool clock_is_wrong;
	msec_t uptime;
	struct camera_status camera;
	const struct profiles *profiles;
	struct profile_choice profile;
	enum task_state snapshot_state;
	msec_t interval;
	msec_t next_due; /* since 1970; 0 if none is */
	msec_t overdue;	 /* for how long a due picture has not been stored; 0 if none is late */
	uint64_t taken;	 /* these five are as in struct picture_figures */
	uint64_t failed;
	uint64_t missed;
	uint64_t dark;
	uint64_t imported;
	const struct series *series;	     /* that is open, or NULL */
	const struct motion_figures *motion; /* NULL if camd never watches */
	enum task_state motion_state;
	bool sleeps; /* between pictures */
	const struct power_figures *power;
	uint64_t restarts;    /* of jobs that failed */
	nsec_t longest_stall; /* the longest that the loop has gone without polling */
	const char *directory;
	const struct ledger *ledger;
	const struct picture *newest;	 /* that is stored, or NULL */
	const struct unstored *unstored; /* a newer one that is not, or NULL */
	int64_t days_of_room;		 /* at the schedule's pace; -1 if there is no telling */
	size_t uplink_count;
	struct uplink_status uplinks[UPLINKS_MAX];
	enum task_state uplink_states[UPLINKS_MAX];
	struct traffic traffic;
	size_t film_count;
	struct film_status films[FILMS_MAX];
	const struct film_request_figures *film_request;
	const struct hook_list *hooks;
	const struct heartbeat_figures *heartbeat; /* NULL if there is none */
};

void health_read_status(const struct health *health, struct status *ret);

/* The first `topic_length` bytes of a problem stay the same while only its counts change. */
typedef int problem_fn(const char *problem, size_t topic_length, void *arg);

/* Visits each present problem, until `visit` fails. camd is healthy if there is none. */
MUST_CHECK int health_list_problems(const struct health *health, problem_fn *visit, void *arg);

/* The problem that an account is whose debts nothing delivers. Returns the length of its topic, or
 * 0 for any other account. */
size_t health_describe_account(const struct account *account, struct error *ret);

/* Waits until the status or the problems may have changed. */
MUST_CHECK int health_await_change(const struct health *health, const char *what);

#define WRONG_CLOCK                                                                            \
	"The clock is wrong: it reads a time that is past. Until it is set, captions show no " \
	"time, and TLS and S3 can fail. Set it with: timedatectl set-ntp true"
