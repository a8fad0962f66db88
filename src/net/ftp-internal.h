/* What the loop's side of an FTP client, in ftp-client.c, shares with its thread's, in
 * ftp-worker.c. */
#pragma once

#include "net/ftp-client.h"
#include "net/socket-set.h"

/* The worker's last call is `closing`, which frees the client. So the client outlives every
 * request. */
struct ftp_client {
	struct task_job closing;
	struct task_worker *worker;
	msec_t stall;
	bool is_ssh;
	struct meter *meter;
	struct ftp_call *awaited;
	struct task_timer watchdog; /* of the awaited call */
	atomic_bool is_reading;	    /* the worker reads a file, which no abort can interrupt */
	struct task_event disk_stuck;

	/* The worker's alone. FTP's data connections resume the TLS session that `easy` holds. */
	CURL *easy;
	CURLM *multi;
	struct trust trust;
	char *known_hosts;
	int host_keys;	   /* what libcurl gets of that file, or -1 */
	unsigned key_type; /* as for known_hosts_extract() */
	bool avoids_epsv;
	bool has_transferred; /* with the present choice of EPSV or PASV */

	struct socket_set sockets;
};

/* One request and its response. After a cancel the worker owns it. */
struct ftp_call {
	struct ftp_client *client;
	struct ftp_request request;
	char *url;
	struct body_reader reader;
	struct ftp_response response;

	atomic_bool is_aborted;
	atomic_bool has_sent_all;
	bool has_begun_transfer; /* as an FTP server's 1xx reply says */
	int abort_fd;		 /* for a name lookup, which has no socket */
	curl_off_t progress;
	atomic_uint progressed_at; /* in ms, modulo 2^32: old ARM boards have no wider atomics */
};

static inline void ftp_call_note_progress(struct ftp_call *call)
{
	call->progressed_at = (unsigned)(clock_monotonic() / NSEC_PER_MSEC);
}

static inline msec_t ftp_call_quiet_for(const struct ftp_call *call)
{
	unsigned then = call->progressed_at; /* first, so that it cannot be later than now */

	return (unsigned)(clock_monotonic() / NSEC_PER_MSEC) - then;
}

/* Sets the options and callbacks that all requests have, before the worker exists. */
MUST_CHECK int ftp_configure(struct ftp_client *client, const struct ftp_settings *settings);

/* These two block, and run on the worker. `ref` is the address of a pointer to the call. */
MUST_CHECK int ftp_call_run(void *ref);
void ftp_disconnect(struct ftp_client *client);
