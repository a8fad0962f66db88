/* Pictures pass three sieves: those that the style *wants*; of these, evenly spread *candidates*;
 * and of the candidates that are *usable*, evenly spread ones again. Only a film that is thinned
 * needs the last two, so that dark pictures do not make it shorter than its length. */
#include "jobs/film-selection.h"

#include <math.h>

#define TRIGGER_BIT(trigger) (1U << (trigger))

/* So many pictures are measured to find the usual size. */
#define SAMPLES 9

/* Lets `out` of `in` things through, evenly: the first, the last, and the nearest between. */
struct sieve {
	int64_t in, out;
	int64_t seen, passed;
};

struct selection {
	struct store *store;
	const struct film_span *span;
	const struct film_style *style;
	struct task_worker *worker;
	unsigned unwanted;
	bool span_has_pictures;
	struct date first, last;
	struct resolution size;

	struct sieve candidates;
	uint8_t *usable; /* a bit for each candidate; NULL if all count as usable */
	struct sieve frames;

	struct query query;
	size_t at; /* in the page */
	struct page page;
};

static bool sieve_passes(struct sieve *sieve)
{
	int64_t steps = MAX(sieve->out - 1, 1);
	bool passes = sieve->passed < sieve->out &&
		      sieve->seen++ == (sieve->passed * (sieve->in - 1) + steps / 2) / steps;

	sieve->passed += passes;
	return passes;
}

static struct sieve sieve_of(int64_t in, int64_t out)
{
	return (struct sieve){ in, .out = MIN(in, out) };
}

static void rewind_to_start(struct selection *selection)
{
	const struct film_span *span = selection->span;

	/* One run of a series is found by its number, whatever the clock did meanwhile. */
	selection->query = (struct query){ SINCE_EVER, .series = span->series, .by_time = true };
	if (!span->series.number) {
		selection->query.since = span->since.unix_ms;
		selection->query.until = span->until;
	}
	selection->at = selection->page.count = 0;
	selection->page.next = -1;
}

/* A list that is read during a rebuild lacks pictures, and so would the film, for good. */
static int read_page(struct selection *selection, struct error *error)
{
	struct store *store = selection->store;

	for (;;) {
		bool was_rebuilding = store_ledger(store)->rebuild.is_under_way;

		TRY(store_list(store, &selection->query, &selection->page, error));
		if (!was_rebuilding && !store_ledger(store)->rebuild.is_under_way)
			break;
		TRY(store_await_rebuild(store));
	}
	selection->at = 0;
	selection->query.after = selection->page.next;
	selection->query.after_time = selection->page.next_time;
	return 0;
}

/* Lends the next picture that the style wants. Returns 1, or 0 at the end. */
static int next_wanted(struct selection *selection, const struct picture **ret, struct error *error)
{
	struct page *page = &selection->page;

	for (;;) {
		while (selection->at < page->count) {
			*ret = &page->records[selection->at++].picture;
			if (!(selection->unwanted & TRIGGER_BIT((*ret)->trigger)) &&
			    calendar_is_open(&selection->style->calendar, (*ret)->taken.unix_ms))
				return 1;
		}
		if (page->next == 0)
			return 0;
		TRY(read_page(selection, error));
		selection->span_has_pictures |= page->count > 0;
	}
}

/* The same for the next that passes the sieve, as a path. */
static int next_through(struct selection *selection, struct sieve *sieve, char path[PATH_MAX],
			struct error *error)
{
	const struct picture *picture;
	int r;

	while ((r = next_wanted(selection, &picture, error)) > 0 && !sieve_passes(sieve))
		continue;
	if (r > 0)
		text_format(path, PATH_MAX, "%s/%s", store_directory(selection->store),
			    picture->path);
	return r;
}

static int count_wanted(struct selection *selection, unsigned unwanted, struct error *error)
{
	const struct picture *picture;
	int64_t count = 0;
	int r;

	selection->unwanted = unwanted;
	rewind_to_start(selection);
	while ((r = next_wanted(selection, &picture, error)) > 0) {
		if (count++ == 0)
			selection->first = picture->taken;
		selection->last = picture->taken;
	}
	selection->candidates = selection->frames = sieve_of(count, count);
	return r;
}

static int choose_triggers(struct selection *selection, struct error *error)
{
	unsigned unwanted = selection->style->unwanted;
	bool is_auto = unwanted == TRIGGERS_AUTO;

	TRY(count_wanted(selection, is_auto ? TRIGGER_BIT(TRIGGER_MOTION) : unwanted, error));
	/* A single scheduled picture, as at each start, makes no timelapse. */
	if (is_auto && selection->candidates.in < 2)
		TRY(count_wanted(selection, 0, error));
	if (selection->candidates.in == 0 && selection->span_has_pictures)
		return FAIL(error, -ENODATA,
			    "its settings leave out every picture. Check hours, days and only.");
	if (selection->candidates.in == 0)
		return FAIL(error, -ENODATA, "no stored picture matches.");
	return 0;
}

/* Makes that many pictures the candidates, and counts the usable ones in *ret. */
static int judge_candidates(struct selection *selection, int64_t count, int64_t *ret,
			    struct error *error)
{
	struct sieve sieve = selection->candidates = sieve_of(selection->candidates.in, count);
	char path[PATH_MAX];
	int r;

	free(selection->usable);
	selection->usable = calloc((size_t)sieve.out / 8 + 1, 1);
	if (!selection->usable)
		return -ENOMEM;
	*ret = 0;
	rewind_to_start(selection);
	while ((r = next_through(selection, &sieve, path, error)) > 0) {
		int is_usable = film_can_use(path, &selection->style->format, selection->worker);

		TRY(is_usable);
		selection->usable[(sieve.passed - 1) / 8] |=
			(uint8_t)(is_usable << (sieve.passed - 1) % 8);
		*ret += is_usable;
	}
	return r;
}

/* Judging a picture costs a part of what encoding it does, so no more are judged than it takes. */
static int thin(struct selection *selection, struct error *error)
{
	const struct film_style *style = selection->style;
	int64_t wanted = selection->candidates.in;
	int64_t frames = MAX(llround((double)style->length / SECOND * style->format.fps), 1);
	int64_t usable = 0;

	if (style->length == 0 || frames >= wanted)
		return 0;
	for (int64_t count = frames;;
	     count = count * frames / (usable + 1) * 5 / 4 + count / 4 + 1) {
		TRY(judge_candidates(selection, count, &usable, error));
		if (usable >= frames || count >= wanted)
			break;
	}
	selection->frames = sieve_of(usable, frames);
	if (usable == 0)
		return FAIL(error, -ENODATA, "every picture is black or damaged.");
	return 0;
}

/* Of equally common sizes, the one that was measured last. */
static struct resolution most_common(const struct resolution *sizes, size_t count)
{
	struct resolution best = sizes[0];
	size_t most = 0;

	for (size_t i = 0; i < count; i++) {
		size_t alike = 0;

		for (size_t j = 0; j < count; j++)
			alike += sizes[j].width == sizes[i].width &&
				 sizes[j].height == sizes[i].height;
		if (alike >= most)
			best = sizes[i];
		most = MAX(most, alike);
	}
	return best;
}

/* Whether a failure to measure a picture is the file's own, and will come at each try. */
static bool is_lasting(int code)
{
	return code == -ENOENT || code == -EBADMSG || code == -ENOMSG || code == -ENOTSUP ||
	       code == -EFBIG;
}

static int measure(struct selection *selection, struct error *error)
{
	struct sieve sieve = sieve_of(selection->candidates.in, SAMPLES);
	struct resolution sizes[SAMPLES];
	size_t count = 0;
	struct error fault_cause;
	int fault = FAIL(&fault_cause, -ENODATA, "none of the pictures can be read.");
	char path[PATH_MAX];
	int r;

	rewind_to_start(selection);
	while ((r = next_through(selection, &sieve, path, error)) > 0) {
		struct error cause = { 0 };

		r = film_measure(path, selection->worker, &sizes[count], &cause);
		if (r == -ECANCELED || r == -ENOMEM)
			return r;
		/* Such a fault may pass, so the film stays due. */
		if (r < 0 && !is_lasting(r))
			fault = FAIL(&fault_cause, r, "%s", cause.text);
		/* Until one picture can be read, the sample moves on to each next one. */
		if (r < 0 && count == 0)
			sieve = sieve_of(sieve.in - sieve.seen, SAMPLES);
		count += r >= 0;
	}
	TRY(r);
	if (count == 0)
		return FAIL(error, fault, "%s", fault_cause.text);
	selection->size = most_common(sizes, count);
	return 0;
}

int selection_make(struct store *store, const struct film_span *span,
		   const struct film_style *style, struct task_worker *worker,
		   struct selection **ret, struct error *error)
{
	CLEANUP(selection_freep) struct selection *selection = calloc(1, sizeof(*selection));

	if (!selection)
		return -ENOMEM;
	selection->store = store;
	selection->span = span;
	selection->style = style;
	selection->worker = worker;
	TRY(choose_triggers(selection, error));
	TRY(measure(selection, error));
	TRY(thin(selection, error));
	rewind_to_start(selection);
	*ret = TAKE(selection);
	return 0;
}

void selection_free(struct selection *selection)
{
	if (selection)
		free(selection->usable);
	free(selection);
}

int64_t selection_count(const struct selection *selection)
{
	return selection->frames.out;
}

struct resolution selection_size(const struct selection *selection)
{
	return selection->size;
}

struct date selection_first(const struct selection *selection)
{
	return selection->first;
}

struct date selection_last(const struct selection *selection)
{
	return selection->last;
}

int selection_next(struct selection *selection, char path[PATH_MAX], struct error *error)
{
	int r;

	while ((r = next_through(selection, &selection->candidates, path, error)) > 0) {
		int64_t index = selection->candidates.passed - 1;
		bool is_usable =
			!selection->usable || selection->usable[index / 8] >> index % 8 & 1;

		if (is_usable && sieve_passes(&selection->frames))
			break;
	}
	return r;
}
