#include "base/problem.h"

#include "base/log.h"

/* A server's own words may hold a time or a count, and a change in those is not a new problem. */
static bool is_same(const char *old, const char *new)
{
	const char *quote = strstr(new, ERROR_QUOTE);

	return quote ? strncmp(old, new, (size_t)(quote - new) + strlen(ERROR_QUOTE)) == 0
		     : text_equal(old, new);
}

void problem_raise(struct problem *problem, const struct error *cause)
{
	log_line(is_same(problem->cause.text, cause->text) ? LEVEL_DEBUG : LEVEL_WARNING, "%s",
		 cause->text);
	problem->cause = *cause;
}

void problem_resolve(struct problem *problem, const char *format, ...)
{
	char message[256];
	va_list arguments;

	if (!problem_is_present(problem))
		return;
	problem->cause.text[0] = '\0';

	va_start(arguments, format);
	text_vformat(message, sizeof(message), format, arguments);
	va_end(arguments);
	log_info("%s", message);
}
