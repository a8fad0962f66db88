/* What the count in budget.c and the queue in claim.c share. */
#pragma once

#include <limits.h>

#include "base/problem.h"
#include "budget/budget.h"

/* A claim of less than this is saved only afterwards, and without a sync. */
#define SMALL_CLAIM 16000

/* One read or write of the count's file. */
struct file_call {
	struct task_job job;
	struct count count;
	msec_t began;
	bool reads;
	bool syncs;
};

struct budget {
	struct budget_settings settings;
	char directory[PATH_MAX];
	struct meter *whole;
	int64_t reading; /* of `whole`, as far as `count` has it */
	struct count count;
	struct count_clock clock;
	struct pace pace;
	struct list claims; /* by rank, and then the oldest first */
	struct task_event changed;

	bool is_open;
	bool is_read;
	struct task_worker *worker;
	struct file_call file_call;
	bool is_under_way;
	bool wants_save;
	bool wants_sync;
	int64_t saved; /* `used`, as last written */
	struct task_timer timer;
	struct problem problem;
	bool is_abandoned; /* the end of the file call frees the budget */
};

/* Brings the count up to the meter and the clock. */
void budget_update(struct budget *budget);

/* While the saved count cannot be read, it is taken to be what an even pace has come to. */
int64_t budget_unknown_use(const struct budget *budget);

/* Begins to save the count with what is granted or, if the file has not been read, to read it. */
void budget_save(struct budget *budget, bool syncs);

/* What is granted and not yet sent, up to `each` for a claim. */
int64_t claims_granted(const struct budget *budget, int64_t each);
bool claims_any_is_granted(const struct budget *budget);
