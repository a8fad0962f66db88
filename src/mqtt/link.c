#include "mqtt/link.h"

#include <ev.h>
#include <mqtt_protocol.h>
#include <openssl/err.h>

#include "base/tasks.h"

/* libmosquitto pings only when it is polled, and a broker allows one and a half periods. */
#define POLLS_PER_KEEPALIVE 3

/* A request's timeout, for a broker that answers pings and nothing else. An unanswered ping ends
 * the link sooner. */
#define KEEPALIVES_PER_ANSWER 3

/* What a packet holds beside its topic and payload. */
#define PACKET_OVERHEAD 16

/* The most that a small request and its answer take on the wire, beside their topic and payload. */
#define REQUEST_COST 500

#define OVER_BUDGET "the connection was ended, because the data budget has no room for it now."

struct link {
	struct mosquitto *client;
	struct terms terms;
	struct budget *budget;
	struct meter *meter;
	ev_io socket;
	struct task_timer poll;
	message_fn *on_message;
	void *arg;

	struct task_lock lock; /* one request at a time */
	int awaited;	       /* the id of the request that is under way */
	int answer;
	struct task_event answered; /* also set when the link is lost */

	struct task_event lost;
	const char *cause; /* of the loss */
};

static void stop(struct link *link)
{
	ev_io_stop(task_loop(), &link->socket);
	task_timer_set(&link->poll, FOREVER);
}

static void set_lost(struct link *link, const char *cause)
{
	stop(link);
	link->cause = cause;
	task_event_set(&link->answered);
	task_event_set(&link->lost);
}

static const char *cause_of(int outcome)
{
	if (outcome == MOSQ_ERR_KEEPALIVE)
		return "it has stopped answering. Check the network, and that the broker is well.";
	if (outcome == MOSQ_ERR_NOMEM)
		return "there is not enough memory for a message.";
	return "the connection ended. If that keeps happening, see the broker's log, and check "
	       "that no other camera has this one's name.";
}

/* Follows each call that may have queued, sent or closed something. */
static void update_watcher(struct link *link, int outcome)
{
	int events = mosquitto_want_write(link->client) ? EV_READ | EV_WRITE : EV_READ;

	if (outcome != MOSQ_ERR_SUCCESS || mosquitto_socket(link->client) < 0) {
		set_lost(link, cause_of(outcome));
		return;
	}
	ev_io_stop(task_loop(), &link->socket);
	ev_io_modify(&link->socket, events);
	ev_io_start(task_loop(), &link->socket);
}

static void on_socket(struct ev_loop *loop, ev_io *watcher, int events)
{
	struct link *link = CONTAINER_OF(watcher, struct link, socket);
	int outcome = MOSQ_ERR_SUCCESS;

	(void)loop;
	/* libmosquitto 2.0.11 would take an error that libcurl has left here for its own. */
	ERR_clear_error();
	if (meter_is_over(link->meter) || !budget_note_traffic(link->budget)) {
		set_lost(link, OVER_BUDGET);
		return;
	}
	if (events & EV_READ)
		outcome = mosquitto_loop_read(link->client, 1);
	update_watcher(link, outcome ?: mosquitto_loop_write(link->client, 1));
}

static void on_poll(struct task_timer *timer)
{
	struct link *link = CONTAINER_OF(timer, struct link, poll);

	task_timer_set(&link->poll, link->terms.keepalive / POLLS_PER_KEEPALIVE);
	update_watcher(link, mosquitto_loop_misc(link->client));
}

static void take_answer(struct link *link, int id, int answer)
{
	if (id != link->awaited)
		return;
	link->answer = answer;
	task_event_set(&link->answered);
}

static void on_published(struct mosquitto *client, void *link, int id, int answer,
			 const mosquitto_property *properties)
{
	(void)client;
	(void)properties;
	take_answer(link, id, answer);
}

static void on_subscribed(struct mosquitto *client, void *link, int id, int count,
			  const int *answers)
{
	(void)client;
	take_answer(link, id, count > 0 ? answers[0] : MQTT_RC_UNSPECIFIED);
}

static void on_received(struct mosquitto *client, void *arg,
			const struct mosquitto_message *message)
{
	struct link *link = arg;

	(void)client;
	/* libmosquitto ends each payload with a null byte. */
	if (!message->retain && message->payloadlen > 0)
		link->on_message(message->topic, message->payload, link->arg);
}

static int dial_within_budget(struct link *link, struct login login, struct error *error)
{
	struct claim claim = { 0 };

	TRY(budget_new_meter(link->budget, login.settings->url, &link->meter));
	login.meter = link->meter;
	int r = claim_await(&claim, link->budget, link->meter, RANK_URGENT, budget_cost_of(0))
			?: dial(&login, &link->client, &link->terms, error);
	claim_end(&claim, r);
	return r;
}

int link_open(const struct login *login, message_fn *on_message, void *arg, struct link **ret,
	      struct error *error)
{
	CLEANUP(link_closep) struct link *link = malloc(sizeof(*link));

	if (!link)
		return -ENOMEM;
	*link = (struct link){
		.budget = login->budget, .poll.fire = on_poll, .on_message = on_message, .arg = arg
	};
	TRY(dial_within_budget(link, *login, error));

	mosquitto_user_data_set(link->client, link);
	mosquitto_publish_v5_callback_set(link->client, on_published);
	mosquitto_subscribe_callback_set(link->client, on_subscribed);
	mosquitto_message_callback_set(link->client, on_received);
	ev_io_init(&link->socket, on_socket, mosquitto_socket(link->client), EV_READ);
	ev_io_start(task_loop(), &link->socket);
	task_timer_set(&link->poll, link->terms.keepalive / POLLS_PER_KEEPALIVE);
	*ret = TAKE(link);
	return 0;
}

void link_close(struct link *link)
{
	stop(link);
	if (link->client)
		meter_drop_socket(link->meter, mosquitto_socket(link->client));
	mosquitto_destroy(link->client);
	meter_unref(link->meter);
	free(link);
}

static int check_alive(const struct link *link, struct error *error)
{
	if (!link->cause)
		return 0;
	/* The request that was under way learns of the loss first, and may have better words. */
	return error->text[0] ? -ECONNRESET : FAIL(error, -ECONNRESET, "%s", link->cause);
}

/* `outcome` is that of queuing the request. */
static int await_answer(struct link *link, int outcome, const char *verb, const char *topic,
			struct error *error)
{
	TRY(check_alive(link, error));
	if (outcome != MOSQ_ERR_SUCCESS)
		return FAIL(error, -EIO, "cannot %s %s: %s", verb, topic,
			    mosquitto_strerror(outcome));
	link->answered.is_set = false;
	update_watcher(link, outcome);

	int r = WAIT_FOR_MS(KEEPALIVES_PER_ANSWER * link->terms.keepalive,
			    task_event_wait(&link->answered, "the broker"));
	if (r == -ETIME)
		set_lost(link, cause_of(MOSQ_ERR_KEEPALIVE));
	else
		TRY(r);
	TRY(check_alive(link, error));
	if (link->answer == MQTT_RC_PACKET_TOO_LARGE)
		return FAIL(error, -EMSGSIZE, "a message for %s is past its limit. Raise that.",
			    topic);
	if (link->answer >= MQTT_RC_UNSPECIFIED)
		return FAIL(error, -EACCES,
			    "it refused to %s %s: %s. Check what it allows this user.", verb, topic,
			    mosquitto_reason_string(link->answer));
	return 0;
}

int link_subscribe(struct link *link, const char *topic, struct error *error)
{
	CLEANUP(task_lock_releasep) struct task_lock *lock = NULL;

	TRY(task_lock_acquire(&link->lock, "its turn", &lock));
	return await_answer(link, mosquitto_subscribe(link->client, &link->awaited, topic, 0),
			    "subscribe to", topic, error);
}

static int64_t cost_of(const char *topic, size_t size)
{
	return budget_with_headers((int64_t)size) + (int64_t)strlen(topic) + REQUEST_COST;
}

/* Ends the claim, for which `granted` is the outcome. */
static int publish(struct link *link, struct claim *claim, int granted, const char *topic,
		   const void *data, size_t size, struct error *error)
{
	int r = granted
			?: await_answer(link,
					mosquitto_publish(link->client, &link->awaited, topic,
							  (int)size, data, 1, true),
					"publish", topic, error);

	claim_end(claim, r);
	return r;
}

int link_publish(struct link *link, const char *topic, const void *data, size_t size,
		 struct error *error)
{
	CLEANUP(task_lock_releasep) struct task_lock *lock = NULL;
	struct claim claim = { 0 };

	TRY(task_lock_acquire(&link->lock, "its turn", &lock));
	int r = claim_await(&claim, link->budget, link->meter, RANK_URGENT, cost_of(topic, size));
	return publish(link, &claim, r, topic, data, size, error);
}

int link_publish_if_room(struct link *link, struct claim *claim, enum rank rank, const char *topic,
			 const void *data, size_t size, struct error *error)
{
	CLEANUP(task_lock_releasep) struct task_lock *lock = NULL;

	TRY(task_lock_acquire(&link->lock, "its turn", &lock));
	int r = claim_take(claim, link->budget, link->meter, rank, cost_of(topic, size),
			   &(struct error){ 0 });
	return r == -EDQUOT ? r : publish(link, claim, r, topic, data, size, error);
}

size_t link_room(const struct link *link, const char *topic)
{
	size_t packet = link->terms.packet_max ?: MQTT_MAX_PAYLOAD;

	return packet - MIN(packet, PACKET_OVERHEAD + strlen(topic));
}

int link_await_loss(struct link *link, struct error *error)
{
	TRY(task_event_wait(&link->lost, "messages"));
	return check_alive(link, error);
}
