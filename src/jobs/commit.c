#include "jobs/commit.h"

struct commit {
	unsigned references;
	struct list link;
	struct task *task;
	struct new_picture *picture;
	size_t send_count;
	struct send {
		const struct item *item;
		struct delivery delivery;
	} * sends;
};

static int begin_deliveries(struct commit *commit);
static int spawn_send(struct task_group *group, struct commit *commit, struct send *send);
static int end_deliveries(struct commit *commit);
static void end_commit(void *arg);

/* Each send is a child, whose failure stops no other. sender_send() gives it its uplink's timeout.
 */
static int store_and_send(struct commit *commit)
{
	TASK_GROUP(sends, .supervises = true, .on_failure = tasks_ignore_failure);

	TRY(new_picture_store(commit->picture));
	new_picture_spare_memory(commit->picture); /* commits pile up behind a server that hangs */
	for (size_t i = 0; i < commit->send_count; i++)
		TRY(spawn_send(&sends, commit, &commit->sends[i]));
	return task_group_close(&sends, 0);
}

static int run_commit(void *arg)
{
	struct commit *commit = arg;

	TRY(new_picture_grab(commit->picture));
	TRY(new_picture_await_id(commit->picture));
	TRY(new_picture_report(commit->picture, begin_deliveries(commit)));
	return FINALLY(store_and_send(commit), end_deliveries(commit));
}

/* Shielded, so that neither its client's leaving nor a shutdown's cancel reaches it. */
static int spawn_commit(struct commit *commit, struct task_group *promised)
{
	struct task_name name = new_picture_task_name(commit->picture, "commit");
	struct task_spec spec = { name.text, run_commit, commit, end_commit, .shielded = true };

	commit->references++;
	return task_group_spawn(promised, &spec, &commit->task);
}

/* No wait comes between this and the store, so these are the very uplinks that the picture is owed
 * to, whatever a reload does before or after. */
static int begin_deliveries(struct commit *commit)
{
	struct uplinks *uplinks = commit->picture->pipeline->uplinks;
	size_t count = 0;

	FOR_EACH_UPLINK (uplink, uplinks)
		count++;
	commit->sends = calloc(MAX(count, 1), sizeof(*commit->sends));
	if (!commit->sends)
		return -ENOMEM;
	FOR_EACH_UPLINK (uplink, uplinks)
		if (delivery_begin(&commit->sends[commit->send_count].delivery, uplink,
				   &commit->picture->item.picture))
			commit->send_count++;
	return 0;
}

static int end_deliveries(struct commit *commit)
{
	for (size_t i = 0; i < commit->send_count; i++)
		delivery_end(&commit->sends[i].delivery);
	return 0;
}

static int run_send(void *arg)
{
	struct send *send = arg;

	return delivery_send(&send->delivery, send->item);
}

static int spawn_send(struct task_group *group, struct commit *commit, struct send *send)
{
	struct task_name name = new_picture_task_name(commit->picture, "send");

	send->item = &commit->picture->item;
	text_append(name.text, sizeof(name.text), ":%s", send->delivery.name);
	return task_group_spawn(group, &(struct task_spec){ name.text, run_send, .arg = send },
				NULL);
}

static void commit_unref(struct commit *commit)
{
	if (--commit->references > 0)
		return;
	task_unref(commit->task);
	new_picture_unref(commit->picture);
	free(commit->sends);
	free(commit);
}
DEFINE_CLEANUP(struct commit *, commit_unref)

/* Once the task has ended, only the outcome is kept. */
static void end_commit(void *arg)
{
	struct commit *commit = arg;

	new_picture_set_promised(commit->picture, false);
	new_picture_drop_content(commit->picture);
	commit_unref(commit);
}

static size_t count_commits(struct commits *commits, bool ended)
{
	size_t count = 0;

	LIST_FOR_EACH (struct commit, commit, &commits->all, link)
		count += task_has_ended(commit->task) == ended;
	return count;
}

static void forget_oldest(struct commits *commits, size_t keep)
{
	size_t ended = count_commits(commits, true);

	LIST_FOR_EACH (struct commit, commit, &commits->all, link)
		if (ended > keep && task_has_ended(commit->task)) {
			list_remove(&commit->link);
			commit_unref(commit);
			ended--;
		}
}

void commits_clear(struct commits *commits)
{
	forget_oldest(commits, 0);
}

static int await_name(struct new_picture *picture, struct task_name *ret, struct error *error)
{
	int r = store_await_ledger(picture->pipeline->store, error);
	if (r == -ECANCELED)
		return FAIL(error, r, "The commit goes on, once the store is open.");
	TRY(r);
	pipeline_give_ids(picture->pipeline);
	if (picture->item.picture.id == 0)
		return FAIL(error, -EIO, "%s", error_text(&picture->error, -ECANCELED));
	*ret = new_picture_task_name(picture, "commit");
	return 0;
}

int commit_begin(struct commits *commits, enum trigger trigger, const char *note,
		 struct task_name *ret, struct error *error)
{
	if (count_commits(commits, false) >= COMMITS_MAX)
		return FAIL(error, -EBUSY, "%d commits are under way already. Try again later.",
			    COMMITS_MAX);
	forget_oldest(commits, COMMITS_REMEMBERED);

	CLEANUP(commit_unrefp) struct commit *commit = calloc(1, sizeof(*commit));
	if (!commit)
		return -ENOMEM;
	commit->references = 1;
	TRY(new_picture_begin(commits->pipeline, trigger, note, &commit->picture, error));
	commit->picture->item.picture.committed = true;
	new_picture_set_promised(commit->picture, true);
	TRY(spawn_commit(commit, commits->pipeline->promised));
	commit->references++;
	list_append(&commits->all, &commit->link);
	return ret ? await_name(commit->picture, ret, error) : 0;
}

static int report(struct commit *commit, const char *name, struct commit_outcome *ret,
		  struct error *error)
{
	const struct new_picture *picture = commit->picture;
	struct receipts *receipts = &ret->record.receipts;
	int r = task_result(commit->task);

	if (!picture->item.is_stored && r == -ECANCELED)
		return FAIL(error, r, "camd shut down before %s had stored its picture.", name);
	if (!picture->item.is_stored)
		return FAIL(error, r, "%s", error_text(&picture->error, r));

	ret->record.picture = picture->item.picture;
	receipts->count = commit->send_count;
	for (size_t i = 0; i < commit->send_count; i++) {
		const struct delivery *delivery = &commit->sends[i].delivery;

		text_copy(receipts->entries[i].uplink, UPLINK_NAME_MAX + 1, delivery->name);
		receipts->entries[i].delivered = delivery->is_confirmed;
		ret->causes[i] = delivery->error;
	}
	return 0;
}

/* For a commit of an earlier run, or one that is no longer remembered. */
static int look_up(struct store *store, const char *name, struct record *ret, struct error *error)
{
	char *end;
	int64_t id = strtoll(strchr(name, ':') + 1, &end, 10);

	int r = *end || id <= 0 ? -ENODATA : store_find(store, id, ret, error);
	if (r == -ENODATA || (r >= 0 && !ret->picture.committed))
		return FAIL(error, -ESRCH, "There is no %s, and the store has no picture from one.",
			    name);
	return r;
}

int commit_wait(struct commits *commits, const char *name, struct commit_outcome *ret,
		struct error *error)
{
	*ret = (struct commit_outcome){ 0 };
	LIST_FOR_EACH (struct commit, commit, &commits->all, link)
		if (text_equal(new_picture_task_name(commit->picture, "commit").text, name)) {
			CLEANUP(commit_unrefp) struct commit *held = commit;

			held->references++;
			TRY(supervisor_watch(commit->task, error));
			return report(commit, name, ret, error);
		}
	return look_up(commits->pipeline->store, name, &ret->record, error);
}
