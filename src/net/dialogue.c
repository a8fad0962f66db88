#include "net/dialogue.h"

#include <ctype.h>
#include <openssl/evp.h>
#include <openssl/sha.h>
#include <pthread.h>
#include <sys/eventfd.h>

#include "base/tasks.h"
#include "net/known-hosts.h"
#include "net/leash.h"
#include "net/url.h"

/* Its worker's last call frees a dialogue, which so outlives every exchange. */
struct dialogue {
	struct task_job closing;
	struct task_worker *worker;
	msec_t stall;
	bool is_ssh;
	struct turn *awaited;
	struct task_timer watchdog; /* of that one */

	/* The worker's alone. FTP's data connections resume the TLS session that `easy` holds. */
	CURL *easy;
	CURLM *multi;
	struct trust trust;
	char *known_hosts;
	int host_keys;	   /* what libcurl gets of that file, or -1 */
	unsigned key_type; /* as for known_hosts_extract() */
	bool shuns_epsv;
	bool has_transferred; /* with the present choice of EPSV or PASV */

	struct leash leash;
	pthread_mutex_t mutex; /* guards each turn's progressed_at */
};

struct turn {
	struct dialogue *dialogue;
	struct exchange exchange;
	char *url;
	struct body_reader upload;
	struct transcript transcript;

	atomic_bool is_aborted;
	bool has_begun_transfer; /* by the word of an FTP server */
	int abort_fd;		 /* for a name lookup, which has no socket */
	curl_off_t progress;
	nsec_t progressed_at;
};

static int on_socket(void *arg, curl_socket_t fd, curlsocktype purpose)
{
	struct turn *turn = arg;

	(void)purpose;
	socket_keep_shallow(fd);
	/* In this order, an abort either finds the socket or is seen here. */
	bool is_welcome = leash_attach(&turn->dialogue->leash, fd) && !turn->is_aborted;
	return is_welcome ? CURL_SOCKOPT_OK : CURL_SOCKOPT_ERROR;
}

static int on_close(void *arg, curl_socket_t fd)
{
	struct dialogue *dialogue = arg;
	int r = close(fd);

	leash_prune(&dialogue->leash);
	return r;
}

static void note_progress(struct turn *turn)
{
	pthread_mutex_lock(&turn->dialogue->mutex);
	turn->progressed_at = clock_monotonic();
	pthread_mutex_unlock(&turn->dialogue->mutex);
}

static msec_t quiet_for(struct turn *turn)
{
	pthread_mutex_lock(&turn->dialogue->mutex);
	nsec_t quiet = clock_monotonic() - turn->progressed_at;
	pthread_mutex_unlock(&turn->dialogue->mutex);
	return quiet / NSEC_PER_MSEC;
}

static int on_progress(void *arg, curl_off_t to_get, curl_off_t got, curl_off_t to_send,
		       curl_off_t sent)
{
	struct turn *turn = arg;

	(void)to_get;
	(void)to_send;
	if (sent + got != turn->progress)
		note_progress(turn);
	turn->progress = sent + got;
	return turn->is_aborted;
}

static void copy_printable(char *out, size_t size, const char *data, size_t length)
{
	size_t i = 0;

	for (; i < MIN(length, size - 1) && data[i] != '\r' && data[i] != '\n'; i++)
		out[i] = isprint((unsigned char)data[i]) ? data[i] : '?';
	out[i] = '\0';
}

static size_t on_reply(char *line, size_t size, size_t count, void *arg)
{
	struct turn *turn = arg;
	struct transcript *transcript = &turn->transcript;

	note_progress(turn);
	count *= size;
	turn->has_begun_transfer |= count > 3 && line[0] == '1' && line[3] == ' ';
	if (count > 3 && line[0] >= '2' && line[0] <= '5' && line[3] == ' ') {
		struct reply *reply = line[0] == '2'   ? &transcript->success
				      : line[0] == '3' ? &transcript->interim
						       : &transcript->complaint;

		copy_printable(reply->text, sizeof(reply->text), line, count);
	}
	return count;
}

static size_t on_download(char *data, size_t size, size_t count, void *arg)
{
	struct comparison *comparison = arg;

	return comparison->with ? comparison_write(data, size, count, comparison) : size * count;
}

static int on_host_key(CURL *curl, const struct curl_khkey *known, const struct curl_khkey *found,
		       enum curl_khmatch match, void *arg)
{
	struct transcript *transcript = arg;
	char *fingerprint = transcript->stranger.fingerprint;
	unsigned char hash[SHA256_DIGEST_LENGTH];

	(void)curl;
	(void)known;
	if (match == CURLKHMATCH_OK)
		return CURLKHSTAT_FINE;

	transcript->stranger.has_changed = match == CURLKHMATCH_MISMATCH;
	text_copy(transcript->stranger.type, sizeof(transcript->stranger.type),
		  found->keytype == CURLKHTYPE_ED25519 ? "ed25519"
		  : found->keytype == CURLKHTYPE_ECDSA ? "ecdsa"
						       : "rsa");
	if (SHA256((const unsigned char *)found->key, found->len, hash))
		EVP_EncodeBlock((unsigned char *)fingerprint, hash, sizeof(hash));
	fingerprint[strcspn(fingerprint, "=")] = '\0';
	return CURLKHSTAT_REJECT;
}

static CURLcode set_exchange(CURL *curl, struct turn *turn)
{
	const struct exchange *exchange = &turn->exchange;

	curl_easy_setopt(curl, CURLOPT_UPLOAD, 0L);
	curl_easy_setopt(curl, CURLOPT_NOBODY,
			 (long)(!exchange->upload && !exchange->compare_with));
	turn->transcript.comparison = (struct comparison){ .with = exchange->compare_with };
	curl_easy_setopt(curl, CURLOPT_WRITEDATA, &turn->transcript.comparison);
	if (exchange->upload)
		transfer_set_upload(curl, &turn->upload);
	curl_easy_setopt(curl, turn->dialogue->is_ssh ? CURLOPT_QUOTE : CURLOPT_PREQUOTE,
			 exchange->before);
	curl_easy_setopt(curl, CURLOPT_FTP_USE_EPSV, (long)!turn->dialogue->shuns_epsv);
	curl_easy_setopt(curl, CURLOPT_POSTQUOTE, exchange->after);
	curl_easy_setopt(curl, CURLOPT_SOCKOPTDATA, turn);
	curl_easy_setopt(curl, CURLOPT_XFERINFODATA, turn);
	curl_easy_setopt(curl, CURLOPT_HEADERDATA, turn);
	curl_easy_setopt(curl, CURLOPT_SSH_KEYDATA, &turn->transcript);
	return curl_easy_setopt(curl, CURLOPT_URL, turn->url);
}

/* Around FTP's data connection, libcurl 7.88 watches the wrong socket or none. So it is also asked
 * after as long again as the exchange has been quiet. */
static CURLcode drive(CURLM *multi, struct turn *turn)
{
	struct curl_waitfd abort_fd = { turn->abort_fd, CURL_WAIT_POLLIN, 0 };
	int count;

	while (!turn->is_aborted) {
		if (curl_multi_perform(multi, &count) != CURLM_OK)
			return CURLE_OUT_OF_MEMORY;

		const CURLMsg *message = curl_multi_info_read(multi, &count);
		if (message)
			return message->data.result;

		int nap = (int)MIN(quiet_for(turn) + 1, SECOND);
		if (curl_multi_poll(multi, &abort_fd, 1, nap, NULL) != CURLM_OK)
			return CURLE_OUT_OF_MEMORY;
	}
	return CURLE_ABORTED_BY_CALLBACK;
}

static CURLcode perform(struct dialogue *dialogue, struct turn *turn)
{
	dialogue->multi = dialogue->multi ?: multi_new();
	if (!dialogue->multi || set_exchange(dialogue->easy, turn) ||
	    curl_multi_add_handle(dialogue->multi, dialogue->easy) != CURLM_OK)
		return CURLE_OUT_OF_MEMORY;

	CURLcode outcome = drive(dialogue->multi, turn);
	curl_multi_remove_handle(dialogue->multi, dialogue->easy);
	leash_prune(&dialogue->leash);
	/* Nobody hears of an exchange that was cancelled, so this is a stall. */
	return outcome != CURLE_OK && turn->is_aborted ? CURLE_OPERATION_TIMEDOUT : outcome;
}

/* Saying goodbye would wait for the server. */
static void disconnect(struct dialogue *dialogue)
{
	leash_pull(&dialogue->leash);
	curl_multi_cleanup(TAKE(dialogue->multi));
	leash_prune(&dialogue->leash);
}

static bool found_no_file(const struct turn *turn)
{
	return turn->exchange.compare_with &&
	       turn->transcript.outcome == CURLE_REMOTE_FILE_NOT_FOUND;
}

/* Servers close a connection that is idle, and libcurl learns of it only by using it. */
static bool met_closed_connection(const struct turn *turn)
{
	const struct transcript *heard = &turn->transcript;

	return heard->outcome != CURLE_OK && heard->outcome != CURLE_QUOTE_ERROR &&
	       !found_no_file(turn) && !heard->comparison.differs && !turn->is_aborted &&
	       turn->upload.sent == 0 && !heard->success.text[0] && !heard->interim.text[0];
}

/* Some firewalls understand only PASV, and drop EPSV or the connection to the port that it names.
 * libcurl changes to PASV only where that is refused. Returns whether the other is now to be used.
 */
static bool change_passive_mode(struct turn *turn)
{
	struct dialogue *dialogue = turn->dialogue;
	const struct transcript *heard = &turn->transcript;
	bool needs_data = turn->exchange.upload || turn->exchange.compare_with;

	dialogue->has_transferred |= turn->has_begun_transfer && heard->outcome == CURLE_OK;
	if (!needs_data || turn->has_begun_transfer || !heard->success.text[0] ||
	    (heard->outcome != CURLE_OPERATION_TIMEDOUT && heard->outcome != CURLE_RECV_ERROR) ||
	    (turn->is_aborted && dialogue->has_transferred))
		return false;
	dialogue->shuns_epsv = !dialogue->shuns_epsv;
	dialogue->has_transferred = false;
	return true;
}

/* Returns 1 if the host has keys of the present type. */
static int offer_host_keys(struct turn *turn)
{
	struct dialogue *dialogue = turn->dialogue;
	CLEANUP(freep) char *host = NULL;
	CLEANUP(freep) char *port = NULL;
	char path[32];

	TRY(url_get(turn->url, URL_HOST, &host));
	TRY(url_get(turn->url, URL_PORT, &port));
	host[strcspn(host, "]")] = '\0';
	closep(&dialogue->host_keys);
	dialogue->host_keys = -1;
	int found = known_hosts_extract(dialogue->known_hosts, host + (host[0] == '['), port,
					dialogue->key_type, &dialogue->host_keys);
	TRY(found);
	text_format(path, sizeof(path), "/proc/self/fd/%d", dialogue->host_keys);
	return curl_easy_setopt(dialogue->easy, CURLOPT_SSH_KNOWNHOSTS, path) ? -ENOMEM : found;
}

static void begin_again(struct turn *turn)
{
	disconnect(turn->dialogue);
	turn->transcript = (struct transcript){ 0 };
}

/* The server may no longer have a type of key that known_hosts has, or libssh2 be unable to check
 * it. With none at all, the handshake at least shows which key it has. */
static int perform_ssh(struct turn *turn)
{
	struct dialogue *dialogue = turn->dialogue;
	CURLcode *outcome = &turn->transcript.outcome;

	for (;; dialogue->key_type++) {
		int has_keys = offer_host_keys(turn);

		TRY(has_keys);
		*outcome = perform(dialogue, turn);
		if (*outcome != CURLE_FAILED_INIT || !has_keys) {
			dialogue->key_type *=
				has_keys && *outcome != CURLE_PEER_FAILED_VERIFICATION;
			return 0;
		}
		begin_again(turn);
	}
}

static int perform_anew(struct turn *turn)
{
	struct dialogue *dialogue = turn->dialogue;
	struct transcript *transcript = &turn->transcript;

	begin_again(turn);
	if (!dialogue->is_ssh) {
		transcript->outcome = perform(dialogue, turn);
		return 0;
	}

	int r = perform_ssh(turn);
	if (r < 0 && r != -ENOMEM)
		FAIL(&transcript->cause, r, "cannot read %s: %s. Check that file.",
		     dialogue->known_hosts, strerror(-r));
	return r;
}

/* The next three are given the address of a pointer to the turn. */
static int turn_run(void *ref)
{
	struct turn *turn = *(struct turn **)ref;
	struct dialogue *dialogue = turn->dialogue;
	struct transcript *transcript = &turn->transcript;
	bool was_connected = dialogue->multi != NULL;

	if (was_connected)
		transcript->outcome = perform(dialogue, turn);
	if (!was_connected || met_closed_connection(turn))
		TRY(perform_anew(turn));
	if (!dialogue->is_ssh && change_passive_mode(turn) && !turn->is_aborted) {
		TRY(perform_anew(turn));
		change_passive_mode(turn);
	}
	transcript->took_body = turn->upload.size > 0 && turn->upload.sent == turn->upload.size;
	if (transcript->outcome == CURLE_OK)
		return 0;

	transcript->failure = transfer_error(dialogue->easy, transcript->outcome, &dialogue->trust,
					     &transcript->cause);
	/* libcurl would keep some connections that are dead, or that it has left out of step. */
	if (dialogue->is_ssh ? !found_no_file(turn) : transcript->outcome != CURLE_QUOTE_ERROR)
		disconnect(dialogue);
	return transcript->failure == -ENOMEM ? -ENOMEM : 0;
}

static void turn_abort(void *ref)
{
	struct turn *turn = *(struct turn **)ref;

	turn->is_aborted = true;
	leash_pull(&turn->dialogue->leash);
	eventfd_write(turn->abort_fd, 1);
}

static void turn_freep(void *ref)
{
	struct turn *turn = *(struct turn **)ref;

	if (!turn)
		return;
	exchange_clear(&turn->exchange);
	blob_unref(turn->exchange.upload);
	blob_unref(turn->exchange.compare_with);
	free(turn->url);
	closep(&turn->abort_fd);
	free(turn);
}

/* Only the loop can tell a stall: libcurl looks for one only while a file is under way, and 8.14
 * calls nothing back while it waits for the answer to an SFTP command. */
static void on_watchdog(struct task_timer *timer)
{
	struct dialogue *dialogue = CONTAINER_OF(timer, struct dialogue, watchdog);
	msec_t left = dialogue->stall - quiet_for(dialogue->awaited);

	if (left > 0)
		task_timer_set(timer, left);
	else
		turn_abort(&dialogue->awaited);
}

int dialogue_run(struct dialogue *dialogue, struct exchange *exchange, struct transcript *ret,
		 struct error *error)
{
	CLEANUP(turn_freep) struct turn *turn = calloc(1, sizeof(*turn));
	struct blob *upload = exchange->upload;

	if (!turn)
		return -ENOMEM;
	turn->dialogue = dialogue;
	turn->exchange.before = TAKE(exchange->before);
	turn->exchange.after = TAKE(exchange->after);
	if (upload) {
		turn->exchange.upload = blob_ref(upload);
		turn->upload = (struct body_reader){ .data = upload->data, .size = upload->size };
	}
	if (exchange->compare_with)
		turn->exchange.compare_with = blob_ref(exchange->compare_with);
	turn->abort_fd = eventfd(0, EFD_CLOEXEC);
	if (turn->abort_fd < 0)
		return last_error();
	turn->url = strdup(exchange->url);
	if (!turn->url)
		return -ENOMEM;

	note_progress(turn);
	dialogue->awaited = turn;
	task_timer_set(&dialogue->watchdog, dialogue->stall);
	int r = TASK_CALL(dialogue->worker, &turn, .what = "the server", .run = turn_run,
			  .abort = turn_abort, .release = turn_freep);
	task_timer_set(&dialogue->watchdog, FOREVER);
	dialogue->awaited = NULL;
	if (r < 0 && r != -ECANCELED)
		*error = turn->transcript.cause;
	TRY(r);
	*ret = turn->transcript;
	return 0;
}

msec_t dialogue_quiet_for(const struct dialogue *dialogue)
{
	return dialogue->awaited ? quiet_for(dialogue->awaited) : 0;
}

static int close_run(void *dialogue)
{
	disconnect(dialogue);
	return 0;
}

static void destroy(void *arg)
{
	struct dialogue *dialogue = arg;

	curl_easy_cleanup(dialogue->easy);
	free(dialogue->known_hosts);
	closep(&dialogue->host_keys);
	free(dialogue);
}
DEFINE_CLEANUP(struct dialogue *, destroy)

static void set_callbacks(CURL *curl, struct dialogue *dialogue)
{
	curl_easy_setopt(curl, CURLOPT_SOCKOPTFUNCTION, on_socket);
	curl_easy_setopt(curl, CURLOPT_CLOSESOCKETFUNCTION, on_close);
	curl_easy_setopt(curl, CURLOPT_CLOSESOCKETDATA, dialogue);
	curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, on_progress);
	curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
	curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, on_reply);
	curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, on_download);
	curl_easy_setopt(curl, CURLOPT_SSH_KEYFUNCTION, on_host_key);
}

/* Only what the configuration names may log in: no agent, and no key from the home directory. */
static CURLcode set_ssh(CURL *curl, const struct dialogue_settings *settings)
{
	return curl_easy_setopt(curl, CURLOPT_SSH_PRIVATE_KEYFILE, settings->key_file)
		       ?: curl_easy_setopt(curl, CURLOPT_KEYPASSWD, settings->credentials->password)
		       ?: curl_easy_setopt(curl, CURLOPT_SSH_AUTH_TYPES,
					   settings->key_file ? (long)CURLSSH_AUTH_PUBLICKEY
							      : (long)(CURLSSH_AUTH_PASSWORD |
								       CURLSSH_AUTH_KEYBOARD));
}

static int configure(CURL *curl, const struct dialogue_settings *settings, struct trust *trust)
{
	TRY(transfer_prepare(curl, settings->known_hosts ? "sftp" : "ftp,ftps",
			     settings->credentials, trust));
	curl_easy_setopt(curl, CURLOPT_USE_SSL,
			 (long)(settings->needs_tls ? CURLUSESSL_ALL : CURLUSESSL_NONE));
	/* With TLS 1.3, libcurl spends a connection's one session ticket on its first file, and a
	 * server such as vsftpd refuses the second. */
	curl_easy_setopt(curl, CURLOPT_SSLVERSION,
			 (long)CURL_SSLVERSION_TLSv1_2 | (long)CURL_SSLVERSION_MAX_TLSv1_2);
	curl_easy_setopt(curl, CURLOPT_FTP_CREATE_MISSING_DIRS, (long)CURLFTP_CREATE_DIR_RETRY);
	/* A proxy that spoke FTP for us would drop the commands. */
	curl_easy_setopt(curl, CURLOPT_HTTPPROXYTUNNEL, 1L);
	/* Routers forget a control connection that is silent through a long upload. */
	curl_easy_setopt(curl, CURLOPT_TCP_KEEPALIVE, 1L);

	return settings->known_hosts && set_ssh(curl, settings) ? -ENOMEM : 0;
}

int dialogue_new(const struct dialogue_settings *settings, struct dialogue **ret)
{
	CLEANUP(destroyp) struct dialogue *dialogue = calloc(1, sizeof(*dialogue));

	if (!dialogue)
		return -ENOMEM;
	dialogue->leash = LEASH_INIT;
	dialogue->mutex = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
	dialogue->stall = settings->stall;
	dialogue->watchdog.fire = on_watchdog;
	dialogue->is_ssh = settings->known_hosts != NULL;
	dialogue->host_keys = -1;
	dialogue->known_hosts = strdup(settings->known_hosts ?: "");
	dialogue->easy = curl_easy_init();
	if (!dialogue->known_hosts || !dialogue->easy)
		return -ENOMEM;
	set_callbacks(dialogue->easy, dialogue);
	TRY(configure(dialogue->easy, settings, &dialogue->trust));
	TRY(task_worker_new("camd-transfer", &dialogue->worker));
	*ret = TAKE(dialogue);
	return 0;
}

void dialogue_free(struct dialogue *dialogue)
{
	if (!dialogue)
		return;
	dialogue->closing =
		(struct task_job){ "the server", close_run, dialogue, .release = destroy };
	task_worker_post(dialogue->worker, &dialogue->closing);
	task_worker_free(dialogue->worker);
}
