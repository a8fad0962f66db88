#include "uplink/transport.h"

const struct transport *transport_of(const struct uplink_settings *settings)
{
	static const struct transport *const transports[] = {
		[UPLINK_HTTP] = &http_transport,       [UPLINK_WEBDAV] = &webdav_transport,
		[UPLINK_S3] = &s3_transport,	       [UPLINK_FTP] = &ftp_transport,
		[UPLINK_SFTP] = &sftp_transport,       [UPLINK_PRUSA] = &prusa_transport,
		[UPLINK_COMMAND] = &command_transport,
	};

	return transports[settings->type];
}

void courier_clear(struct courier *courier)
{
	session_free(courier->http.session);
	dialogue_free(courier->dialogue);
	task_worker_free(courier->worker);
	free(courier->folder);
}

int courier_open_worker(struct courier *courier)
{
	return courier->worker ? 0 : task_worker_new("camd-uplink", &courier->worker);
}

static int open_http(struct courier *courier)
{
	const struct uplink_settings *settings = courier->settings;

	courier->http = (struct http_client){
		.credentials = &settings->credentials,
		.headers = settings->headers,
		.region = settings->type == UPLINK_S3 ? settings->region : NULL,
		.stall = settings->stall_timeout,
		.token_header = settings->type == UPLINK_PRUSA ? "Token" : NULL,
		.shuns_basic = settings->auth == AUTH_DIGEST,
	};
	return session_new(&courier->http.session);
}

int courier_request(struct courier *courier, const struct http_request *request,
		    struct http_response *ret, struct error *error)
{
	if (!courier->http.session)
		TRY(open_http(courier));
	TRY(http_send(&courier->http, request, ret, error));
	courier->refused_logins += ret->status == 401;
	courier->took_body |= ret->took_body;
	return 0;
}

static int open_dialogue(struct courier *courier, struct error *error)
{
	const struct uplink_settings *settings = courier->settings;
	bool is_ssh = settings->type == UPLINK_SFTP;
	struct dialogue_settings wanted = {
		.credentials = &settings->credentials,
		.stall = settings->stall_timeout,
		.needs_tls = settings->tls,
		.key_file = settings->key_file,
		.known_hosts = is_ssh ? settings->known_hosts : NULL,
	};

	int r = dialogue_new(&wanted, &courier->dialogue);
	if (r == -EPROTONOSUPPORT)
		return FAIL(error, r, "this libcurl was built without %s. Install one that has it.",
			    is_ssh ? "SFTP" : "FTP");
	return r;
}

int courier_converse(struct courier *courier, struct exchange *exchange, struct transcript *ret,
		     struct error *error)
{
	if (!courier->dialogue)
		TRY(open_dialogue(courier, error));
	TRY(dialogue_run(courier->dialogue, exchange, ret, error));
	/* SSH has two ways of giving a password, and libcurl tries both. */
	if (ret->outcome == CURLE_LOGIN_DENIED)
		courier->refused_logins += courier->settings->type == UPLINK_SFTP ? 2 : 1;
	courier->took_body |= ret->took_body;
	return 0;
}

msec_t courier_quiet_for(const struct courier *courier)
{
	if (courier->dialogue)
		return dialogue_quiet_for(courier->dialogue);
	return courier->http.session ? session_quiet_for(courier->http.session) : 0;
}
