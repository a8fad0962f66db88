/* The data budget. Whoever is about to use a metered link claims the bytes first. A claim that
 * fits is saved to the disk before it is granted, so no crash can make camd forget traffic. What
 * then counts is what the meter shows. */
#pragma once

#include "base/error.h"
#include "base/tasks.h"
#include "budget/count.h"
#include "net/meter.h"

struct budget;

MUST_CHECK int budget_new(struct budget **ret);

/* Does not wait. No claim may be left. */
void budget_free(struct budget *budget);

/* Copies the settings, and neither waits nor fails. */
void budget_configure(struct budget *budget, const struct budget_settings *settings);

/* Begins to read the count. Call it once the store has had the time to make its directory. */
void budget_open(struct budget *budget);

/* Begins to save the count for good. */
void budget_close(struct budget *budget);

/* Waits until what has begun to be saved is, unless the disk is stuck. */
MUST_CHECK int budget_await_saved(struct budget *budget);

/* In all that follows, a null budget stands for a link that is not metered. */

bool budget_is_on(const struct budget *budget);

/* Makes a meter whose traffic counts, even if the budget is switched on only later. */
MUST_CHECK int budget_new_meter(struct budget *budget, const char *url, struct meter **ret);

/* The most that so many bytes take on an open connection, with their packets' headers. */
static inline int64_t budget_with_headers(int64_t bytes)
{
	return bytes + bytes / 8;
}

/* What it costs at most to deliver that many bytes, with a new connection and no mishap. */
static inline int64_t budget_cost_of(int64_t bytes)
{
	return budget_with_headers(bytes) + 12000;
}

/* Zero it first. From a refusal until claim_end() it keeps its place in the queue. */
struct claim {
	struct budget *budget;
	struct list link;
	enum rank rank;
	int64_t bytes;

	bool is_granted;
	struct meter *meter; /* a reference, while it is granted */
	int64_t reading;     /* of that, when it was granted */
};

/* Grants the bytes, for a transfer that `meter` counts, or fails with -EDQUOT and says when they
 * will fit. A meter serves one claim at a time. It waits only for the disk, and not for long. End
 * the claim whatever it returns. */
MUST_CHECK int claim_take(struct claim *claim, struct budget *budget, struct meter *meter,
			  enum rank rank, int64_t bytes, struct error *error);

/* As claim_take(), but it waits until the bytes fit. */
MUST_CHECK int claim_await(struct claim *claim, struct budget *budget, struct meter *meter,
			   enum rank rank, int64_t bytes);

static inline bool claim_is_waiting(const struct claim *claim)
{
	return claim->budget && !claim->is_granted;
}

/* For how long a claim has yet to wait if nothing else is sent, or FOREVER if no period has room
 * for it. Look again at budget_changed(), and after CLAIM_RECHECK at the latest. */
msec_t claim_wait(const struct claim *claim);
#define CLAIM_RECHECK (10 * MINUTE)

/* Ends a claim in any state, and returns how much a granted one has moved. Unless `result` is a
 * success, that was wasted, and what a waiting film has saved up is kept for its next claim. */
int64_t claim_end(struct claim *claim, int result);

static inline void claim_endp(struct claim *claim)
{
	claim_end(claim, -ECANCELED);
}

/* For traffic outside any claim, such as a connection's keep-alive: saves the count if it has grown
 * much. Returns false if that traffic has to stop, because not even a request would find room. */
MUST_CHECK bool budget_note_traffic(struct budget *budget);

/* Is pulsed when a claim may fit sooner, or the problem has changed. */
struct task_event *budget_changed(struct budget *budget);

struct budget_status {
	struct allowance allowance;
	struct count count;
	msec_t resets;	     /* by the wall clock */
	const char *problem; /* with the count's file, or NULL; lent until the caller next waits */
};

/* All zeroes while the budget is off. */
struct budget_status budget_status(struct budget *budget);
