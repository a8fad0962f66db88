/* Commits: grab, store and deliver, all shielded, with an outcome that can be collected later. */
#include <inttypes.h>

#include "service/shot.h"

struct attempt {
	struct commit *commit;
	struct claim claim; /* held until the attempt is over */
	bool delivered;
	struct error error;
};

struct commit {
	unsigned references;
	struct list link;
	struct task *task;
	struct shot *shot;
	size_t attempt_count;
	struct attempt *attempts;
};

static struct commit *commit_ref(struct commit *commit)
{
	commit->references++;
	return commit;
}

static void commit_unref(struct commit *commit)
{
	if (--commit->references > 0)
		return;
	task_unref(commit->task);
	shot_unref(commit->shot);
	free(commit->attempts);
	free(commit);
}
DEFINE_CLEANUP(struct commit *, commit_unref)

static int run_attempt(void *arg)
{
	struct attempt *attempt = arg;
	const struct shot *shot = attempt->commit->shot;

	int r = claim_deliver(&attempt->claim, &shot->picture, shot->image.jpeg, &attempt->error);
	attempt->delivered = r >= 0;
	claim_end(&attempt->claim);
	return r;
}

static int deliver_everywhere(struct commit *commit)
{
	TASK_GROUP(sends, .supervises = true, .on_failure = tasks_ignore_failure);

	for (size_t i = 0; i < commit->attempt_count; i++) {
		struct attempt *attempt = &commit->attempts[i];
		char name[TASK_NAME_SIZE];

		text_format(name, sizeof(name), "send:%" PRId64 ":%s", commit->shot->picture.id,
			    attempt->claim.name);
		TRY(task_group_spawn(
			&sends, &(struct task_spec){ name, run_attempt, .arg = attempt }, NULL));
	}
	return task_group_close(&sends, 0);
}

/* No wait comes between this and the store, so these are the very uplinks that the picture is owed
 * to, whatever a reload does before or after. */
static int claim_uplinks(struct commit *commit)
{
	struct service *service = commit->shot->service;
	const struct service_settings *settings = service->settings;

	commit->attempts = calloc(MAX(settings->uplink_count, 1), sizeof(*commit->attempts));
	if (!commit->attempts)
		return -ENOMEM;
	for (size_t i = 0; i < settings->uplink_count; i++) {
		struct outlet *outlet = outlets_find(&service->outlets, settings->uplinks[i].name);

		if (!uplink_wants(outlet->uplink, &commit->shot->picture))
			continue;
		struct attempt *attempt = &commit->attempts[commit->attempt_count++];
		attempt->commit = commit;
		claim_begin(&attempt->claim, outlet);
	}
	return 0;
}

static int run_commit(void *arg)
{
	struct commit *commit = arg;

	TRY(shot_grab(commit->shot));
	TRY(shot_await_id(commit->shot));
	TRY(shot_note_failure(commit->shot, claim_uplinks(commit)));
	TRY(shot_store(commit->shot));
	/* Commits pile up behind a server that hangs. Each attempt then reads the file. */
	shot_spare_memory(commit->shot);
	return deliver_everywhere(commit);
}

/* Once the task has ended, only the outcome is kept. */
static void finish(void *arg)
{
	struct commit *commit = arg;

	for (size_t i = 0; i < commit->attempt_count; i++)
		claim_end(&commit->attempts[i].claim);
	shot_set_promised(commit->shot, false);
	shot_drop_image(commit->shot);
	commit_unref(commit);
}

static size_t count_commits(struct service *service, bool ended)
{
	size_t count = 0;

	LIST_FOR_EACH (struct commit, commit, &service->commits, link)
		count += task_has_ended(commit->task) == ended;
	return count;
}

static void forget_oldest(struct service *service, size_t keep)
{
	size_t ended = count_commits(service, true);

	LIST_FOR_EACH (struct commit, commit, &service->commits, link)
		if (ended > keep && task_has_ended(commit->task)) {
			list_remove(&commit->link);
			commit_unref(commit);
			ended--;
		}
}

void commits_clear(struct service *service)
{
	forget_oldest(service, 0);
}

static struct task_name name_of(const struct commit *commit)
{
	struct task_name name;

	text_format(name.text, sizeof(name.text), "commit:%" PRId64, commit->shot->picture.id);
	return name;
}

static int await_name(struct commit *commit, struct task_name *ret, struct error *error)
{
	struct service *service = commit->shot->service;

	int r = store_await_ledger(service->store, error);
	if (r == -ECANCELED)
		return FAIL(error, r, "The commit goes on, once the store is open.");
	TRY(r);
	shots_number(service);
	if (commit->shot->picture.id == 0)
		return FAIL(error, -EIO, "%s", error_text(&commit->shot->error, -ECANCELED));
	*ret = name_of(commit);
	return 0;
}

int service_commit(struct service *service, enum trigger trigger, const char *note,
		   struct task_name *ret, struct error *error)
{
	if (count_commits(service, false) >= COMMITS_MAX)
		return FAIL(error, -EBUSY, "%d commits are under way already. Try again later.",
			    COMMITS_MAX);
	forget_oldest(service, COMMITS_REMEMBERED);

	CLEANUP(commit_unrefp) struct commit *commit = calloc(1, sizeof(*commit));
	if (!commit)
		return -ENOMEM;
	commit->references = 1;
	TRY(shot_new(service, trigger, note, &commit->shot, error));
	commit->shot->picture.committed = true;
	shot_set_promised(commit->shot, true);

	struct task_name name = name_of(commit);
	struct task_spec spec = {
		.name = name.text,
		.run = run_commit,
		.arg = commit_ref(commit),
		.release = finish,
		.shielded = true,
	};
	TRY(task_group_spawn(&service->promised, &spec, &commit->task));
	list_append(&service->commits, &commit_ref(commit)->link);
	return ret ? await_name(commit, ret, error) : 0;
}

/* A commit that has stored its picture has succeeded, however its deliveries went. */
static int report(struct commit *commit, struct commit_outcome *ret, struct error *error)
{
	const struct shot *shot = commit->shot;
	int r = task_result(commit->task);

	if (!shot->stored && r == -ECANCELED)
		return FAIL(error, r, "camd shut down before %s had stored its picture.",
			    name_of(commit).text);
	if (!shot->stored)
		return FAIL(error, r, "%s", error_text(&shot->error, r));

	ret->record.picture = shot->picture;
	ret->record.receipts.count = commit->attempt_count;
	for (size_t i = 0; i < commit->attempt_count; i++) {
		text_copy(ret->record.receipts.entries[i].uplink, UPLINK_NAME_MAX + 1,
			  commit->attempts[i].claim.name);
		ret->record.receipts.entries[i].delivered = commit->attempts[i].delivered;
		ret->causes[i] = commit->attempts[i].error;
	}
	return 0;
}

/* For a commit of an earlier run, or one that is no longer remembered. */
static int look_up(struct service *service, const char *name, struct commit_outcome *ret,
		   struct error *error)
{
	const char *digits = strchr(name, ':') + 1;
	char *end;
	int64_t id = strtoll(digits, &end, 10);

	int r = *end || id <= 0 ? -ENODATA : store_find(service->store, id, &ret->record, error);
	if (r == -ENODATA || (r >= 0 && !ret->record.picture.committed))
		return FAIL(error, -ESRCH, "There is no %s, and the store has no picture from one.",
			    name);
	return r;
}

int commits_wait(struct service *service, const char *name, struct commit_outcome *ret,
		 struct error *error)
{
	LIST_FOR_EACH (struct commit, commit, &service->commits, link)
		if (text_equal(name_of(commit).text, name)) {
			CLEANUP(commit_unrefp) struct commit *kept = commit_ref(commit);

			TRY(watch_patiently(commit->task, error));
			return report(commit, ret, error);
		}
	return look_up(service, name, ret, error);
}
