/* What the runtime's tests share. A test runs as the main task and casts actors as the others.
 * They tell what happens to them, the runtime's log lines join in, and the test checks the story.
 */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include <evtask.h>

#include "base/cleanup.h"
#include "base/macros.h"

/* Entries of a cmocka table. A task test is a `void test(void)`, and leaves no task running. */
#define TASK_TEST(test) ((struct CMUnitTest){ #test, play_virtual, stage_set, stage_clear, test })
#define REAL_TIME_TEST(test) ((struct CMUnitTest){ #test, play_real, stage_set, stage_clear, test })
/* This one calls task_run() itself. */
#define RUNTIME_TEST(test) ((struct CMUnitTest){ #test, play_bare, stage_set, stage_clear, test })

void play_virtual(void **test);
void play_real(void **test);
void play_bare(void **test);
int stage_set(void **state);
int stage_clear(void **state);

#define assert_ok(result) assert_result(result, 0)
#define assert_result(result, expected) \
	assert_string_equal(result_name(result).text, result_name(expected).text)
#define assert_time(ms) assert_int_equal(task_now_ns(), (ms)*INT64_C(1000000))
#define assert_state(task, expected) \
	assert_string_equal(tasks_state_name(task_inspect(task).state), expected)

/* Checks what was told since the last check. Events are joined by ", ". */
#define assert_story(expected) assert_string_equal(story_take(), expected)

struct result_name {
	char text[64];
};

struct result_name result_name(int result);
void tell(const char *format, ...) PRINTF_LIKE(1, 2);
void tell_warning(const char *message);
const char *story_take(void);
int64_t story_last_told_at(void);

/* The stage keeps these handles until the test is over. */
struct task *keep(struct task *task);
struct task *spawn(const char *name, int (*run)(void *arg), void *arg);
struct task *spawn_as(const struct task_spec *spec);

/* Lets time pass for the other tasks. */
void pass_ms(int64_t duration);

/* Cancels a task from a timer, which fires after those that were started before it. */
void cancel_after(int64_t delay, struct task *task);

/* In Python:
 *
 *	try:
 *		await sleep(work)	# tells "NAME done" or "NAME cancelled"
 *		return result
 *	finally:
 *		await sleep(cleanup)	# tells "NAME cleaned up" or "NAME cut short"
 *		raise cleanup_error
 */
struct actor {
	const char *name;
	int64_t work;
	int result;
	int64_t cleanup; /* 0 for none */
	int cleanup_error;
	unsigned refusals; /* how often it tells "NAME refuses" and begins its work again */
};

/* Plays the part in the calling task, in a new one, or as the body of one. */
MUST_CHECK int act(struct actor *actor);
struct task *cast(struct actor *actor);
int acting(void *actor);

/* Bodies for tasks that wait for the task in `arg`. */
int joining(void *task);
int shielding(void *task);
int watching(void *task);

/* A body that gathers two tasks, given as an array. */
int gathering_two(void *tasks);
