#include "capture/light.h"

#include "base/backoff.h"
#include "base/log.h"
#include "base/problem.h"
#include "base/units.h"

static int await_picture(struct light *light);
static int shine(struct light *light);
static int switch_off(struct light *light);

/* Whatever ends the shining, the light goes off: the last picture, stored, failed or cancelled; new
 * settings; a stop. It goes off even if switching it on failed, or was cut short. */
static int light_loop(struct light *light)
{
	TRY(switch_off(light)); /* a crash may have left it on */
	for (;;) {
		TRY(await_picture(light));
		TRY(FINALLY(shine(light), switch_off(light)));
	}
}

/* How long the light stays on in case another frame follows. */
#define LINGER (2 * SECOND)

/* A switch may take this much longer than usual, and a scheduled picture is still on time. */
#define MARGIN 500

/* Beyond the light's lead, how long a camera's stream may take to show that it was switched. */
#define STREAM_DELAY SECOND

/* In a calm, the light stays on for a picture that is due within this many times as long as a
 * switch shows. So the two switches between pictures spoil less than a quarter of the frames. */
#define CALM_SPAN 8

/* The pauses between attempts at a switch that fails. */
#define FIRST_PAUSE SECOND
#define LONGEST_PAUSE (30 * SECOND)

enum light_state {
	LIGHT_OFF,
	LIGHT_UNKNOWN, /* it is being switched, or would not go off */
	LIGHT_FAILED,  /* it would not come on */
	LIGHT_ON,
};

struct light {
	const struct light_settings *settings; /* the newest; NULL if there is no light */
	struct refcount *config;
	struct task_group group;
	struct task *task; /* that group's only member, or NULL */
	struct task_event changed;
	struct task_event *problem_changed;

	/* What asks for light. update() sums it up. */
	unsigned holds;
	unsigned calms;
	msec_t lingers_until;
	msec_t due;   /* by the wall clock, or 0 */
	msec_t ahead; /* how long before that it comes on */
	struct task_timer timer;
	struct task_event wanted;

	/* Is set when the settings name another switch than the task has, or none. */
	struct task_event replaced;
	msec_t replaced_at;

	struct light_switch light_switch;
	enum light_state state;
	msec_t on_since;
	msec_t waiting_since; /* for the present switch */
	msec_t on_took, off_took;
	msec_t steady_from; /* when frames no longer show the last switch */
	struct problem on_problem, off_problem;

	/* No picture waits past these. They are FOREVER until a stop. */
	msec_t switch_deadline, lead_deadline;
};

static void update(struct light *light);

/* The task */

static msec_t time_to_settle(const struct light_settings *settings)
{
	return settings->lead + STREAM_DELAY;
}

static void set_state(struct light *light, enum light_state state)
{
	light->state = state;
	task_event_pulse(&light->changed);
}

static void resolve(struct light *light, struct problem *problem, const char *news)
{
	if (problem_is_present(problem))
		task_event_pulse(light->problem_changed);
	problem_resolve(problem, "The light %s.", news);
}

/* Returns whether that worked. A failure becomes a problem, so only a cancel is negative. */
static int try_switch(struct light *light, bool on)
{
	struct problem *problem = on ? &light->on_problem : &light->off_problem;
	struct error error = { 0 };
	msec_t began = task_now_ms();

	/* A switch that keeps failing changes nothing, so it must not blind the detector. */
	bool may_show = !problem_is_present(problem);
	light->waiting_since = began;
	if (may_show)
		light->steady_from = FOREVER;
	int r = light_switch_set(&light->light_switch, on, &error);
	if (may_show || r >= 0)
		light->steady_from = task_now_ms() + time_to_settle(light->light_switch.settings);
	if (task_is_unwinding())
		return -ECANCELED;
	*(on ? &light->on_took : &light->off_took) = task_now_ms() - began;
	update(light);
	if (r < 0) {
		problem_raise(problem, &error);
		task_event_pulse(light->problem_changed);
		return false;
	}
	resolve(light, problem, on ? "comes on again" : "goes off again");
	if (light->light_switch.line)
		resolve(light, &light->off_problem, "has its line again");
	return true;
}

static int switch_off(struct light *light)
{
	set_state(light, LIGHT_UNKNOWN);
	int is_off = try_switch(light, false);
	TRY(is_off);
	if (is_off)
		set_state(light, LIGHT_OFF);
	return 0;
}

static int stay_off(struct light *light)
{
	struct backoff backoff = { FIRST_PAUSE, .cap = LONGEST_PAUSE };

	while (light->state != LIGHT_OFF) {
		TRY(task_sleep_ms(backoff_next(&backoff), "another try at switching off"));
		TRY(switch_off(light));
	}
	return task_sleep_ms(FOREVER, "a picture");
}

/* -EINTR once the switch is replaced. */
static int await_picture(struct light *light)
{
	while (!light->wanted.is_set && !light->replaced.is_set) {
		int r = WAIT_UNLESS(&light->replaced, WAIT_UNLESS(&light->wanted, stay_off(light)));

		if (task_is_unwinding())
			return r;
	}
	return light->replaced.is_set ? -EINTR : 0;
}

static int await_last_picture(struct light *light)
{
	while (light->wanted.is_set)
		TRY(task_event_wait(&light->changed, "the last picture"));
	return 0;
}

static int stay_on(struct light *light)
{
	struct backoff backoff = { FIRST_PAUSE, .cap = LONGEST_PAUSE };
	int r;

	set_state(light, LIGHT_UNKNOWN);
	while ((r = try_switch(light, true)) == false) {
		set_state(light, LIGHT_FAILED);
		r = WAIT_FOR_MS(backoff_next(&backoff), await_last_picture(light));
		if (r != -ETIME)
			return r;
	}
	TRY(r);
	light->on_since = task_now_ms();
	set_state(light, LIGHT_ON);

	/* Under a quick schedule no "off" ever comes to end the problem of an earlier one. */
	r = WAIT_FOR_MS(LONGEST_PAUSE, await_last_picture(light));
	if (r != -ETIME)
		return r;
	resolve(light, &light->off_problem, "is meant to be on now");
	return await_last_picture(light);
}

/* -EINTR once the switch is replaced. */
static int shine(struct light *light)
{
	return WAIT_UNLESS(&light->replaced, stay_on(light));
}

/* An "off" that has failed gets a last try, in what is left of one `timeout`. */
static int give_up_switch(struct light *light)
{
	msec_t began = light->replaced.is_set ? light->replaced_at : task_now_ms();
	msec_t left = began + light->light_switch.settings->timeout - task_now_ms();

	if (light->state != LIGHT_OFF && left > 0)
		ignore_result(WAIT_FOR_MS(left, switch_off(light)));
	if (light->state != LIGHT_OFF && !light->light_switch.settings->line.name)
		log_warning("The light may still be on: its off command did not succeed.");
	light->on_problem = light->off_problem = (struct problem){ 0 };
	task_event_pulse(light->problem_changed);
	return light_switch_close(&light->light_switch);
}

static void take_switch(struct light *light)
{
	light_switch_open(&light->light_switch, light->settings, light->config);
	light->replaced.is_set = false;
	light->on_took = light->off_took = 0;
	set_state(light, LIGHT_UNKNOWN);
}

static int run_light(void *arg)
{
	struct light *light = arg;

	for (;;) {
		ignore_result(FINALLY(light_loop(light), give_up_switch(light)));
		if (task_is_unwinding())
			return -ECANCELED;
		if (!light->settings)
			return 0;
		take_switch(light);
	}
}

static void on_task_end(void *arg)
{
	struct light *light = arg;

	light_switch_clear(&light->light_switch);
	task_unref(TAKE(light->task));
	task_event_pulse(&light->changed);
}

/* What asks for light */

static void start_task(struct light *light)
{
	struct task_spec spec = { "light", run_light, light, .release = on_task_end };

	take_switch(light);
	if (task_group_spawn(&light->group, &spec, &light->task) >= 0)
		return;
	problem_raise(&light->off_problem, &(struct error){ "Light: there is no memory for it." });
	task_event_pulse(light->problem_changed);
}

bool light_is_enabled(const struct light *light)
{
	return light->settings && light->settings->is_enabled;
}

/* There is time for an "off" that has only just begun, and then for the "on". */
static msec_t time_to_get_ready(const struct light *light)
{
	return 2 * MAX(light->on_took, light->off_took) + MARGIN + light->settings->lead;
}

/* Returns whether the light is wanted now, and in *ret for how long that holds at least. */
static bool is_wanted(struct light *light, msec_t *ret)
{
	msec_t lingers = light->lingers_until - task_now_ms();
	msec_t left = light->due ? light->due - clock_wall() : -LINGER;

	*ret = FOREVER;
	if (!light->settings || !light->settings->is_enabled)
		return false;
	/* A light that has come on for a picture does not go off because it was quick to. */
	if (left > light->ahead || light->ahead == 0)
		light->ahead = time_to_get_ready(light);
	if (light->holds > 0)
		return true;

	bool stays = light->calms > 0 && light->wanted.is_set &&
		     left <= CALM_SPAN * time_to_settle(light->settings);
	bool is_due = left > -LINGER && (left <= light->ahead || stays);
	if (is_due || lingers > 0)
		*ret = is_due ? left + LINGER : lingers;
	else if (left > 0)
		*ret = left - light->ahead;
	return is_due || lingers > 0;
}

static void update(struct light *light)
{
	msec_t lasts;

	if (!is_wanted(light, &lasts)) {
		light->wanted.is_set = false;
	} else if (!light->wanted.is_set) {
		light->waiting_since = task_now_ms();
		task_event_set(&light->wanted);
	}
	if (light->settings && !light->task)
		start_task(light);
	task_timer_set(&light->timer, light->settings && !light->task ? FIRST_PAUSE : lasts);
	task_event_pulse(&light->changed);
}

static void on_timer(struct task_timer *timer)
{
	update(CONTAINER_OF(timer, struct light, timer));
}

int light_new(struct task_event *problem_changed, struct light **ret)
{
	*ret = malloc(sizeof(**ret));
	if (!*ret)
		return -ENOMEM;
	**ret = (struct light){
		.problem_changed = problem_changed,
		.timer.fire = on_timer,
		.switch_deadline = FOREVER,
		.lead_deadline = FOREVER,
	};
	task_group_open(&(*ret)->group);
	return 0;
}

void light_begin_grace(struct light *light, msec_t grace)
{
	light->switch_deadline = task_now_ms() + grace / 2;
	light->lead_deadline = task_now_ms() + grace * 3 / 4;
	task_event_pulse(&light->changed);
}

/* Without settings the task ends by itself. A cancel would cut short an "off" that is under way. */
void light_stop(struct light *light)
{
	light_configure(light, NULL, NULL);
	if (light->task)
		ignore_result(task_watch(light->task));
	task_group_end(&light->group);
}

void light_free(struct light *light)
{
	if (!light)
		return;
	light_stop(light);
	free(light);
}

bool light_configure(struct light *light, const struct light_settings *settings,
		     struct refcount *config)
{
	CLEANUP(refcount_unrefp) struct refcount *old_config = light->config;
	const struct light_settings *old = light->settings;
	bool was_enabled = light_is_enabled(light);

	light->settings = settings && light_switch_exists(settings) ? settings : NULL;
	light->config = light->settings ? refcount_ref(config) : NULL;

	bool is_replaced = old && !(light->settings && light_switch_is_same(old, light->settings));
	if (is_replaced && !light->replaced.is_set) {
		light->replaced_at = light->waiting_since = task_now_ms();
		task_event_set(&light->replaced);
	}
	if (!light->task)
		light->off_problem = (struct problem){ 0 };
	if (light->settings && !light_is_enabled(light))
		resolve(light, &light->on_problem, "is not enabled now");
	if (old && light->settings && old->lead != light->settings->lead)
		light->ahead = 0;
	update(light);
	return was_enabled != light_is_enabled(light) || (was_enabled && is_replaced);
}

void light_expect(struct light *light, msec_t due)
{
	if (due != light->due)
		light->ahead = 0;
	light->due = due;
	update(light);
}

struct light *light_hold(struct light *light)
{
	light->holds++;
	update(light);
	return light;
}

void light_release(struct light *light)
{
	light->holds--;
	if (light_is_enabled(light))
		light->lingers_until = task_now_ms() + LINGER;
	update(light);
}

struct light *light_begin_calm(struct light *light)
{
	light->calms++;
	return light;
}

void light_end_calm(struct light *light)
{
	light->calms--;
	/* Another calm follows at once if the detector has only got new settings. */
	if (light->wanted.is_set)
		light->lingers_until = task_now_ms() + LINGER;
	update(light);
}

/* How much longer a picture should wait, if nothing changes. */
static msec_t time_to_wait(const struct light *light, msec_t patience)
{
	bool is_current = !light->replaced.is_set;

	if (!light_is_enabled(light) || !light->task ||
	    (is_current && light->state == LIGHT_FAILED))
		return 0;
	if (is_current && light->state == LIGHT_ON)
		return MIN(light->on_since + light->settings->lead, light->lead_deadline) -
		       task_now_ms();

	msec_t until = patience == FOREVER ? FOREVER : light->waiting_since + patience;
	return MIN(until, light->switch_deadline) - task_now_ms();
}

int light_await(struct light *light, msec_t patience)
{
	for (msec_t left; (left = time_to_wait(light, patience)) > 0;) {
		int r = WAIT_FOR_MS(left, task_event_wait(&light->changed, "the light"));

		if (r != -ETIME)
			TRY(r);
	}
	return 0;
}

bool light_was_steady(const struct light *light, msec_t time)
{
	return time >= light->steady_from;
}

bool light_was_on(const struct light *light, msec_t time)
{
	return light->state == LIGHT_ON && light_was_steady(light, time);
}

bool light_is_configured(const struct light *light)
{
	return light->settings;
}

const char *light_problem(const struct light *light)
{
	return problem_text(&light->off_problem) ?: problem_text(&light->on_problem);
}

int light_try(struct light *light, struct error *words)
{
	CLEANUP(light_releasep) struct light *held = light_hold(light);

	TRY(light_await(light, FOREVER));
	if (light_problem(light))
		return FAIL(words, -EIO, "%s", light_problem(light));
	if (!light_is_enabled(light))
		return FAIL(words, 0, "It is not enabled now, and stays off.");
	return FAIL(words, 0, "It was switched on in %s.", duration_format(light->on_took).text);
}
