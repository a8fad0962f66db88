#include "audit.h"

#include <inttypes.h>

#include "../unit/support/bare-disk.h"
#include "image/strip.h"
#include "run.h"
#include "server.h"
#include "verdict.h"

/* The sets have bit N for the picture ids[N]. */
static struct promises {
	int64_t ids[64];
	uint64_t accepted; /* as commits */
	uint64_t stored;
	uint64_t imported;
	bool archived_may_go;
	uint64_t excused;   /* from being owed to "web" */
	char disowned[256]; /* the notes of snaps that were said to have stored nothing */
} promises;

static uint64_t bit(int64_t id)
{
	for (size_t i = 0; id > 0 && i < ARRAY_SIZE(promises.ids); i++) {
		if (promises.ids[i] == 0)
			promises.ids[i] = id;
		if (promises.ids[i] == id)
			return (uint64_t)1 << i;
	}
	REQUIRE(id == 0, "picture %" PRId64 " is more than the audit can count", id);
	return 0;
}

static uint64_t answered(enum route route, int status)
{
	uint64_t set = 0;

	for (const struct receipt *receipt = server_receipts(); receipt->id; receipt++)
		if (receipt->route == route && receipt->status == status)
			set |= bit(receipt->id);
	return set;
}

static void require_within(uint64_t some, uint64_t all, const char *complaint)
{
	if (some & ~all)
		violation("picture %" PRId64 " %s", promises.ids[__builtin_ctzll(some & ~all)],
			  complaint);
}

static const char *text_in(json_t *object, const char *key)
{
	return json_string_value(json_object_get(object, key)) ?: "";
}

void audit_reset(bool archived_may_go)
{
	promises = (struct promises){ .archived_may_go = archived_may_go };
}

void audit_excuse_web(void)
{
	promises.excused = promises.stored;
}

void audit_stored(int64_t id)
{
	promises.stored |= bit(id);
}

struct question audit_question(const char *request)
{
	CLEANUP(json_decrefp) json_t *message = json_loads(request, 0, NULL);
	struct question question = {
		.is_flush = text_equal(text_in(message, "method"), "flush"),
		.stored_before = promises.stored,
	};

	text_copy(question.note, sizeof(question.note),
		  text_in(json_object_get(message, "params"), "note"));
	return question;
}

static void note_commit(json_t *object)
{
	const char *task = text_in(object, "task");

	if (text_starts_with(task, "commit:"))
		promises.accepted |= bit(strtoll(strchr(task, ':') + 1, NULL, 10));
}

static void note_result(const struct question *question, json_t *result)
{
	json_t *id = json_object_get(result, "film") ? NULL : json_object_get(result, "id");
	uint64_t picture = bit(json_integer_value(id));
	json_t *uplink;
	size_t i;

	promises.stored |= picture;
	if (picture && question->note[0])
		REQUIRE(text_equal(text_in(result, "note"), question->note),
			"the note has changed");
	promises.imported |=
		bit(json_integer_value(json_object_get(json_object_get(result, "picture"), "id")));
	json_array_foreach (json_object_get(result, "delivered"), i, uplink) {
		const char *name = json_string_value(uplink);

		if (text_equal(name, "aside"))
			continue;
		REQUIRE(text_equal(name, "nas") || text_equal(name, "web"), "no such uplink");
		require_within(picture,
			       answered(name[0] == 'n' ? ROUTE_NAS : ROUTE_WEB, SERVER_WELL),
			       "is said to be delivered, but is not");
	}
	if (question->is_flush)
		require_within(question->stored_before, answered(ROUTE_NAS, SERVER_WELL),
			       "has not been delivered by a flush that succeeded");
}

void audit_answer(const struct question *question, json_t *answer)
{
	json_t *result = json_object_get(answer, "result");
	json_t *error = json_object_get(answer, "error");

	note_commit(result);
	note_commit(json_object_get(answer, "params"));
	note_commit(json_object_get(error, "data"));
	if (result)
		note_result(question, result);
	if (question->note[0] && strstr(text_in(error, "message"), "No picture was stored"))
		text_append(promises.disowned, sizeof(promises.disowned), "[%s]", question->note);
}

bool audit_archive_has_all(void)
{
	return !(promises.stored & ~(answered(ROUTE_NAS, SERVER_WELL) | answered(ROUTE_NAS, 413)));
}

static void refuse_temporary(const char *path, void *arg)
{
	(void)arg;
	REQUIRE(text_equal(strrchr(path, '.') ?: "", ".jpg"), "%s was left behind", path);
}

static void refuse_draft(const char *path, void *arg)
{
	(void)arg;
	REQUIRE(strstr(path, ".mp4"), "%s was left behind", path);
}

void audit_no_temporary_files(void)
{
	scratch_walk(RUN_STORE "/films", refuse_draft, NULL);
	scratch_walk(RUN_STORE "/pictures", refuse_temporary, NULL);
}

/* Returns whether the file is there. */
static bool check_file(int64_t id, const char *path, int64_t bytes)
{
	CLEANUP(image_clear) struct image image = { 0 };
	struct error error;
	char file[256];

	text_format(file, sizeof(file), RUN_STORE "/%s", path);
	if (!scratch_exists(file)) {
		/* A deletion that is cut off leaves the row for the next one. */
		REQUIRE(promises.archived_may_go && server_answered(ROUTE_NAS, id, SERVER_WELL),
			"%s is in the index, but not there", path);
		return false;
	}

	CLEANUP(blob_unrefp) struct blob *jpeg = scratch_read(file);
	REQUIRE((int64_t)jpeg->size == bytes, "%s is not of its recorded size", path);
	REQUIRE(image_accept(jpeg->data, jpeg->size, &image, &error) == 0, "%s is damaged", path);
	CLEANUP(blob_unrefp) struct blob *stripped = NULL;
	assert_ok(image_strip(jpeg, &stripped, &error));
	for (const struct receipt *receipt = server_receipts(); receipt->id; receipt++) {
		const struct blob *due = receipt->route == ROUTE_WEB ? stripped : jpeg;

		REQUIRE(receipt->id != id || receipt->hash == hash_bytes(due->data, due->size),
			"the server got other bytes than those of %s", path);
	}
	return true;
}

/* Returns the set of pictures in the index. */
static uint64_t check_pictures(struct sql *index)
{
	CLEANUP(sqlite3_resetp) sqlite3_stmt *row = NULL;
	uint64_t present = 0;

	int r = sql_query(index, &row, "SELECT id, path, bytes, '[' || note || ']' FROM pictures",
			  NULL);
	for (; r > 0; r = sql_next(index, row)) {
		int64_t id = sqlite3_column_int64(row, 0);

		if (check_file(id, (const char *)sqlite3_column_text(row, 1),
			       sqlite3_column_int64(row, 2)))
			present |= bit(id);
		REQUIRE(!strstr(promises.disowned, (const char *)sqlite3_column_text(row, 3)),
			"picture %" PRId64 " is there, although its client was told otherwise", id);
	}
	assert_ok(r);
	return present;
}

static int64_t number(struct sql *index, const char *query, const struct sql_value *values)
{
	CLEANUP(sqlite3_resetp) sqlite3_stmt *row = NULL;

	assert_ok(sql_query(index, &row, query, values));
	return sqlite3_column_int64(row, 0);
}

static uint64_t owed_to(struct sql *index, const char *uplink)
{
	CLEANUP(sqlite3_resetp) sqlite3_stmt *row = NULL;
	uint64_t owed = 0;

	int r = sql_query(index, &row,
			  "SELECT picture FROM debts JOIN uplinks ON uplink = id WHERE name = ?",
			  VALUES(sql_text(uplink)));
	for (; r > 0; r = sql_next(index, row))
		owed |= bit(sqlite3_column_int64(row, 0));
	assert_ok(r);
	return owed;
}

static uint64_t imported(struct sql *index)
{
	CLEANUP(sqlite3_resetp) sqlite3_stmt *row = NULL;
	uint64_t set = 0;

	int r = sql_query(index, &row, "SELECT id FROM pictures WHERE cause = 'import'", NULL);
	for (; r > 0; r = sql_next(index, row))
		set |= bit(sqlite3_column_int64(row, 0));
	assert_ok(r);
	return set;
}

static void check_counts(struct sql *index)
{
	REQUIRE(number(index,
		       "SELECT (pictures, bytes) = (SELECT count(*), total(bytes) FROM pictures)"
		       " FROM totals",
		       NULL),
		"the totals are wrong");
	REQUIRE(!number(index,
			"SELECT count(*) FROM uplinks WHERE (pending, rejected) != (SELECT"
			" total(NOT rejected), total(rejected) FROM debts WHERE uplink = uplinks.id)",
			NULL),
		"an uplink's counts are wrong");
}

void audit_store(bool commits_may_be_lost)
{
	static const struct uplink_account uplink_accounts[] = {
		{ .name = "nas" },
		{ .name = "web", .wants_latest_only = true },
	};
	CLEANUP(bare_close) struct bare_disk bare = { 0 };
	struct sql *index = &bare.disk.index;

	if (bare_open(&bare, RUN_STORE, uplink_accounts, 2) < 0) {
		violation("the store does not open again: %s", bare.error.text);
		return;
	}

	uint64_t present = check_pictures(index);
	uint64_t newest = bit(bare.report.ledger.newest.id);
	uint64_t at_nas = answered(ROUTE_NAS, SERVER_WELL);
	uint64_t at_web = answered(ROUTE_WEB, SERVER_WELL);
	uint64_t safe = present | (promises.archived_may_go ? at_nas : 0);

	REQUIRE(scratch_walk(RUN_STORE "/pictures", NULL, NULL) ==
			(unsigned)__builtin_popcountll(present),
		"there are files that the index does not know");
	check_counts(index);
	require_within(promises.stored, safe, "was said to be stored, but is not there");
	require_within(promises.imported, present, "was said to be imported, but is not there");
	require_within(imported(index), ~(at_nas | at_web | newest),
		       "is an import, yet was sent or is the newest");
	if (!commits_may_be_lost)
		require_within(promises.accepted, safe, "was committed, but is not there");
	require_within(at_nas, safe, "was sent to the archive, but is not in the store");
	require_within(present & ~imported(index), at_nas | owed_to(index, "nas"),
		       "is neither at the archive nor owed to it");
	require_within(newest, at_web | promises.excused | owed_to(index, "web"),
		       "is the latest, but is neither delivered nor owed");
}
