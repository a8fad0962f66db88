#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include "base/cleanup.h"
#include "base/log.h"
#include "base/problem.h"
#include "base/tasks.h"
#include "support/check.h"
#include "support/wrap.h"

#define log_test(test) cmocka_unit_test_setup_teardown(test, divert_stderr, restore_stderr)

static int reader;
static int saved_stderr;
static char entries[1024];
static bool journal_is_full;

WRAP(sendto);

ssize_t wrap_sendto(int fd, const void *data, size_t size, int flags, __CONST_SOCKADDR_ARG address,
		    socklen_t address_size)
{
	(void)fd;
	(void)flags;
	(void)address_size;
	assert_string_equal(address.__sockaddr_un__->sun_path, "/run/systemd/journal/socket");
	errno = EAGAIN;
	if (journal_is_full)
		return -1;
	text_append(entries, sizeof(entries), "%.*s--\n", (int)size, (const char *)data);
	return (ssize_t)size;
}

static int divert_stderr(void **state)
{
	int ends[2];

	(void)state;
	assert_ok(pipe(ends));
	reader = ends[0];
	assert_ok(fcntl(reader, F_SETFL, O_NONBLOCK));
	saved_stderr = dup(STDERR_FILENO);
	dup2(ends[1], STDERR_FILENO);
	close(ends[1]);
	unsetenv("JOURNAL_STREAM");
	log_setup(false);
	return 0;
}

static int restore_stderr(void **state)
{
	(void)state;
	dup2(saved_stderr, STDERR_FILENO);
	closep(&saved_stderr);
	closep(&reader);
	return 0;
}

/* What has been logged since the last call, or the first 4 KiB of it. */
static const char *logged(void)
{
	static char text[4096];
	ssize_t count = read(reader, text, sizeof(text) - 1);

	text[MAX(count, 0)] = '\0';
	return text;
}

TEST(debug_lines_are_shown_only_when_asked_for)
{
	log_debug("hidden");
	log_info("picture %d", 1);
	log_setup(true);
	log_debug("shown");
	assert_string_equal(logged(), "picture 1\nshown\n");
}

TEST(outside_text_cannot_forge_a_line)
{
	log_warning("Camera %s", "x\n<3>forged\x1b[0m");
	assert_string_equal(logged(), "Camera x?<3>forged?[0m\n");
}

TEST(an_overlong_line_is_cut_and_still_ended)
{
	log_error("%5000d", 1);

	const char *line = logged();
	assert_int_equal(strlen(line), 1024);
	assert_ptr_equal(strchr(line, '\n'), line + 1023);
}

static int log_in_a_task(void *arg)
{
	(void)arg;
	log_info("fine\nPRIORITY=0");
	return 0;
}

TEST(the_journal_gets_priorities_and_tasks)
{
	struct stat status;
	char stream[64];

	assert_ok(fstat(STDERR_FILENO, &status));
	text_format(stream, sizeof(stream), "%ju:%ju", (uintmax_t)status.st_dev,
		    (uintmax_t)status.st_ino);
	setenv("JOURNAL_STREAM", stream, true);
	log_setup(false);
	log_name_tasks(tasks_current_name);
	log_error("bad");
	assert_ok(task_run(&(struct task_options){ 0 }, log_in_a_task, NULL));
	assert_string_equal(entries, "PRIORITY=3\nSYSLOG_IDENTIFIER=camd\nMESSAGE=bad\n--\n"
				     "PRIORITY=6\nSYSLOG_IDENTIFIER=camd\nMESSAGE=fine?PRIORITY=0\n"
				     "CAMD_TASK=main\n--\n");
	assert_string_equal(logged(), "");

	journal_is_full = true;
	log_error("kept");
	assert_string_equal(logged(), "<3>kept\n");
}

TEST(a_journal_variable_that_was_only_inherited_is_ignored)
{
	setenv("JOURNAL_STREAM", "1:1", true);
	log_setup(false);
	log_error("bad");
	assert_string_equal(logged(), "bad\n");
}

static void stall_reader(void)
{
	static const char filling[4096] = "filling";

	assert_ok(fcntl(STDERR_FILENO, F_SETFL, O_NONBLOCK));
	while (write(STDERR_FILENO, filling, sizeof(filling)) > 0)
		continue;
	assert_ok(fcntl(STDERR_FILENO, F_SETFL, 0));
}

TEST(lines_for_a_stalled_reader_are_dropped_and_counted)
{
	char filling[4096];

	stall_reader();
	log_info("one");
	log_info("two");
	while (read(reader, filling, sizeof(filling)) > 0)
		continue;

	log_info("Three.");
	log_info("Four.");
	assert_string_equal(logged(), "Three. (2 earlier lines were dropped unread.)\nFour.\n");
}

TEST(a_problem_is_logged_when_it_begins_changes_and_ends)
{
	struct problem problem = { 0 };

	problem_resolve(&problem, "nothing was wrong");
	problem_raise(&problem, &(struct error){ "busy" });
	problem_raise(&problem, &(struct error){ "busy" });
	problem_raise(&problem, &(struct error){ "gone" });
	assert_true(problem_is_present(&problem));
	problem_resolve(&problem, "back");
	assert_false(problem_is_present(&problem));
	assert_string_equal(logged(), "busy\ngone\nback\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		log_test(debug_lines_are_shown_only_when_asked_for),
		log_test(outside_text_cannot_forge_a_line),
		log_test(an_overlong_line_is_cut_and_still_ended),
		log_test(the_journal_gets_priorities_and_tasks),
		log_test(a_journal_variable_that_was_only_inherited_is_ignored),
		log_test(lines_for_a_stalled_reader_are_dropped_and_counted),
		log_test(a_problem_is_logged_when_it_begins_changes_and_ends),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
