/* A half-close and a close both read as end of file, but only a close should cancel a client's
 * request. An epoll instance that asks for no events on a socket reports just the close, so this
 * task waits on an instance that holds the listener and all clients. */
#include "control/control.h"

#include <fcntl.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include "base/problem.h"
#include "base/tasks.h"
#include "control/client.h"

#define LAST_ANSWERS_TIMEOUT 250
#define ACCEPT_PAUSE 100

/* When there is no room for a new client, a client that has been idle this long is dropped. */
#define IDLE_TIMEOUT_WHEN_FULL (2 * SECOND)

/* Only the first few clients may have any of the last descriptors. */
#define DESCRIPTORS_RESERVED 32
#define CLIENTS_MIN 4
#define EXTRA_CLIENTS_MIN 2

#define SLOTS (CLIENTS_MAX + EXTRA_CLIENTS)

#define ESSENTIAL_ONLY ", and takes only status, tasks, cancel, reload and shutdown from more."

/* In an epoll event, any other number is a client's slot. */
#define LISTENER SLOTS

struct slot {
	struct control *control;
	struct task *task; /* NULL while the slot is free */
	struct client client;
	msec_t accepted_at;
	bool is_dropped;
};

struct control {
	int listener;
	int epoll;
	int spare; /* closed to free a descriptor when none is left */
	struct api *api;
	struct task *task;
	struct task_group *clients;
	unsigned long last_number;
	struct task_lock turn;
	struct problem failure;
	struct task_event slot_freed;
	struct slot slots[SLOTS];
};

static int run_client(void *arg)
{
	struct slot *slot = arg;

	return client_serve(&slot->client);
}

static void keep_spare(struct control *control)
{
	if (control->spare < 0)
		control->spare = fcntl(control->epoll, F_DUPFD_CLOEXEC, 0);
}

static void free_slot(void *arg)
{
	struct slot *slot = arg;

	if (slot->is_dropped)
		client_send_error(slot->client.fd,
				  "This client was idle, and camd needed its place.");
	/* Closing would not remove the socket from epoll if the descriptor has been duplicated. */
	epoll_ctl(slot->control->epoll, EPOLL_CTL_DEL, slot->client.fd, NULL);
	closep(&slot->client.fd);
	keep_spare(slot->control);
	task_unref(TAKE(slot->task));
	task_event_pulse(&slot->control->slot_freed);
}

static int start_client(struct control *control, struct slot *slot, int fd, const char *restriction)
{
	struct epoll_event hangup = {
		.events = EPOLLONESHOT,
		.data.u32 = (uint32_t)(slot - control->slots),
	};
	char name[TASK_NAME_SIZE];

	*slot = (struct slot){ .control = control,
			       .client = { fd, control->api, &control->turn, FOREVER,
					   .restriction = restriction },
			       .accepted_at = task_now_ms() };
	if (epoll_ctl(control->epoll, EPOLL_CTL_ADD, fd, &hangup) < 0) {
		int r = last_error();

		close(fd);
		return r;
	}
	text_format(name, sizeof(name), "client:%lu", ++control->last_number);
	return task_group_spawn(
		control->clients,
		&(struct task_spec){
			.name = name, .run = run_client, .arg = slot, .release = free_slot },
		&slot->task);
}

/* The kernel gives out the lowest number that is free. So if clients get none of the highest,
 * those are left for the camera, the store and the uplinks. */
static bool is_reserved(int fd)
{
	struct rlimit limit;

	return getrlimit(RLIMIT_NOFILE, &limit) == 0 &&
	       (rlim_t)fd + DESCRIPTORS_RESERVED >= limit.rlim_cur;
}

static struct slot *find_free_slot(struct slot *first, size_t count)
{
	for (struct slot *slot = first; slot < first + count; slot++)
		if (!slot->task)
			return slot;
	return NULL;
}

/* Drops the client that has kept camd waiting longest, if that is long enough. An extra slot is
 * only lent, so its client counts as idle whatever it waits for. */
static int drop_idlest(struct slot *first, size_t count, struct slot **ret)
{
	msec_t since = task_now_ms() - IDLE_TIMEOUT_WHEN_FULL;

	for (struct slot *slot = first; slot < first + count; slot++) {
		msec_t idle_since =
			slot->client.restriction ? slot->accepted_at : slot->client.idle_since;

		if (slot->task && idle_since <= since) {
			since = idle_since;
			*ret = slot;
		}
	}
	if (!*ret)
		return 0;

	CLEANUP(task_unrefp) struct task *task = task_ref((*ret)->task);
	(*ret)->is_dropped = true;
	task_cancel_once(task);
	return task_watch(task);
}

static int accept_now(const struct control *control)
{
	int fd = accept4(control->listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);

	return fd < 0 ? last_error() : fd;
}

/* Even with no descriptor left, camctl can ask what is wrong. */
static int accept_using_spare(struct control *control)
{
	struct slot *freed = NULL;
	int fd = accept_now(control);

	if (fd != -EMFILE && fd != -ENFILE)
		return fd;
	if (control->spare < 0)
		TRY(drop_idlest(control->slots, SLOTS, &freed));
	closep(&control->spare);
	return accept_now(control);
}

/* Cancels the clients that hung up. Returns whether a new client is waiting to connect. */
static bool cancel_disconnected(struct control *control)
{
	struct epoll_event events[SLOTS + 1];
	int count = epoll_wait(control->epoll, events, ARRAY_SIZE(events), 0);
	bool has_new_client = false;

	for (int i = 0; i < count; i++) {
		if (events[i].data.u32 == LISTENER)
			has_new_client = true;
		else
			task_cancel_once(control->slots[events[i].data.u32].task);
	}
	return has_new_client;
}

static int find_slot(struct slot *first, size_t usable, size_t count, struct slot **ret)
{
	*ret = find_free_slot(first, usable);
	return *ret ? 0 : drop_idlest(first, count, ret);
}

/* A client that finds even the extra slots taken waits, since an extra slot soon comes free. */
static int accept_client(struct control *control)
{
	CLEANUP(closep) int fd = accept_using_spare(control);
	struct slot *slot;

	if (fd < 0)
		return fd == -EAGAIN || fd == -ECONNABORTED ? 0 : fd;

	bool is_scarce = is_reserved(fd);
	const char *restriction = is_scarce ? "camd is short of file descriptors" ESSENTIAL_ONLY
					      " End some clients, or raise LimitNOFILE in its unit."
					    : "camd has 64 clients already" ESSENTIAL_ONLY;
	for (;;) {
		TRY(find_slot(control->slots, is_scarce ? CLIENTS_MIN : CLIENTS_MAX, CLIENTS_MAX,
			      &slot));
		if (slot)
			return start_client(control, slot, take_fd(&fd), NULL);
		TRY(find_slot(control->slots + CLIENTS_MAX,
			      is_scarce ? EXTRA_CLIENTS_MIN : EXTRA_CLIENTS, EXTRA_CLIENTS, &slot));
		if (slot)
			return start_client(control, slot, take_fd(&fd), restriction);
		if (WAIT_FOR_MS(ACCEPT_PAUSE,
				task_event_wait(&control->slot_freed, "a place for a client")) ==
		    -ECANCELED)
			return -ECANCELED;
		cancel_disconnected(control);
	}
}

static int accept_clients(struct control *control)
{
	for (;;) {
		struct error error = { 0 };

		keep_spare(control);
		TRY(task_wait_fd(control->epoll, TASK_READABLE, "clients"));
		if (!cancel_disconnected(control))
			continue;
		/* Clients that have hung up free their slots first. */
		TRY(task_yield());
		int r = accept_client(control);
		if (r == -ECANCELED)
			return r;
		if (error_about(&error, r, "Cannot accept a client") >= 0) {
			problem_resolve(&control->failure, "Clients are being accepted again.");
			continue;
		}
		problem_raise(&control->failure, &error);
		TRY(task_sleep_ms(ACCEPT_PAUSE, "descriptors or memory"));
	}
}

/* With its input shut, a client answers what it has been sent, and ends by itself. */
static int let_clients_finish(struct control *control)
{
	for (size_t i = 0; i < SLOTS; i++)
		if (control->slots[i].task)
			shutdown(control->slots[i].client.fd, SHUT_RD);
	return WAIT_FOR_MS(LAST_ANSWERS_TIMEOUT, task_group_close(control->clients, 0));
}

static int run_control(void *arg)
{
	struct control *control = arg;
	TASK_GROUP(clients, .supervises = true, .on_failure = tasks_ignore_failure);

	control->clients = &clients;
	return FINALLY(accept_clients(control), let_clients_finish(control));
}

int control_start(int listener, struct api *api, struct control **ret)
{
	CLEANUP(control_endp) struct control *control = calloc(1, sizeof(*control));
	struct epoll_event event = { .events = EPOLLIN, .data.u32 = LISTENER };

	if (!control)
		return -ENOMEM;
	control->listener = listener;
	control->api = api;
	control->spare = -1;
	control->epoll = epoll_create1(EPOLL_CLOEXEC);
	if (control->epoll < 0 || epoll_ctl(control->epoll, EPOLL_CTL_ADD, listener, &event) < 0)
		return last_error();
	TRY(task_spawn(&(struct task_spec){ .name = "control", .run = run_control, .arg = control },
		       &control->task));
	*ret = TAKE(control);
	return 0;
}

void control_end(struct control *control)
{
	if (!control)
		return;
	task_end(control->task);
	closep(&control->spare);
	closep(&control->epoll);
	free(control);
}
