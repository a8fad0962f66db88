#include "status/heartbeat.h"

int heartbeat_flush(struct heartbeat_figures *heartbeat)
{
	heartbeat->is_flushing = heartbeat->is_running;
	task_event_pulse(&heartbeat->changed);
	while (heartbeat->is_flushing)
		TRY(task_event_wait(&heartbeat->changed, "the heartbeat"));
	return 0;
}

void heartbeat_shorten_pause(struct heartbeat_figures *heartbeat, msec_t most)
{
	if (!problem_is_present(&heartbeat->failure) || heartbeat->due <= task_now_ms() + most)
		return;
	heartbeat->due = task_now_ms() + most;
	task_event_pulse(&heartbeat->changed);
}

int heartbeat_try(struct heartbeat_figures *heartbeat, struct error *words)
{
	uint64_t tries = heartbeat->sent + heartbeat->failures;

	/* A new URL is tried at once, though its job has no verdict yet. */
	if (heartbeat->due == FOREVER)
		TRY(heartbeat_flush(heartbeat));
	else
		heartbeat->due = task_now_ms();
	task_event_pulse(&heartbeat->changed);
	while (heartbeat->due != FOREVER && heartbeat->sent + heartbeat->failures == tries)
		TRY(task_event_wait(&heartbeat->changed, "the heartbeat"));

	if (problem_is_present(&heartbeat->failure))
		return FAIL(words, -EIO, "%s", problem_text(&heartbeat->failure));
	if (heartbeat->sent + heartbeat->failures == tries)
		return FAIL(words, 0, "It sends nothing until camd is known to be healthy.");
	return FAIL(words, 0, "The server has been told that camd is %s.",
		    verdict_name(heartbeat->told));
}

const char *verdict_name(enum heartbeat_verdict verdict)
{
	static const char *const names[] = {
		[VERDICT_HEALTHY] = "healthy", [VERDICT_FAILING] = "failing"
	};

	return names[verdict];
}
