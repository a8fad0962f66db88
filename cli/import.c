/* camctl reads each file with the caller's rights and sends its bytes, since camd's sandbox may
 * hide the folder. camd does the rest, and knows what it has already. */
#include "import.h"

#include <ctype.h>
#include <fcntl.h>

#include "base/io.h"
#include "base/units.h"
#include "conversation.h"
#include "fields.h"
#include "output.h"
#include "progress.h"
#include "tree.h"

struct import {
	const struct invocation *invocation;
	struct connection *connection;
	struct progress progress;
	json_t *report;
	json_t **answer; /* where a refusal goes */
};

static void count(json_t *object, const char *name)
{
	json_integer_set(json_object_get(object, name), number_of(object, name) + 1);
}

static int skip(struct import *import, const char *path, const char *cause, bool is_fault)
{
	progress_end(&import->progress);
	complain("Skipped %s: %s%s", path, cause,
		 cause[0] && strchr(cause, '\0')[-1] == '.' ? "" : ".");
	if (is_fault)
		count(import->report, "failed");
	return json_array_append_new(
		       json_object_get(import->report, "skipped"),
		       json_pack("{so so}", "path", rpc_text(path), "cause", rpc_text(cause))) < 0
		       ? -ENOMEM
		       : 0;
}

static int note_result(struct import *import, const char *path, json_t *result)
{
	const char *outcome = text_of(result, "outcome");
	json_t *report = import->report;

	if (text_equal(outcome, "skipped"))
		return skip(import, path, text_of(result, "cause"), true);
	count(report, text_equal(outcome, "imported") ? "imported" : "duplicates");
	count(json_object_get(report, "dated_by"), text_of(result, "dated_by"));
	if (flag_of(result, "masked"))
		count(report, "masked");
	if (number_of(result, "max_age_ms") &&
	    json_object_set(report, "max_age_ms", json_object_get(result, "max_age_ms")) < 0)
		return -ENOMEM;
	return 0;
}

static bool has_sibling(const char *path, const char *digits, const char *ending, long number)
{
	CLEANUP(freep)
	char *sibling = text_new("%.*s%0*ld%s", (int)(digits - path), path, (int)(ending - digits),
				 number, ending);

	return sibling && access(sibling, F_OK) == 0;
}

/* camd would take the end of 2024-01-31/0042.jpg for a time of day. Only the other files can tell
 * that it is a counter: they go on to 0060, or come from a 99. Then it is cut out of the path. */
static void cut_counter(char *path)
{
	char *ending = strrchr(path, '.') ?: path;
	char *digits = ending;

	while (digits > path && isdigit((unsigned char)digits[-1]))
		digits--;
	if (ending - digits != 4 && ending - digits != 6)
		return;
	long hundreds = strtol(digits, NULL, 10) / 100 * 100;
	if (has_sibling(path, digits, ending, hundreds + 60) ||
	    has_sibling(path, digits, ending, hundreds - 1))
		memmove(digits, ending, strlen(ending) + 1);
}

static int send_file(struct import *import, const struct tree_entry *entry)
{
	CLEANUP(blob_unrefp) struct blob *file = NULL;
	CLEANUP(json_decrefp) json_t *message = NULL;
	const char *masks = option_value(import->invocation, OPTION_MASKS);
	/* A link such as latest.jpg has its date in the name that it leads to. */
	CLEANUP(freep) char *target = realpath(entry->path, NULL);

	if (entry->status.st_size > (off_t)RPC_MAX_FILE)
		return skip(import, entry->path, "it is larger than 64 MiB.", true);
	int r = file_read(AT_FDCWD, entry->path, RPC_MAX_FILE, &file);
	if (r < 0)
		return skip(import, entry->path, strerror(-r), true);
	if (target)
		cut_counter(target);

	TRY(connection_ask(
		import->connection, "import",
		json_pack("{so sI sI so}", "path", rpc_text(target ?: entry->path), "modified_ms",
			  (json_int_t)MAX(msec_from_timespec(entry->status.st_mtim), 0), "bytes",
			  (json_int_t)file->size, "masks", masks ? rpc_text(masks) : json_null()),
		&message));
	if (text_equal(text_of(message, "method"), "send")) {
		json_decref(TAKE(message));
		TRY(connection_send_bytes(import->connection, file->data, file->size));
		TRY(connection_receive(import->connection, &message));
	}
	if (json_object_get(message, "result"))
		return note_result(import, entry->path, json_object_get(message, "result"));
	*import->answer = TAKE(message);
	return REFUSED;
}

static int send_tree(struct import *import, const char *store, int64_t left)
{
	CLEANUP(tree_close) struct tree tree = { 0 };
	struct tree_entry entry;
	struct error error;
	int r;

	if (tree_open(&tree, import->invocation->operands[0], store, &error) < 0)
		return conversation_refuse(import->answer, OUTCOME_FAILED, "%s", error.text);
	while ((r = tree_next(&tree, &entry)) > 0) {
		if (connection_is_interrupted(import->connection))
			return -EINTR;
		if (entry.kind == ENTRY_OTHER) {
			count(import->report, "other_files");
			continue;
		}
		if (!import->invocation->json)
			progress_show(&import->progress, MAX(left, 0));
		left -= entry.kind == ENTRY_JPEG;
		r = entry.kind == ENTRY_JPEG
			    ? send_file(import, &entry)
			    : skip(import, entry.path, entry.cause, entry.kind == ENTRY_FAULTY);
		if (r != 0)
			return r;
	}
	if (r == 0)
		return 0;
	return conversation_refuse(import->answer, OUTCOME_FAILED, "Cannot read %s: %s.",
				   import->invocation->operands[0], strerror(-r));
}

/* Only for the progress bar, so a fault is left for send_tree() to meet. */
static int64_t count_files(const char *root, const char *store)
{
	CLEANUP(tree_close) struct tree tree = { 0 };
	struct tree_entry entry;
	int64_t total = 0;

	if (tree_open(&tree, root, store, &(struct error){ 0 }) == 0)
		while (tree_next(&tree, &entry) > 0)
			total += entry.kind == ENTRY_JPEG;
	return total;
}

static int run(struct import *import)
{
	const struct invocation *invocation = import->invocation;
	CLEANUP(json_decrefp) json_t *status = NULL;
	int64_t total = 0;
	int r = 0;

	TRY(connection_ask(import->connection, "status", json_object(), &status));
	const char *store =
		text_of(json_object_get(json_object_get(status, "result"), "store"), "directory");
	/* Counting a share on the network can take longer than camd keeps an idle client. */
	if (!invocation->json && takes_escapes(STDERR_FILENO)) {
		connection_close(import->connection);
		total = count_files(invocation->operands[0], store);
		r = conversation_resume(invocation, import->connection, import->answer);
	}
	return r ?: send_tree(import, store, total);
}

int import_converse(const struct invocation *invocation, struct connection *connection,
		    json_t *params, json_t **answer)
{
	CLEANUP(json_decrefp)
	json_t *report =
		json_pack("{si si si si s{si si si} si sn s[]}", "imported", 0, "duplicates", 0,
			  "failed", 0, "other_files", 0, "dated_by", "exif", 0, "name", 0, "file",
			  0, "masked", 0, "max_age_ms", "skipped");
	struct import import = { invocation, connection, { .verb = "files" }, report, answer };

	(void)params;
	if (!report)
		return -ENOMEM;
	int r = run(&import);
	json_int_t imported = number_of(report, "imported");
	progress_end(&import.progress);
	if (r != 0 && imported > 0)
		complain("Imported %lld picture%s so far.", imported, plural(imported));
	if (r != 0)
		return MIN(r, 0);
	*answer = json_pack("{sO}", "result", report);
	return *answer ? 0 : -ENOMEM;
}

void print_imported(json_t *result)
{
	const json_t *dated_by = json_object_get(result, "dated_by");
	json_int_t imported = number_of(result, "imported");
	json_int_t others = number_of(result, "other_files");
	size_t skipped = json_array_size(json_object_get(result, "skipped"));

	say("Imported   %lld picture%s", imported, plural(imported));
	if (imported > 0)
		say("Dated      %lld by EXIF, %lld by name, %lld by the file's time",
		    number_of(dated_by, "exif"), number_of(dated_by, "name"),
		    number_of(dated_by, "file"));
	if (number_of(result, "masked") > 0)
		say("Masked     %lld", number_of(result, "masked"));
	if (number_of(result, "duplicates") > 0)
		say("Had        %lld already", number_of(result, "duplicates"));
	if (skipped > 0)
		say("Skipped    %zu, as listed above", skipped);
	if (others > 0)
		say("Ignored    %lld file%s not named .jpg or .jpeg", others, plural(others));
	if (number_of(result, "max_age_ms") > 0)
		say("Kept       for %s from now, by max_age in [store]",
		    duration_format(number_of(result, "max_age_ms")).text);
}

enum outcome judge_imported(json_t *result)
{
	return number_of(result, "failed") > 0 ? OUTCOME_FAILED : OUTCOME_DONE;
}
