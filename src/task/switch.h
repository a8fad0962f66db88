/* The processor's part of a context switch. Configure chooses the file that implements it. */
#pragma once

#include "task/common.h"

/* Prepares a stack, and returns the position at which `entry` starts. `entry` must not return. */
void *switch_prepare(void *stack, size_t size, void (*entry)(void)) INTERNAL(switch_prepare);

/* Puts the present position in *from, and continues at `to`. */
void switch_jump(void **from, void *to) INTERNAL(switch_jump);
