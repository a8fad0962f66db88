/* A span is turned into ids first. Only those are counted, shown and deleted, whatever camd stores
 * while the user thinks it over. */
#include "delete.h"

#include <strings.h>

#include "base/blob.h"
#include "base/units.h"
#include "conversation.h"
#include "fields.h"
#include "output.h"
#include "progress.h"

#define SPAN_OPTIONS (OPTION_SINCE | OPTION_UNTIL | OPTION_SERIES | OPTION_TRIGGER)

struct tally {
	json_int_t pictures;
	json_int_t films;
	json_int_t bytes;
	json_int_t owed;
	json_int_t protected;
	json_int_t unknown;
};

struct deletion {
	const struct invocation *invocation;
	struct connection *connection;
	struct blob *ids;    /* of int64_t */
	struct phrase first; /* the times of a span's first picture and its last */
	struct phrase last;
	json_t **answer; /* where a refusal goes */
};

int delete_check(const struct invocation *invocation, struct error *error)
{
	bool has_span = invocation->options & SPAN_OPTIONS;

	if (has_span == (invocation->operand_count > 0))
		return FAIL(
			error, -EINVAL,
			"delete needs either ids, or some of --since, --until, --series and --trigger.");
	for (size_t i = 0; i < invocation->operand_count; i++)
		if (whole_number_of(invocation->operands[i]) <= 0)
			return FAIL(error, -EINVAL, "\"%.64s\" is not a picture's number.",
				    invocation->operands[i]);
	return 0;
}

/* Takes over `params`. The caller owns *result, which after a refusal is the error's data. */
static int ask(struct deletion *deletion, const char *method, json_t *params, json_t **result)
{
	CLEANUP(json_decrefp) json_t *answer = NULL;

	TRY(connection_ask(deletion->connection, method, params, &answer));
	json_t *error = json_object_get(answer, "error");
	*result = json_incref(error ? json_object_get(error, "data")
				    : json_object_get(answer, "result"));
	if (!error)
		return 0;
	*deletion->answer = TAKE(answer);
	return REFUSED;
}

static int compare_ids(const void *a, const void *b)
{
	return (*(const int64_t *)a > *(const int64_t *)b) -
	       (*(const int64_t *)a < *(const int64_t *)b);
}

static int add_id(struct deletion *deletion, int64_t id)
{
	return blob_append(deletion->ids, &id, sizeof(id));
}

static int add_page(struct deletion *deletion, const json_t *pictures)
{
	json_t *picture;
	size_t i;

	json_array_foreach (pictures, i, picture) {
		struct phrase time = time_of(picture, "time");

		if (deletion->ids->size == 0 || strcmp(time.text, deletion->first.text) < 0)
			deletion->first = time;
		if (strcmp(time.text, deletion->last.text) > 0)
			deletion->last = time;
		TRY(add_id(deletion, number_of(picture, "id")));
	}
	return 0;
}

static int list_span(struct deletion *deletion, json_t *params)
{
	for (json_int_t after = 0, after_time = 0;;) {
		CLEANUP(json_decrefp) json_t *page = NULL;
		CLEANUP(json_decrefp)
		json_t *request = json_pack("{sb sI sI}", "by_time", true, "after", after,
					    "after_time", after_time);

		if (json_object_update(request, params) < 0)
			return -ENOMEM;
		int r = ask(deletion, "list", TAKE(request), &page)
				?: add_page(deletion, json_object_get(page, "pictures"));
		after = number_of(page, "next");
		after_time = number_of(page, "next_time");
		if (r != 0 || after == 0)
			return r;
	}
}

/* Leaves each id once, in their order. */
static int gather_ids(struct deletion *deletion, json_t *params)
{
	const struct invocation *invocation = deletion->invocation;
	size_t kept = 0;

	for (size_t i = 0; i < invocation->operand_count; i++)
		TRY(add_id(deletion, whole_number_of(invocation->operands[i])));
	int r = invocation->operand_count > 0 ? 0 : list_span(deletion, params);

	int64_t *ids = (void *)deletion->ids->data;
	size_t count = deletion->ids->size / sizeof(*ids);
	qsort(ids, count, sizeof(*ids), compare_ids);
	for (size_t i = 0; i < count; i++)
		if (kept == 0 || ids[i] != ids[kept - 1])
			ids[kept++] = ids[i];
	deletion->ids->size = kept * sizeof(*ids);
	return r;
}

static json_t *view_ids(const int64_t *ids, size_t count)
{
	CLEANUP(json_decrefp) json_t *array = json_array();

	for (size_t i = 0; i < count; i++)
		if (json_array_append_new(array, json_integer(ids[i])) < 0)
			return NULL;
	return TAKE(array);
}

static int send_ids(struct deletion *deletion, bool is_dry_run, struct tally *tally)
{
	const int64_t *ids = (const void *)deletion->ids->data;
	size_t count = deletion->ids->size / sizeof(*ids);
	bool is_forced = deletion->invocation->options & OPTION_FORCE;
	CLEANUP(progress_end) struct progress progress = { .verb = "deleted" };
	int r = 0;

	for (size_t done = 0; done < count && r == 0; done += RPC_MAX_IDS) {
		CLEANUP(json_decrefp) json_t *result = NULL;

		if (!is_dry_run && !deletion->invocation->json)
			progress_show(&progress, (int64_t)(count - done));
		r = ask(deletion, "delete",
			json_pack("{so sb sb}", "ids",
				  view_ids(ids + done, MIN(count - done, RPC_MAX_IDS)), "force",
				  is_forced, "dry_run", is_dry_run),
			&result);
		tally->pictures += number_of(result, "pictures");
		tally->films += number_of(result, "films");
		tally->bytes += number_of(result, "bytes");
		tally->owed += number_of(result, "owed");
		tally->protected += number_of(result, "protected");
		tally->unknown = tally->unknown ?: number_of(result, "unknown");
	}
	return r;
}

static struct phrase describe(const struct deletion *deletion, const struct tally *tally)
{
	struct phrase words;

	text_format(words.text, sizeof(words.text), "%s, %s",
		    amount_format(tally->pictures, tally->films).text,
		    size_format((uint64_t)tally->bytes).text);
	if (deletion->first.text[0])
		text_append(words.text, sizeof(words.text), ", from %s to %s", deletion->first.text,
			    deletion->last.text);
	if (tally->owed > 0)
		text_append(words.text, sizeof(words.text),
			    ", of which %lld %s still owed to an uplink", tally->owed,
			    tally->owed == 1 ? "is" : "are");
	return words;
}

static int ask_user(struct deletion *deletion, const char *words)
{
	char reply[16] = "";

	connection_close(deletion->connection);
	fprintf(stderr, "Delete %s? [y/N] ", words);
	if (!fgets(reply, sizeof(reply), stdin) ||
	    (strcasecmp(reply, "y\n") != 0 && strcasecmp(reply, "yes\n") != 0))
		return conversation_refuse(deletion->answer, OUTCOME_CANCELLED,
					   "Nothing was deleted.");
	return conversation_resume(deletion->invocation, deletion->connection, deletion->answer);
}

static int confirm(struct deletion *deletion, const struct tally *tally)
{
	const struct invocation *invocation = deletion->invocation;
	struct phrase words = describe(deletion, tally);

	if (tally->unknown && invocation->operand_count > 0)
		return conversation_refuse(deletion->answer, OUTCOME_FAILED,
					   "The store has no picture %lld, so nothing was deleted.",
					   tally->unknown);
	if (tally->owed > 0 && !(invocation->options & OPTION_FORCE))
		return conversation_refuse(
			deletion->answer, OUTCOME_FAILED,
			"That is %s. Nothing was deleted. Run camctl flush first, or add --force.",
			words.text);
	if (tally->pictures + tally->films == 0 || invocation->options & OPTION_YES)
		return 0;
	if (!isatty(STDIN_FILENO))
		return conversation_refuse(
			deletion->answer, OUTCOME_FAILED,
			"That is %s. With no terminal to ask on, add --yes to delete them.",
			words.text);
	return ask_user(deletion, words.text);
}

int delete_converse(const struct invocation *invocation, struct connection *connection,
		    json_t *params, json_t **answer)
{
	CLEANUP(blob_unrefp) struct blob *ids = blob_new(0);
	struct deletion deletion = { invocation, connection, ids, .answer = answer };
	struct tally shown = { 0 };
	struct tally done = { 0 };

	if (!ids)
		return -ENOMEM;
	int r = gather_ids(&deletion, params)
			?: send_ids(&deletion, true, &shown)
			?: confirm(&deletion, &shown) ?: send_ids(&deletion, false, &done);
	if (r != 0 && done.pictures > 0)
		complain("Deleted %lld of %lld pictures.", done.pictures, shown.pictures);
	if (r != 0)
		return MIN(r, 0);
	*answer = json_pack("{s{sI sI sI sI}}", "result", "deleted", done.pictures, "films",
			    done.films, "bytes", done.bytes, "protected", done.protected);
	return *answer ? 0 : -ENOMEM;
}

void print_deleted(json_t *result)
{
	json_int_t count = number_of(result, "deleted");
	json_int_t protected = number_of(result, "protected");

	say("Deleted %s, %s.", amount_format(count, number_of(result, "films")).text,
	    size_format((uint64_t)number_of(result, "bytes")).text);
	if (protected > 0)
		complain(
			"camd may not delete the file%s of %lld more. Check the store's permissions.",
			plural(protected), protected);
}

enum outcome judge_deleted(json_t *result)
{
	return number_of(result, "protected") > 0 ? OUTCOME_FAILED : OUTCOME_DONE;
}
