/* The survey of the board, with the scratch folder as its root, and the count of crashes. */
#include <fcntl.h>
#include <sys/stat.h>

#include "power/board.h"
#include "power/notes.h"
#include "support/scratch.h"

#define SESSION "run/systemd/sessions/3"

static struct board survey(void)
{
	struct board board;

	board_survey(".", &board);
	return board;
}

#define assert_held_for(words) assert_string_equal(survey().hold, words)

/* A file's time of change cannot be set, so the typing has to lie ahead. */
static void type_at(const char *terminal, msec_t from_now)
{
	const struct timespec times[] = { { .tv_sec =
						    (time_t)((clock_wall() + from_now) / SECOND) },
					  { .tv_nsec = UTIME_OMIT } };

	scratch_write(terminal, "");
	assert_ok(utimensat(AT_FDCWD, terminal, times, 0));
}

TEST(a_bare_board_has_nothing)
{
	struct board board = survey();

	assert_string_equal(board.hold, "");
	assert_false(board.is_upgrading || board.has_alarm || board.backs_clock);
}

TEST(the_stay_on_file_counts_in_either_boot_folder_and_with_any_ending)
{
	scratch_write("boot/stay-on-not", "");
	assert_held_for("");
	scratch_write("boot/stay-on.txt", "");
	assert_held_for("the file /boot/stay-on.txt");
	scratch_write("boot/firmware/stay-on", "");
	assert_held_for("the file /boot/firmware/stay-on");
}

TEST(a_session_counts_if_a_person_has_begun_it)
{
	static const char *const cases[][2] = {
		{ "CLASS=user\nREMOTE=1\nSTATE=active\nTYPE=tty", "the login of ann" },
		{ "CLASS=user-early\nREMOTE=1\nSTATE=online", "the login of ann" },
		{ "CLASS=user\nREMOTE=1\nSTATE=closing", "" },
		{ "CLASS=user\nREMOTE=0\nTYPE=wayland\nSERVICE=lightdm", "the login of ann" },
		{ "CLASS=user\nREMOTE=0\nTYPE=wayland\nSERVICE=lightdm-autologin", "" },
		{ "CLASS=greeter\nREMOTE=0\nTYPE=x11\nSERVICE=lightdm-greeter", "" },
		{ "CLASS=background\nREMOTE=0\nSERVICE=cron", "" },
		{ "CLASS=user\nREMOTE=0\nTYPE=tty\nTTY=tty1\nSERVICE=login", "" },
		{ "CLASS=user\nREMOTE=0\nTYPE=tty\nTTY=ttyS0\nSERVICE=login",
		  "a user at /dev/ttyS0" },
	};
	char text[256];

	type_at("dev/tty1", -MINUTE);
	type_at("dev/ttyS0", MINUTE);
	assert_held_for(""); /* a modem's, for all that is known */
	scratch_write(SESSION, "");
	assert_ok(mkfifo(SESSION ".ref", 0600));
	FOR_EACH_CASE (each, cases) {
		text_format(text, sizeof(text), "# A comment.\nUSER=ann\n%s\n", (*each)[0]);
		scratch_write(SESSION, text);
		assert_held_for((*each)[1]);
	}
}

TEST(a_terminal_counts_without_logind_while_somebody_types)
{
	type_at("dev/pts/ptmx", MINUTE);
	type_at("dev/pts/0", 2 * HOUR);
	assert_held_for("");
	type_at("dev/pts/12", MINUTE);
	assert_held_for("a user at /dev/pts/12");
}

TEST(only_a_lock_that_blocks_a_shutdown_counts)
{
	scratch_write("run/systemd/inhibit/1", "WHAT=shutdown\nMODE=delay\nWHO=upgrades\n");
	scratch_write("run/systemd/inhibit/2", "WHAT=handle-power-key\nMODE=block\nWHO=desktop\n");
	assert_held_for("");
	scratch_write("run/systemd/inhibit/3", "WHAT=shutdown:sleep\nMODE=block\nWHO=backup\n");
	assert_held_for("backup, which inhibits a shutdown");
}

TEST(dpkg_is_at_work_while_the_kernel_lists_its_lock)
{
	scratch_write("var/lib/dpkg/lock-frontend", "");
	assert_ok(symlink("/proc", "proc"));
	if (access("proc/locks", R_OK) < 0)
		skip();
	assert_false(survey().is_upgrading);

	int fd = open("var/lib/dpkg/lock-frontend", O_RDWR | O_CLOEXEC);
	assert_ok(fcntl(fd, F_SETLK, &(struct flock){ .l_type = F_WRLCK }));
	assert_true(survey().is_upgrading);
	close(fd);
	assert_false(survey().is_upgrading);
}

TEST(a_clock_chip_may_lack_an_alarm_or_the_time)
{
	char now[32];

	scratch_write("sys/class/rtc/rtc0/since_epoch", "86400\n");
	assert_false(survey().has_alarm || survey().backs_clock);
	text_format(now, sizeof(now), "%lld\n", (long long)(clock_wall() / SECOND));
	scratch_write("sys/class/rtc/rtc1/since_epoch", now);
	scratch_write("sys/class/rtc/rtc1/wakealarm", "");
	assert_true(survey().has_alarm && survey().backs_clock);
}

TEST(only_short_runs_in_a_row_without_an_end_count_as_crashes)
{
	setenv("RUNTIME_DIRECTORY", ".", true);
	for (int run = 0; run < 3; run++)
		assert_int_equal(notes_begin_run(run * (9 * MINUTE)), run);
	assert_int_equal(notes_begin_run(HOUR), 0);
	assert_int_equal(notes_begin_run(HOUR + MINUTE), 1);
	notes_end_run();
	assert_int_equal(notes_begin_run(HOUR + 2 * MINUTE), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(a_bare_board_has_nothing),
		scratch_test(the_stay_on_file_counts_in_either_boot_folder_and_with_any_ending),
		scratch_test(a_session_counts_if_a_person_has_begun_it),
		scratch_test(a_terminal_counts_without_logind_while_somebody_types),
		scratch_test(only_a_lock_that_blocks_a_shutdown_counts),
		scratch_test(dpkg_is_at_work_while_the_kernel_lists_its_lock),
		scratch_test(a_clock_chip_may_lack_an_alarm_or_the_time),
		scratch_test(only_short_runs_in_a_row_without_an_end_count_as_crashes),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
