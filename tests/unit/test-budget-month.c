/* The data budget of the real daemon, for days and months of the virtual clock. */
#include "budget/count-file.h"
#include "support/metered-link.h"
#include "support/random.h"

static struct error error;

static struct count count(void)
{
	return running_status()->traffic.budget.count;
}

static void assert_nas_has_all(void)
{
	static struct page page;
	int64_t seen = 0;

	for (struct query query = { .since = SINCE_EVER };; query.after = page.next) {
		assert_ok(store_list(running->store, &query, &page, &error));
		for (size_t i = 0; i < page.count; i++, seen++)
			assert_true(sim.nas_has[page.records[i].picture.id % IDS_MAX]);
		if (!page.next)
			break;
	}
	assert_int_equal(seen, running_status()->ledger->totals.pictures);
}

#define LIMIT 12000000
#define CROWDED                                                                   \
	"[network]\nbudget = 12MB/month\n[snapshot]\ninterval = 40min\n" NAS SITE \
	"min_interval = 2h\n"

/* Each step is some hours of one fault, or of none. */
static void suffer(uint64_t *seed)
{
	unsigned fault = (unsigned)random_below(seed, 10);

	sim.state = fault == 0 ? LINK_DOWN : fault == 1 ? NAS_REFUSES : LINK_UP;
	if (fault == 2) {
		running_stop();
		pass((msec_t)random_below(seed, 3 * HOUR));
		running_start(CROWDED);
	} else if (fault == 3) {
		sim.clock_error += random_below(seed, 2) ? 40 * DAY : -40 * DAY;
		pass(30 * MINUTE);
		sim.clock_error = 0;
	} else if (fault == 4) {
		snap();
	}
	pass((msec_t)random_below(seed, 8 * HOUR));
}

TEST(through_a_month_of_faults_the_budget_holds_and_is_used_and_nothing_is_lost)
{
	uint64_t seed = 20;

	start_at(FEBRUARY, CROWDED);
	while (true_time() < FEBRUARY + MONTH - 12 * HOUR) {
		suffer(&seed);
		assert_int_equal(count().used, sim.bytes);
		assert_true(sim.bytes <=
			    LIMIT / 4 + LIMIT * 3 / 4 * (true_time() - FEBRUARY) / MONTH);
	}
	sim.state = LINK_UP;
	pass(FEBRUARY + MONTH - true_time() - SECOND);
	print_message("%.1f%% of the budget was used, and %.1f%% wasted.\n",
		      100.0 * (double)sim.bytes / LIMIT, 100.0 * (double)sim.wasted / LIMIT);
	assert_in_range(sim.bytes, LIMIT / 10 * 9, LIMIT);
	assert_in_range(count().wasted, sim.wasted, sim.wasted + 20 * COST);
	assert_true(sim.wasted > 20 * COST && nas().pending > 200);
	assert_contains(running_problems(), "Uplink nas cannot catch up");

	pass(2 * SECOND);
	assert_in_range(count().used, 0, 2 * COST);
	running_start(NAS);
	pass(DAY);
	assert_int_equal(nas().pending, 0);
	assert_nas_has_all();
}

TEST(a_live_picture_goes_before_a_backlog_and_a_request_before_both)
{
	start_at(FEBRUARY,
		 "[network]\nbudget = 1200kB/day\n[snapshot]\ninterval = 10min\n" NAS SITE);
	pass(12 * HOUR);
	assert_in_range(sim.to_nas, 0, 3);
	assert_in_range(sim.to_site, 45, 52);
	assert_int_equal(nas().hold.reason, HOLD_BUDGET);

	int64_t id = snap();
	pass(MINUTE);
	assert_true(sim.nas_has[id]);
	assert_in_range(sim.to_nas, 1, 4);
}

TEST(a_storm_of_requests_neither_uses_up_the_budget_nor_stops_the_live_picture)
{
	start_at(FEBRUARY, "[network]\nbudget = 2400kB/day\n[snapshot]\ninterval = 10min\n" NAS
			   "only = request\n" SITE "only = schedule\n");
	for (int i = 0; i < 55; i++)
		snap();
	pass(10 * MINUTE);
	assert_in_range(sim.bytes, 2400000 / 5, 2400000 / 100 * 26);
	pass(DAY - HOUR);
	assert_int_equal(nas().pending, 0);
	assert_in_range(sim.longest_site_gap, 10 * MINUTE, 2 * HOUR);
}

TEST(a_server_that_refuses_requests_after_the_body_leaves_room_for_others)
{
	start_at(FEBRUARY, "[network]\nbudget = 2400kB/month\n" NAS);
	sim.state = NAS_REFUSES;
	snap();
	pass(DAY);
	assert_in_range(sim.bytes, 2 * COST, 2400000 / 100 * 7);
}

TEST(one_burst_of_requests_does_not_pass_for_a_habit)
{
	start_at(FEBRUARY, "[network]\nbudget = 2400kB/day\n[snapshot]\ninterval = 12min\n" NAS);
	for (int i = 0; i < 45; i++)
		snap();
	pass(3 * HOUR);
	assert_true(nas().pending > 5);
	assert_string_equal(running_problems(), "");
	pass(20 * HOUR);
	assert_in_range(nas().pending, 0, 1);
}

TEST(a_backlog_that_can_catch_up_is_no_problem_and_does_so_when_status_says)
{
	start_at(FEBRUARY, "[network]\nbudget = 3MB/day\n[snapshot]\ninterval = 30min\n" NAS);
	running_cancel("uplink");
	pass(DAY);
	running_resume("uplink");
	pass(10 * MINUTE);

	struct uplink_status before = nas();
	unsigned sent = sim.to_nas;
	assert_int_equal(before.hold.reason, HOLD_BUDGET);
	assert_string_equal(running_problems(), "");
	assert_in_range(running_status()->traffic.caught_up_at[0], before.hold.until,
			clock_wall() + DAY);
	assert_fails(running_flush((struct params){ 0 }, &error), EDQUOT);
	assert_contains(error.text, "waits for the data budget until 2027-02-02T00:1");
	pass(before.hold.until - clock_wall() - SECOND);
	assert_int_equal(sim.to_nas, sent);
	pass(5 * SECOND);
	assert_int_equal(sim.to_nas, sent + 1);
	pass(12 * HOUR);
	assert_in_range(nas().pending, 0, 1);
}

TEST(a_commit_that_does_not_fit_says_when_it_will_and_stays_owed)
{
	struct commit_outcome outcome;
	struct task_name task;

	start_at(FEBRUARY, "[network]\nbudget = 40kB/day\n" NAS);
	assert_ok(commit_begin(&running->commits, TRIGGER_REQUEST, NULL, &task, &error));
	ignore_result(running_wait(task.text, &outcome, &error));
	assert_false(outcome.record.receipts.entries[0].delivered);
	assert_contains(outcome.causes[0].text,
			"Uplink nas: the data budget has room for it only in");
	assert_int_equal(nas().counts.failures, 0);
	pass(12 * HOUR);
	assert_true(sim.nas_has[1]);
}

TEST(a_picture_that_no_period_has_room_for_is_a_problem_and_an_unmetered_uplink_gets_it)
{
	start_at(FEBRUARY, "[network]\nbudget = 5kB/day\n" NAS SITE "metered = no\n");
	snap();
	pass(3 * DAY);
	assert_true(sim.to_nas == 0 && sim.to_site == 1 && count().used == 0 && nas().pending == 1);
	assert_contains(running_problems(), "larger than the data budget can carry");
}

TEST(a_film_saves_up_while_pictures_go_on_and_one_that_is_too_large_is_set_aside)
{
	start_at(FEBRUARY, "[network]\nbudget = 1200kB/day\n[snapshot]\ninterval = 10min\n" NAS);
	pass(HOUR);
	make_film(2000000);
	make_film(240000);
	unsigned sent = sim.to_nas;
	pass(8 * HOUR);
	assert_int_equal(sim.films, 0);
	assert_in_range(sim.to_nas - sent, 12, 18);
	pass(5 * HOUR);
	assert_int_equal(sim.films, 1);
	assert_int_equal(nas().rejected_films, 1);
	assert_contains(nas().rejection, "more than the data budget of 1.2 MB a day can carry");
}

#define BUSY "[network]\nbudget = 600kB/day\n[snapshot]\ninterval = 20min\n" NAS

TEST(a_film_of_over_half_the_budget_goes_though_pictures_would_take_all)
{
	start_at(FEBRUARY, BUSY);
	make_film(1000);
	pass(12 * HOUR);
	make_film(340000);
	pass(12 * HOUR - SECOND);
	assert_in_range(sim.bytes, 600000 / 10 * 9, 600000);
	pass(DAY);
	assert_int_equal(sim.films, 2);
}

TEST(a_film_goes_on_saving_up_after_a_restart)
{
	start_at(FEBRUARY, BUSY);
	pass(2 * HOUR);
	make_film(100000);
	for (int i = 0; i < 12; i++) {
		pass(MINUTE);
		running_stop();
		pass(HOUR);
		running_start(BUSY);
		declare_film();
	}
	assert_int_equal(sim.films, 1);
	assert_in_range(sim.to_nas, 10, 24);
}

TEST(a_film_saves_up_outside_its_hours)
{
	start_at(FEBRUARY, "[network]\nbudget = 2800kB/month\n[snapshot]\ninterval = 1h\n" NAS
			   "hours = 1..2\n");
	pass(DAY);
	make_film(200000);
	pass(8 * DAY);
	assert_int_equal(sim.films, 1);
}

TEST(a_sender_that_tests_its_server_with_the_newest_picture_waits_for_the_budget)
{
	start_at(FEBRUARY, "[network]\nbudget = 200kB/day\n[snapshot]\ninterval = 10min\n" NAS);
	for (int i = 0; i < 8; i++)
		snap();
	pass(MINUTE);
	sim.state = NAS_REJECTS;
	for (int i = 0; i < 8; i++)
		snap();
	pass(3 * HOUR);
	assert_in_range(sim.reads, 5, 300);
}

static struct meter *new_meter(const char *url)
{
	struct meter *meter;

	assert_ok(budget_new_meter(running->budget, url, &meter));
	return meter;
}

static bool is_granted(struct claim *claim, struct meter *meter, enum rank rank, int64_t bytes)
{
	if (claim_take(claim, running->budget, meter, rank, bytes, &error) < 0)
		return false;
	meter_add_bytes(meter, bytes);
	claim_end(claim, 0);
	return true;
}

TEST(behind_a_storm_of_requests_a_small_live_picture_does_not_crowd_out_a_large_one)
{
	start_at(FEBRUARY, "[network]\nbudget = 2400kB/day\n");
	CLEANUP(meter_unrefp) struct meter *meter = new_meter(NULL);
	CLEANUP(claim_endp) struct claim small = { 0 };
	CLEANUP(claim_endp) struct claim large = { 0 };
	unsigned large_ones = 0;

	assert_true(is_granted(&small, meter, RANK_URGENT, 590000));
	for (int minute = 0; minute < 4 * 60; minute++) {
		is_granted(&small, meter, RANK_LATEST, 2000);
		large_ones += is_granted(&large, meter, RANK_LATEST, 30000);
		pass(MINUTE);
	}
	assert_in_range(large_ones, 5, 7);
}

TEST(a_transfer_that_outgrows_its_claim_is_saved_and_leaves_the_heartbeat_its_share)
{
	start_at(FEBRUARY + 23 * HOUR, "[network]\nbudget = 1MB/day\n");
	CLEANUP(meter_unrefp) struct meter *meter = new_meter(NULL);
	CLEANUP(claim_endp) struct claim claim = { 0 };
	struct count saved;

	assert_ok(claim_take(&claim, running->budget, meter, RANK_BACKLOG, 300000, &error));
	while (!meter_is_over(meter)) {
		meter_add_bytes(meter, 5000);
		pass(SECOND);
	}
	pass(2 * SECOND);
	assert_ok(count_file_read("etc/store", &saved));
	assert_int_equal(saved.used, 985000);
}

TEST(a_lookup_that_fails_is_charged)
{
	start_at(FEBRUARY, "[network]\nbudget = 1MB/day\n");
	CLEANUP(meter_unrefp) struct meter *meter = new_meter("http://localhost/");
	struct claim claim = { 0 };

	assert_ok(claim_take(&claim, running->budget, meter, RANK_BACKLOG, 1000, &error));
	assert_int_equal(claim_end(&claim, -EHOSTUNREACH), 400);
	assert_int_equal(count().wasted, 400);
}

TEST(a_count_that_is_damaged_is_taken_to_be_on_pace)
{
	start_at(FEBRUARY + MONTH / 2, CROWDED);
	pass(MINUTE);
	running_stop();
	scratch_write("etc/store/traffic", "garbage");
	running_start(CROWDED);
	pass(MINUTE);
	assert_in_range(count().used, LIMIT / 2, LIMIT / 2 + 5 * COST);
	assert_string_equal(running_problems(), "");
}

TEST(a_count_that_cannot_be_read_is_a_problem_and_is_added_once_it_can)
{
	start_at(FEBRUARY, CROWDED);
	pass(MINUTE);
	running_stop();
	assert_ok(rename("etc/store/traffic", "kept") ?: symlink("traffic", "etc/store/traffic"));
	running_start(CROWDED);
	pass(MINUTE);
	assert_contains(running_problems(), "The count of traffic cannot be read");
	assert_ok(rename("kept", "etc/store/traffic"));
	pass(2 * MINUTE);
	assert_string_equal(running_problems(), "");
	assert_true(sim.bytes >= 3 * COST);
	assert_int_equal(count().used, sim.bytes);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		link_test(
			through_a_month_of_faults_the_budget_holds_and_is_used_and_nothing_is_lost),
		link_test(a_live_picture_goes_before_a_backlog_and_a_request_before_both),
		link_test(
			a_storm_of_requests_neither_uses_up_the_budget_nor_stops_the_live_picture),
		link_test(a_server_that_refuses_requests_after_the_body_leaves_room_for_others),
		link_test(one_burst_of_requests_does_not_pass_for_a_habit),
		link_test(a_backlog_that_can_catch_up_is_no_problem_and_does_so_when_status_says),
		link_test(a_commit_that_does_not_fit_says_when_it_will_and_stays_owed),
		link_test(
			a_picture_that_no_period_has_room_for_is_a_problem_and_an_unmetered_uplink_gets_it),
		link_test(
			a_film_saves_up_while_pictures_go_on_and_one_that_is_too_large_is_set_aside),
		link_test(a_film_of_over_half_the_budget_goes_though_pictures_would_take_all),
		link_test(a_film_goes_on_saving_up_after_a_restart),
		link_test(a_film_saves_up_outside_its_hours),
		link_test(
			a_sender_that_tests_its_server_with_the_newest_picture_waits_for_the_budget),
		link_test(
			behind_a_storm_of_requests_a_small_live_picture_does_not_crowd_out_a_large_one),
		link_test(
			a_transfer_that_outgrows_its_claim_is_saved_and_leaves_the_heartbeat_its_share),
		link_test(a_lookup_that_fails_is_charged),
		link_test(a_count_that_is_damaged_is_taken_to_be_on_pace),
		link_test(a_count_that_cannot_be_read_is_a_problem_and_is_added_once_it_can),
	};

	/* A month of syncs takes minutes on a disk, and the power cuts have their own test. */
	setenv("TMPDIR", "/dev/shm", false);
	return run_tests_in_task(tests, TEST_CLOCK_VIRTUAL);
}
