/* How many wrong tokens a host may send. */
#include "../unit/support/check.h"
#include "web/address.h"
#include "web/throttle.h"

static enum verdict judge(struct throttle *throttle, const char *from, const char *guess,
			  msec_t now)
{
	struct in6_addr host;

	assert_ok(host_parse(from, strlen(from), &host));
	return throttle_judge(throttle, host, guess, text_equal(guess, "right"), now);
}

/* Guesses wrong until it is not heard any more. */
static int count_guesses(struct throttle *throttle, const char *from, msec_t now)
{
	static unsigned serial;
	char guess[16];
	int count = -1;

	do
		text_format(guess, sizeof(guess), "%u", serial++);
	while (++count < 100 && judge(throttle, from, guess, now) == GUESS_WRONG);
	return count;
}

TEST(ten_guesses_are_free_and_then_come_back_one_in_six_seconds)
{
	struct throttle throttle = { 0 };

	assert_int_equal(count_guesses(&throttle, "192.0.2.1", 0), 10);
	assert_int_equal(judge(&throttle, "192.0.2.1", "right", 5999), GUESS_THROTTLED);
	assert_int_equal(judge(&throttle, "192.0.2.1", "right", 6000), GUESS_RIGHT);
	assert_int_equal(count_guesses(&throttle, "192.0.2.1", 6000), 1);
	assert_int_equal(count_guesses(&throttle, "192.0.2.1", DAY), 10);
}

TEST(a_network_of_ipv6_counts_as_one_host)
{
	struct throttle throttle = { 0 };

	assert_int_equal(count_guesses(&throttle, "2001:db8::1", 0), 10);
	assert_int_equal(count_guesses(&throttle, "2001:db8::2", 0), 0);
	assert_int_equal(count_guesses(&throttle, "2001:db8:0:1::1", 0), 10);
}

TEST(a_client_that_repeats_an_old_token_locks_nobody_out)
{
	struct throttle throttle = { 0 };

	for (int i = 0; i < 100; i++)
		assert_int_equal(judge(&throttle, "192.0.2.1", "old", 0), GUESS_WRONG);
	assert_int_equal(judge(&throttle, "192.0.2.1", "right", 0), GUESS_RIGHT);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(ten_guesses_are_free_and_then_come_back_one_in_six_seconds),
		cmocka_unit_test(a_network_of_ipv6_counts_as_one_host),
		cmocka_unit_test(a_client_that_repeats_an_old_token_locks_nobody_out),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
