#pragma once

#include "base/tasks.h"
#include "mqtt/address.h"
#include "mqtt/dial.h"

/* An IPv6 address with its zone. */
#define HOST_NUMBER_SIZE 64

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
MUST_CHECK int attempt_run(struct dialling *dialling, const char *number, struct error *error);
