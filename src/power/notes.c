#include "power/notes.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>

#include "base/io.h"
#include "base/path.h"

/* The notes are this word, the numbers of struct waking, a line break, and the command. */
#define FORMAT "camd-sleep-1"
#define NUMBER_COUNT (sizeof(struct waking) / sizeof(int64_t))
#define NUMBER_MAX ((int64_t)1 << 50)
#define NOTES_SIZE (sizeof(FORMAT) + NUMBER_COUNT * 21 + 1 + ALARM_COMMAND_MAX)

/* A run that lasts longer has had its chance to put the board to sleep. */
#define SHORT_RUN (10 * MINUTE)

static const char *folder_for(enum notes_for purpose)
{
	return getenv(purpose == NOTES_FOR_BOOT ? "STATE_DIRECTORY" : "RUNTIME_DIRECTORY") ?: "";
}

bool notes_have_place(void)
{
	return folder_for(NOTES_FOR_BOOT)[0] == '/' && folder_for(NOTES_FOR_RESTART)[0] == '/';
}

/* A unit with several folders of a kind has colons between them. */
static int open_folder(enum notes_for purpose)
{
	const char *list = folder_for(purpose);
	char first[PATH_MAX];

	text_format(first, sizeof(first), "%.*s", (int)strcspn(list, ":"), list);
	int fd = open(first, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	return fd < 0 ? last_error() : fd;
}

static bool parse(char *text, struct notes *ret)
{
	int64_t numbers[NUMBER_COUNT];

	if (!text_starts_with(text, FORMAT))
		return false;
	text += strlen(FORMAT);
	for (size_t i = 0; i < NUMBER_COUNT; i++) {
		if (*text != ' ')
			return false;
		numbers[i] = strtoll(text, &text, 10);
		if (numbers[i] < 0 || numbers[i] > NUMBER_MAX)
			return false;
	}
	if (*text != '\n')
		return false;
	memcpy(&ret->waking, numbers, sizeof(numbers));
	text_copy(ret->alarm_command, sizeof(ret->alarm_command), text + 1);
	return true;
}

static bool read_for(enum notes_for purpose, struct notes *ret)
{
	CLEANUP(closep) int folder = open_folder(purpose);
	CLEANUP(blob_unrefp) struct blob *file = NULL;

	return folder >= 0 && file_read(folder, "sleep", NOTES_SIZE, &file) >= 0 &&
	       parse((char *)file->data, ret);
}

bool notes_read(struct notes *ret)
{
	*ret = (struct notes){ 0 };
	return read_for(NOTES_FOR_RESTART, ret) || read_for(NOTES_FOR_BOOT, ret);
}

/* A power cut leaves the old file or the new. */
static int replace(enum notes_for purpose, const char *name, const char *text)
{
	CLEANUP(closep) int folder = open_folder(purpose);
	char temporary[32];

	TRY(folder);
	text_format(temporary, sizeof(temporary), ".%s.new", name);
	TRY(file_write_synced(folder, temporary, text, strlen(text), NULL));
	return renameat(folder, temporary, folder, name) < 0 ? last_error()
							     : directory_sync(folder, ".");
}

int notes_write(const struct notes *notes, enum notes_for purpose)
{
	int64_t numbers[NUMBER_COUNT];
	char text[NOTES_SIZE] = FORMAT;

	memcpy(numbers, &notes->waking, sizeof(numbers));
	for (size_t i = 0; i < NUMBER_COUNT; i++)
		text_append(text, sizeof(text), " %" PRId64, numbers[i]);
	text_append(text, sizeof(text), "\n%s", notes->alarm_command);
	return replace(purpose, "sleep", text);
}

static void remove_file(enum notes_for purpose, const char *name)
{
	CLEANUP(closep) int folder = open_folder(purpose);

	if (folder >= 0)
		unlinkat(folder, name, 0);
}

void notes_remove(void)
{
	remove_file(NOTES_FOR_RESTART, "sleep");
	remove_file(NOTES_FOR_BOOT, "sleep");
}

/* The file has the number of crashes, and the uptime at which the last run began. */
int64_t notes_begin_run(msec_t uptime)
{
	CLEANUP(closep) int folder = open_folder(NOTES_FOR_RESTART);
	CLEANUP(blob_unrefp) struct blob *file = NULL;
	int64_t crashes = 0;
	msec_t began = 0;
	char text[48];

	bool has_crashed =
		folder >= 0 && file_read(folder, "starts", sizeof(text), &file) >= 0 &&
		sscanf((char *)file->data, "%15" SCNd64 " %15" SCNd64, &crashes, &began) == 2 &&
		uptime - began < SHORT_RUN;
	crashes = has_crashed ? crashes + 1 : 0;
	text_format(text, sizeof(text), "%" PRId64 " %" PRId64 "\n", crashes, uptime);
	ignore_result(replace(NOTES_FOR_RESTART, "starts", text));
	return crashes;
}

void notes_end_run(void)
{
	remove_file(NOTES_FOR_RESTART, "starts");
}

int notes_ask_for_wake(msec_t uptime, bool is_set)
{
	char text[48];

	text_format(text, sizeof(text), "%" PRId64 " %s\n", uptime / SECOND,
		    is_set ? "command" : "rtc");
	return replace(NOTES_FOR_RESTART, "wake", text);
}

bool notes_take_refusal(struct error *cause)
{
	CLEANUP(closep) int folder = open_folder(NOTES_FOR_RESTART);
	CLEANUP(blob_unrefp) struct blob *words = NULL;

	if (folder < 0 || unlinkat(folder, "wake", 0) < 0)
		return false;
	if (file_read(folder, "refusal", sizeof(cause->text) / 2, &words) >= 0)
		FAIL(cause, 0, "%.*s", (int)strcspn((char *)words->data, "\n"),
		     (char *)words->data);
	else
		FAIL(cause, 0,
		     "nothing has powered the board off. Compare the unit with the one that camd ships.");
	text_sanitize(cause->text);
	unlinkat(folder, "refusal", 0);
	return true;
}
