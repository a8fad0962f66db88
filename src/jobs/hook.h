/* The jobs "hook:NAME": a command for each event. */
#pragma once

#include "status/events.h"

#define HOOKS_MAX 8

struct hook_settings {
	char name[SECTION_NAME_MAX + 1];
};
