/* The image topic. A picture is read from the store only when the one before has been sent, so a
 * slow broker skips pictures, and none waits in memory. A picture that the store could not take is
 * sent all the same. */
#include "api/pictures.h"
#include "base/problem.h"
#include "base/tasks.h"
#include "mqtt/connection.h"
#include "uplink/copy.h"

struct publisher {
	struct connection *connection;
	int64_t id;	 /* of the last picture that was tried */
	uint64_t serial; /* of the last unstored picture that was tried */
	msec_t next_at;	 /* when min_interval is over */
	struct problem problem;
	struct claim claim; /* it waits while the budget has turned the last picture away */
};

/* Both are lent until the task next waits. */
struct newest {
	const struct picture *picture;	 /* NULL if there is none that may be sent */
	const struct unstored *unstored; /* NULL if the store has it */
};

/* A picture from before the present masks or crop may show what they hide. */
static struct newest find_newest(const struct connection *connection)
{
	struct status status;

	health_read_status(connection->health, &status);
	const struct picture *picture =
		status.unstored ? &status.unstored->item.picture : status.newest;
	if (!picture || !api_may_publish(connection->api, picture->masking))
		return (struct newest){ 0 };
	return (struct newest){ picture, status.unstored };
}

static enum rank rank_of(const struct picture *picture)
{
	return trigger_is_urgent(picture->trigger) ? RANK_URGENT : RANK_LATEST;
}

static bool was_tried(const struct publisher *publisher, struct newest newest)
{
	return newest.unstored ? newest.unstored->serial == publisher->serial
			       : newest.picture->id == publisher->id;
}

/* How long until the newest picture is to be sent. A requested picture ignores min_interval. */
static msec_t time_to_send(const struct publisher *publisher, struct newest newest)
{
	if (claim_is_waiting(&publisher->claim))
		return publisher->claim.rank == rank_of(newest.picture)
			       ? MIN(claim_wait(&publisher->claim), CLAIM_RECHECK)
			       : 0;
	if (publisher->connection->picture.is_wanted_again)
		return 0;
	if (was_tried(publisher, newest))
		return FOREVER;
	return newest.picture->trigger == TRIGGER_SCHEDULE ? publisher->next_at - task_now_ms() : 0;
}

/* A picture from memory must not wait for a read from a disk that is stuck. */
static int read_content(struct publisher *publisher, struct newest newest, struct blob **ret,
			struct error *error)
{
	struct picture picture;

	if (newest.unstored) {
		publisher->serial = newest.unstored->serial;
		*ret = blob_ref(newest.unstored->item.content);
		return 0;
	}
	publisher->id = newest.picture->id;
	int r = WAIT_FOR_MS(
		STORE_STUCK_AFTER,
		api_read_picture(publisher->connection->api, publisher->id, &picture, ret, error));
	if (r != -ETIME)
		return r;
	publisher->id = 0;
	return FAIL(error, -ETIMEDOUT, "the disk does not answer.");
}

/* Makes a copy of the picture that fits, on a thread that lasts only for the copy. */
static int make_copy(struct publisher *publisher, struct newest newest, struct blob **ret,
		     struct error *error)
{
	const struct connection *connection = publisher->connection;
	int64_t room = (int64_t)link_room(connection->link, connection->topics.image);
	struct copy copy = {
		.is_stripped = true,
		.limit = (size_t)MAX(MIN(room, connection->settings->shrink_to ?: room), 1),
	};
	CLEANUP(blob_unrefp) struct blob *jpeg = NULL;
	CLEANUP(task_worker_freep) struct task_worker *worker = NULL;

	TRY(read_content(publisher, newest, &jpeg, error));
	TRY(task_worker_new("camd-mqtt", &worker));
	TRY(copy_make(worker, jpeg, &copy, error));
	*ret = copy.jpeg;
	return 0;
}

/* A broker that does not say how much it takes refuses a picture, or hangs up on it. */
static int publish(struct publisher *publisher, enum rank rank, const struct blob *jpeg)
{
	struct connection *connection = publisher->connection;
	struct error *error = connection->error;
	int r = link_publish_if_room(connection->link, &publisher->claim, rank,
				     connection->topics.image, jpeg->data, jpeg->size, error);

	if (r == -EDQUOT)
		return 0;
	if (r == -EMSGSIZE || r == -ECONNRESET)
		FAIL(error, r,
		     "a picture did not get through. If the link is slow, or the broker limits a "
		     "message's size, lower shrink_to.");
	return r;
}

static int send_picture(struct publisher *publisher, struct newest newest)
{
	CLEANUP(blob_unrefp) struct blob *jpeg = NULL;
	struct connection *connection = publisher->connection;
	enum rank rank = rank_of(newest.picture);
	uint32_t masking = newest.picture->masking;
	struct error error = { 0 };

	connection->picture.is_wanted_again = false;
	publisher->next_at = task_now_ms() + connection->settings->min_interval;
	int r = make_copy(publisher, newest, &jpeg, &error);
	if (r == -ECANCELED || r == -ENOMEM)
		return r;
	if (r < 0) {
		claim_end(&publisher->claim, r);
		error_about(&error, r, "MQTT leaves a picture out");
		problem_raise(&publisher->problem, &error);
		return 0;
	}
	problem_resolve(&publisher->problem, "MQTT sends pictures again.");
	/* A reload may have brought a mask while the copy was made. */
	return api_may_publish(connection->api, masking) ? publish(publisher, rank, jpeg) : 0;
}

/* Sends the newest picture if that is due. Sets *wait to how long the next look may wait. */
static int send_if_due(struct publisher *publisher, msec_t *wait)
{
	struct newest newest = find_newest(publisher->connection);

	if (!newest.picture)
		claim_end(&publisher->claim, 0);
	*wait = newest.picture ? time_to_send(publisher, newest) : FOREVER;
	return *wait > 0 ? 0 : send_picture(publisher, newest);
}

static void publisher_clear(struct publisher *publisher)
{
	claim_endp(&publisher->claim);
}

int picture_loop(void *arg)
{
	struct connection *connection = arg;
	CLEANUP(publisher_clear) struct publisher publisher = { .connection = connection };
	bool is_on = connection->settings->pictures;
	msec_t wait;

	TRY(task_event_wait(&connection->announced, "the first state"));
	TRY(is_on ? send_if_due(&publisher, &wait)
		  : link_publish_text(connection->link, connection->topics.image, "",
				      connection->error));
	connection->works = true;
	task_event_set(&connection->tried);
	if (!is_on)
		return task_sleep_ms(FOREVER, "nothing: pictures are off");
	for (;;) {
		TRY(send_if_due(&publisher, &wait));
		if (wait > 0)
			TRY(publication_wait(&connection->picture, connection->health, wait));
	}
}
