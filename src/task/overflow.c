/* Names the task whose stack overflowed, and then lets the crash take its course. */
#include <pthread.h>
#include <signal.h>
#include <stdio.h>

#include "task/internal.h"

static __thread stack_t own_stack;
static __thread stack_t previous_stack;

/* The handler is the whole process's. */
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static unsigned watching_threads;
static struct sigaction previous_action;

static void print(const char *message)
{
	fprintf(stderr, "libevtask: %s\n", message);
}

static void on_fault(int number, siginfo_t *info, void *machine)
{
	const struct task *task = runtime.current;
	bool was_sent = info->si_code <= 0;

	(void)machine;
	if (!was_sent && task && stack_guard_holds(task->context.stack, info->si_addr)) {
		runtime.options.log = runtime.options.log ?: print;
		warn("Task %s overflowed its stack of %zu KiB.", task->name, STACK_SIZE / 1024);
	}

	/* A fault repeats on return, for the core dump or the sanitizer to see as it was. */
	sigaction(number, &previous_action, NULL);
	if (was_sent)
		raise(number);
}

int overflow_watch_start(void)
{
	struct sigaction action = { .sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_ONSTACK };

	own_stack = (stack_t){ .ss_sp = stack_map(), .ss_size = STACK_SIZE };
	if (!own_stack.ss_sp)
		return -ENOMEM;
	sigaltstack(&own_stack, &previous_stack);
	pthread_mutex_lock(&mutex);
	if (watching_threads++ == 0)
		sigaction(SIGSEGV, &action, &previous_action);
	pthread_mutex_unlock(&mutex);
	return 0;
}

void overflow_watch_stop(void)
{
	if (!own_stack.ss_sp)
		return;
	pthread_mutex_lock(&mutex);
	if (--watching_threads == 0)
		sigaction(SIGSEGV, &previous_action, NULL);
	pthread_mutex_unlock(&mutex);
	sigaltstack(&previous_stack, NULL);
	stack_unmap(own_stack.ss_sp);
	own_stack.ss_sp = NULL;
}
