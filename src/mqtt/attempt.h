/* One try at logging in to a broker, at one of its addresses. */
#pragma once

#include "base/tasks.h"
#include "mqtt/address.h"
#include "mqtt/dial.h"

/* Room for an IPv6 address with its zone. */
#define IP_ADDRESS_SIZE 64

enum stage {
	STAGE_CONNECT,
	STAGE_HANDSHAKE,
	STAGE_LOGIN,
};

struct dialling {
	const struct login *login;
	struct broker_address address;
	struct task_worker *worker;

	enum stage stage;	  /* that the last attempt reached */
	struct mosquitto *client; /* the caller's, after a success */
	struct terms terms;
};

/* Connects to one numeric address and logs in, within `timeout`. */
MUST_CHECK int attempt_run(struct dialling *dialling, const char *ip_address, struct error *error);
