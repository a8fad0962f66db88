/* Whoever posts an event only puts it into the hook's queue. The runner, a task that exists while
 * there are events, runs the command for one after the other. It is shielded, so that a shutdown
 * waits for it, and only its job can cancel it before the grace is over. */
#include <inttypes.h>

#include "base/child.h"
#include "base/log.h"
#include "base/units.h"
#include "jobs/hook-internal.h"

static int run_command(struct hook *hook, const struct hook_facts *facts);
static int run_until_cutoff(struct hook *hook, const struct hook_facts *facts);
static int watch_states(struct hook *hook);
static int end_runner(struct job *job, struct hook *hook);

static int run_queue(void *arg)
{
	struct hook *hook = arg;

	while (!hook->hooks->stop->skips_grace) {
		CLEANUP(freep) struct hook_facts *facts = hook_dequeue(hook);

		if (!facts)
			return 0;
		/* A failure is a problem in status, and no reason to stop. */
		ignore_result(facts->kind == EVENT_STOPPING ? run_command(hook, facts)
							    : run_until_cutoff(hook, facts));
		if (task_is_unwinding())
			return -ECANCELED;
		if (facts->kind == EVENT_STOPPING)
			hook_set_cutoff(hook); /* for the pictures that were promised */
	}
	return 0;
}

static int run_hook(struct job *job, void *arg, struct error *error)
{
	struct hook *hook = arg;

	(void)error;
	hook->has_job = true;
	hook_wake(hook);
	job_ready(job);
	return FINALLY(watch_states(hook), end_runner(job, hook));
}

/* Problems and the states of jobs become events only when somebody looks at them. */
static int watch_states(struct hook *hook)
{
	if (!hook_is_on(hook, PROBLEM_EVENTS | EVENT_BIT(EVENT_TASK)))
		return task_sleep_ms(FOREVER, "an event");
	for (;;) {
		subscription_compare(hook->subscription, hook->hooks->health);
		TRY(health_await_change(hook->hooks->health, "an event"));
	}
}

/* A shutdown leaves the runner to the grace. A reload ends the command, and keeps the queue. A
 * user's cancel drops the queue too. */
static int end_runner(struct job *job, struct hook *hook)
{
	hook->has_job = false;
	if (hook_is_stopping(hook))
		return 0;
	if (job_is_cancelled(job))
		hook_drop(hook, 0, "it was cancelled");
	if (!hook->runner)
		return 0;
	task_cancel_once(hook->runner);
	TRY(task_watch(hook->runner));
	hook_wake(hook); /* a shutdown may have begun meanwhile */
	return 0;
}

/* The most that a shutdown waits for a hook's events other than `stopping`. */
#define CUTOFF_MAX (2 * SECOND)

/* Half of a short grace is left for `stopping`. */
void hook_set_cutoff(struct hook *hook)
{
	hook->cutoff = task_now_ms() + MIN(CUTOFF_MAX, hook->hooks->grace / 2);
	task_deadline_set(&hook->cutoff_deadline, hook->cutoff);
}

static int run_until_cutoff(struct hook *hook, const struct hook_facts *facts)
{
	int r = WAIT_UNTIL(&hook->cutoff_deadline, hook->cutoff, run_command(hook, facts));

	if (r == -ETIME)
		hook_drop(hook, EVENT_BIT(EVENT_STOPPING), "camd is stopping");
	return r;
}

static int do_nothing(void *arg)
{
	(void)arg;
	return 0;
}

/* The worker may still be killing the last command, and that must not use up this one's time. */
static int await_worker(struct hook *hook)
{
	char unused = 0;

	if (!hook->worker)
		return task_worker_new("hook", &hook->worker);
	if (!worker_is_busy(hook->worker))
		return 0;

	int r = WAIT_FOR_MS(3 * CHILD_GRACE, TASK_CALL(hook->worker, &unused, .run = do_nothing,
						       .what = "the last command to end"));
	return r == -ETIME ? 0 : r;
}

/* Nobody reads the output, so no amount of it can be too much. */
static int run_shell(struct hook *hook, const struct hook_facts *facts, struct error *error)
{
	CLEANUP(freep) char *script = text_new("exec >/dev/null; %s", hook->settings->command);
	CLEANUP(child_result_clear) struct child_result result = { 0 };
	struct hook_variables variables = hook_facts_list(facts);
	struct child_spec spec = {
		.name = HOOK_COMMAND,
		.arguments = (const char *[]){ "/bin/sh", "-c", script, NULL },
		.variables = variables.items,
	};
	msec_t timeout = hook->settings->timeout;

	if (!script)
		return -ENOMEM;
	TRY(await_worker(hook));
	int r = WAIT_FOR_MS(timeout, child_run(hook->worker, &spec, &result, error));
	if (r != -ETIME)
		return r;

	FAIL(error, 0,
	     HOOK_COMMAND " did not end within %s. Make it quicker, or raise timeout in [hook %s].",
	     duration_format(timeout).text, hook->figures.name);
	if (result.last_words.text[0])
		text_append(error->text, sizeof(error->text), ERROR_QUOTE "%s\"",
			    result.last_words.text);
	return -ETIMEDOUT;
}

void hook_note_failure(struct hook *hook, int code, const struct error *error)
{
	hook->figures.failures++;
	hook_raise_failure(&hook->figures, code, error);
	task_event_pulse(&hook->hooks->list.changed);
}

static int run_command(struct hook *hook, const struct hook_facts *facts)
{
	struct hook_figures *figures = &hook->figures;
	struct error error = { 0 };

	log_debug("Hook %s: running on %s.", figures->name, event_name(facts->kind));
	int r = run_shell(hook, facts, &error);
	figures->runs++;
	if (r == -ECANCELED) {
		log_warning("Hook %s: the command for %s was cut short.", figures->name,
			    event_name(facts->kind));
	} else if (r < 0) {
		hook_note_failure(hook, r, &error);
	} else if (problem_is_present(&figures->failure)) {
		problem_resolve(&figures->failure, "Hook %s works again.", figures->name);
		task_event_pulse(&hook->hooks->list.changed);
	}
	return r;
}

static void forget_runner(void *arg)
{
	struct hook *hook = arg;

	task_unref(TAKE(hook->runner));
	hook_unref(hook);
}

void hook_wake(struct hook *hook)
{
	char name[TASK_NAME_SIZE];

	if (hook->runner || list_is_empty(&hook->queue) || hook->hooks->is_closed ||
	    !(hook->has_job || hook_is_stopping(hook)))
		return;
	if (hook_is_stopping(hook))
		hook_set_cutoff(hook);

	text_format(name, sizeof(name), "%s:command", hook->figures.task);
	struct task_spec spec = {
		.name = name,
		.run = run_queue,
		.arg = hook,
		.release = forget_runner,
		.shielded = true,
	};
	hook->references++;
	int r = task_group_spawn(hook->hooks->promised, &spec, &hook->runner);
	if (r < 0) {
		hook_note_failure(hook, r, &(struct error){ 0 });
		hook_drop(hook, 0, "no task could be started");
	}
}

static int check_hook(const void *handles, struct error *words)
{
	const struct hook_figures *figures = &((const struct hook *)handles)->figures;

	if (problem_is_present(&figures->failure))
		return FAIL(words, -EIO, "%s", figures->failure.cause.text);
	if (hook_describe_overflow(figures, words) > 0)
		return -ENOBUFS;
	if (figures->runs == 0)
		return FAIL(words, 0,
			    "It is listening. Only an event can show that its command works.");
	return FAIL(words, 0, "It is listening, and its command has run %" PRIu64 " time%s.",
		    figures->runs, plural((int64_t)figures->runs));
}

const struct job_type hook_job = { run_hook, .check = check_hook };
