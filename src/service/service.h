/* What camd does. The front doors call these, and hold no logic of their own.
 *
 * Where one of these waits and the caller is cancelled, `error` says what became of the work. */
#pragma once

#include "base/tasks.h"
#include "service/settings.h"
#include "store/days.h"

#define COMMITS_MAX 32
#define COMMITS_REMEMBERED 256

/* Its life. Only the main task calls these, and in this order. */

MUST_CHECK int service_new(const struct service_settings *settings, struct service **ret);

/* Opens the store and starts the long-lived tasks. -ESHUTDOWN if a stop was asked for first. */
MUST_CHECK int service_start(struct service *service, struct error *error);
MUST_CHECK int service_await_stop_request(struct service *service);

/* Cancels the tasks, gives the shielded ones the grace, cuts what is left, and closes the store.
 * It is also what follows a start that failed. */
MUST_CHECK int service_stop(struct service *service);
void service_free(struct service *service);
DEFINE_CLEANUP(struct service *, service_free)

/* For the task of a door to call once it works. Until then an earlier failure stands. */
void service_door_is_open(struct service *service);

/* Stopping */

struct ending {
	bool poweroff;
	bool picture_lost; /* the grace ended before a promised picture was stored */
	size_t cut_count;
	char cut[2 * COMMITS_MAX][TASK_NAME_SIZE];
};

/* Is called if a task is still running two seconds after a stop has cancelled the last. Since
 * service_stop() cannot return before that task has ended, this should end the process. */
typedef void stuck_fn(const struct ending *ending);
void service_on_stuck(struct service *service, stuck_fn *on_stuck);

/* `why` is for the log. With `now` there is no grace, even if a stop is under way. */
void service_request_stop(struct service *service, const char *why, bool now);
MUST_CHECK int service_await_end(struct service *service);
const struct ending *service_ending(const struct service *service);

/* Pictures. `note` may be NULL. */

/* Waits until a new picture is stored. A cancel stops it, unless its write has begun. */
MUST_CHECK int service_snap(struct service *service, const char *note, struct picture *ret,
			    struct error *error);

/* Takes a picture with nobody waiting for it. */
void service_snap_soon(struct service *service, enum trigger trigger);

/* Waits for a picture that is developed as any other, but takes no id and is not stored. It gives
 * way to every picture that is to be stored, and so may wait long. The caller owns *ret. */
MUST_CHECK int service_preview(struct service *service, struct image *ret, struct error *error);

/* The newest picture, while the store has not taken it. Its id is 0 if the store has never been
 * open. */
struct unstored {
	uint64_t serial; /* differs for each */
	struct picture picture;
	struct blob *jpeg;
};

/* Lends it until the caller next waits. NULL if the newest picture is stored. */
const struct unstored *service_unstored(const struct service *service);

struct task_name {
	char text[TASK_NAME_SIZE];
};

/* Begins a shielded task that takes a picture, stores it and tries each uplink once. It waits
 * only for that task's name, and only if the store has never been open. `ret` may be NULL. */
MUST_CHECK int service_commit(struct service *service, enum trigger trigger, const char *note,
			      struct task_name *ret, struct error *error);

/* Stored pictures. These wait. */

MUST_CHECK int service_list(struct service *service, const struct query *query, struct page *ret,
			    struct error *error);

MUST_CHECK int service_list_days(struct service *service, msec_t before, struct days *ret,
				 struct error *error);
MUST_CHECK int service_list_day(struct service *service, const struct day_query *query,
				struct day_page *ret, struct error *error);

/* The id 0 is the newest picture. */
MUST_CHECK int service_get(struct service *service, int64_t id, struct record *ret,
			   struct error *error);

/* The same with the file's bytes, which the caller owns. -ENOENT if there is no such picture. */
MUST_CHECK int service_read(struct service *service, int64_t id, struct picture *ret,
			    struct blob **jpeg, struct error *error);

struct tally {
	struct account account; /* as it was before */
	int64_t count;
};

/* Owes the uplink the pictures since then once more; one that is `latest`, only the newest. */
MUST_CHECK int service_resend(struct service *service, const char *uplink, msec_t since,
			      struct tally *ret, struct error *error);

/* Drops the debts to an uplink, which may have left the configuration. */
MUST_CHECK int service_forget(struct service *service, const char *uplink, struct tally *ret,
			      struct error *error);

/* Tasks */

struct commit_outcome {
	struct record record;		  /* its picture's id is 0 if the task was no commit */
	struct error causes[UPLINKS_MAX]; /* for each receipt that is pending; may be empty */
};

/* Waits for a task's end without affecting it, and returns its result. */
MUST_CHECK int service_wait(struct service *service, const char *name, struct commit_outcome *ret,
			    struct error *error);

/* These act on all the tasks or, if one is refused, on none. They wait for any cleanup. */
MUST_CHECK int service_cancel(struct service *service, const char *const *names, size_t count,
			      struct error *error);
MUST_CHECK int service_resume(struct service *service, const char *const *names, size_t count,
			      struct error *error);

/* Visits the live tasks and the cancelled long-lived ones, until `visit` fails. */
MUST_CHECK int service_list_tasks(struct service *service,
				  int (*visit)(const struct task_info *task, void *arg), void *arg);

/* Delivery */

struct flush {
	const char *uplink; /* NULL for all */
	bool retry;	    /* carry on after a transfer that failed */
	/* If set, is told each new count of pending pictures. It may wait. */
	int (*progress)(int64_t pending, void *arg);
	void *arg;
};

/* Retries now, and waits until nothing is pending. */
MUST_CHECK int service_flush(struct service *service, const struct flush *flush,
			     struct error *error);

/* Health. It is all answered from memory, and lent until the caller next waits. */

struct status {
	const struct service_settings *settings;
	bool stopping;
	bool clock_is_wrong;
	msec_t uptime;
	struct camera_status camera;
	enum task_state snapshot_state;
	msec_t next_due;   /* since 1970; 0 if none is */
	msec_t overdue;	   /* for how long a due picture has not been stored; 0 if none is late */
	uint64_t taken;	   /* pictures stored since the start */
	uint64_t failed;   /* those that were wanted, and that the camera or the disk failed */
	uint64_t missed;   /* due pictures that were not stored */
	uint64_t restarts; /* of long-lived tasks that failed */
	nsec_t longest_stall; /* the longest that the loop has gone without polling */
	const struct ledger *ledger;
	const struct picture *newest;
	int64_t days_of_room; /* at the schedule's pace; -1 if there is no telling */
	struct uplink_status uplinks[UPLINKS_MAX];
	enum task_state uplink_states[UPLINKS_MAX];
};

/* Waits until the status or the problems may have changed. */
MUST_CHECK int service_await_news(struct service *service);

void service_status(struct service *service, struct status *ret);

/* A reload replaces them, so take a reference to keep them across a wait. */
const struct service_settings *service_settings(const struct service *service);

/* Visits each present problem, until `visit` fails. camd is healthy if there is none. */
MUST_CHECK int service_list_problems(struct service *service,
				     int (*visit)(const char *problem, void *arg), void *arg);
