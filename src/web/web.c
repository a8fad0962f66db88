#include "web/web.h"

#include <netinet/tcp.h>

#include "base/log.h"
#include "web/routes.h"
#include "web/server.h"

/* The kernel would hold megabytes for a slow viewer, who would then see the past. */
#define UNSENT_MAX 65536

static int set_option(int fd, int level, int name, int value)
{
	return setsockopt(fd, level, name, &value, sizeof(value)) < 0 ? last_error() : 0;
}

/* If the address has the port 0, it gets the port that the kernel chose. */
static int open_listener(union address *address, int *ret)
{
	int family = address->any.sa_family;
	CLEANUP(closep) int fd = socket(family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	socklen_t size = sizeof(*address);

	if (fd < 0)
		return last_error();
	TRY(set_option(fd, SOL_SOCKET, SO_REUSEADDR, true));
	TRY(set_option(fd, IPPROTO_TCP, TCP_NOTSENT_LOWAT, UNSENT_MAX));
	if (family == AF_INET6)
		TRY(set_option(fd, IPPROTO_IPV6, IPV6_V6ONLY, false));
	if (bind(fd, &address->any, size) < 0 || listen(fd, CONNECTIONS_MAX) < 0 ||
	    getsockname(fd, &address->any, &size) < 0)
		return last_error();
	*ret = take_fd(&fd);
	return 0;
}

/* Closing alone would not free the port while a program that is being started has a copy. */
static void close_listener(int *fd)
{
	if (*fd >= 0)
		shutdown(*fd, SHUT_RDWR);
	closep(fd);
}

static const char *remedy_for(int code)
{
	switch (code) {
	case -EADDRINUSE:
		return "Stop the program that has the port, or change listen in [web].";
	case -EADDRNOTAVAIL:
		return "Wait for the network, or give listen in [web] an address of this machine.";
	case -EACCES:
		return "Give listen in [web] a port from 1024 up.";
	default:
		return "Check listen in [web].";
	}
}

static int listen_at(const char *text, int *ret, struct error *error)
{
	union address address = { 0 };

	TRY(address_parse(text, &address));
	int r = open_listener(&address, ret);
	if (r < 0)
		return FAIL(error, r, "Web: cannot listen on %s: %s. %s",
			    address_format(&address).text, strerror(-r), remedy_for(r));
	log_info("The web page is at http://%s/", address_format(&address).text);
	return 0;
}

static void web_free(struct web *web)
{
	public_picture_clear(&web->public_picture);
	films_clear(&web->films);
	free(web);
}
DEFINE_CLEANUP(struct web *, web_free)

static int run_web(struct job *job, void *arg, struct error *error)
{
	const struct web_handles *handles = arg;
	const struct web_settings *settings = handles->settings;
	CLEANUP(task_worker_freep) struct task_worker *worker = NULL;
	CLEANUP(close_listener) int listener = -1;

	TRY(listen_at(settings->listen, &listener, error));
	TRY(task_worker_new("camd-web", &worker));

	CLEANUP(web_freep) struct web *web = malloc(sizeof(*web));
	if (!web)
		return -ENOMEM;
	*web = (struct web){
		.api = handles->api,
		.health = handles->health,
		.guard.settings = settings,
		.live = { handles->capture, SECOND / settings->stream_rate, .worker = worker },
		.pictures = { .api = handles->api, .worker = worker },
		.public_picture = { .api = handles->api, .worker = worker },
		.films.api = handles->api,
	};

	job_ready(job);
	return server_run(listener, routes_answer, web);
}

static int check_web(const void *arg, struct error *words)
{
	const struct web_handles *handles = arg;
	const struct web_settings *settings = handles->settings;
	const struct picture *newest = api_newest_picture(handles->api);

	FAIL(words, 0, "It is running.");
	if (settings->public_mode != PUBLIC_NONE)
		text_append(words->text, sizeof(words->text), " %s",
			    newest && api_may_publish(handles->api, newest->masking)
				    ? "Whoever reaches it can see the newest picture."
				    : "/public/latest.jpg waits for the next picture.");
	if (settings->origins)
		text_append(words->text, sizeof(words->text), " These sites may embed the view: %s",
			    settings->origins);
	return 0;
}

const struct job_type web_job = { .run = run_web, .check = check_web };
