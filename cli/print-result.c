/* The results that take a line or two. */
#include "base/units.h"
#include "fields.h"
#include "output.h"
#include "print.h"

void print_picture(json_t *result)
{
	say("%s", text_of(result, "path"));
}

void print_outcome(json_t *result)
{
	struct phrase delivered = list_of(result, "delivered");
	struct phrase pending = list_of(result, "pending");
	json_t *cause;
	size_t i;

	if (!json_object_get(result, "path")) {
		say("%s", text_of(result, "task"));
		return;
	}
	say("Task       %s", text_of(result, "task"));
	say("Stored     %s", text_of(result, "path"));
	if (delivered.text[0])
		say("Delivered  %s", delivered.text);
	if (pending.text[0])
		say("Pending    %s", pending.text);
	json_array_foreach (json_object_get(result, "causes"), i, cause)
		say("           %s", json_string_value(cause) ?: "");
}

void print_cancelled(json_t *result)
{
	say("Cancelled %s.", list_of(result, "cancelled").text);
}

void print_started(json_t *result)
{
	say("Started %s.", list_of(result, "started").text);
}

void print_flushed(json_t *result)
{
	(void)result;
	say("Nothing is pending.");
}

void print_queued(json_t *result)
{
	json_int_t count = number_of(result, "queued");

	say("Queued %lld picture%s for %s.", count, plural(count), text_of(result, "uplink"));
}

void print_forgotten(json_t *result)
{
	json_int_t count = number_of(result, "forgotten");

	say("Dropped the debt of %lld picture%s to %s.", count, plural(count),
	    text_of(result, "uplink"));
}

void print_reloaded(json_t *result)
{
	struct phrase changed = list_of(result, "changed");
	json_t *line;
	size_t i;

	complain_of_each(json_object_get(result, "warnings"));
	if (changed.text[0])
		say("Reloaded, with changes to %s.", changed.text);
	else
		say("Reloaded. Nothing has changed.");
	json_array_foreach (json_object_get(result, "retention"), i, line)
		say("%s", json_string_value(line) ?: "");
}

void print_ending(json_t *result)
{
	struct phrase cut = list_of(result, "cut");

	if (!cut.text[0])
		say("camd has stopped.");
	else
		say("camd has stopped, and cut %s short. %s", cut.text,
		    flag_of(result, "picture_lost") ? "A picture was not stored."
						    : "What is not delivered stays owed.");
}
