/* The keys of [hook NAME], and the checks between them. */
#include "config/keys.h"
#include "config/loader.h"

#define HOOK(member) FIELD(struct hook_settings, member)

static int unknown_event(const char *word, struct error *error)
{
	struct suggestion suggestion = { .typed = word };

	for (enum event_kind kind = 0; kind < EVENT_KINDS; kind++)
		suggestion_offer(&suggestion, event_name(kind));
	if (suggestion.best)
		return FAIL(error, -EINVAL, "there is no event \"%s\"; did you mean \"%s\"?", word,
			    suggestion.best);

	FAIL(error, 0, "there is no event \"%s\"; it must be all, or some of %s", word,
	     event_name(0));
	for (enum event_kind kind = 1; kind < EVENT_KINDS; kind++)
		text_append(error->text, sizeof(error->text), "%s%s",
			    kind + 1 < EVENT_KINDS ? ", " : " and ", event_name(kind));
	return -EINVAL;
}

static int add_event(const char *word, unsigned *kinds, struct error *error)
{
	bool is_known = names_match(word, "and") || names_match(word, "or");

	for (enum event_kind kind = 0; kind < EVENT_KINDS; kind++)
		if (names_match(word, event_name(kind)) || names_match(word, "all")) {
			*kinds |= EVENT_BIT(kind);
			is_known = true;
		}
	return is_known ? 0 : unknown_event(word, error);
}

static int parse_events(const struct value *value, void *field, struct error *error)
{
	const char *rest = value->text;
	unsigned kinds = 0;

	while (*(rest += strspn(rest, LIST_SEPARATORS))) {
		char word[65];

		text_copy(word, sizeof(word), rest);
		word[strcspn(word, LIST_SEPARATORS)] = '\0';
		TRY(add_event(word, &kinds, error));
		rest += strcspn(rest, LIST_SEPARATORS);
	}
	*(unsigned *)field = kinds;
	return 0;
}

static const struct value_kind value_events = { .parse = parse_events };

const struct key hook_keys[] = {
	{ "hook", "on", &value_events, "", HOOK(on) },
	{ "hook", "command", &value_command, HOOK(command), .max = COMMAND_MAX },
	{ "hook", "timeout", &value_duration, "30s", HOOK(timeout), .min = 1, .max = DAY },
	{ "hook", "queue", &value_integer, "1000", HOOK(queue), .min = 1, .max = 10000 },
	{ 0 },
};

void loader_check_hooks(struct loader *loader)
{
	for (size_t i = 0; i < loader->config->hook_count; i++) {
		const struct hook_settings *hook = &loader->config->hooks[i];

		loader_point_at(loader, hook->name);
		if (!hook->on)
			loader_mistake(
				loader,
				"[hook %s] has no events; add them, as in: on = stored, problem",
				hook->name);
		if (!hook->command)
			loader_mistake(loader, "[hook %s] has nothing to run; add command = ...",
				       hook->name);
	}
}
