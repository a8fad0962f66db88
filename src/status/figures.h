/* How the taking of pictures goes. The jobs that take them write it, and status reads it. */
#pragma once

#include "base/problem.h"
#include "base/tasks.h"

struct picture_figures {
	struct task_event changed;
	struct problem problem; /* why the last picture was not taken */
	uint64_t taken;		/* pictures stored since the start */
	uint64_t failed;	/* those that were wanted, and that the camera or the disk failed */
	uint64_t missed;	/* scheduled ones that were not stored */
	msec_t next_due;	/* by the wall clock; 0 if none is */
	msec_t overdue_since;	/* by task_now_ms(); FOREVER if no scheduled picture is late */
};
