/* Runs a group of tests in the runtime's main task, so that they can wait. */
#pragma once

#include "base/tasks.h"
#include "check.h"

enum test_clock {
	TEST_CLOCK_MONOTONIC,
	TEST_CLOCK_VIRTUAL,
};

/* Returns how many failed. Only the main task may assert: cmocka leaves a test by longjmp. */
#define run_tests_in_task(tests, clock) run_group_in_task(#tests, tests, ARRAY_SIZE(tests), clock)

int run_group_in_task(const char *name, const struct CMUnitTest *tests, size_t count,
		      enum test_clock clock);

/* Spawns a task whose handle the caller owns. */
struct task *spawn(int (*run)(void *arg), void *arg);
