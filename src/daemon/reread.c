#include "daemon/reread.h"

#include "config/compare.h"
#include "task/worker.h"

struct read_job {
	struct job job;
	struct config_sources sources;
	struct config *config;
	struct reloaded outcome;
};

void attach_doors(struct config *config)
{
	struct door *doors = config->service.doors;

	doors[0] = (struct door){ "web", config->web.listen ? web_run : NULL, &config->web, false };
	doors[1] = (struct door){ "mqtt", config->mqtt.url ? mqtt_run : NULL, &config->mqtt, true };
}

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

static int read_run(struct job *base)
{
	struct read_job *job = CONTAINER_OF(base, struct read_job, job);

	return config_load(&job->sources, &job->config);
}

static void read_release(struct job *base)
{
	config_free(CONTAINER_OF(base, struct read_job, job)->config);
}

static const struct job_type read_type = {
	.what = "the configuration's files",
	.run = read_run,
	.release = read_release,
};

void rereader_close(struct rereader *rereader)
{
	for (size_t i = 0; i < READERS_MAX; i++)
		worker_free(TAKE(rereader->workers[i]));
}

/* The new files may no longer name the one that an earlier read is stuck on. */
static struct worker **choose_place(struct rereader *rereader)
{
	struct worker **place = rereader->workers;

	while (place < &rereader->workers[READERS_MAX - 1] && *place && worker_is_busy(*place))
		place++;
	return place;
}

int reread(const struct service_settings *present, struct reloaded *outcome,
	   const struct service_settings **ret, void *arg)
{
	struct rereader *rereader = arg;
	CLEANUP(job_unrefp) struct read_job *job = job_new(&read_type, sizeof(*job));

	if (!job)
		return -ENOMEM;
	job->sources = *rereader->sources;
	job->sources.may_hold_back = false;
	job->sources.report = keep_message;
	job->sources.arg = &job->outcome;

	struct worker **worker = choose_place(rereader);
	if (!*worker)
		TRY(worker_new("camd-config", worker));
	int r = worker_run(*worker, &job->job);
	if (r == -ECANCELED)
		return r;
	worker_free(TAKE(*worker));
	if (r >= 0)
		r = config_compare(CONTAINER_OF(present->edition, struct config, edition),
				   job->config, &job->sources, &job->outcome.changes);
	*outcome = job->outcome;
	TRY(r);
	attach_doors(job->config);
	*ret = settings_ref(&job->config->service);
	return 0;
}
