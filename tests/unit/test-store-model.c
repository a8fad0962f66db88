/* Random lives of a store, held to its promises after every step.
 *
 *	test-store-model [COUNT [FIRST_SEED]]    a count of 1 tells its story
 */
#include <inttypes.h>

#include "support/model-films.h"
#include "support/random.h"

#define STEPS 80
#define MARGIN (16 * MIB)

static uint64_t first_seed = 1;
static uint64_t seed_count = 12;
static uint64_t seed;
static uint64_t film_seed;

static enum model_uplink any_uplink(void)
{
	return (enum model_uplink)random_below(&seed, MODEL_UPLINKS);
}

static bool one_in(size_t count)
{
	return random_below(&seed, count) == 0;
}

static void put(void)
{
	bool has_other_limits = rig.settings.max_age || rig.settings.max_size;
	unsigned before = scratch_walk("store/pictures", NULL, NULL);
	int r = model_put();

	assert_true(r == 0 || r == -ENOSPC || r == -EIO);
	assert_that(r != -ENOSPC || has_other_limits ||
			    scratch_walk("store/pictures", NULL, NULL) == before,
		    "pictures were deleted, and the new one was refused all the same");
}

/* Scores are few, so that there are ties. */
static void move(void)
{
	for (size_t count = 1 + random_below(&seed, 2); count > 0; count--) {
		int r = model_put_motion((unsigned)random_below(&seed, 4), one_in(6));

		assert_true(r == 0 || r == -ENOSPC || r == -EIO);
		/* After a refusal the store pauses, and only then ends the event before this one.
		 */
		if (r == -ENOSPC)
			rig_idle(MINUTE);
	}
}

static void end_event(void)
{
	model_end_event();
}

static void import(void)
{
	int r = model_import((unsigned)random_below(&seed, 4));

	assert_true(r == 0 || r == -ENOSPC || r == -EIO);
}

static void change_series(void)
{
	static const char *const names[] = { "wing", "hull", NULL };

	model_series(names[random_below(&seed, ARRAY_SIZE(names))]);
}

static void delete_on_request(void)
{
	size_t nth = random_below(&seed, 1000);

	model_delete(nth, one_in(2));
}

static void deliver(void)
{
	enum model_uplink uplink = any_uplink();

	if (one_in(4))
		model_deliver_backlog(uplink);
	else
		while (model_deliver(uplink) == 0 && !one_in(3))
			continue;
}

static void reject(void)
{
	model_reject(any_uplink());
}

static void retry(void)
{
	model_retry(any_uplink());
}

static void resend(void)
{
	model_resend(any_uplink());
}

static void forget(void)
{
	model_forget(any_uplink());
}

static void delete_by_hand(void)
{
	model_delete_by_hand(random_below(&seed, 1000));
}

static void wait_long(void)
{
	rig_pass((msec_t)random_below(&seed, 30) * HOUR);
}

static void reconfigure(void)
{
	static char chosen[128];
	static const char *const uplinks[] = {
		"nas",
		"nas web",
		"nas cloud",
		"cloud web",
		"nas cloud web",
		"",
		"web",
		"nas:latest",
		"nas:latest cloud",
		"cloud:discards",
		"nas cloud:discards",
		"nas:spread",
		"nas:spread cloud:spread web",
	};

	rig_stop();
	text_copy(chosen, sizeof(chosen), uplinks[random_below(&seed, ARRAY_SIZE(uplinks))]);
	if (!one_in(4))
		text_append(chosen, sizeof(chosen), " " MODEL_EVENT_UPLINKS);
	rig.uplinks = chosen;
	model_follow_uplinks();
	rig.settings.max_size = one_in(3) ? 6 * rig.picture_size : 0;
	rig.settings.max_age = one_in(3) ? DAY : 0;
	rig.settings.min_free.bytes = one_in(2) ? MARGIN : 0;
	rig.settings.when_full = one_in(6)   ? WHEN_FULL_OVERWRITE
				 : one_in(4) ? WHEN_FULL_THIN
					     : WHEN_FULL_AUTO;
	rig_start();
}

/* To within a few pictures of min_free, either way. */
static void fill_disk(void)
{
	rig_settle();
	fake_volume_set(GIB, MARGIN + (int64_t)random_below(&seed, 24) * BLOCK);
}

static void back_up(void)
{
	model_back_up();
}

static void set_clock(void)
{
	model_set_clock((1 + (msec_t)random_below(&seed, 100)) * DAY);
	rig_idle(HOUR);
}

static void take_folder_away(void)
{
	static void (*const meanwhile[])(void) = { deliver, wait_long, reconfigure, retry };

	rig_settle();
	model_allow_absence();
	if (rename("store/pictures", "away") < 0)
		return;
	meanwhile[random_below(&seed, ARRAY_SIZE(meanwhile))]();
	model_list();
	rig_settle();
	assert_ok(rename("away", "store/pictures"));
	rig_pass(DAY);
}

static void kill_during_work(void)
{
	static void (*const works[])(
		void) = { put,	put,  deliver,	 resend, forget,	wait_long,	  set_clock,
			  move, move, end_event, import, change_series, delete_on_request };

	fake_disk_watch_all();
	fake_disk_fail_from(1 + (unsigned)random_below(&seed, 80), EIO);
	model_set_dying(true);
	works[random_below(&seed, ARRAY_SIZE(works))]();
	model_set_dying(false);
	rig_kill();
	model_check_files("after a kill");
	rig_start();
}

static void lose_index(void)
{
	bool is_running = one_in(3);

	if (!is_running)
		(one_in(2) ? rig_kill : rig_stop)();
	scratch_remove(RIG_INDEX);
	if (one_in(2))
		scratch_write(RIG_INDEX, "Not a database, but long enough to be mistaken for one.");
	if (!is_running && one_in(2))
		scratch_remove(RIG_INDEX "-wal");
	model_allow_rebuild();
	if (is_running)
		assert_ok(model_list());
	else
		rig_start();
}

/* In each second life this follows every step, with numbers of its own. Returns whether it did
 * anything. */
static bool work_on_films(void)
{
	size_t choice = random_below(&film_seed, 16);
	bool dies = random_below(&film_seed, 4) == 0;

	if (choice > 3 || rig.settings.film_count == 0)
		return false;
	if (dies) {
		fake_disk_watch_all();
		fake_disk_fail_from(1 + (unsigned)random_below(&film_seed, 120), EIO);
	}
	model_set_dying(dies);
	if (choice == 0)
		model_deliver_film();
	else if (choice == 1)
		model_delete_film(random_below(&film_seed, 1000));
	else
		model_film();
	model_set_dying(false);
	if (dies) {
		rig_kill();
		rig_start();
	}
	return true;
}

#define ACTION(run, weight)       \
	{                         \
#run, run, weight \
	}

static const struct action {
	const char *name;
	void (*run)(void);
	size_t weight;
} actions[] = {
	ACTION(put, 15),
	ACTION(move, 14),
	ACTION(end_event, 3),
	ACTION(import, 6),
	ACTION(change_series, 4),
	ACTION(delete_on_request, 4),
	ACTION(deliver, 18),
	ACTION(reject, 3),
	ACTION(retry, 2),
	ACTION(resend, 3),
	ACTION(forget, 2),
	ACTION(delete_by_hand, 4),
	ACTION(wait_long, 5),
	ACTION(reconfigure, 7),
	ACTION(kill_during_work, 8),
	ACTION(lose_index, 4),
	ACTION(fill_disk, 5),
	ACTION(back_up, 2),
	ACTION(set_clock, 2),
	ACTION(take_folder_away, 3),
};

static const struct action *any_action(void)
{
	const struct action *action = actions;
	size_t total = 0;

	FOR_EACH_CASE (each, actions)
		total += each->weight;
	for (size_t lot = random_below(&seed, total); lot >= action->weight; action++)
		lot -= action->weight;
	return action;
}

static void tell(const char *story)
{
	print_message("%s: uplinks [%s], files [%s]", story, rig.uplinks, rig_files());
	print_message(", owed to nas [%s]", rig_owed("nas"));
	print_message(", cloud [%s]", rig_owed("cloud"));
	print_message(", web [%s]", rig_owed("web"));
	print_message(", bell [%s]", rig_owed("bell"));
	print_message(", album [%s]\n", rig_owed("album"));
}

TEST(a_store_keeps_its_promises_whatever_befalls_it)
{
	for (uint64_t life = first_seed; life < first_seed + seed_count; life++) {
		char story[96];

		seed = life;
		rig_reset();
		model_reset();
		film_seed = life;
		if (life % 2)
			model_want_films();
		reconfigure();
		for (int step = 0; step < STEPS; step++) {
			const struct action *action = any_action();

			text_format(story, sizeof(story), "seed %" PRIu64 ", step %d, %s", life,
				    step, action->name);
			rig_clear_log();
			action->run();
			if (seed_count == 1)
				tell(story);
			model_check(story);
			if (work_on_films())
				model_check(story);
		}
		rig.uplinks = "nas cloud web " MODEL_EVENT_UPLINKS;
		model_follow_uplinks();
		rig_start();
		model_check(story);
		model_drain(story);
	}
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		rig_test(a_store_keeps_its_promises_whatever_befalls_it),
	};

	if (argc > 1)
		seed_count = strtoull(argv[1], NULL, 10);
	if (argc > 2)
		first_seed = strtoull(argv[2], NULL, 10);
	return run_tests_in_task(tests, TEST_CLOCK_VIRTUAL);
}
