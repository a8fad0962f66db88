#include "gpio/button.h"

#include "base/tasks.h"
#include "gpio/debounce.h"

/* The kernel keeps this many unread edges. Past that it drops the newest for libgpiod 1.6, and the
 * oldest for libgpiod 2. */
#define QUEUE_SIZE 16

struct button {
	struct line *line;
	bool is_active_high;
	struct debounce debounce;
	struct gestures gestures;
	nsec_t last_read; /* by the runtime's clock, which need not be that of the stamps */
	unsigned burst;	  /* edges since the line was last seen to be quiet */
};

int button_open(const struct button_settings *settings, struct task_worker *worker,
		struct button **ret, struct error *error)
{
	CLEANUP(freep) struct button *button = calloc(1, sizeof(*button));

	if (!button)
		return -ENOMEM;
	int active = line_open_input(&settings->line, settings->bias, worker, &button->line, error);
	TRY(active);

	button->is_active_high = settings->line.active == ACTIVE_HIGH;
	button->debounce = debounce_start(nsec_from_msec(settings->debounce),
					  active == button->is_active_high);
	button->gestures = (struct gestures){
		.double_time = nsec_from_msec(settings->double_time),
		.hold_time = nsec_from_msec(settings->hold_time),
		.cooldown = nsec_from_msec(settings->cooldown),
	};
	*ret = TAKE(button);
	return 0;
}

void button_close(struct button *button)
{
	if (!button)
		return;
	line_close(button->line);
	free(button);
}

bool button_is_down(const struct button *button)
{
	return button->debounce.high == button->is_active_high;
}

/* The level that counts may have changed at the last edge, and is known up to `until`. */
static enum gesture interpret(struct button *button, bool changed, nsec_t last_edge, nsec_t until)
{
	bool is_down = button_is_down(button);
	enum gesture gesture =
		changed ? gestures_change(&button->gestures, is_down, last_edge) : GESTURE_NONE;

	return gesture ?: gestures_advance(&button->gestures, until);
}

static enum gesture on_edge(struct button *button, struct edge edge)
{
	nsec_t last_edge = button->debounce.last.time;

	button->last_read = task_now_ns();
	button->burst++;
	return interpret(button, debounce_edge(&button->debounce, edge), last_edge, edge.time);
}

/* No edge has come up to the stamp `until`. */
static int on_quiet(struct button *button, nsec_t until, struct error *error)
{
	struct debounce *debounce = &button->debounce;

	/* The last edge may have been dropped. A press would then be lost, or pass for a hold,
	 * which may power the board off. */
	if (button->burst >= QUEUE_SIZE) {
		int active = line_get(button->line, error);
		struct edge edge;

		TRY(active);
		if (line_read_edge(button->line, &edge) >= 0)
			return (int)on_edge(button, edge);
		debounce->last.high = active == button->is_active_high;
	}
	button->burst = 0;
	return (int)interpret(button, debounce_quiet(debounce), debounce->last.time, until);
}

/* Waits for an edge, or for as much quiet as would settle something. */
static int await_edge_or_quiet(struct button *button, struct error *error)
{
	const struct debounce *debounce = &button->debounce;
	bool is_certain = debounce_is_settled(debounce) && button->burst < QUEUE_SIZE;
	nsec_t until = is_certain ? gestures_deadline(&button->gestures)
				  : debounce->last.time + debounce->period;
	nsec_t left = until - debounce->last.time - (task_now_ns() - button->last_read);
	struct edge edge;

	int r = WAIT_FOR_MS(until == FOREVER ? FOREVER : (left + NSEC_PER_MSEC - 1) / NSEC_PER_MSEC,
			    line_await_edge(button->line, "a press"));
	bool is_quiet = r == -ETIME;
	if (!is_quiet)
		TRY(r);

	r = line_read_edge(button->line, &edge);
	if (r == -EAGAIN)
		return is_quiet ? on_quiet(button, until, error) : GESTURE_NONE;
	if (r < 0)
		return FAIL(error, r, "cannot read the line: %s. Check its chip.", strerror(-r));
	return (int)on_edge(button, edge);
}

int button_wait(struct button *button, struct error *error)
{
	int r;

	while ((r = await_edge_or_quiet(button, error)) == GESTURE_NONE)
		continue;
	return r;
}
