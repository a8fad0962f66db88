#include "status/hooks.h"

#include <inttypes.h>

#include "base/units.h"

/* Each problem of a hook begins so. */
#define SUBJECT "Hook %s: "

/* A command that keeps failing is one problem, whatever it says each time. */
#define FAILURE_TOPIC SUBJECT HOOK_COMMAND

void hook_raise_failure(struct hook_figures *hook, int code, const struct error *cause)
{
	struct error error;

	if (text_starts_with(cause->text, HOOK_COMMAND))
		FAIL(&error, 0, SUBJECT "%s", hook->name, cause->text);
	else
		FAIL(&error, 0, FAILURE_TOPIC " could not be started: %s.", hook->name,
		     strerror(-code));
	problem_raise(&hook->failure, &error);
}

size_t hook_describe_overflow(const struct hook_figures *hook, struct error *ret)
{
	if (hook->overflow == 0)
		return 0;
	FAIL(ret, 0, SUBJECT "its queue was full", hook->name);
	size_t topic_length = strlen(ret->text);
	text_append(ret->text, sizeof(ret->text),
		    ", and it has dropped %" PRIu64
		    " event%s. Make the command quicker, or raise queue in [hook %s].",
		    hook->overflow, plural((int64_t)hook->overflow), hook->name);
	return topic_length;
}

bool hook_has_caused(const struct hook_figures *hook, const char *problem)
{
	char subject[sizeof(SUBJECT) + SECTION_NAME_MAX];

	text_format(subject, sizeof(subject), SUBJECT, hook->name);
	return text_starts_with(problem, subject);
}

int hook_list_problems(const struct hook_list *hooks, problem_fn *visit, void *arg)
{
	for (size_t i = 0; i < hooks->count; i++) {
		const struct hook_figures *hook = hooks->items[i];
		struct error words;

		FAIL(&words, 0, FAILURE_TOPIC, hook->name);
		if (problem_is_present(&hook->failure))
			TRY(visit(hook->failure.cause.text, strlen(words.text), arg));

		size_t topic_length = hook_describe_overflow(hook, &words);
		if (topic_length > 0)
			TRY(visit(words.text, topic_length, arg));
	}
	return 0;
}
