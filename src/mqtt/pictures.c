/* The image topic. A picture is read from the store only when the one before has been sent, so
 * a slow broker skips pictures, and none waits in memory. One that the store could not take is
 * sent all the same. */
#include "base/problem.h"
#include "base/tasks.h"
#include "mqtt/connection.h"
#include "uplink/copy.h"

struct sender {
	struct connection *connection;
	int64_t id;	 /* of the last picture that was tried */
	uint64_t serial; /* likewise, of one that was not stored */
	msec_t next_at;	 /* when min_interval is over */
	struct problem trouble;
};

/* How long until the newest picture is to be sent. One that somebody asked for does not wait. */
static msec_t time_to_send(const struct sender *sender)
{
	const struct unstored *unstored = service_unstored(sender->connection->service);
	struct status status;

	service_status(sender->connection->service, &status);
	const struct picture *newest = unstored ? &unstored->picture : status.newest;
	if (!newest)
		return FOREVER;
	if (sender->connection->picture.is_wanted_again)
		return 0;
	if (unstored ? unstored->serial == sender->serial : newest->id == sender->id)
		return FOREVER;
	return newest->trigger == TRIGGER_SCHEDULE ? sender->next_at - task_now_ms() : 0;
}

/* A picture from memory must not wait for a read from a disk that is stuck. */
static int read_newest(struct sender *sender, struct blob **ret, struct error *error)
{
	struct service *service = sender->connection->service;
	const struct unstored *unstored = service_unstored(service);
	struct picture picture;
	struct status status;

	if (unstored) {
		sender->serial = unstored->serial;
		*ret = blob_ref(unstored->jpeg);
		return 0;
	}
	service_status(service, &status);
	sender->id = status.newest->id;
	int r = WAIT_FOR_MS(STORE_PATIENCE,
			    service_read(service, sender->id, &picture, ret, error));
	if (r != -ETIME)
		return r;
	sender->id = 0;
	return FAIL(error, -ETIMEDOUT, "the disk does not answer.");
}

/* The thread lasts only as long as its work. */
static int fetch(struct sender *sender, struct blob **ret, struct error *error)
{
	const struct connection *connection = sender->connection;
	int64_t room = (int64_t)link_room(connection->link, connection->topics.image);
	struct copy copy = {
		.is_stripped = true,
		.limit = (size_t)MAX(MIN(room, connection->settings->shrink_to ?: room), 1),
	};
	CLEANUP(blob_unrefp) struct blob *jpeg = NULL;
	CLEANUP(task_worker_freep) struct task_worker *worker = NULL;

	TRY(read_newest(sender, &jpeg, error));
	TRY(task_worker_new("camd-mqtt", &worker));
	TRY(copy_make(worker, jpeg, &copy, error));
	*ret = copy.jpeg;
	return 0;
}

/* A broker that does not say how much it takes refuses a picture, or hangs up on it. */
static int publish(struct connection *connection, const struct blob *jpeg)
{
	struct error *error = connection->error;
	int r = link_publish(connection->link, connection->topics.image, jpeg->data, jpeg->size,
			     error);

	if (r == -EMSGSIZE || r == -ECONNRESET)
		FAIL(error, r,
		     "a picture did not get through. If the link is slow, or the broker limits a "
		     "message's size, lower shrink_to.");
	return r;
}

static int send_newest(struct sender *sender)
{
	CLEANUP(blob_unrefp) struct blob *jpeg = NULL;
	struct connection *connection = sender->connection;
	struct error error = { 0 };

	connection->picture.is_wanted_again = false;
	sender->next_at = task_now_ms() + connection->settings->min_interval;
	int r = fetch(sender, &jpeg, &error);
	if (r == -ECANCELED || r == -ENOMEM)
		return r;
	if (r < 0) {
		error_about(&error, r, "MQTT leaves a picture out");
		problem_raise(&sender->trouble, &error);
		return 0;
	}
	problem_resolve(&sender->trouble, "MQTT sends pictures again.");
	return publish(connection, jpeg);
}

static int send_first(struct sender *sender)
{
	struct connection *connection = sender->connection;

	if (!connection->settings->pictures)
		return link_publish_text(connection->link, connection->topics.image, "",
					 connection->error);
	return time_to_send(sender) <= 0 ? send_newest(sender) : 0;
}

int picture_loop(void *arg)
{
	struct connection *connection = arg;
	struct sender sender = { .connection = connection };

	TRY(task_event_wait(&connection->announced, "the first state"));
	TRY(send_first(&sender));
	connection->works = true;
	task_event_set(&connection->tried);
	while (connection->settings->pictures) {
		msec_t wait = time_to_send(&sender);

		TRY(wait > 0 ? feed_wait(&connection->picture, connection->service, wait)
			     : send_newest(&sender));
	}
	return task_sleep_ms(FOREVER, "nothing: pictures are off");
}
