/* The list of hooks, how a reload changes it, and each hook's queue of events. */
#include <inttypes.h>

#include "base/log.h"
#include "base/units.h"
#include "jobs/hook-internal.h"

/* Places beyond `queue`, so that a flood of pictures cannot crowd out an alarm. */
#define PROBLEM_PLACES 64

static bool has_room(const struct hook *hook, enum event_kind kind)
{
	size_t places = (size_t)hook->settings->queue;

	if (EVENT_BIT(kind) & PROBLEM_EVENTS)
		places += PROBLEM_PLACES;
	return kind == EVENT_STOPPING || hook->figures.queued < places;
}

static void enqueue(struct hook *hook, const struct event *event, const struct picture *picture)
{
	if (!hook_is_on(hook, EVENT_BIT(event->kind)))
		return;

	struct hook_facts *facts =
		hook_facts_new(hook->figures.name, &hook->hooks->facts, event, picture);
	if (!facts) {
		hook->figures.dropped++;
		hook_note_failure(hook, -ENOMEM, &(struct error){ 0 });
		return;
	}
	list_append(&hook->queue, &facts->link);
	hook->figures.queued++;
}

/* For an event that the hook makes for itself. */
static void enqueue_own(struct hook *hook, enum event_kind kind, int64_t id)
{
	struct event event = event_make(kind, id, NULL, NULL);

	enqueue(hook, &event, NULL);
}

static void note_overflow(struct hook *hook)
{
	struct error problem;

	hook->figures.dropped++;
	if (hook->figures.overflow++ > 0)
		return;
	hook_describe_overflow(&hook->figures, &problem);
	log_warning("%s", problem.text);
	task_event_pulse(&hook->hooks->list.changed);
}

static void end_overflow(struct hook *hook)
{
	if (hook->figures.overflow == 0)
		return;
	hook->figures.overflow = 0;
	task_event_pulse(&hook->hooks->list.changed);
}

static void hear(const struct event *event, const struct picture *picture, void *arg)
{
	struct hook *hook = arg;
	const struct hooks *hooks = hook->hooks;

	if (!hook->settings) /* it is only prepared */
		return;
	/* A shutdown cancels every job, but only after it has posted `stopping`. */
	if (!is_stopping(hooks->stop))
		hook->is_cancelled =
			job_is_cancelled(supervisor_find(hooks->supervisor, hook->figures.task));
	if (hook->is_cancelled)
		return;
	if (event->kind == EVENT_STOPPING)
		hook_set_cutoff(hook);
	if (has_room(hook, event->kind))
		enqueue(hook, event, picture);
	else if (hook_is_on(hook, EVENT_BIT(event->kind)))
		note_overflow(hook);
	hook_wake(hook);
}

/* If a hook on problems could cause a problem that a hook hears of, they could go round for ever.
 */
static bool ignores(const char *problem, void *arg)
{
	const struct hooks *hooks = ((const struct hook *)arg)->hooks;

	for (size_t i = 0; i < hooks->list.count; i++)
		if (hook_is_on(hooks->all[i], PROBLEM_EVENTS) &&
		    hook_has_caused(&hooks->all[i]->figures, problem))
			return true;
	return false;
}

struct hook_facts *hook_dequeue(struct hook *hook)
{
	if (list_is_empty(&hook->queue) && hook->figures.overflow > 0) {
		int64_t missed = (int64_t)hook->figures.overflow;

		log_info("Hook %s has caught up, after dropping %" PRId64 " event%s.",
			 hook->figures.name, missed, plural(missed));
		enqueue_own(hook, EVENT_GAP, missed);
		end_overflow(hook);
	}

	struct list *link = list_shift(&hook->queue);
	if (!link)
		return NULL;
	hook->figures.queued--;
	return CONTAINER_OF(link, struct hook_facts, link);
}

void hook_drop(struct hook *hook, unsigned kept, const char *why)
{
	size_t count = 0;

	LIST_FOR_EACH (struct hook_facts, facts, &hook->queue, link) {
		if (EVENT_BIT(facts->kind) & kept)
			continue;
		list_remove(&facts->link);
		free(facts);
		count++;
	}
	hook->figures.queued -= count;
	hook->figures.dropped += count;
	if (list_is_empty(&hook->queue))
		end_overflow(hook);
	if (count > 0)
		log_warning("Hook %s has dropped %zu event%s, because %s.", hook->figures.name,
			    count, plural((int64_t)count), why);
}

void hook_unref(struct hook *hook)
{
	if (--hook->references > 0)
		return;
	task_worker_free(hook->worker);
	refcount_unref(hook->config);
	free(hook);
}

static void remove_hook(struct hook *hook, const char *why)
{
	if (!hook)
		return;
	subscription_free(TAKE(hook->subscription));
	hook_drop(hook, 0, why);
	if (hook->runner)
		task_cancel_once(hook->runner);
	hook_unref(hook);
}

/* Its place in `all`, or NULL. */
static struct hook **find(struct hooks *hooks, const char *name)
{
	for (size_t i = 0; i < hooks->list.count; i++)
		if (hooks->all[i] && text_equal(hooks->all[i]->figures.name, name))
			return &hooks->all[i];
	return NULL;
}

static void discard_prepared(struct hooks *hooks)
{
	for (size_t i = 0; i < HOOKS_MAX; i++)
		remove_hook(TAKE(hooks->prepared[i]), "it was never started");
}

static int make_hook(struct hooks *hooks, const char *name, struct hook **ret)
{
	struct hook *hook = *ret = malloc(sizeof(*hook));

	if (!hook)
		return -ENOMEM;
	*hook = (struct hook){ .references = 1, .hooks = hooks, .cutoff = FOREVER };
	list_init(&hook->queue);
	text_copy(hook->figures.name, sizeof(hook->figures.name), name);
	text_format(hook->figures.task, sizeof(hook->figures.task), "hook:%s", name);
	return events_subscribe(hooks->events, (struct subscriber){ hear, ignores, hook },
				&hook->subscription);
}

int hooks_prepare(struct hooks *hooks, const struct hook_settings *items, size_t count)
{
	discard_prepared(hooks);
	for (size_t i = 0; i < count; i++)
		if (!find(hooks, items[i].name))
			TRY(make_hook(hooks, items[i].name, &hooks->prepared[i]));
	return 0;
}

static void configure(struct hook *hook, const struct hook_settings *settings,
		      struct refcount *config, const struct changes *changes)
{
	bool is_new = !hook->settings;

	refcount_ref(config);
	refcount_unref(hook->config);
	hook->config = config;
	hook->settings = settings;
	if (is_new) {
		hook->is_cancelled = is_stopping(hook->hooks->stop);
		enqueue_own(hook, EVENT_WATCHING, 0);
	} else if (changes && changes_include(changes, hook->figures.task)) {
		/* The failure was that of the old settings. */
		hook->figures.failure = (struct problem){ 0 };
		hook_drop(hook, settings->on, "it no longer runs on them");
	}
}

void hooks_configure(struct hooks *hooks, struct hooks_settings settings,
		     const struct changes *changes)
{
	for (size_t i = 0; i < settings.count; i++) {
		struct hook **present = find(hooks, settings.items[i].name);

		if (present)
			hooks->prepared[i] = TAKE(*present);
	}
	for (size_t i = 0; i < hooks->list.count; i++)
		remove_hook(TAKE(hooks->all[i]), "it has left the configuration");

	hooks->facts = settings.facts;
	hooks->grace = settings.grace;
	hooks->list.count = settings.count;
	for (size_t i = 0; i < settings.count; i++) {
		hooks->all[i] = TAKE(hooks->prepared[i]);
		hooks->list.items[i] = &hooks->all[i]->figures;
		configure(hooks->all[i], &settings.items[i], settings.config, changes);
	}
}

void hooks_clear(struct hooks *hooks)
{
	discard_prepared(hooks);
	for (size_t i = 0; i < hooks->list.count; i++)
		remove_hook(TAKE(hooks->all[i]), "camd is stopping");
	hooks->list.count = 0;
}
