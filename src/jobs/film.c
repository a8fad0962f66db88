/* The job waits until the store says that a film is due, makes it, and pauses after a failure. A
 * film that keeps failing is given up only once a later one has shown that films can be made. */
#include "jobs/film.h"

#include <inttypes.h>

#include "base/backoff.h"
#include "base/clock-watch.h"
#include "base/log.h"
#include "base/units.h"

/* A try may cost an hour of encoding, so the pauses between failures grow long. */
#define FIRST_PAUSE MINUTE
#define LONGEST_PAUSE (6 * HOUR)

/* After this many failures in a row, which take about eight hours, later films are tried. */
#define OVERTAKE_AFTER 10
/* So many of them at each try, since they may well fail for the same cause. */
#define OVERTAKERS_MAX 3

struct filmer {
	const struct film_settings *settings;
	struct film_maker *maker;
	struct capture *capture;
	struct store *store;
	int clock_watch;
	struct film_figures figures;
	struct backoff backoff;
	int64_t failures_in_a_row;
};

static int await_rest(struct filmer *filmer);
static int await_due(struct filmer *filmer, struct film_span *ret, struct error *error);
static void announce_film(struct filmer *filmer, const struct film_order *order);
static int overtake(struct filmer *filmer, const struct film_span *failing);
static int pause_after(struct filmer *filmer, int result, struct error *cause);

static int make_film(struct filmer *filmer, const struct film_span *span, struct error *error)
{
	struct film_order order = { .film.span = *span,
				    .style = filmer->settings->style,
				    .progress = &filmer->figures.progress };

	text_copy(order.film.name, sizeof(order.film.name), filmer->settings->name);
	filmer->figures.is_making = true;
	int r = film_make(filmer->maker, &order, error);
	filmer->figures.is_making = false;
	if (r >= 0)
		announce_film(filmer, &order);
	return r;
}

static int make_next(struct filmer *filmer, struct error *error)
{
	const char *name = filmer->settings->name;
	struct film_span span;

	TRY(await_rest(filmer));
	TRY(await_due(filmer, &span, error));

	int r = make_film(filmer, &span, error);
	if (r == -ENODATA) {
		log_info("Film %s: there is none for %s: %s", name, date_rfc3339(span.since).text,
			 error->text);
		return store_skip_film(filmer->store, name, &span, error);
	}
	if (r >= 0 || task_is_unwinding() || ++filmer->failures_in_a_row < OVERTAKE_AFTER)
		return r;
	return overtake(filmer, &span) >= 0 ? 0 : r;
}

/* Only the store knows what is due. So a film that a cancel, a kill or a power cut has broken off
 * needs no care here: it is due again. */
static int film_loop(struct filmer *filmer)
{
	for (;;) {
		struct error error = { 0 };

		int r = make_next(filmer, &error);
		if (task_is_unwinding())
			return -ECANCELED;
		TRY(pause_after(filmer, r, &error));
	}
}

static int find_encoder(void *error)
{
	return film_find_encoder(error);
}

static void filmer_clear(struct filmer *filmer)
{
	list_remove(&filmer->figures.link);
	closep(&filmer->clock_watch);
	task_event_pulse(filmer->maker->changed);
}

static int run_film(struct job *job, void *arg, struct error *error)
{
	const struct film_handles *handles = arg;
	const char *name = handles->settings->name;
	CLEANUP(filmer_clear)
	struct filmer filmer = {
		handles->settings,
		handles->maker,
		handles->capture,
		handles->maker->store,
		clock_watch_open(),
		.figures.name = name,
		.backoff = { FIRST_PAUSE, .cap = LONGEST_PAUSE },
		.failures_in_a_row = handles->maker->earlier_failures,
	};

	list_append(&filmer.maker->jobs, &filmer.figures.link);
	TRY(error_about(error, filmer.clock_watch, "Film %s cannot watch the clock", name));
	/* Whoever has set this up should learn of a missing package now, and not in a month. */
	TRY(error_about(
		error, TASK_CALL(NULL, error, .what = "the search for ffmpeg", .run = find_encoder),
		"Film %s", name));
	job_ready(job);
	return film_loop(&filmer);
}

static void announce(struct filmer *filmer, msec_t next_due)
{
	filmer->figures.next_due = next_due;
	task_event_pulse(filmer->maker->changed);
}

/* For when the film has been made, or is not due any more because its pictures are gone. */
static void forget_failure(struct filmer *filmer)
{
	problem_resolve(&filmer->figures.failure, "Film %s has no problem any more.",
			filmer->figures.name);
	backoff_reset(&filmer->backoff);
	filmer->failures_in_a_row = 0;
	announce(filmer, 0);
}

/* Returns 0 early if the clock was set, and -ETIME once the time has come. */
static int sleep_until(struct filmer *filmer, msec_t time)
{
	announce(filmer, time);
	return WAIT_FOR_MS(MIN(time - clock_wall(), DAY),
			   task_wait_fd(filmer->clock_watch, TASK_READABLE, "the period's end"));
}

/* A reload ends the pause, since it may have made room. */
static int await_retry(struct filmer *filmer, msec_t pause)
{
	announce(filmer, clock_wall() + pause);
	int r = WAIT_UNLESS(&filmer->maker->try_now, task_sleep_ms(pause, "another try"));
	return r == -EINTR ? 0 : r;
}

/* A board that sleeps cannot afford a film that fails at each waking. */
static int await_rest(struct filmer *filmer)
{
	msec_t rest = filmer->maker->rests_until - task_now_ms();
	struct error cause;

	if (rest <= 0)
		return 0;
	FAIL(&cause, 0,
	     "Film %s waits to spare the battery, since a film has failed or was cut off. Try now with: camctl reload",
	     filmer->figures.name);
	if (!problem_is_present(&filmer->figures.failure))
		problem_raise(&filmer->figures.failure, &cause);
	return await_retry(filmer, rest);
}

/* Widens a span from the store to its period. Returns the time at which it has all its pictures. */
static msec_t widen_to_period(const struct film_settings *settings, struct film_span *span)
{
	struct period period = period_around((enum period_kind)settings->every,
					     &settings->style.calendar, span->since.unix_ms);

	*span = (struct film_span){ date_from_unix(period.since), .until = period.until };
	return period.complete_at;
}

/* The last picture of a complete period may still be on its way to the store. */
static int await_last_picture(struct filmer *filmer, msec_t complete_at)
{
	return capture_await_gap(filmer->capture, complete_at) ?: task_yield();
}

static int await_due(struct filmer *filmer, struct film_span *ret, struct error *error)
{
	const struct film_settings *settings = filmer->settings;

	for (;;) {
		clock_watch_clear(filmer->clock_watch);
		int r = store_next_film(filmer->store, settings->name, ret, error);
		if (r == -ENODATA) {
			forget_failure(filmer);
			r = store_await_film(filmer->store, settings->name, ret, error);
		}
		if (r < 0 || settings->every == EVERY_SERIES)
			return r;

		msec_t complete_at = widen_to_period(settings, ret);
		if (clock_wall() >= complete_at)
			return await_last_picture(filmer, complete_at);
		forget_failure(filmer);
		r = sleep_until(filmer, complete_at);
		announce(filmer, 0);
		if (r != -ETIME)
			TRY(r);
	}
}

/* Moves the span on to that of the next film. -ENODATA if that is not due yet. */
static int find_later(struct filmer *filmer, struct film_span *span, struct error *error)
{
	const struct film_settings *settings = filmer->settings;
	const struct film_span earlier = *span;

	TRY(store_film_after(filmer->store, settings->name, &earlier, span, error));
	if (settings->every == EVERY_SERIES)
		return 0;
	msec_t complete_at = widen_to_period(settings, span);
	return clock_wall() >= complete_at ? await_last_picture(filmer, complete_at) : -ENODATA;
}

/* Tries the films after one that keeps failing. If one is made, the fault lies with those before
 * it, and they are given up. Otherwise it fails, and all stay due. */
static int overtake(struct filmer *filmer, const struct film_span *failing)
{
	const char *name = filmer->settings->name;
	struct film_span later = *failing;
	struct film_span lost = *failing;
	int r = -ENODATA;

	for (int tries = 0; r < 0; tries += r != -ENODATA) {
		struct error unused = { 0 };

		if (tries == OVERTAKERS_MAX)
			return r;
		TRY(find_later(filmer, &later, &unused));
		r = make_film(filmer, &later, &unused);
	}
	lost.until = later.since.unix_ms;
	log_warning("Film %s: there is none from %s to %s, since it keeps failing and a later one "
		    "has not. Try it with: camctl film",
		    name, date_rfc3339(lost.since).text, date_rfc3339(later.since).text);
	return store_skip_film(filmer->store, name, &lost, &(struct error){ 0 });
}

static void announce_film(struct filmer *filmer, const struct film_order *order)
{
	const struct film *film = &order->film;
	struct picture facts = film_as_picture(film);

	log_debug("Stored %s, of %" PRId64 " pictures.", film->path, film->frames);
	if (order->result.damaged > 0)
		log_warning("Film %s: %" PRId64
			    " picture%s could not be read, and %s has none of them.",
			    film->name, order->result.damaged, plural(order->result.damaged),
			    film->path);
	events_post_picture(filmer->maker->events, EVENT_FILM, &facts, film->name);
}

static int await_store(struct store *store)
{
	while (!store_is_open(store))
		TRY(task_event_wait(store_changed(store), "the store"));
	return 0;
}

static int pause_after(struct filmer *filmer, int result, struct error *cause)
{
	struct film_figures *figures = &filmer->figures;

	if (result >= 0) {
		forget_failure(filmer);
		return 0;
	}

	/* The store names its own problems. */
	if (!store_is_open(filmer->store))
		return await_store(filmer->store);

	msec_t pause = backoff_next(&filmer->backoff);
	error_about(cause, result, "Film %s", figures->name);
	problem_raise(&figures->failure, cause);
	figures->failures++;
	return await_retry(filmer, pause);
}

static int check_film(const void *arg, struct error *words)
{
	const struct film_handles *handles = arg;
	const struct film_figures *figures =
		film_figures_find(&handles->maker->jobs, handles->settings->name);

	if (figures && problem_is_present(&figures->failure))
		return FAIL(words, -EIO, "%s", problem_text(&figures->failure));
	if (figures && figures->next_due && !figures->is_making)
		return FAIL(words, 0, "The next film is due at %s.",
			    date_rfc3339(date_from_unix(figures->next_due)).text);
	return FAIL(words, 0, "It is running.");
}

const struct job_type film_job = { run_film, .check = check_film };
