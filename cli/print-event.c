#include "fields.h"
#include "output.h"
#include "print.h"

/* {NAME} stands for that field of the event. */
static const struct wording {
	const char *event;
	enum tone tone;
	const char *text;
} wordings[] = {
	{ "watching", TONE_PLAIN, "until Ctrl-C, or until camd stops" },
	{ "stored", TONE_GOOD, "picture {id} ({trigger}) as {path}" },
	{ "failed", TONE_BAD, "picture {id}: {cause}" },
	{ "delivered", TONE_GOOD, "picture {id} to {uplink}" },
	{ "problem", TONE_BAD, "{problem}" },
	{ "resolved", TONE_GOOD, "no longer so: {problem}" },
	{ "task", TONE_PLAIN, "{task} is {state}" },
	{ "button", TONE_PLAIN, "{gesture}" },
	{ "profile", TONE_PLAIN, "now {profile}" },
	{ "reloaded", TONE_PLAIN, "the configuration" },
	{ "stopping", TONE_PLAIN, "{reason}" },
	{ "gap", TONE_BAD, "events that were not read in time: {missed}" },
	{ NULL, TONE_PLAIN, "" }, /* for an event of a later camd */
};

static void add_field(struct phrase *phrase, const json_t *value)
{
	if (json_is_integer(value))
		text_append(phrase->text, sizeof(phrase->text), "%lld", json_integer_value(value));
	else
		text_append(phrase->text, sizeof(phrase->text), "%s",
			    json_string_value(value) ?: "");
}

static struct phrase fill_in(const char *text, const json_t *event)
{
	struct phrase phrase = { "" };

	while (*text) {
		size_t length = strcspn(text, "{}");

		if (text[length] == '}')
			add_field(&phrase, json_object_getn(event, text, length));
		else
			text_append(phrase.text, sizeof(phrase.text), "%.*s", (int)length, text);
		text += length + (text[length] != '\0');
	}
	return phrase;
}

void print_event(json_t *event)
{
	const char *name = text_of(event, "event");
	const struct wording *wording = wordings;

	while (wording->event && !text_equal(wording->event, name))
		wording++;
	begin_line(TONE_PLAIN, "%s  ", time_of(event, "time").text);
	begin_line(wording->tone, "%-9s", name);
	say("  %s", fill_in(wording->text, event).text);
}
