/* An FTP or SFTP request as the client's thread carries it out: libcurl's callbacks, the transfer,
 * and connecting anew. ftp_call_run() is the whole of it. */
#include <ctype.h>
#include <openssl/evp.h>
#include <openssl/sha.h>

#include "net/ftp-internal.h"
#include "net/known-hosts.h"
#include "net/url.h"

static int on_socket(void *arg, curl_socket_t fd, curlsocktype purpose)
{
	struct ftp_call *call = arg;

	(void)purpose;
	socket_limit_unsent(fd);
	meter_add_socket(call->client->meter, fd);
	/* In this order, an abort either finds the socket or is seen here. */
	bool may_connect = socket_set_add(&call->client->sockets, fd) && !call->is_aborted;
	return may_connect ? CURL_SOCKOPT_OK : CURL_SOCKOPT_ERROR;
}

static int on_close(void *arg, curl_socket_t fd)
{
	struct ftp_client *client = arg;

	meter_drop_socket(client->meter, fd);
	int r = close(fd);
	socket_set_prune(&client->sockets);
	return r;
}

static int on_progress(void *arg, curl_off_t to_get, curl_off_t got, curl_off_t to_send,
		       curl_off_t sent)
{
	struct ftp_call *call = arg;

	(void)to_get;
	(void)to_send;
	if (sent + got != call->progress)
		ftp_call_note_progress(call);
	call->progress = sent + got;
	call->has_sent_all = body_is_sent(&call->reader);
	return call->is_aborted || meter_is_over(call->client->meter);
}

static size_t on_reply(char *line, size_t size, size_t count, void *arg)
{
	struct ftp_call *call = arg;
	struct ftp_response *response = &call->response;

	ftp_call_note_progress(call);
	count *= size;
	call->has_begun_transfer |= count > 3 && line[0] == '1' && line[3] == ' ';
	if (count > 3 && line[0] >= '2' && line[0] <= '5' && line[3] == ' ') {
		struct ftp_reply *reply = line[0] == '2'   ? &response->success
					  : line[0] == '3' ? &response->interim
							   : &response->refusal;
		size_t i = 0;

		for (;
		     i < MIN(count, sizeof(reply->text) - 1) && line[i] != '\r' && line[i] != '\n';
		     i++)
			reply->text[i] = isprint((unsigned char)line[i]) ? line[i] : '?';
		reply->text[i] = '\0';
	}
	return count;
}

static int on_host_key(CURL *curl, const struct curl_khkey *known, const struct curl_khkey *found,
		       enum curl_khmatch match, void *arg)
{
	struct ftp_response *response = arg;
	char *fingerprint = response->refused_key.fingerprint;
	unsigned char hash[SHA256_DIGEST_LENGTH];

	(void)curl;
	(void)known;
	if (match == CURLKHMATCH_OK)
		return CURLKHSTAT_FINE;

	response->refused_key.has_changed = match == CURLKHMATCH_MISMATCH;
	text_copy(response->refused_key.type, sizeof(response->refused_key.type),
		  found->keytype == CURLKHTYPE_ED25519 ? "ed25519"
		  : found->keytype == CURLKHTYPE_ECDSA ? "ecdsa"
						       : "rsa");
	if (SHA256((const unsigned char *)found->key, found->len, hash))
		EVP_EncodeBlock((unsigned char *)fingerprint, hash, sizeof(hash));
	fingerprint[strcspn(fingerprint, "=")] = '\0';
	return CURLKHSTAT_REJECT;
}

static CURLcode set_request(CURL *curl, struct ftp_call *call)
{
	const struct ftp_request *request = &call->request;

	curl_easy_setopt(curl, CURLOPT_UPLOAD, 0L);
	curl_easy_setopt(curl, CURLOPT_NOBODY, (long)(!request->upload && !request->compare_with));
	body_reader_reset(&call->reader);
	curl_easy_setopt(curl, CURLOPT_WRITEDATA, &call->reader);
	if (request->upload)
		body_set_upload(curl, &call->reader);
	/* By itself, libcurl gives the server a minute to confirm a file of any size. The watchdog
	 * knows better. */
	curl_easy_setopt(curl, CURLOPT_SERVER_RESPONSE_TIMEOUT,
			 body_is_file(request->upload) ? (long)(7 * DAY / SECOND) : 0L);
	curl_easy_setopt(curl, call->client->is_ssh ? CURLOPT_QUOTE : CURLOPT_PREQUOTE,
			 request->before);
	curl_easy_setopt(curl, CURLOPT_FTP_USE_EPSV, (long)!call->client->avoids_epsv);
	curl_easy_setopt(curl, CURLOPT_POSTQUOTE, request->after);
	curl_easy_setopt(curl, CURLOPT_SOCKOPTDATA, call);
	curl_easy_setopt(curl, CURLOPT_XFERINFODATA, call);
	curl_easy_setopt(curl, CURLOPT_HEADERDATA, call);
	curl_easy_setopt(curl, CURLOPT_SSH_KEYDATA, &call->response);
	return curl_easy_setopt(curl, CURLOPT_URL, call->url);
}

/* Around FTP's data connection, libcurl 7.88 watches the wrong socket or none. So libcurl is also
 * run whenever the time without progress has doubled. */
static CURLcode run_transfer(CURLM *multi, struct ftp_call *call)
{
	struct curl_waitfd abort_fd = { call->abort_fd, CURL_WAIT_POLLIN, 0 };
	int count;

	while (!call->is_aborted) {
		if (curl_multi_perform(multi, &count) != CURLM_OK)
			return CURLE_OUT_OF_MEMORY;

		const CURLMsg *message = curl_multi_info_read(multi, &count);
		if (message)
			return message->data.result;

		int timeout = (int)MIN(ftp_call_quiet_for(call) + 1, SECOND);
		if (curl_multi_poll(multi, &abort_fd, 1, timeout, NULL) != CURLM_OK)
			return CURLE_OUT_OF_MEMORY;
	}
	return CURLE_ABORTED_BY_CALLBACK;
}

static CURLcode perform(struct ftp_client *client, struct ftp_call *call)
{
	client->multi = client->multi ?: multi_new();
	if (!client->multi || set_request(client->easy, call) ||
	    curl_multi_add_handle(client->multi, client->easy) != CURLM_OK)
		return CURLE_OUT_OF_MEMORY;

	CURLcode outcome = run_transfer(client->multi, call);
	curl_multi_remove_handle(client->multi, client->easy);
	call->response.comparison = call->reader.comparison;
	socket_set_prune(&client->sockets);
	/* Nobody reads the response to a cancelled request, so an abort here means a stall. */
	return outcome != CURLE_OK && call->is_aborted ? CURLE_OPERATION_TIMEDOUT : outcome;
}

/* The sockets are shut down first, or libcurl's QUIT would wait for the server. */
void ftp_disconnect(struct ftp_client *client)
{
	socket_set_shutdown(&client->sockets);
	curl_multi_cleanup(TAKE(client->multi));
	socket_set_prune(&client->sockets);
}

static bool found_no_file(const struct ftp_call *call)
{
	return call->request.compare_with && call->response.outcome == CURLE_REMOTE_FILE_NOT_FOUND;
}

/* Servers close a connection that is idle, and libcurl learns of it only by using it. */
static bool met_closed_connection(const struct ftp_call *call)
{
	const struct ftp_response *response = &call->response;

	return response->outcome != CURLE_OK && response->outcome != CURLE_QUOTE_ERROR &&
	       !found_no_file(call) && !response->comparison.differs && !call->is_aborted &&
	       call->reader.offset == 0 && !call->reader.failure && !response->success.text[0] &&
	       !response->interim.text[0];
}

/* Some firewalls understand only PASV, and drop EPSV or the connection to the port that it names.
 * libcurl changes to PASV only where EPSV is refused. Returns whether this changed the mode. */
static bool change_passive_mode(struct ftp_call *call)
{
	struct ftp_client *client = call->client;
	const struct ftp_response *response = &call->response;
	bool needs_data = call->request.upload || call->request.compare_with;

	client->has_transferred |= call->has_begun_transfer && response->outcome == CURLE_OK;
	if (!needs_data || call->has_begun_transfer || !response->success.text[0] ||
	    (response->outcome != CURLE_OPERATION_TIMEDOUT &&
	     response->outcome != CURLE_RECV_ERROR) ||
	    (call->is_aborted && client->has_transferred))
		return false;
	client->avoids_epsv = !client->avoids_epsv;
	client->has_transferred = false;
	return true;
}

/* Returns 1 if known_hosts has keys of the present type for the host. */
static int load_host_keys(struct ftp_call *call)
{
	struct ftp_client *client = call->client;
	CLEANUP(freep) char *host = NULL;
	CLEANUP(freep) char *port = NULL;
	char path[32];

	TRY(url_get(call->url, URL_HOST, &host));
	TRY(url_get(call->url, URL_PORT, &port));
	closep(&client->host_keys);
	int found = known_hosts_extract(client->known_hosts, host, port, client->key_type,
					&client->host_keys);
	TRY(found);
	text_format(path, sizeof(path), "/proc/self/fd/%d", client->host_keys);
	return curl_easy_setopt(client->easy, CURLOPT_SSH_KNOWNHOSTS, path) ? -ENOMEM : found;
}

/* An SSH server may no longer have a type of key that known_hosts has, or libssh2 be unable to
 * check it. So each type is tried in turn. With none left, the handshake at least shows which key
 * the server has. */
static int reconnect_and_perform(struct ftp_call *call)
{
	struct ftp_client *client = call->client;
	struct ftp_response *response = &call->response;

	for (;; client->key_type++) {
		ftp_disconnect(client);
		*response = (struct ftp_response){ 0 };

		int has_keys = client->is_ssh ? load_host_keys(call) : 0;
		if (has_keys < 0 && has_keys != -ENOMEM)
			FAIL(&response->cause, has_keys, "cannot read %s: %s. Check that file.",
			     client->known_hosts, strerror(-has_keys));
		TRY(has_keys);
		response->outcome = perform(client, call);
		if (!has_keys || response->outcome == CURLE_PEER_FAILED_VERIFICATION)
			client->key_type = 0;
		if (!has_keys || response->outcome != CURLE_FAILED_INIT)
			return 0;
	}
}

int ftp_call_run(void *ref)
{
	struct ftp_call *call = *(struct ftp_call **)ref;
	struct ftp_client *client = call->client;
	struct ftp_response *response = &call->response;
	bool was_connected = client->multi != NULL;

	if (was_connected)
		response->outcome = perform(client, call);
	if (!was_connected || met_closed_connection(call))
		TRY(reconnect_and_perform(call));
	if (!client->is_ssh && change_passive_mode(call) && !call->is_aborted) {
		TRY(reconnect_and_perform(call));
		change_passive_mode(call);
	}
	response->took_body = body_is_sent(&call->reader);
	if (call->reader.failure) {
		ftp_disconnect(client);
		return body_disk_error(call->reader.failure, &response->cause);
	}
	if (response->outcome == CURLE_OK)
		return 0;

	response->failure =
		transfer_error(client->easy, response->outcome, &client->trust, &response->cause);
	/* libcurl would keep some connections that are dead, or that it has left out of step. */
	if (client->is_ssh ? !found_no_file(call) : response->outcome != CURLE_QUOTE_ERROR)
		ftp_disconnect(client);
	return response->failure == -ENOMEM ? -ENOMEM : 0;
}

/* Only what the configuration names may log in: no agent, and no key from the home directory. */
static CURLcode set_ssh(CURL *curl, const struct ftp_settings *settings)
{
	return curl_easy_setopt(curl, CURLOPT_SSH_PRIVATE_KEYFILE, settings->key_file)
		       ?: curl_easy_setopt(curl, CURLOPT_KEYPASSWD, settings->credentials->password)
		       ?: curl_easy_setopt(curl, CURLOPT_SSH_AUTH_TYPES,
					   settings->key_file ? (long)CURLSSH_AUTH_PUBLICKEY
							      : (long)(CURLSSH_AUTH_PASSWORD |
								       CURLSSH_AUTH_KEYBOARD));
}

int ftp_configure(struct ftp_client *client, const struct ftp_settings *settings)
{
	CURL *curl = client->easy;

	TRY(transfer_prepare(curl, settings->known_hosts ? "sftp" : "ftp,ftps",
			     settings->credentials, &client->trust));
	curl_easy_setopt(curl, CURLOPT_SOCKOPTFUNCTION, on_socket);
	curl_easy_setopt(curl, CURLOPT_CLOSESOCKETFUNCTION, on_close);
	curl_easy_setopt(curl, CURLOPT_CLOSESOCKETDATA, client);
	curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, on_progress);
	curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
	curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, on_reply);
	curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, body_compare);
	curl_easy_setopt(curl, CURLOPT_SSH_KEYFUNCTION, on_host_key);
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
