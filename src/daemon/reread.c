#include "daemon/reread.h"

#include "base/tasks.h"
#include "config/compare.h"

struct reading {
	struct config_sources sources;
	struct config *config;
	struct reloaded *outcome;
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

static int read_files(void *arg)
{
	struct reading *reading = arg;

	return config_load(&reading->sources, &reading->config);
}

static void reading_clear(void *arg)
{
	struct reading *reading = arg;

	config_free(reading->config);
	free(reading->outcome);
}

void rereader_close(struct rereader *rereader)
{
	for (size_t i = 0; i < READERS_MAX; i++)
		task_worker_free(TAKE(rereader->workers[i]));
}

/* The new files may no longer name the one that an earlier read is stuck on. */
static struct task_worker **choose_place(struct rereader *rereader)
{
	struct task_worker **place = rereader->workers;

	while (place < &rereader->workers[READERS_MAX - 1] && *place && worker_is_busy(*place))
		place++;
	return place;
}

int reread(const struct service_settings *present, struct reloaded *outcome,
	   const struct service_settings **ret, void *arg)
{
	struct rereader *rereader = arg;
	CLEANUP(reading_clear)
	struct reading reading = { *rereader->sources, .outcome = calloc(1, sizeof(*outcome)) };

	if (!reading.outcome)
		return -ENOMEM;
	reading.sources.may_hold_back = false;
	reading.sources.report = keep_message;
	reading.sources.arg = reading.outcome;

	struct task_worker **worker = choose_place(rereader);
	if (!*worker)
		TRY(task_worker_new("camd-config", worker));
	int r = TASK_CALL(*worker, &reading, .what = "the configuration's files", .run = read_files,
			  .release = reading_clear);
	if (r == -ECANCELED)
		return r;
	task_worker_free(TAKE(*worker));
	if (r >= 0)
		r = config_compare(CONTAINER_OF(present->edition, struct config, edition),
				   reading.config, &reading.sources, &reading.outcome->changes);
	*outcome = *reading.outcome;
	TRY(r);
	attach_doors(reading.config);
	*ret = settings_ref(&reading.config->service);
	return 0;
}
