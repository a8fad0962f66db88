#include "net/session.h"

#include <ev.h>

#include "base/list.h"
#include "base/tasks.h"
#include "net/transfer.h"

struct session {
	CURLM *multi; /* NULL until a transfer needs it */
	bool is_broken;
	CURL *easy;
	bool may_reuse_easy;
	struct trust trust;
	struct list sockets;
	struct task_timer timer;
	struct task_event finished;
	CURLcode outcome;
	msec_t active_at; /* when a socket was last ready; FOREVER between transfers */
};

struct socket {
	struct list link;
	struct session *session;
	ev_io watcher;
};

/* Runs outside any task, so that libcurl's callbacks never switch coroutines. */
static void run_libcurl(struct session *session, curl_socket_t fd, int events)
{
	int count;

	if (session->is_broken)
		return;
	if (curl_multi_socket_action(session->multi, fd, events, &count) != CURLM_OK) {
		session->is_broken = true;
		session->outcome = CURLE_OUT_OF_MEMORY;
		task_event_set(&session->finished);
	}
	for (const CURLMsg *message; (message = curl_multi_info_read(session->multi, &count));)
		if (message->msg == CURLMSG_DONE) {
			session->outcome = message->data.result;
			task_event_set(&session->finished);
		}
}

static void on_ready(struct ev_loop *loop, ev_io *watcher, int events)
{
	struct session *session = CONTAINER_OF(watcher, struct socket, watcher)->session;

	(void)loop;
	session->active_at = MAX(session->active_at, task_now_ms());
	run_libcurl(session, watcher->fd,
		    (events & EV_READ ? CURL_CSELECT_IN : 0) |
			    (events & EV_WRITE ? CURL_CSELECT_OUT : 0));
}

static void on_timer(struct task_timer *timer)
{
	run_libcurl(CONTAINER_OF(timer, struct session, timer), CURL_SOCKET_TIMEOUT, 0);
}

static void socket_free(struct socket *socket)
{
	ev_io_stop(task_loop(), &socket->watcher);
	list_remove(&socket->link);
	free(socket);
}

static int set_socket(CURL *easy, curl_socket_t fd, int wanted, void *arg, void *unused)
{
	struct session *session = arg;

	(void)easy;
	(void)unused;
	LIST_FOR_EACH (struct socket, old, &session->sockets, link)
		if (old->watcher.fd == fd)
			socket_free(old);
	if (wanted == CURL_POLL_REMOVE || wanted == CURL_POLL_NONE)
		return 0;

	struct socket *socket = calloc(1, sizeof(*socket));
	if (!socket) {
		/* Telling libcurl would spoil the multi handle; this fails only the transfer. */
		session->outcome = CURLE_OUT_OF_MEMORY;
		task_event_set(&session->finished);
		return 0;
	}
	socket->session = session;
	list_append(&session->sockets, &socket->link);
	ev_io_init(&socket->watcher, on_ready, fd,
		   (wanted & CURL_POLL_IN ? EV_READ : 0) | (wanted & CURL_POLL_OUT ? EV_WRITE : 0));
	ev_io_start(task_loop(), &socket->watcher);
	return 0;
}

static int set_timer(CURLM *multi, long delay, void *arg)
{
	struct session *session = arg;

	(void)multi;
	task_timer_set(&session->timer, delay < 0 ? FOREVER : delay);
	return 0;
}

static int open_multi(struct session *session)
{
	session->multi = multi_new();
	if (!session->multi)
		return -ENOMEM;
	curl_multi_setopt(session->multi, CURLMOPT_SOCKETFUNCTION, set_socket);
	curl_multi_setopt(session->multi, CURLMOPT_SOCKETDATA, session);
	curl_multi_setopt(session->multi, CURLMOPT_TIMERFUNCTION, set_timer);
	curl_multi_setopt(session->multi, CURLMOPT_TIMERDATA, session);
	return 0;
}

static void close_multi(struct session *session)
{
	curl_multi_cleanup(session->multi);
	session->multi = NULL;
	session->is_broken = false;
	LIST_FOR_EACH (struct socket, socket, &session->sockets, link)
		socket_free(socket);
	task_timer_set(&session->timer, FOREVER);
}

int session_new(struct session **ret)
{
	struct session *session = calloc(1, sizeof(*session));

	if (!session)
		return -ENOMEM;
	list_init(&session->sockets);
	session->timer.fire = on_timer;
	session->active_at = FOREVER;
	*ret = session;
	return 0;
}

void session_free(struct session *session)
{
	if (!session)
		return;
	curl_easy_cleanup(session->easy);
	close_multi(session);
	free(session);
}

/* curl_easy_reset() cannot say that it ran out of memory, and then leaves a handle that stalls.
 * The kept connection belongs to the multi handle, so a new handle loses nothing. */
CURL *session_handle(struct session *session, bool *is_new)
{
	*is_new = !session->may_reuse_easy;
	session->may_reuse_easy = false;
	if (*is_new) {
		curl_easy_cleanup(session->easy);
		session->easy = curl_easy_init();
	}
	return session->easy;
}

/* A handle remembers a Digest challenge, which goes stale; the scheme that a 401 has refused; and
 * the TLS session of a connection that it made, with which the next would skip checking the
 * certificate. */
static bool has_learnt_nothing(CURL *easy)
{
	long connections = 1;
	long status = 401;
	long challenges = 1;
	long proxy_challenges = 1;

	curl_easy_getinfo(easy, CURLINFO_NUM_CONNECTS, &connections);
	curl_easy_getinfo(easy, CURLINFO_RESPONSE_CODE, &status);
	curl_easy_getinfo(easy, CURLINFO_HTTPAUTH_AVAIL, &challenges);
	curl_easy_getinfo(easy, CURLINFO_PROXYAUTH_AVAIL, &proxy_challenges);
	return connections == 0 && status != 401 && challenges == 0 && proxy_challenges == 0;
}

struct trust *session_trust(struct session *session)
{
	return &session->trust;
}

int session_perform(struct session *session, const char *what, CURLcode *outcome)
{
	if (!session->multi)
		TRY(open_multi(session));
	session->finished.is_set = false;
	if (curl_multi_add_handle(session->multi, session->easy) != CURLM_OK)
		return -ENOMEM;
	session->active_at = task_now_ms();
	int r = task_event_wait(&session->finished, what);
	session->active_at = FOREVER;
	LIST_FOR_EACH (struct socket, socket, &session->sockets, link)
		if (r < 0)
			socket_drop_unsent(socket->watcher.fd);
	curl_multi_remove_handle(session->multi, session->easy);
	/* Once a multi handle has failed, its next transfer can crash libcurl. */
	if (session->is_broken)
		close_multi(session);
	*outcome = session->outcome;
	session->may_reuse_easy =
		r >= 0 && *outcome == CURLE_OK && has_learnt_nothing(session->easy);
	return r;
}

void session_resume(struct session *session)
{
	if (session->finished.is_set)
		return;
	session->active_at = MAX(session->active_at, task_now_ms());

	/* A form notes a pause at once, but the transfer only when it has sent what came before.
	 * And libcurl lets the form go on only if the transfer was paused. */
	CURLcode outcome = curl_easy_pause(session->easy, CURLPAUSE_ALL)
				   ?: curl_easy_pause(session->easy, CURLPAUSE_CONT);
	/* Between two connections there is nothing to continue, which libcurl calls a bad argument.
	 */
	if (outcome != CURLE_OK && outcome != CURLE_BAD_FUNCTION_ARGUMENT) {
		/* This too may have left the multi handle's table of sockets half destroyed. */
		session->is_broken = true;
		session->outcome = outcome;
		task_event_set(&session->finished);
	}
}

msec_t session_quiet_for(const struct session *session)
{
	return MAX(task_now_ms() - session->active_at, 0);
}
