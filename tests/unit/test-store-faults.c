/* Fails each call that the store makes on its disk in turn, in each of several ways, and then holds
 * the store to its promises.
 *
 *	test-store-faults            a sample of the calls
 *	test-store-faults PATTERN    all calls in the tests that match, such as '*'
 */
#include "support/model-films.h"
#include "support/new-index.h"

#define SAMPLE_SIZE 5

/* A store that backs off tries about 20 times in this long, with a few calls each time. */
#define OUTAGE (2 * MINUTE)
#define FAILURES_MAX 2000

static const struct fault {
	const char *name;
	int code;
	bool lasts;
	bool kills;
	bool cuts_writes;
} faults[] = {
	{ "EIO once", .code = EIO },
	{ "ENOSPC once", .code = ENOSPC },
	{ "EIO for good", EIO, .lasts = true },
	{ "ENOSPC for good", ENOSPC, .lasts = true },
	{ "short writes, then ENOSPC", ENOSPC, .lasts = true, .cuts_writes = true },
	{ "a kill", EIO, .lasts = true, .kills = true },
};

struct scenario {
	void (*prepare)(void);
	void (*act)(void);
};

static bool is_sample = true;
static char story[256];
static unsigned calls;
static char kinds_seen[256];

static void nothing(void)
{
}

static void put_two(void)
{
	model_put();
	rig_settle();
	fake_board_pass(DAY);
	model_put();
}

/* Five pictures over two days, of which the archive has had three. */
static void stock(void)
{
	rig_start();
	put_two();
	for (int i = 0; i < 3; i++) {
		assert_ok(model_put());
		assert_ok(model_deliver(NAS));
	}
}

static void first_start(void)
{
	rig_start();
	model_put();
}

static void deliver(void)
{
	model_deliver(NAS);
	model_reject(NAS);
	model_deliver(WEB);
	model_retry(NAS);
}

static void deliver_backlog(void)
{
	model_deliver_backlog(NAS);
}

static void stock_to_max_size(void)
{
	rig.settings.max_size = 5 * rig.picture_size;
	stock();
}

static void stock_to_overwrite(void)
{
	rig.settings.when_full = WHEN_FULL_OVERWRITE;
	stock_to_max_size();
	put_two();
}

static void stock_to_thin(void)
{
	stock_to_max_size();
	put_two();
	rig.settings.when_full = WHEN_FULL_THIN;
	rig.uplinks = "nas:spread web";
	rig_stop();
}

static void weigh_thin_and_spread(void)
{
	rig_start();
	put_two();
	deliver_backlog();
}

static void stock_to_min_free(void)
{
	rig.settings.min_free.bytes = MIB;
	stock();
	rig_settle();
	fake_volume_set(GIB, MIB + 60 * KIB);
}

static void put_one(void)
{
	model_put();
	rig_settle();
	fake_volume_reset();
}

static void stock_to_age(void)
{
	rig.settings.max_age = 2 * DAY;
	stock();
	model_delete_by_hand(3);
}

static void grow_old(void)
{
	rig_pass(3 * DAY);
}

static void resend_and_forget(void)
{
	model_resend(NAS);
	model_forget(WEB);
}

static void stock_and_thin(void)
{
	stock();
	model_delete_by_hand(0);
	model_delete_by_hand(3);
}

static void look(void)
{
	model_deliver(NAS);
	model_list();
}

static void kill_at_rename(const char *call)
{
	if (text_starts_with(call, "rename store/pictures"))
		fake_disk_fail_from(1, EIO);
}

static void stock_and_crash(void)
{
	stock();
	rig_settle();
	fake_disk_watch_all();
	fake_disk_before_each(kill_at_rename);
	assert_fails(model_put(), EIO);
	rig_kill();
}

static void stock_and_lose_index(void)
{
	stock();
	rig_stop();
	scratch_remove(RIG_INDEX);
	model_allow_rebuild();
}

static void stock_and_damage_index(void)
{
	stock_and_lose_index();
	scratch_write(RIG_INDEX, "Not a database, but long enough to be mistaken for one.");
	scratch_remove(RIG_CHECKPOINT);
}

/* One event that has ended, and one whose best picture is not its last. */
static void stock_events(void)
{
	rig.uplinks = "nas web " MODEL_EVENT_UPLINKS;
	rig_start();
	assert_ok(model_put_motion(1, true));
	assert_ok(model_end_event());
	model_check("the first event");
	for (unsigned i = 0; i < 4; i++)
		assert_ok(model_put_motion(i % 3, false));
}

/* The new event's first picture is in a folder of its own. */
static void next_event(void)
{
	rig_settle();
	fake_board_pass(DAY);
	model_put_motion(1, true);
	model_put_motion(2, false);
	model_end_event();
}

static void stock_events_and_kill(void)
{
	stock_events();
	rig_kill();
}

static void stock_events_and_lose_index(void)
{
	stock_events();
	rig_stop();
	scratch_remove(RIG_INDEX);
	model_allow_rebuild();
}

static void stock_for_films(void)
{
	model_want_films();
	stock();
	assert_ok(model_film());
}

static void film_and_deliver(void)
{
	model_film();
	model_deliver_film();
	model_delete_film(0);
}

static void stock_films_and_lose_index(void)
{
	stock_for_films();
	film_and_deliver();
	rig_stop();
	scratch_remove(RIG_INDEX);
	model_allow_rebuild();
}

static void on_call(const char *call)
{
	char kind[32];

	calls++;
	text_format(kind, sizeof(kind), "[%.*s]", (int)strcspn(call, " "), call);
	if (!strstr(kinds_seen, kind))
		text_append(kinds_seen, sizeof(kinds_seen), "%s", kind);
	if (fake_disk_failures() > FAILURES_MAX) {
		fprintf(stderr, "%s: the store spins on \"%s\"\n", story, call);
		abort();
	}
}

static void assert_no_line_twice(void)
{
	for (const char *line = rig_log(); *line; line = strchr(line, '\n') + 1) {
		char copy[1024];

		text_format(copy, sizeof(copy), "%.*s", (int)strcspn(line, "\n"), line);
		assert_that(rig_logged(copy) == 1, "%s: the log repeats itself\n%s", story,
			    rig_log());
	}
}

static void endure(void)
{
	if (!rig.store)
		rig_start();
	for (int i = 0; i < 2; i++) {
		assert_that(model_put() < 0, "%s: a picture is said to be stored", story);
		rig_idle(OUTAGE / 2);
		assert_that(store_problem(rig.store), "%s: no problem is named", story);
	}
	assert_that(rig_logged("the disk ") == 1, "%s: the fault is not logged once\n%s", story,
		    rig_log());
	assert_no_line_twice();
}

/* Returns whether the scenario got as far as the Nth call. */
static bool run(const struct scenario *scenario, const struct fault *fault, unsigned nth)
{
	rig_reset();
	model_reset();
	rig.uplinks = "nas web";
	if (scenario->prepare != nothing)
		new_index_write(RIG_INDEX);
	scenario->prepare();
	rig_settle();
	rig_clear_log();

	calls = 0;
	fake_disk_reset();
	fake_disk_watch_all();
	fake_disk_before_each(on_call);
	fake_disk_limit_writes(fault->cuts_writes ? 600 : 0);
	(fault->lasts ? fake_disk_fail_from : fake_disk_fail)(nth, fault->code);
	model_set_dying(fault->kills);
	scenario->act();
	rig_settle();
	model_set_dying(false);

	bool has_struck = fake_disk_failures() > 0;
	if (fault->kills && rig.store)
		rig_kill();
	else if (has_struck && fault->lasts && !fault->kills)
		endure();
	fake_disk_reset();
	model_check_files(story);
	if (!rig.store)
		rig_start();

	/* Nobody asks anything of it meanwhile. */
	rig_idle(11 * SECOND);
	assert_that(!store_problem(rig.store), "%s: it stays unwell\n%s", story, rig_log());
	assert_that(rig_logged("is damaged") == 0 || scenario->prepare == stock_and_damage_index,
		    "%s: a sound index was set aside", story);
	model_check(story);
	model_drain(story);
	assert_that(model_put() == 0, "%s: %s", story, rig.error.text);
	rig_start();
	model_check(story);
	return has_struck;
}

static void sweep(void **state)
{
	FOR_EACH_CASE (fault, faults) {
		static unsigned offset;
		unsigned stride = 1;
		unsigned last = UINT32_MAX;
		unsigned points = 0;

		text_format(story, sizeof(story), "no fault");
		assert_false(run(*state, fault, UINT32_MAX / 2));
		if (is_sample) {
			stride = calls / SAMPLE_SIZE + 1;
			last = calls;
		}
		for (unsigned nth = 1 + (offset += 37) % stride; nth <= last;
		     nth += stride, points++) {
			text_format(story, sizeof(story), "%s at call %u", fault->name, nth);
			if (!run(*state, fault, nth))
				break;
		}
		assert_true(points >= SAMPLE_SIZE - 2);
		print_message("%-26s %4u points\n", fault->name, points);
	}
}

/* A call that the C library's headers have renamed would pass unseen. */
TEST(every_kind_of_call_is_seen)
{
	static const char *const kinds[] = {
		"[access]",  "[allocate]", "[create]", "[link]",   "[list]",	 "[lock]",
		"[measure]", "[mkdir]",	   "[open]",   "[read]",   "[readlink]", "[rename]",
		"[stat]",    "[sync]",	   "[touch]",  "[unlink]", "[write]",
	};

	run(&(struct scenario){ stock_and_lose_index, first_start }, faults, UINT32_MAX / 2);
	FOR_EACH_CASE (kind, kinds)
		assert_contains(kinds_seen, *kind);
}

#define SWEEP(name, ...)                                              \
	{                                                             \
		name, sweep, rig_enter, rig_leave, &(struct scenario) \
		{                                                     \
			__VA_ARGS__                                   \
		}                                                     \
	}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		rig_test(every_kind_of_call_is_seen),
		SWEEP("first-start", nothing, first_start),
		SWEEP("storing", stock, put_two),
		SWEEP("delivery", stock, deliver),
		SWEEP("backlog", stock, deliver_backlog),
		SWEEP("max-size", stock_to_max_size, put_two),
		SWEEP("overwrite", stock_to_overwrite, put_two),
		SWEEP("thin-and-spread", stock_to_thin, weigh_thin_and_spread),
		SWEEP("min-free", stock_to_min_free, put_one),
		SWEEP("max-age-and-audit", stock_to_age, grow_old),
		SWEEP("resend-and-forget", stock, resend_and_forget),
		SWEEP("missing-files", stock_and_thin, look),
		SWEEP("events", stock_events, next_event),
		SWEEP("open-event", stock_events_and_kill, rig_start),
		SWEEP("rebuilt-events", stock_events_and_lose_index, rig_start),
		SWEEP("stop", stock, rig_stop),
		SWEEP("recovery", stock_and_crash, rig_start),
		SWEEP("lost-index", stock_and_lose_index, rig_start),
		SWEEP("damaged-index", stock_and_damage_index, rig_start),
		SWEEP("films", stock_for_films, film_and_deliver),
		SWEEP("films-lost-index", stock_films_and_lose_index, rig_start),
	};

	is_sample = argc < 2;
	if (!is_sample)
		cmocka_set_test_filter(argv[1]);
	return run_tests_in_task(tests, TEST_CLOCK_VIRTUAL);
}
