#include "mqtt/dial.h"

#include <netdb.h>

#include "base/tasks.h"
#include "mqtt/attempt.h"

struct hosts {
	size_t count;
	char numbers[8][IP_ADDRESS_SIZE]; /* the best first */
};

struct lookup {
	char name[256];
	struct hosts hosts;
};

DEFINE_CLEANUP(struct addrinfo *, freeaddrinfo)

static int look_up(void *arg)
{
	struct lookup *lookup = arg;
	struct hosts *hosts = &lookup->hosts;
	CLEANUP(freeaddrinfop) struct addrinfo *found = NULL;

	if (getaddrinfo(lookup->name, NULL, &(struct addrinfo){ .ai_socktype = SOCK_STREAM },
			&found) != 0)
		return -EHOSTUNREACH;
	for (struct addrinfo *each = found; each && hosts->count < ARRAY_SIZE(hosts->numbers);
	     each = each->ai_next)
		if (getnameinfo(each->ai_addr, each->ai_addrlen, hosts->numbers[hosts->count],
				sizeof(hosts->numbers[0]), NULL, 0, NI_NUMERICHOST) == 0)
			hosts->count++;
	return hosts->count > 0 ? 0 : -EHOSTUNREACH;
}

/* After a cancel, the worker stays busy until the resolver gives up. */
static int hosts_look_up(struct task_worker *worker, const char *name, struct hosts *ret,
			 struct error *error)
{
	struct lookup lookup = { 0 };

	text_copy(lookup.name, sizeof(lookup.name), name);
	int r = TASK_CALL(worker, &lookup, .what = "the broker's address", .run = look_up);
	if (r < 0)
		return FAIL(error, r, "its name cannot be resolved. Check url and the network.");
	*ret = lookup.hosts;
	return 0;
}

/* Of several failures, the one that got furthest says most. */
static int try_each(struct dialling *dialling, const struct hosts *hosts, struct error *error)
{
	enum stage furthest = STAGE_CONNECT;
	int r = -EHOSTUNREACH;

	for (size_t i = 0; i < hosts->count && r < 0 && r != -ECANCELED; i++) {
		struct error why = { 0 };

		r = attempt_run(dialling, hosts->numbers[i], &why);
		if (dialling->stage >= furthest) {
			furthest = dialling->stage;
			*error = why;
		}
	}
	return r;
}

int dial(const struct login *login, struct mosquitto **ret, struct terms *terms,
	 struct error *error)
{
	CLEANUP(task_worker_freep) struct task_worker *worker = NULL;
	struct dialling dialling = { .login = login };
	struct hosts hosts = { 0 };

	/* It is never undone, as that would unload the OpenSSL configuration under libcurl. */
	mosquitto_lib_init();
	TRY(broker_address_parse(login->settings->url, &dialling.address, error));
	TRY(task_worker_new("camd-mqtt", &worker));
	TRY(WAIT_FOR_MS(login->settings->timeout,
			hosts_look_up(worker, dialling.address.host, &hosts, error)));
	dialling.worker = worker;
	TRY(try_each(&dialling, &hosts, error));
	*ret = dialling.client;
	*terms = dialling.terms;
	return 0;
}
