/* The files in which camd and logind keep their state. What camd takes from one of its own, it
 * writes back unchanged. */
#include <fcntl.h>

#include "base/io.h"
#include "budget/count-file.h"
#include "parsers.h"
#include "power/board.h"
#include "power/notes.h"
#include "store/files/checkpoint.h"

static void require_content(const char *name, const char *text)
{
	CLEANUP(blob_unrefp) struct blob *file = NULL;

	REQUIRE(file_read(AT_FDCWD, name, strlen(text), &file) == 0);
	REQUIRE(text_equal((const char *)file->data, text));
}

void parse_checkpoint(char *text, size_t size)
{
	struct checkpoint checkpoint;
	struct checkpoint saved = { .highest_id = INT64_MAX };

	scratch_put("checkpoint", text, size);
	int r = checkpoint_read(AT_FDCWD, &checkpoint);
	REQUIRE(r >= 0);
	if (r == 0)
		return;
	REQUIRE(unlink("checkpoint") == 0 && checkpoint_write(AT_FDCWD, &checkpoint, &saved) == 0);
	require_content("checkpoint", text);
}

/* Whatever time the count has, a period lies around it. */
void parse_count(char *text, size_t size)
{
	const struct budget_settings settings = { { 1000000, PER_MONTH }, .reset_day = 31 };
	struct count count;

	scratch_put(COUNT_FILE, text, size);
	int r = count_file_read(".", &count);
	REQUIRE(r == 0 || r == -EBADMSG);
	if (r < 0 || size == 0)
		return;
	REQUIRE(unlink(COUNT_FILE) == 0 && count_file_write(".", &count, false) == 0);
	require_content(COUNT_FILE, text);

	msec_t now = MAX(count.at, 1798199463042);
	struct pace pace = pace_around(&settings, now);
	REQUIRE(pace.since <= now && now < pace.until);
	count_advance(&count, &pace, now);
	REQUIRE(count.used >= 0);
}

void parse_login(char *text, size_t size)
{
	struct board board;

	scratch_put("run/systemd/sessions/1", text, size);
	scratch_put("run/systemd/inhibit/1", text, size);
	board_survey(".", &board);
	REQUIRE(is_sanitized(board.hold));
}

void parse_notes(char *text, size_t size)
{
	struct notes notes;
	struct notes again;
	struct error cause;

	scratch_put("wake", "", 0);
	scratch_put("refusal", text, size);
	REQUIRE(notes_take_refusal(&cause) && is_sanitized(cause.text));

	scratch_put("sleep", text, size);
	if (!notes_read(&notes))
		return;
	REQUIRE(notes_write(&notes, NOTES_FOR_BOOT) == 0 && notes_read(&again));
	REQUIRE(memcmp(&notes.waking, &again.waking, sizeof(notes.waking)) == 0);
	REQUIRE(text_equal(notes.alarm_command, again.alarm_command));
}
