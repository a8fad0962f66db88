/* What the service's files share. Nothing outside src/service includes this. */
#pragma once

#include "capture/capture.h"
#include "service/notices.h"
#include "service/outlet.h"
#include "service/reload.h"
#include "service/unit.h"

#define SNAPS_MAX 128

/* How long a start or a reload waits for a slow disk. camd has to answer even if it is stuck. */
#define DISK_PATIENCE (2 * SECOND)

/* The uplinks' units follow these. */
enum {
	UNIT_SNAPSHOT,
	UNIT_BUTTON,
	UNIT_LED,
	UNIT_FIRST_DOOR,
	UNIT_UPLINK = UNIT_FIRST_DOOR + DOORS_MAX,
	UNIT_FIRST_UPLINK,
	UNITS_MAX = UNIT_FIRST_UPLINK + UPLINKS_MAX,
};

/* Once it is set up, each of these is changed only by the file that is named. */

/* shot.c */
struct shots {
	struct problem last;
	unsigned promised;	/* pictures that are shielded but not yet stored */
	struct list unnumbered; /* those that await an id, oldest first */
	unsigned in_memory;
	size_t bytes_in_memory;
	struct unstored unstored;
	uint64_t taken;
	uint64_t failed;
};

/* snapshot.c */
struct timetable {
	msec_t next_due;
	msec_t overdue_since; /* by the runtime's clock; FOREVER if no picture is late */
	uint64_t missed;
	bool has_new_schedule;
	struct task_event reloaded;
};

/* reload.c */
struct reloads {
	reread_fn *reread;
	void *reread_arg;
	reload_observer_fn *observe;
	void *observer;
	struct task_lock turn;
	struct reload *next; /* has not begun to read, so more callers can share it */
};

/* service.c */
struct stop {
	struct task_event requested;
	stuck_fn *on_stuck;
	struct task_timer cleanup_limit;
	bool hurry;
	struct task_deadline grace;
	struct ending ending;
	struct task_event ended;
};

struct service {
	const struct service_settings *settings;
	msec_t started_at;

	/* Every task of the service is in one of these, or in a group of such a task. */
	struct task_group running;  /* a stop cancels them */
	struct task_group promised; /* they are shielded, and get the grace */

	struct capture *capture;
	struct store *store;
	struct outlets outlets;
	struct unit units[UNITS_MAX]; /* one that is not in use has no `run` */
	struct task_worker *button_worker;
	struct task_worker *led_worker;

	struct shots shots;
	struct timetable timetable;
	struct reloads reloads;
	struct stop stop;
	struct list snaps;	     /* snap.c; the shots whose tasks have not ended */
	struct list commits;	     /* commit.c; oldest first */
	struct list watchers;	     /* notices.c */
	const struct button *button; /* button.c; while its task has it open */
};

#define FOR_EACH_UNIT(item, service)                                                      \
	for (struct unit *item = (service)->units; (item) < (service)->units + UNITS_MAX; \
	     (item)++)                                                                    \
		if ((item)->run)

static inline bool is_stopping(const struct service *service)
{
	return service->stop.requested.is_set;
}

static inline MUST_CHECK int refuse_if_stopping(const struct service *service, struct error *error)
{
	if (is_stopping(service))
		return FAIL(error, -ESHUTDOWN, "camd is shutting down, and takes no new work.");
	return 0;
}

/* As WAIT_FOR_MS(), for work that is not worth any of the grace. A request to stop, before or
 * during it, makes it -ESHUTDOWN. */
#define WAIT_UNLESS_STOPPING(service, ms, error, operation)                                    \
	({                                                                                     \
		int outcome_ = is_stopping(service) ? -EINTR                                   \
						    : WAIT_UNLESS(&(service)->stop.requested,  \
								  WAIT_FOR_MS(ms, operation)); \
		!task_is_unwinding() && refuse_if_stopping(service, error) < 0 ? -ESHUTDOWN    \
									       : outcome_;     \
	})

/* The long-lived tasks. `arg` is the service. */
int snapshot_loop(void *arg, struct error *error);
int button_loop(void *arg, struct error *error);
int led_loop(void *arg, struct error *error);

/* Gives an id to each picture that has none yet, if the store knows its ids by now. */
void shots_number(struct service *service);

/* Has the snapshot loop look at the settings, and at the camera, again. */
void snapshot_follow_reload(struct timetable *timetable, bool has_new_schedule);

/* As service_request_stop(), and the board is then to be powered off. */
void request_poweroff(struct service *service, const char *why);

/* Tells the watchers. `subject` and `text` may be NULL. */
void notice_post(struct service *service, enum notice_kind kind, int64_t id, const char *subject,
		 const char *text);

/* As service_list_problems(). A problem keeps its `topic` while only its counts change. */
typedef int problem_fn(const char *topic, const char *problem, void *arg);
MUST_CHECK int health_list(struct service *service, problem_fn *visit, void *arg);

/* The problem that a clock is which is known to be wrong. */
#define WRONG_CLOCK                                                                            \
	"The clock is wrong: it reads a time that is past. Until it is set, captions show no " \
	"time, and TLS and S3 can fail. Set it with: timedatectl set-ntp true"

/* The problem that an account is whose debts nothing delivers. Returns false for any other. Its
 * first `*topic_length` bytes do not change with the count. */
bool health_describe_account(const struct account *account, struct error *ret,
			     size_t *topic_length);

/* As service_wait(), for a name that begins with "commit:". -ESRCH if there was none such. */
MUST_CHECK int commits_wait(struct service *service, const char *name, struct commit_outcome *ret,
			    struct error *error);
void commits_clear(struct service *service);

bool snaps_include(struct service *service, const struct task *task);

/* Waits for the account of an uplink as users name it, whether or not it is configured. */
MUST_CHECK int find_account(struct service *service, const char *name, struct account *ret,
			    struct error *error);
MUST_CHECK int refuse_if_departed(const struct account *account, struct error *error);

/* For a task that exists and may be cancelled. It does not wait. `why` is for the log. */
void tasks_cancel(struct service *service, const char *name, const char *why);

/* Starts a long-lived task, once any cleanup after its cancel has ended. */
MUST_CHECK int tasks_start(struct service *service, const char *name, const char *why,
			   struct error *error);

/* Waits for a task's end without affecting it, and says so if the wait is cancelled. */
MUST_CHECK int watch_patiently(struct task *task, struct error *error);
