/* What the sanitizers and valgrind must be told about stacks that they did not see created. Without
 * the tool, each macro does nothing. Even idle, a request to valgrind costs as much as a switch, so
 * a stack pool notes whether valgrind is there. */
#pragma once

#include <stdbool.h>

#include "buildinfo.h"

#ifndef __has_feature
#define __has_feature(feature) 0
#endif

#if defined(__SANITIZE_ADDRESS__) || __has_feature(address_sanitizer)
#include <sanitizer/asan_interface.h>
#define asan_depart __sanitizer_start_switch_fiber
#define asan_arrive __sanitizer_finish_switch_fiber
#define asan_forget_stack __asan_unpoison_memory_region
#define HAS_ASAN true
#else
#define asan_depart(saved, stack, size) ((void)(saved), (void)(stack), (void)(size))
#define asan_arrive(saved, stack, size) ((void)(saved), (void)(stack), (void)(size))
#define asan_forget_stack(stack, size) ((void)0)
#define HAS_ASAN false
#endif

#if defined(__SANITIZE_THREAD__) || __has_feature(thread_sanitizer)
#include <sanitizer/tsan_interface.h>
#define tsan_current_fiber __tsan_get_current_fiber
#define tsan_create_fiber() __tsan_create_fiber(0)
#define tsan_destroy_fiber __tsan_destroy_fiber
#define tsan_switch_to(fiber) __tsan_switch_to_fiber(fiber, 0)
#else
#define tsan_current_fiber() NULL
#define tsan_create_fiber() NULL
#define tsan_destroy_fiber(fiber) ((void)0)
#define tsan_switch_to(fiber) ((void)0)
#endif

#ifdef HAVE_VALGRIND_VALGRIND_H
#include <valgrind/valgrind.h>
#define valgrind_is_there() RUNNING_ON_VALGRIND
#define valgrind_add_stack(stack, size) VALGRIND_STACK_REGISTER(stack, (char *)(stack) + (size))
#define valgrind_forget_stack VALGRIND_STACK_DEREGISTER
#else
#define valgrind_is_there() false
#define valgrind_add_stack(stack, size) 0
#define valgrind_forget_stack(id) ((void)0)
#endif
