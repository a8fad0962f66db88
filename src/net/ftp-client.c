/* The loop's side of an FTP or SFTP client: it hands each request to the worker, watches for a
 * stall, and ends the request by shutting its sockets down. */
#include <sys/eventfd.h>

#include "net/ftp-internal.h"

/* These two are given the address of a pointer to the call. */
static void call_abort(void *ref)
{
	struct ftp_call *call = *(struct ftp_call **)ref;

	call->is_aborted = true;
	socket_set_shutdown(&call->client->sockets);
	eventfd_write(call->abort_fd, 1);
}

static void call_freep(void *ref)
{
	struct ftp_call *call = *(struct ftp_call **)ref;

	if (!call)
		return;
	ftp_request_clear(&call->request);
	body_reader_close(&call->reader);
	body_unref(call->request.upload);
	body_unref(call->request.compare_with);
	free(call->url);
	closep(&call->abort_fd);
	free(call);
}

/* Only the loop can tell a stall: libcurl looks for one only while a file is under way, and 8.14
 * calls nothing back while it waits for the answer to an SFTP command. */
static void on_watchdog(struct task_timer *timer)
{
	struct ftp_client *client = CONTAINER_OF(timer, struct ftp_client, watchdog);
	const struct ftp_call *call = client->awaited;
	msec_t extra = call->has_sent_all ? body_answer_time(call->request.upload) : 0;
	msec_t left = client->stall + extra - ftp_call_quiet_for(call);

	task_timer_set(timer, left > 0 ? MIN(left, client->stall) : client->stall);
	if (left > 0)
		return;
	call_abort(&client->awaited);
	if (client->is_reading)
		task_event_pulse(&client->disk_stuck);
}

int ftp_send(struct ftp_client *client, struct ftp_request *request, struct ftp_response *ret,
	     struct error *error)
{
	CLEANUP(call_freep) struct ftp_call *call = calloc(1, sizeof(*call));

	if (!call)
		return -ENOMEM;
	call->client = client;
	call->request.before = TAKE(request->before);
	call->request.after = TAKE(request->after);
	if (request->upload)
		call->request.upload = body_ref(request->upload);
	if (request->compare_with)
		call->request.compare_with = body_ref(request->compare_with);
	call->abort_fd = eventfd(0, EFD_CLOEXEC);
	if (call->abort_fd < 0)
		return last_error();
	call->url = strdup(request->url);
	if (!call->url)
		return -ENOMEM;
	call->reader.is_blocked = &client->is_reading;
	TRY(body_reader_open(&call->reader, request->upload ?: request->compare_with));

	ftp_call_note_progress(call);
	client->awaited = call;
	task_timer_set(&client->watchdog, client->stall);
	int r = WAIT_UNLESS(&client->disk_stuck,
			    TASK_CALL(client->worker, &call, .what = "the server",
				      .run = ftp_call_run, .abort = call_abort,
				      .release = call_freep));
	task_timer_set(&client->watchdog, FOREVER);
	client->awaited = NULL;
	if (r == -EINTR)
		return body_disk_error(-ETIME, error);
	if (r < 0 && r != -ECANCELED)
		*error = call->response.cause;
	TRY(r);
	*ret = call->response;
	return 0;
}

msec_t ftp_quiet_for(const struct ftp_client *client)
{
	return client->awaited ? ftp_call_quiet_for(client->awaited) : 0;
}

static int close_run(void *client)
{
	ftp_disconnect(client);
	return 0;
}

static void destroy(void *arg)
{
	struct ftp_client *client = arg;

	curl_easy_cleanup(client->easy);
	meter_unref(client->meter);
	free(client->known_hosts);
	closep(&client->host_keys);
	free(client);
}
DEFINE_CLEANUP(struct ftp_client *, destroy)

int ftp_client_new(const struct ftp_settings *settings, struct ftp_client **ret)
{
	CLEANUP(destroyp) struct ftp_client *client = calloc(1, sizeof(*client));

	if (!client)
		return -ENOMEM;
	*client = (struct ftp_client){
		.stall = settings->stall,
		.is_ssh = settings->known_hosts != NULL,
		.meter = meter_ref(settings->meter),
		.watchdog.fire = on_watchdog,
		.easy = curl_easy_init(),
		.known_hosts = strdup(settings->known_hosts ?: ""),
		.host_keys = -1,
		.sockets = SOCKET_SET_INIT,
	};
	if (!client->known_hosts || !client->easy)
		return -ENOMEM;
	TRY(ftp_configure(client, settings));
	TRY(task_worker_new("camd-transfer", &client->worker));
	*ret = TAKE(client);
	return 0;
}

void ftp_client_free(struct ftp_client *client)
{
	if (!client)
		return;
	client->closing = (struct task_job){ "the server", close_run, client, .release = destroy };
	task_worker_post(client->worker, &client->closing);
	task_worker_free(client->worker);
}
