/* Reading the configuration again, with files that never answer. */
#include <dirent.h>
#include <fcntl.h>
#include <locale.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#include "base/tasks.h"
#include "daemon/reread.h"
#include "support/in-task.h"
#include "support/load.h"

#define PATIENCE (30 * SECOND)

static const struct config_sources sources = { .file = CONFIG_FILE };
static struct rereader rereader = { .sources = &sources };
static const struct config *present;
static struct reloaded outcome;
static int writer;
static locale_t locale;

static int read_again(void *arg)
{
	CLEANUP(config_unrefp) struct config *config = NULL;

	(void)arg;
	return reread(&rereader, present, &outcome, &config);
}

static int enter(void **state)
{
	/* Each read uses this locale. Left to them, one thread would load it and another unload it,
	 * under a lock of glibc's that ThreadSanitizer cannot see. */
	locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
	assert_non_null(locale);
	scratch_enter(state);
	present = LOAD("");
	assert_int_equal(mkfifo("etc/fifo", 0600), 0);
	writer = open("etc/fifo", O_RDWR);
	scratch_write(CONFIG_FILE, "[camera]\npassword_file = fifo");
	return 0;
}

static bool is_reading(void)
{
	for (size_t i = 0; i < READERS_MAX; i++)
		if (rereader.workers[i] && worker_is_busy(rereader.workers[i]))
			return true;
	return false;
}

static int leave(void **state)
{
	close(writer);
	/* A read that has yet to open the pipe needs a writer to come and go once more. */
	while (is_reading()) {
		close(open("etc/fifo", O_RDWR));
		assert_ok(task_sleep_ms(1, "the reads"));
	}
	rereader_close(&rereader);
	freelocale(locale);
	return load_leave(state);
}

/* Once it has taken a byte, the read waits for the rest. */
static void get_stuck(void)
{
	CLEANUP(task_endp) struct task *reader = spawn(read_again, NULL);

	assert_int_equal(write(writer, "x", 1), 1);
	for (int left = 1; left > 0; ioctl(writer, FIONREAD, &left))
		assert_ok(task_sleep_ms(1, "the read"));
}

TEST(a_read_that_is_stuck_does_not_hold_up_the_one_that_mends_it)
{
	get_stuck();
	scratch_write(CONFIG_FILE, "[camera]\nquality = 50");
	assert_ok(WAIT_FOR_MS(PATIENCE, read_again(NULL)));
	assert_true(changes_include(&outcome.changes, "camera"));
}

/* As many named sections as there may be. Returns how many that is. */
static size_t write_all_sections(const char *name)
{
	static const struct {
		const char *section;
		size_t count;
		const char *keys;
	} kinds[] = {
		{ "mask", MASKS_MAX, "region = 0,0 9x9" },
		{ "zone", ZONES_MAX, "region = 0,0 9x9" },
		{ "profile", PROFILES_MAX, "" },
		{ "uplink", UPLINKS_MAX, "command = true" },
		{ "film", FILMS_MAX, "every = day" },
		{ "hook", HOOKS_MAX, "on = stored\ncommand = true" },
	};
	char text[8192] = "";
	size_t total = 0;

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		for (size_t j = 0; j < kinds[i].count; j++, total++)
			text_append(text, sizeof(text), "[%s %s%zu]\n%s\n", kinds[i].section, name,
				    j, kinds[i].keys);
	scratch_write(CONFIG_FILE, text);
	return total;
}

TEST(every_section_may_be_renamed_at_once)
{
	write_all_sections("old");
	present = LOAD(NULL);
	size_t count = write_all_sections("new");

	assert_ok(read_again(NULL));
	assert_int_equal(outcome.changes.count, 2 * count);
	assert_in_range(outcome.changes.count, 0, ARRAY_SIZE(outcome.changes.sections));
}

static unsigned count_threads(void)
{
	DIR *folder = opendir("/proc/self/task");
	unsigned count = 0;

	assert_non_null(folder);
	while (readdir(folder))
		count++;
	closedir(folder);
	return count;
}

TEST(reads_that_are_stuck_take_only_a_few_threads)
{
	unsigned before = count_threads();

	for (int i = 0; i < 4 * READERS_MAX; i++)
		assert_fails(WAIT_FOR_MS(5, read_again(NULL)), ETIME);
	assert_in_range(count_threads(), before + 1, before + READERS_MAX);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(
			a_read_that_is_stuck_does_not_hold_up_the_one_that_mends_it, enter, leave),
		cmocka_unit_test_setup_teardown(every_section_may_be_renamed_at_once, enter, leave),
		cmocka_unit_test_setup_teardown(reads_that_are_stuck_take_only_a_few_threads, enter,
						leave),
	};

	return run_tests_in_task(tests, TEST_CLOCK_MONOTONIC);
}
