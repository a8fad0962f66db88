/* What systemd is told, against sd_notify(3) and sd_watchdog_enabled(3). */
#include "base/tasks.h"
#include "daemon/notify.h"
#include "support/in-task.h"

#define notify_test(test) cmocka_unit_test_setup_teardown(test, enter, leave)

static int systemd;
static struct notifier notifier;

/* The kernel chooses a name in the abstract namespace. */
static int enter(void **state)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	socklen_t size = sizeof(address);

	(void)state;
	systemd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	assert_ok(bind(systemd, (struct sockaddr *)&address, sizeof(address.sun_family)));
	assert_ok(getsockname(systemd, (struct sockaddr *)&address, &size));
	address.sun_path[0] = '@';
	setenv("NOTIFY_SOCKET", address.sun_path, true);
	unsetenv("WATCHDOG_USEC");
	unsetenv("WATCHDOG_PID");
	return 0;
}

static int leave(void **state)
{
	(void)state;
	notifier_close(&notifier);
	closep(&systemd);
	return 0;
}

/* The next message, or "" if there is none. */
static const char *heard(void)
{
	static char text[256];
	ssize_t size = recv(systemd, text, sizeof(text) - 1, 0);

	text[MAX(size, 0)] = '\0';
	return text;
}

static void set_watchdog(pid_t owner)
{
	char number[16];

	text_format(number, sizeof(number), "%d", owner);
	setenv("WATCHDOG_PID", number, true);
	setenv("WATCHDOG_USEC", "60000000", true);
}

TEST(a_socket_in_the_abstract_namespace_is_reached)
{
	notifier_open(&notifier);
	notifier_ready(&notifier);
	assert_string_equal(heard(), "READY=1");
}

TEST(a_status_is_one_line_of_utf8_whatever_it_quotes)
{
	notifier_open(&notifier);
	notifier_status(&notifier, "Caf\u00e9: \"Cam\xe9ra\nMAINPID=1\"");
	assert_string_equal(heard(), "STATUS=Caf\u00e9: \"Cam?ra?MAINPID=1\"");
}

TEST(the_watchdog_is_fed_at_half_its_time)
{
	set_watchdog(getpid());
	notifier_open(&notifier);
	for (int i = 0; i < 2; i++) {
		assert_ok(task_sleep_ms(30 * SECOND - 1, "almost half"));
		assert_string_equal(heard(), "");
		assert_ok(task_sleep_ms(1, "half"));
		assert_string_equal(heard(), "WATCHDOG=1");
	}
}

TEST(the_watchdog_of_another_process_is_left_alone)
{
	set_watchdog(getpid() + 1);
	notifier_open(&notifier);
	assert_ok(task_sleep_ms(2 * MINUTE, "twice its time"));
	assert_string_equal(heard(), "");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		notify_test(a_socket_in_the_abstract_namespace_is_reached),
		notify_test(a_status_is_one_line_of_utf8_whatever_it_quotes),
		notify_test(the_watchdog_is_fed_at_half_its_time),
		notify_test(the_watchdog_of_another_process_is_left_alone),
	};

	return run_tests_in_task(tests, TEST_CLOCK_VIRTUAL);
}
