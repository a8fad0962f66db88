#include "daemon/reread.h"

#include "base/tasks.h"
#include "config/compare.h"

struct reading {
	struct config_sources sources;
	struct config *config;
	struct reloaded *outcome;
};

static void keep_message(bool is_mistake, const char *message, void *arg)
{
	struct reloaded *outcome = arg;

	/* A mistake matters more than the last of many warnings. */
	if (outcome->message_count == RELOAD_MESSAGES_MAX && !is_mistake)
		return;
	outcome->message_count = MIN(outcome->message_count + 1, RELOAD_MESSAGES_MAX);

	size_t last = outcome->message_count - 1;
	outcome->messages[last].is_mistake = is_mistake;
	text_copy(outcome->messages[last].text, sizeof(outcome->messages[last].text), message);
}

static int read_files(void *arg)
{
	struct reading *reading = arg;

	return config_load(&reading->sources, &reading->config);
}

static void reading_clear(void *arg)
{
	struct reading *reading = arg;

	config_unref(reading->config);
	free(reading->outcome);
}

void rereader_close(struct rereader *rereader)
{
	for (size_t i = 0; i < READERS_MAX; i++)
		task_worker_free(TAKE(rereader->workers[i]));
}

/* Avoids a stuck worker: the configuration may no longer name the file that it is stuck on. */
static struct task_worker **choose_worker(struct rereader *rereader)
{
	struct task_worker **worker = rereader->workers;

	while (worker < &rereader->workers[READERS_MAX - 1] && *worker && worker_is_busy(*worker))
		worker++;
	return worker;
}

int reread(struct rereader *rereader, const struct config *present, struct reloaded *outcome,
	   struct config **ret)
{
	CLEANUP(reading_clear)
	struct reading reading = { *rereader->sources, .outcome = calloc(1, sizeof(*outcome)) };

	if (!reading.outcome)
		return -ENOMEM;
	reading.sources.may_hold_back = false;
	reading.sources.report = keep_message;
	reading.sources.arg = reading.outcome;

	struct task_worker **worker = choose_worker(rereader);
	if (!*worker)
		TRY(task_worker_new("camd-config", worker));
	int r = TASK_CALL(*worker, &reading, .what = "the configuration's files", .run = read_files,
			  .release = reading_clear);
	if (r == -ECANCELED)
		return r;
	task_worker_free(TAKE(*worker));
	if (r >= 0)
		r = config_compare(present, reading.config, &reading.sources,
				   &reading.outcome->changes);
	*outcome = *reading.outcome;
	TRY(r);
	*ret = TAKE(reading.config);
	return 0;
}
