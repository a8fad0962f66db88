/* The control socket: the task "control", and a child of it for each client. */
#pragma once

#include "api/methods.h"

#define CLIENTS_MAX 64

/* Slots beyond CLIENTS_MAX, for clients that have come to find out what is wrong, or to end it. */
#define EXTRA_CLIENTS 16

struct control;

/* The listening socket and the api must outlive *ret. */
MUST_CHECK int control_start(int listener, struct api *api, struct control **ret);

/* Gives the clients a moment to take their last answers, ends all the tasks, and frees
 * `control`. */
void control_end(struct control *control);
DEFINE_CLEANUP(struct control *, control_end)
