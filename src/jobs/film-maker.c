#include "jobs/film-maker.h"

/* Progress is told no more often than this. */
#define REPORT_PAUSE 250

/* Where film_encode() gets its pictures. */
struct source {
	struct selection *selection;
	struct draft *draft;
	struct film_progress *progress;
};

static int next_picture(void *arg, char path[PATH_MAX], struct error *error)
{
	struct source *source = arg;

	TRY(draft_check_room(source->draft, error));
	int r = selection_next(source->selection, path, error);
	source->progress->done += r > 0;
	return r;
}

/* A request may have no bounds, and is described by the pictures that it has found. */
static void narrow_span(struct film *film, const struct selection *selection)
{
	if (!text_equal(film->name, FILM_ON_REQUEST))
		return;
	film->span.since = selection_first(selection);
	film->span.until = selection_last(selection).unix_ms + 1;
}

/* Nothing here is shielded. Whatever ends it, the scope's end stops ffmpeg, removes the draft and
 * gives up the turn, and the store still says that the film is due. */
int film_make(struct film_maker *maker, struct film_order *order, struct error *error)
{
	const struct film_span span = order->film.span;
	struct film *film = &order->film;
	CLEANUP(task_lock_releasep) struct task_lock *turn = NULL;
	CLEANUP(selection_freep) struct selection *selection = NULL;
	CLEANUP(draft_freep) struct draft *draft = NULL;

	order->progress->done = order->progress->total = 0;
	TRY(task_lock_acquire(&maker->turn, "another film", &turn));
	if (!maker->worker)
		TRY(task_worker_new("camd-film", &maker->worker));
	TRY(selection_make(maker->store, &span, &order->style, maker->worker, &selection, error));
	TRY(store_begin_film(maker->store, &draft, error));

	order->progress->total = selection_count(selection);
	order->progress->began = task_now_ms();
	TRY(film_encode(&order->style.format, selection_size(selection), next_picture,
			&(struct source){ selection, draft, order->progress }, draft_path(draft),
			maker->worker, &order->result, error));

	narrow_span(film, selection);
	film->frames = order->result.frames;
	text_copy(film->camera, sizeof(film->camera), maker->camera_name);
	return store_put_film(draft, film, error);
}

void film_maker_retry(struct film_maker *maker)
{
	maker->rests_until = 0;
	task_event_pulse(&maker->try_now);
}

void film_maker_clear(struct film_maker *maker)
{
	task_worker_free(TAKE(maker->worker));
}

/* A request is a task of its own, so that a user or a shutdown can cancel it and leave its client
 * to be told. */

static int run_request(void *arg)
{
	struct film_maker *maker = arg;
	struct film_request_figures *request = &maker->request;

	int r = film_make(maker, maker->order, maker->error);
	if (r == -ECANCELED)
		return r;
	request->state = r < 0 ? TASK_FAILED : TASK_DONE;
	request->id = r < 0 ? 0 : maker->order->film.id;
	if (error_about(maker->error, r, "Cannot make the film") < 0)
		request->failure = *maker->error;
	return r;
}

static void end_request(void *arg)
{
	struct film_maker *maker = arg;

	if (maker->request.state == TASK_RUNNING)
		maker->request.state = TASK_CANCELLED;
	maker->order = NULL;
	maker->error = NULL;
}

static int check_is_free(const struct film_maker *maker, struct error *error)
{
	TRY(refuse_if_stopping(maker->stop, error));
	if (!maker->order)
		return 0;
	return FAIL(error, -EBUSY,
		    "Another film is being made on request. Wait for it, or run: camctl cancel "
		    "film:" FILM_ON_REQUEST);
}

static int spawn_request(struct film_maker *maker, struct film_order *order, struct error *error,
			 struct task **ret)
{
	maker->request =
		(struct film_request_figures){ maker->request.number + 1, .state = TASK_RUNNING };
	maker->order = order;
	maker->error = error;
	order->progress = &maker->request.progress;
	text_copy(order->film.name, sizeof(order->film.name), FILM_ON_REQUEST);
	return task_group_spawn(maker->running,
				&(struct task_spec){ "film:" FILM_ON_REQUEST, run_request, maker,
						     .release = end_request },
				ret);
}

int film_request(struct film_maker *maker, struct film_order *order,
		 int (*report)(const struct film_progress *progress, void *arg), void *arg,
		 struct error *error)
{
	CLEANUP(task_endp) struct task *task = NULL;
	int r;

	TRY(check_is_free(maker, error));
	TRY(spawn_request(maker, order, error, &task));
	while ((r = WAIT_FOR_MS(REPORT_PAUSE, task_watch(task))) == -ETIME)
		TRY(report(order->progress, arg));
	r = r ?: task_result(task);
	return r == -ECANCELED ? FAIL(error, r, "No film was made.") : r;
}

int film_request_and_leave(struct film_maker *maker, const struct film_order *order,
			   struct error *error)
{
	TRY(check_is_free(maker, error));
	maker->own_order = *order;
	return spawn_request(maker, &maker->own_order, &maker->request.failure, NULL);
}
