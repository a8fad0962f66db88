/* Flushing: retry now, and follow the uplinks until nothing is pending. */
#include <inttypes.h>

#include "base/units.h"
#include "service/internal.h"

/* By name, since a reload may replace or remove it. */
struct followed {
	char name[UPLINK_NAME_MAX + 1];
	uint64_t failures_before;
};

/* Fills in the uplinks that are meant, and returns how many. */
static int choose(struct service *service, const char *name, struct followed *ret,
		  struct error *error)
{
	struct account named = { 0 };
	int count = 0;

	TRY(store_await_ledger(service->store, error));
	/* A store that fails is reported below, or waited for. */
	if (store_recall(service->store, &(struct error){ 0 }) == -ECANCELED)
		return -ECANCELED;
	if (name)
		TRY(find_account(service, name, &named, error)
			    ?: refuse_if_departed(&named, error));
	FOR_EACH_OUTLET (outlet, &service->outlets) {
		struct uplink_status status = uplink_status(outlet->uplink);

		if (name && !text_equal(named.name, status.name))
			continue;
		text_copy(ret[count].name, sizeof(ret[count].name), status.name);
		ret[count++].failures_before = status.counts.failures;
	}
	return count;
}

/* Fails if the uplink is not going to finish, and otherwise adds up what it has left. */
static int check(struct service *service, struct followed *followed, bool retry, int64_t *pending,
		 struct error *error)
{
	const struct outlet *outlet = outlets_find(&service->outlets, followed->name);

	if (!outlet)
		return FAIL(error, -ENOENT, "Uplink %s has left the configuration.",
			    followed->name);

	struct uplink_status status = uplink_status(outlet->uplink);
	/* A successor counts from nought. */
	followed->failures_before = MIN(followed->failures_before, status.counts.failures);
	bool failed = status.counts.failures > followed->failures_before;
	const char *cause = status.failure ?: store_problem(service->store);

	if (status.pending > 0 && !outlet->unit->wanted)
		return FAIL(error, -EHOSTDOWN,
			    "Uplink %s is cancelled, with %" PRId64
			    " picture%s pending. Start it with: camctl start %s",
			    status.name, status.pending, plural(status.pending),
			    outlet->unit->name);
	if (failed && cause && status.pending > 0 && !retry)
		return FAIL(error, -EIO, "%s", cause);
	/* A rejected picture holds up no other, so the rest go first. */
	if (status.rejected > 0 && status.pending == 0)
		return FAIL(error, -EBADMSG, "%s", status.rejection ?: "A picture was rejected.");

	*pending += status.pending;
	return 0;
}

int service_flush(struct service *service, const struct flush *flush, struct error *error)
{
	struct followed followed[UPLINKS_MAX];
	int64_t told = -1;

	TRY(refuse_if_stopping(service, error));
	int count = choose(service, flush->uplink, followed, error);
	TRY(count);
	for (int i = 0; i < count; i++)
		TRY(outlets_flush(&service->outlets, followed[i].name, error));

	for (;;) {
		int64_t pending = 0;

		if (is_stopping(service))
			return FAIL(error, -ECANCELED,
				    "camd is shutting down. What is pending stays owed.");
		for (int i = 0; i < count; i++)
			TRY(check(service, &followed[i], flush->retry, &pending, error));
		if (store_is_open(service->store) && pending == 0)
			return 0;
		if (!store_is_open(service->store) && store_problem(service->store) &&
		    !flush->retry)
			return FAIL(error, -EIO, "%s", store_problem(service->store));

		int r = flush->progress && pending != told
				? flush->progress(pending, flush->arg)
				: task_event_wait(store_changed(service->store), "the uplinks");
		if (r < 0)
			return FAIL(error, r, "%" PRId64 " picture%s still pending.", pending,
				    pending == 1 ? " is" : "s are");
		told = pending;
	}
}
