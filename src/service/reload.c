/* A reload is a shielded task. All that can fail comes first, and then the change is one step. */
#include "service/reload.h"

#include "base/log.h"
#include "base/units.h"
#include "service/parts.h"

#define READ_LIMIT (20 * SECOND)

struct reload {
	unsigned references;
	struct service *service;
	struct task *task;
	int result;
	struct error error;
	struct reloaded outcome;
};

static void reload_unref(struct reload *reload)
{
	if (--reload->references > 0)
		return;
	task_unref(reload->task);
	free(reload);
}
DEFINE_CLEANUP(struct reload *, reload_unref)

bool changes_include(const struct changes *changes, const char *section)
{
	for (size_t i = 0; i < changes->count; i++)
		if (text_equal(changes->sections[i].text, section))
			return true;
	return false;
}

static int read_files(struct reload *reload, const struct service_settings **ret)
{
	struct service *service = reload->service;
	struct reloaded *outcome = &reload->outcome;

	int r = WAIT_UNLESS_STOPPING(service, READ_LIMIT, &reload->error,
				     service->reloads.reread(service->settings, outcome, ret,
							     service->reloads.reread_arg));
	for (size_t i = 0; i < outcome->message_count; i++)
		log_line(outcome->messages[i].is_mistake ? LEVEL_ERROR : LEVEL_WARNING, "%s",
			 outcome->messages[i].text);
	if (r == -ETIME)
		return FAIL(&reload->error, -ETIMEDOUT,
			    "The configuration could not be read within %s. Check its disk.",
			    duration_format(READ_LIMIT).text);
	if (r == -EINVAL)
		return FAIL(&reload->error, r, "The configuration cannot be applied.");
	return r;
}

static bool concern_store(const struct changes *changes)
{
	for (size_t i = 0; i < changes->count; i++)
		if (text_starts_with(changes->sections[i].text, "uplink:"))
			return true;
	return changes_include(changes, "store");
}

/* It has to come first, since the new limits begin to delete at once. */
static int forecast_retention(struct service *service, const struct service_settings *settings,
			      struct reloaded *outcome)
{
	struct proposal proposal = { .settings = settings->store };
	struct forecast forecast = { 0 };
	struct error ignored;

	if (!concern_store(&outcome->changes))
		return 0;
	proposal.uplink_count = parts_list_accounts(settings, proposal.uplink_accounts);
	int r = store_is_stuck(service->store)
			? 0
			: WAIT_UNLESS_STOPPING(
				  service, DISK_PATIENCE, &ignored,
				  store_forecast(service->store, &proposal, &forecast, &ignored));
	forecast_describe(&forecast, &settings->store, &settings->limit_origins, false,
			  &outcome->retention);
	return r == -ECANCELED ? r : 0;
}

static int reconfigure_store(struct service *service, const struct pending_settings *pending)
{
	struct uplink_account uplink_accounts[UPLINKS_MAX];
	size_t count = parts_list_accounts(pending->settings, uplink_accounts);

	if (!concern_store(pending->changes))
		return 0;
	return store_reconfigure(service->store, &pending->settings->store, uplink_accounts, count);
}

static int apply(struct service *service, const struct service_settings *settings,
		 const struct changes *changes)
{
	CLEANUP(pending_settings_clear)
	struct pending_settings pending = { .settings = settings, .changes = changes };

	TRY(parts_prepare(service, &pending));
	int r = parts_pause(service, &pending) ?: reconfigure_store(service, &pending);
	if (r >= 0)
		parts_install(service, &pending);
	/* A task that cannot be spawned shows as cancelled, and can be started. */
	ignore_result(parts_resume(service));
	return r;
}

/* The store names its own problems, and the new settings hold whatever it does. */
static void catch_up(struct service *service)
{
	struct error ignored;

	ignore_result(
		WAIT_UNLESS_STOPPING(service, DISK_PATIENCE, &ignored,
				     store_refresh(service->store, &ignored)
					     ?: outlets_retry(&service->outlets, NULL, &ignored)));
}

static void log_changes(const struct changes *changes)
{
	char list[512] = "";

	for (size_t i = 0; i < changes->count; i++)
		text_append(list, sizeof(list), "%s%s", i ? ", " : "", changes->sections[i].text);
	log_info("Reloaded the configuration. Changed: %s.", list[0] ? list : "nothing");
}

static int read_and_apply(struct reload *reload)
{
	struct service *service = reload->service;
	CLEANUP(settings_unrefp) const struct service_settings *settings = NULL;

	TRY(read_files(reload, &settings));
	TRY(forecast_retention(service, settings, &reload->outcome));
	TRY(apply(service, settings, &reload->outcome.changes));
	log_changes(&reload->outcome.changes);
	for (size_t i = 0; i < reload->outcome.retention.count; i++)
		log_info("%s", reload->outcome.retention.text[i]);
	notice_post(service, NOTICE_RELOADED, 0, NULL, NULL);
	catch_up(service);
	return 0;
}

static void tell_observer(const struct reloads *reloads, bool is_under_way)
{
	if (reloads->observe)
		reloads->observe(is_under_way, reloads->observer);
}

static int reload_in_turn(struct reload *reload)
{
	struct reloads *reloads = &reload->service->reloads;
	CLEANUP(task_lock_releasep) struct task_lock *turn = NULL;

	TRY(task_lock_acquire(&reloads->turn, "an earlier reload", &turn));
	reloads->next = NULL;
	tell_observer(reloads, true);
	int r = read_and_apply(reload);
	tell_observer(reloads, false);
	return r;
}

static int run_reload(void *arg)
{
	struct reload *reload = arg;

	reload->result = reload_in_turn(reload);
	if (reload->result >= 0)
		return 0;
	if (!reload->error.text[0])
		error_about(&reload->error, reload->result, "Cannot reload");
	text_append(reload->error.text, sizeof(reload->error.text), " Nothing has changed.");
	log_error("%s", reload->error.text);
	return reload->result;
}

static void finish(void *arg)
{
	struct reload *reload = arg;

	if (reload->service->reloads.next == reload)
		reload->service->reloads.next = NULL;
	reload_unref(reload);
}

/* One that has yet to read the files will see all that the caller has written to them. */
static int begin_or_join(struct service *service, struct reload **ret)
{
	if ((*ret = service->reloads.next)) {
		(*ret)->references++;
		return 0;
	}

	struct reload *reload = *ret = calloc(1, sizeof(*reload));
	if (!reload)
		return -ENOMEM;
	reload->references = 2; /* the caller's and the task's */
	reload->service = service;
	reload->result = -ECANCELED;
	service->reloads.next = reload;
	struct task_spec spec = {
		.name = "reload",
		.run = run_reload,
		.arg = reload,
		.release = finish,
		.shielded = true,
	};
	return task_group_spawn(&service->promised, &spec, &reload->task);
}

int service_reload(struct service *service, struct reloaded *ret, struct error *error)
{
	CLEANUP(reload_unrefp) struct reload *reload = NULL;

	ret->changes.count = ret->message_count = 0;
	TRY(refuse_if_stopping(service, error));
	TRY(begin_or_join(service, &reload));
	int r = task_watch(reload->task);
	if (r < 0)
		return FAIL(error, r, "The reload goes on.");
	*ret = reload->outcome;
	*error = reload->error;
	return reload->result;
}

void service_reload_soon(struct service *service)
{
	CLEANUP(reload_unrefp) struct reload *reload = NULL;
	struct error error = { 0 };

	int r = refuse_if_stopping(service, &error) ?: begin_or_join(service, &reload);
	if (r < 0)
		log_warning("The configuration was not reloaded: %s", error_text(&error, r));
}

void service_set_reread(struct service *service, reread_fn *reread, void *arg)
{
	service->reloads.reread = reread;
	service->reloads.reread_arg = arg;
}

void service_observe_reloads(struct service *service, reload_observer_fn *observe, void *arg)
{
	service->reloads.observe = observe;
	service->reloads.observer = arg;
}
