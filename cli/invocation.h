/* What one run of camctl was asked to do. */
#pragma once

#include "base/clock.h"
#include "commands.h"
#include "locate.h"

struct invocation {
	const struct command *command;
	struct target target;
	bool json;
	msec_t timeout;
	unsigned options;	/* of enum command_option */
	const char *values[32]; /* of those options, each at the number of its bit */
	char **operands;
	size_t operand_count;
};

/* `value` is NULL for an option that takes none. */
static inline void invocation_add_option(struct invocation *invocation, enum command_option option,
					 const char *value)
{
	invocation->options |= option;
	invocation->values[__builtin_ctz(option)] = value;
}

/* NULL if the option was not given, or takes no value. */
static inline const char *option_value(const struct invocation *invocation,
				       enum command_option option)
{
	return invocation->values[__builtin_ctz(option)];
}

/* Asks camd, and prints what came of it. */
enum outcome invocation_run(const struct invocation *invocation);
