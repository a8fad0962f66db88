#include "mqtt/dial.h"

#include <netdb.h>

#include "base/tasks.h"
#include "mqtt/attempt.h"

struct lookup {
	char name[256];
	size_t count;
	char addresses[8][IP_ADDRESS_SIZE]; /* the best first */
};

DEFINE_CLEANUP(struct addrinfo *, freeaddrinfo)

/* After a cancel, the worker stays busy with this until the resolver gives up. */
static int look_up(void *arg)
{
	struct lookup *lookup = arg;
	CLEANUP(freeaddrinfop) struct addrinfo *found = NULL;

	if (getaddrinfo(lookup->name, NULL, &(struct addrinfo){ .ai_socktype = SOCK_STREAM },
			&found) != 0)
		return -EHOSTUNREACH;
	for (struct addrinfo *each = found; each && lookup->count < ARRAY_SIZE(lookup->addresses);
	     each = each->ai_next)
		if (getnameinfo(each->ai_addr, each->ai_addrlen, lookup->addresses[lookup->count],
				IP_ADDRESS_SIZE, NULL, 0, NI_NUMERICHOST) == 0)
			lookup->count++;
	return lookup->count > 0 ? 0 : -EHOSTUNREACH;
}

/* Of several failures, the one that got furthest says most. */
static int try_each(struct dialling *dialling, const struct lookup *lookup, struct error *error)
{
	enum stage furthest = STAGE_CONNECT;
	int r = -EHOSTUNREACH;

	for (size_t i = 0; i < lookup->count && r < 0 && r != -ECANCELED; i++) {
		struct error why = { 0 };

		r = attempt_run(dialling, lookup->addresses[i], &why);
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
	struct lookup lookup = { 0 };

	/* It is never undone, as that would unload the OpenSSL configuration under libcurl. */
	mosquitto_lib_init();
	TRY(broker_address_parse(login->settings->url, &dialling.address, error));
	TRY(task_worker_new("camd-mqtt", &worker));
	text_copy(lookup.name, sizeof(lookup.name), dialling.address.host);
	int r = WAIT_FOR_MS(
		login->settings->timeout,
		TASK_CALL(worker, &lookup, .what = "the broker's address", .run = look_up));
	if (r < 0)
		return FAIL(error, r, "its name cannot be resolved. Check url and the network.");
	dialling.worker = worker;
	TRY(try_each(&dialling, &lookup, error));
	*ret = dialling.client;
	*terms = dialling.terms;
	return 0;
}
