#include "web/routes.h"

#include <inttypes.h>

#include "api/days.h"
#include "api/methods.h"
#include "api/time-zone.h"
#include "web/actions.h"
#include "web/metrics.h"
#include "web/page.h"
#include "web/reply.h"

#define NEVER_WAITS 0
#define READ_TIMEOUT MINUTE
#define ACTION_TIMEOUT (10 * MINUTE)

static int no_such_route(struct exchange *exchange)
{
	return REFUSE(exchange, MHD_HTTP_NOT_FOUND,
		      "There is nothing here. camd-web(7) lists the routes.");
}

/* The part of the path that a route's * stands for. */
static const char *last_part(const struct exchange *exchange)
{
	return strrchr(exchange->path, '/') + 1;
}

static const char *type_of(const char *name)
{
	static const char *const types[][2] = {
		{ ".css", "text/css; charset=utf-8" },
		{ ".js", "text/javascript; charset=utf-8" },
		{ ".svg", "image/svg+xml" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(types); i++)
		if (text_equal(strrchr(name, '.'), types[i][0]))
			return types[i][1];
	return "text/html; charset=utf-8";
}

/* NULL if the page has no such file. */
static const struct page_file *find_file(const char *name)
{
	for (const struct page_file *file = page_files; file->name; file++)
		if (text_equal(file->name, name))
			return file;
	return NULL;
}

static int reply_file(struct exchange *exchange, const struct page_file *file)
{
	return reply_copy(exchange, type_of(file->name), file->data, file->size);
}

/* A browser brings no token for the page itself. So the page is sent as the body of the 401, and
 * asks the user for the token. */
static int get_page(struct web *web, struct exchange *exchange)
{
	int r = guard_check_token(&web->guard, exchange, ACCESS_ALL);

	return r < 0 && exchange->status != MHD_HTTP_UNAUTHORIZED
		       ? r
		       : reply_file(exchange, find_file("index.html"));
}

/* A browser may keep a file, but asks each time, so that an upgrade never leaves it a mix of old
 * and new modules. */
static int get_file(struct web *web, struct exchange *exchange)
{
	const struct page_file *file = find_file(last_part(exchange));
	char tag[32];

	(void)web;
	if (!file)
		return no_such_route(exchange);
	text_format(tag, sizeof(tag), "\"%" PRIx32 "-%zx\"",
		    checksum_add(CHECKSUM_START, file->data, file->size), file->size);
	TRY(reply_file(exchange, file));
	return reply_allow_caching(exchange, "no-cache", tag);
}

static int get_latest(struct web *web, struct exchange *exchange)
{
	return pictures_serve(&web->pictures, exchange, 0);
}

/* The id in a path that ends as 42.jpg does; or 0. */
static int64_t id_in_path(const struct exchange *exchange, const char *extension)
{
	const char *name = last_part(exchange);
	size_t digits = strspn(name, "0123456789");

	return digits < 18 && text_equal(name + digits, extension) ? strtoll(name, NULL, 10) : 0;
}

static int get_picture(struct web *web, struct exchange *exchange)
{
	int64_t id = id_in_path(exchange, ".jpg");

	return id > 0 ? pictures_serve(&web->pictures, exchange, id) : no_such_route(exchange);
}

static int get_public(struct web *web, struct exchange *exchange)
{
	return public_picture_serve(&web->public_picture, exchange);
}

static int get_film(struct web *web, struct exchange *exchange)
{
	int64_t id = id_in_path(exchange, ".mp4");

	return id > 0 ? films_serve(&web->films, exchange, id) : no_such_route(exchange);
}

static int get_film_facts(struct web *web, struct exchange *exchange)
{
	int64_t id = id_in_path(exchange, "");

	return id > 0 ? films_describe(&web->films, exchange, id) : no_such_route(exchange);
}

static int get_stream(struct web *web, struct exchange *exchange)
{
	TRY(guard_check_referrer(&web->guard, exchange));
	return live_serve(&web->live, exchange);
}

static int get_snapshot(struct web *web, struct exchange *exchange)
{
	TRY(guard_check_referrer(&web->guard, exchange));
	return live_serve_snapshot(&web->live, exchange);
}

static int add_line(const char *text, void *lines)
{
	TRY(blob_append(lines, text, strlen(text)));
	return blob_append(lines, "\n", 1);
}

static int add_problem(const char *problem, size_t topic_length, void *lines)
{
	(void)topic_length;
	return add_line(problem, lines);
}

static int get_health(struct web *web, struct exchange *exchange)
{
	CLEANUP(blob_unrefp) struct blob *lines = blob_new(0);

	if (!lines)
		return -ENOMEM;
	TRY(health_list_problems(web->health, add_problem, lines));
	if (lines->size > 0)
		exchange->status = MHD_HTTP_SERVICE_UNAVAILABLE;
	else
		TRY(add_line("ok", lines));
	return reply_blob(exchange, TYPE_TEXT, lines);
}

static int get_metrics(struct web *web, struct exchange *exchange)
{
	CLEANUP(blob_unrefp) struct blob *text = NULL;
	const struct web_figures figures = { web->live.viewers[AUDIENCE_OWNER] +
						     web->live.viewers[AUDIENCE_GUEST],
					     web->live.snapshots, web->public_picture.requests };

	TRY(metrics_format(web->health, &figures, &text));
	return reply_blob(exchange, METRICS_CONTENT_TYPE, text);
}

/* For a route that ends in the name of a method which needs no parameters. */
static int get_method(struct web *web, struct exchange *exchange)
{
	CLEANUP(api_call_clear) struct api_call call = { .api = web->api };

	int r = api_find(last_part(exchange))->run(&call);
	exchange->error = call.error;
	return r < 0 ? r : reply_json(exchange, TAKE(call.result));
}

static int reply_listing(struct exchange *exchange, int result, json_t *listing)
{
	if (result == -EPARAM)
		exchange->status = MHD_HTTP_BAD_REQUEST;
	if (result == -ENOENT)
		exchange->status = MHD_HTTP_NOT_FOUND;
	return result < 0 ? result : reply_json(exchange, listing);
}

static int get_list(struct web *web, struct exchange *exchange)
{
	return action_list(web->api, exchange);
}

static int get_days(struct web *web, struct exchange *exchange)
{
	json_t *days = NULL;

	int r = api_list_days(web->api, exchange_argument(exchange, "next"), &days,
			      &exchange->error);
	return reply_listing(exchange, r, days);
}

static int get_day(struct web *web, struct exchange *exchange)
{
	struct day_request request = {
		.date = last_part(exchange),
		.from = exchange_argument(exchange, "from"),
		.every = exchange_argument(exchange, "every"),
		.most = exchange_argument(exchange, "most"),
		.picture = exchange_argument(exchange, "picture"),
		.next = exchange_argument(exchange, "next"),
		.previous = exchange_argument(exchange, "previous"),
	};
	json_t *pictures = NULL;

	int r = api_list_day(web->api, &request, &pictures, &exchange->error);
	return reply_listing(exchange, r, pictures);
}

static int get_zone(struct web *web, struct exchange *exchange)
{
	(void)web;
	return reply_json(exchange, view_time_zone());
}

static const struct route {
	const char *path; /* a * at its end stands for one part */
	enum access access;
	msec_t timeout; /* unless NEVER_WAITS, the request gets a task */
	int (*get)(struct web *web, struct exchange *exchange);
	const char *post; /* the name of a method */
} routes[] = {
	{ "/", ACCESS_SIGN_IN, NEVER_WAITS, .get = get_page },
	{ "/page/*", ACCESS_SIGN_IN, NEVER_WAITS, .get = get_file },
	{ "/healthz", ACCESS_METRICS, NEVER_WAITS, .get = get_health },
	{ "/metrics", ACCESS_METRICS, NEVER_WAITS, .get = get_metrics },
	{ "/public/latest.jpg", ACCESS_PUBLIC, READ_TIMEOUT, .get = get_public },
	{ "/latest.jpg", ACCESS_VIEW, READ_TIMEOUT, .get = get_latest },
	{ "/snapshot.jpg", ACCESS_VIEW, FOREVER, .get = get_snapshot },
	{ "/stream.mjpg", ACCESS_VIEW, FOREVER, .get = get_stream },
	{ "/pictures/*", ACCESS_ALL, READ_TIMEOUT, .get = get_picture },
	{ "/films/*", ACCESS_FILM, FOREVER, .get = get_film },
	{ "/api/status", ACCESS_ALL, NEVER_WAITS, .get = get_method },
	{ "/api/tasks", ACCESS_ALL, NEVER_WAITS, .get = get_method },
	{ "/api/scene", ACCESS_ALL, NEVER_WAITS, .get = get_method },
	{ "/api/detector", ACCESS_ALL, READ_TIMEOUT, .get = get_method },
	{ "/api/films/*", ACCESS_ALL, READ_TIMEOUT, .get = get_film_facts },
	{ "/api/list", ACCESS_ALL, READ_TIMEOUT, .get = get_list },
	{ "/api/days", ACCESS_ALL, READ_TIMEOUT, .get = get_days },
	{ "/api/days/*", ACCESS_ALL, READ_TIMEOUT, .get = get_day },
	{ "/api/zone", ACCESS_ALL, NEVER_WAITS, .get = get_zone },
	{ "/api/snap", ACCESS_ALL, ACTION_TIMEOUT, .post = "snap" },
	{ "/api/commit", ACCESS_ALL, ACTION_TIMEOUT, .post = "commit" },
	{ "/api/wait", ACCESS_ALL, ACTION_TIMEOUT, .post = "wait" },
	{ "/api/cancel", ACCESS_ALL, ACTION_TIMEOUT, .post = "cancel" },
	{ "/api/start", ACCESS_ALL, ACTION_TIMEOUT, .post = "start" },
	{ "/api/flush", ACCESS_ALL, ACTION_TIMEOUT, .post = "flush" },
	{ "/api/series", ACCESS_ALL, ACTION_TIMEOUT, .post = "series" },
	{ "/api/film", ACCESS_ALL, ACTION_TIMEOUT, .post = "film" },
};

static const struct route *find_route(const struct web *web, const char *path)
{
	for (const struct route *route = routes; route < routes + ARRAY_SIZE(routes); route++) {
		size_t fixed = strcspn(route->path, "*");

		if (route->access == ACCESS_PUBLIC &&
		    web->guard.settings->public_mode == PUBLIC_NONE)
			continue;
		if (strncmp(path, route->path, fixed) == 0 &&
		    (route->path[fixed] ? !strchr(path + fixed, '/') : !path[fixed]))
			return route;
	}
	return NULL;
}

static int answer_deferred(struct exchange *exchange, void *arg)
{
	struct web *web = arg;
	const struct route *route = find_route(web, exchange->path);

	int r = WAIT_FOR_MS(route->timeout, route->get
						    ? route->get(web, exchange)
						    : action_run(route->post, web->api, exchange));
	/* A failure with no status is the camera's or the store's, and its words may hold an
	 * address, a path or a command's output. */
	if (r < 0 && exchange->status == 0 && exchange->audience != AUDIENCE_OWNER)
		r = FAIL(&exchange->error, r, "The picture cannot be had just now.");
	return r == -ETIME ? exchange_time_out(exchange, route->timeout) : r;
}

static bool allows(const struct route *route, const char *method)
{
	if (route->post)
		return text_equal(method, MHD_HTTP_METHOD_POST);
	return text_equal(method, MHD_HTTP_METHOD_GET) || text_equal(method, MHD_HTTP_METHOD_HEAD);
}

static int refuse_method(const struct route *route, struct exchange *exchange)
{
	const char *allowed = route->post ? "POST" : "GET, HEAD";

	TRY(reply_failure(exchange, REFUSE(exchange, MHD_HTTP_METHOD_NOT_ALLOWED,
					   "This route takes only %s.", allowed)));
	return reply_set_header(exchange, MHD_HTTP_HEADER_ALLOW, allowed);
}

/* A browser asks this, without the token, before it lets another site's script send one. */
static bool is_preflight(const struct exchange *exchange)
{
	return exchange->shared_with.text[0] &&
	       text_equal(exchange->method, MHD_HTTP_METHOD_OPTIONS);
}

static int answer_preflight(struct exchange *exchange)
{
	TRY(reply_copy(exchange, TYPE_TEXT, "", 0));
	return reply_set_header(exchange, "Access-Control-Allow-Headers",
				"Authorization, If-None-Match");
}

static bool has_ticket(struct web *web, const struct exchange *exchange)
{
	return tickets_admit(&web->films.tickets, id_in_path(exchange, ".mp4"),
			     exchange_argument(exchange, "ticket"), task_now_ms());
}

static int admit(struct web *web, struct exchange *exchange, enum access needed)
{
	if (needed == ACCESS_PUBLIC) {
		exchange->shared_with = (struct site){ "*" };
		return 0;
	}
	TRY(guard_check_origin(&web->guard, exchange, needed));
	if (needed == ACCESS_FILM && has_ticket(web, exchange)) {
		exchange->audience = AUDIENCE_OWNER;
		return 0;
	}
	return is_preflight(exchange) ? 0 : guard_check_token(&web->guard, exchange, needed);
}

/* A program that polls camd must not keep the board awake. */
static bool is_from_page(const struct exchange *exchange)
{
	const char *agent = exchange_header(exchange, MHD_HTTP_HEADER_USER_AGENT) ?: "";

	return text_starts_with(exchange->path, "/api/") && text_starts_with(agent, "Mozilla/");
}

int routes_answer(struct exchange *exchange, void *arg)
{
	struct web *web = arg;
	const struct route *route = find_route(web, exchange->path);

	TRY(admit(web, exchange, route ? route->access : ACCESS_ALL));
	if (is_preflight(exchange))
		return answer_preflight(exchange);
	if (!route)
		return no_such_route(exchange);
	if (!allows(route, exchange->method))
		return refuse_method(route, exchange);
	if (is_from_page(exchange))
		api_note_page(web->api);
	return route->timeout == NEVER_WAITS ? route->get(web, exchange)
					     : exchange_defer(exchange, answer_deferred, web);
}
