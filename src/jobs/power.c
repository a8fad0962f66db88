/* The job looks at the board each second, until nothing has wanted it awake for a few looks. It
 * then asks for the alarm, saves its notes, looks once more, and stops camd. */
#include "jobs/power.h"

#include "base/log.h"
#include "base/units.h"
#include "jobs/power-demands.h"
#include "power/alarm.h"

/* Nothing tells of a login or a file, so the job looks this often. */
#define LOOK_PAUSE SECOND

/* What one piece of work sets off, such as a hook or a message, has begun after so many looks. */
#define QUIET_LOOKS 3

/* The longest pause between tries at a network that is coming up. */
#define NETWORK_PAUSE (15 * SECOND)

#define DISK_LIMIT (2 * SECOND)

/* For the notes that outlast a boot. An SD card is at its slowest while the board starts. */
#define NOTES_LIMIT (10 * SECOND)

struct sleeper {
	struct power *power;
	struct task_worker *worker;
	struct notes saved; /* for a restart */
	bool has_noted_film;
};

static int look(struct sleeper *sleeper, struct verdict *ret);
static int save_for_boot(const struct sleeper *sleeper, struct waking next);
static int withdraw_request(const struct sleeper *sleeper);
static int forget_notes(struct power *power);
static void note_refusal(struct power *power, int code, struct error *cause);
static struct instant read_clocks(const struct power *power);

static int await_quiet(struct sleeper *sleeper, struct verdict *ret)
{
	for (unsigned quiet = 0;;) {
		TRY(look(sleeper, ret));
		quiet = ret->awake_for ? 0 : quiet + 1;
		if (quiet == QUIET_LOOKS)
			return 0;
		TRY(task_sleep_ms(LOOK_PAUSE, ret->awake_for ? "the end of the waking" : "quiet"));
	}
}

/* A waking is shorter than the delay with which the heartbeat tells of a problem. One that is owed
 * has had its time already. */
static int await_end_of_waking(struct sleeper *sleeper, struct verdict *ret)
{
	do {
		TRY(await_quiet(sleeper, ret));
		if (!power_owes_heartbeat(sleeper->power))
			TRY(heartbeat_flush(sleeper->power->heartbeat));
		TRY(look(sleeper, ret));
	} while (ret->awake_for);
	return 0;
}

/* Returns 1 if the board may power off now. While the alarm was being set, somebody may have come,
 * or the clock may have been set. */
static int prepare_sleep(struct sleeper *sleeper, struct verdict verdict, struct error *error)
{
	struct power *power = sleeper->power;
	struct demands demands = power_demands(power);
	struct instant before = read_clocks(power);
	struct verdict again;

	TRY(alarm_request(sleeper->worker, sleeper->saved.alarm_command, verdict.alarm, error));
	TRY(save_for_boot(sleeper, waking_after_sleep(&power->waking, &demands, verdict, before)));
	TRY(look(sleeper, &again));
	msec_t step = wall_clock_boot_time() - (before.wall - before.uptime);
	return !again.awake_for && again.alarm > verdict.alarm - MINUTE &&
	       llabs(step) <= CLOCK_STEP_MIN;
}

static int power_loop(struct sleeper *sleeper)
{
	struct power *power = sleeper->power;
	struct verdict verdict;
	char why[96];

	for (;;) {
		struct error error = { 0 };

		TRY(await_end_of_waking(sleeper, &verdict));
		int r = prepare_sleep(sleeper, verdict, &error);
		if (r > 0 && !is_stopping(power->stop))
			break;
		if (r < 0 && !task_is_unwinding())
			note_refusal(power, r, &error);
		TRY(FINALLY(0, withdraw_request(sleeper)));
	}
	if (waking_is_lost(&power->waking, read_clocks(power)))
		log_warning(
			"The clock is not set, so camd wakes by the interval alone, at all hours.");
	text_format(why, sizeof(why), "the board sleeps until %s",
		    date_rfc3339(date_from_unix(verdict.alarm)).text);
	power->stop->ending.sleeps = true;
	stop_request(power->stop, why, false);
	return task_sleep_ms(FOREVER, "the stop");
}

static int run_power(struct job *job, void *handles, struct error *error)
{
	struct sleeper sleeper = { .power = handles };
	struct power *power = handles;

	if (!notes_have_place())
		return FAIL(
			error, -ENOTSUP,
			"The board cannot sleep: only camd.service can set the alarm and power it off. "
			"Start camd with systemctl, or remove sleep from [power].");
	TRY(job_worker(job, "camd-power", &sleeper.worker));
	TRY(power_recall(power));
	text_copy(sleeper.saved.alarm_command, sizeof(sleeper.saved.alarm_command),
		  power->settings->alarm_command ?: "");
	job_ready(job);
	return FINALLY(power_loop(&sleeper), forget_notes(power));
}

static struct instant read_clocks(const struct power *power)
{
	return (struct instant){ clock_wall(), clock_since_boot(), clock_is_synchronized(),
				 store_clock_is_wrong(power->store), power->board.backs_clock };
}

/* The notes */

struct recollection {
	struct notes notes;
	struct board board;
	bool was_refused;
	struct error refusal;
};

static int recollect(void *arg)
{
	struct recollection *found = arg;

	notes_read(&found->notes);
	board_survey("", &found->board);
	found->was_refused = notes_take_refusal(&found->refusal);
	return 0;
}

static void note_refusal(struct power *power, int code, struct error *cause)
{
	error_about(cause, code, "The board cannot sleep");
	problem_raise(&power->figures.refusal, cause);
	waking_note_refusal(&power->waking, clock_since_boot());
	task_event_pulse(power->changed);
}

/* A film that has failed is not begun again at each waking. */
static void rest_films(struct power *power)
{
	power->film_maker->rests_until =
		task_now_ms() + power->waking.chores[CHORE_FILM].rests_until - clock_since_boot();
}

/* Without its notes, the board is taken never to have slept. */
int power_recall(struct power *power)
{
	struct recollection found = { 0 };
	struct error unused;
	msec_t held_until = power->waking.held_until;

	if (power->is_recalled || !power->settings->sleeps || !notes_have_place())
		return 0;
	int r = WAIT_UNLESS_STOPPING(power->stop, NOTES_LIMIT, &unused,
				     TASK_CALL(NULL, &found, .what = "the disk", .run = recollect));
	if (r == -ECANCELED || r == -ESHUTDOWN)
		return r;
	power->is_recalled = true;
	power->board = found.board;
	power->waking = found.notes.waking;
	power->waking.held_until = held_until ?: power->waking.held_until;
	waking_start(&power->waking, clock_since_boot());
	waking_follow_store(&power->waking, &power->agenda,
			    store_ledger(power->store)->newest.taken.unix_ms, clock_wall());
	rest_films(power);
	power->film_maker->earlier_failures = power->waking.chores[CHORE_FILM].misses;
	if (found.was_refused)
		note_refusal(power, -EIO, &found.refusal);
	return 0;
}

static int write_for_boot(void *notes)
{
	return notes_write(notes, NOTES_FOR_BOOT);
}

/* A disk that is full or stuck must not keep the board on. So the write has a thread of its own,
 * and only a cancel is a failure. */
static int save_for_boot(const struct sleeper *sleeper, struct waking next)
{
	struct notes notes = sleeper->saved;

	notes.waking = next;
	int r = WAIT_FOR_MS(NOTES_LIMIT,
			    TASK_CALL(NULL, &notes, .what = "the disk", .run = write_for_boot));
	if (r < 0 && r != -ECANCELED)
		log_warning("Cannot save the notes for the next boot: %s. It will stay up for %s.",
			    strerror(-r), duration_format(TIME_TO_LOG_IN).text);
	return r == -ECANCELED ? r : 0;
}

static int take_refusal(void *cause)
{
	return notes_take_refusal(cause);
}

/* A request that is left would pass for a refusal at the next start, which is all that it does. */
static int withdraw_request(const struct sleeper *sleeper)
{
	struct error unused = { 0 };

	int r = WAIT_FOR_MS(DISK_LIMIT, TASK_CALL(sleeper->worker, &unused, .what = "the disk",
						  .run = take_refusal));
	return r == -ECANCELED ? r : 0;
}

static int remove_notes(void *unused)
{
	(void)unused;
	notes_remove();
	return 0;
}

/* The notes would make daemon/rescue.c power off a board that is meant to stay on. */
static int forget_notes(struct power *power)
{
	char unused = 0;

	power->figures = (struct power_figures){ 0 };
	task_event_pulse(power->changed);
	if (!is_stopping(power->stop))
		ignore_result(WAIT_FOR_MS(DISK_LIMIT, TASK_CALL(NULL, &unused, .what = "the disk",
								.run = remove_notes)));
	return 0;
}

/* Looking */

struct survey {
	struct notes notes;
	bool must_save;
	struct board board;
};

static int survey_and_save(void *arg)
{
	struct survey *survey = arg;

	board_survey("", &survey->board);
	survey->must_save = survey->must_save && notes_write(&survey->notes, NOTES_FOR_RESTART) < 0;
	return 0;
}

/* Encoding draws the most power, so a film may well end in a power cut. On the disk it counts as
 * failed for as long as it is being made. */
static int follow_films(struct sleeper *sleeper)
{
	struct power *power = sleeper->power;
	uint64_t failures = 0;
	bool is_making = false;

	LIST_FOR_EACH (struct film_figures, film, &power->film_maker->jobs, link) {
		failures += film->failures;
		is_making |= film->is_making;
	}
	if (failures > power->film_failures) {
		waking_note_miss(&power->waking, CHORE_FILM, clock_since_boot());
		rest_films(power);
	}
	power->film_failures = failures;

	if (is_making == sleeper->has_noted_film)
		return 0;
	sleeper->has_noted_film = is_making;

	struct waking if_cut = power->waking;
	if (is_making)
		waking_note_miss(&if_cut, CHORE_FILM, clock_since_boot());
	return save_for_boot(sleeper, waking_after_cut(&if_cut, clock_since_boot()));
}

/* Pauses that go on doubling would use up the waking, and miss a modem that is slow to start. */
static void hurry_network(struct power *power)
{
	if (clock_since_boot() >= power->waking.began_at + power->settings->awake_limit)
		return;
	FOR_EACH_UPLINK (uplink, power->uplinks)
		if (uplink_status(uplink).counts.delivered == 0)
			uplink_shorten_pause(uplink, NETWORK_PAUSE);
	if (power_owes_heartbeat(power))
		heartbeat_shorten_pause(power->heartbeat, NETWORK_PAUSE);
}

static struct verdict decide(struct power *power)
{
	struct power_figures *figures = &power->figures;
	struct demands demands = power_demands(power);
	struct instant now = read_clocks(power);
	struct verdict verdict = waking_decide(&power->waking, &power->agenda,
					       power->settings->awake_limit, &demands, now);
	bool lacks_alarm = power_lacks_alarm(power);
	bool is_news = lacks_alarm != figures->lacks_alarm ||
		       !text_equal(figures->awake_for, verdict.awake_for ?: "");
	msec_t held = power->waking.held_until - now.uptime;

	if (lacks_alarm && !figures->lacks_alarm)
		log_warning(NO_ALARM);
	text_copy(figures->awake_for, sizeof(figures->awake_for), verdict.awake_for ?: "");
	figures->lacks_alarm = lacks_alarm;
	figures->next_wake = lacks_alarm ? 0 : verdict.alarm;
	figures->held_until = held > 0 ? now.wall + held : 0;
	figures->boot_time = power->waking.boot_time;
	if (is_news && verdict.awake_for)
		log_debug("Awake for %s.", verdict.awake_for);
	if (is_news)
		task_event_pulse(power->changed);
	return verdict;
}

/* The verdict holds until the caller next waits. */
static int look(struct sleeper *sleeper, struct verdict *ret)
{
	struct power *power = sleeper->power;
	struct survey survey = { .notes = sleeper->saved };

	TRY(follow_films(sleeper));
	hurry_network(power);
	survey.notes.waking = power->waking;
	survey.must_save =
		memcmp(&power->waking, &sleeper->saved.waking, sizeof(power->waking)) != 0;
	TRY(WAIT_FOR_MS(MINUTE, TASK_CALL(sleeper->worker, &survey, .what = "a look at the board",
					  .run = survey_and_save)));
	if (!survey.must_save)
		sleeper->saved.waking = survey.notes.waking;
	power->board = survey.board;
	*ret = decide(power);
	return 0;
}

/* For others */

void power_adjust_plan(struct power *power, struct plan *plan, msec_t begins)
{
	bool sleeps = power->settings->sleeps && power->is_recalled;

	if (sleeps)
		plan->due = waking_picture_due(&power->waking, &plan->schedule, begins, plan->due,
					       plan->has_picture, power->settings->awake_limit,
					       read_clocks(power));
	power->planned = plan->due;
	power->figures.awaits_picture = sleeps && power->waking.picture != PICTURE_DONE &&
					plan->due < clock_wall() + TIME_TO_LOG_IN;
}

void power_note_picture(struct power *power, bool has_failed)
{
	if (power->is_recalled)
		waking_note_picture(&power->waking, has_failed, clock_since_boot());
}

/* The page asks for the status every few seconds, for as long as it can be seen. */
void power_note_page(struct power *power)
{
	power->page_until = clock_since_boot() + MINUTE;
}

void power_stay_awake(struct power *power, msec_t duration)
{
	const struct job *job = supervisor_find(power->supervisor, "power");

	power->waking.held_until = clock_since_boot() + duration;
	if (job && job_is_ready(job) && !job_is_cancelled(job))
		decide(power);
}

static int check_power(const void *handles, struct error *words)
{
	const struct power *power = handles;
	const struct power_figures *figures = &power->figures;

	if (power_problem(figures))
		return FAIL(words, -EIO, "%s", power_problem(figures));
	FAIL(words, 0, "The board is awake for %s.",
	     figures->awake_for[0] ? figures->awake_for : "a moment more");
	if (figures->next_wake)
		text_append(words->text, sizeof(words->text), " If it sleeps, it wakes at %s.",
			    date_rfc3339(date_from_unix(figures->next_wake)).text);
	if (figures->boot_time)
		text_append(words->text, sizeof(words->text), " A boot takes %s.",
			    duration_format(figures->boot_time).text);
	else
		text_append(
			words->text, sizeof(words->text),
			" Only a sleep can show that the alarm switches it on, so watch the first.");
	return 0;
}

const struct job_type power_job = { run_power, .check = check_power };
