#include "jobs/pipeline.h"

#include <inttypes.h>

#include "base/log.h"

/* What may wait in memory, since a disk can stay stuck for days. It suits a board of 512 MB. */
#define PICTURES_IN_MEMORY_MAX 64
#define BYTES_IN_MEMORY_MAX ((size_t)64 * 1024 * 1024)

void pipeline_give_ids(struct pipeline *pipeline)
{
	LIST_FOR_EACH (struct new_picture, picture, &pipeline->unnumbered, unnumbered) {
		if (store_take_id(pipeline->store, &picture->item.picture.id,
				  &(struct error){ 0 }) < 0)
			return;
		list_remove(&picture->unnumbered);
		/* A store that was not yet open could not tell which series is. */
		if (!picture->series_hold.number)
			store_hold_series(pipeline->store, &picture->series_hold,
					  &picture->item.picture.series);
	}
}

static void offer_from_memory(struct new_picture *picture)
{
	/* A picture that lacks a newer mask is for the store alone. */
	if (!picture->was_offered && picture->item.content &&
	    picture->view_number == capture_view_number(picture->pipeline->capture))
		uplinks_offer(picture->pipeline->uplinks, &picture->item);
	picture->was_offered = true;
}

static void on_disk_timeout(struct task_timer *timer)
{
	offer_from_memory(CONTAINER_OF(timer, struct new_picture, disk_timeout));
}

int new_picture_begin(struct pipeline *pipeline, enum trigger trigger, const char *note,
		      struct new_picture **ret, struct error *error)
{
	/* An event that a stop ends may still hold its best frame. */
	if (trigger != TRIGGER_MOTION)
		TRY(refuse_if_stopping(pipeline->stop, error));
	if (note && strlen(note) > NOTE_MAX)
		return FAIL(error, -E2BIG, "A note may have %d bytes at most.", NOTE_MAX);

	struct new_picture *picture = malloc(sizeof(*picture));
	if (!picture)
		return -ENOMEM;
	*picture = (struct new_picture){
		.references = 1,
		.pipeline = pipeline,
		.item = { .picture.trigger = trigger },
		.disk_timeout.fire = on_disk_timeout,
	};
	text_copy(picture->item.picture.note, sizeof(picture->item.picture.note), note ?: "");
	store_hold_series(pipeline->store, &picture->series_hold, &picture->item.picture.series);
	list_append(&pipeline->unnumbered, &picture->unnumbered);
	pipeline_give_ids(pipeline);
	*ret = picture;
	return 0;
}

/* Whether that many more bytes would pass the limit, divided by `share`. */
static bool would_overflow(const struct pipeline *pipeline, size_t bytes, unsigned share)
{
	return pipeline->in_memory >= PICTURES_IN_MEMORY_MAX / share ||
	       pipeline->bytes_in_memory + bytes > BYTES_IN_MEMORY_MAX / share;
}

void new_picture_drop_content(struct new_picture *picture)
{
	struct pipeline *pipeline = picture->pipeline;

	task_timer_set(&picture->disk_timeout, FOREVER);
	list_remove(&picture->unnumbered);
	store_release_series(pipeline->store, &picture->series_hold);
	if (!picture->item.content)
		return;
	pipeline->in_memory--;
	pipeline->bytes_in_memory -= picture->item.content->size;
	item_clear(&picture->item);
	task_event_pulse(&pipeline->memory_freed);
}

void new_picture_spare_memory(struct new_picture *picture)
{
	if (would_overflow(picture->pipeline, 0, 4))
		new_picture_drop_content(picture);
}

struct new_picture *new_picture_ref(struct new_picture *picture)
{
	picture->references++;
	return picture;
}

void new_picture_unref(struct new_picture *picture)
{
	if (!picture || --picture->references > 0)
		return;
	new_picture_set_promised(picture, false);
	new_picture_drop_content(picture);
	free(picture);
}

struct task_name new_picture_task_name(const struct new_picture *picture, const char *kind)
{
	struct task_name name;

	text_format(name.text, sizeof(name.text), "%s:%" PRId64, kind, picture->item.picture.id);
	return name;
}

void new_picture_set_promised(struct new_picture *picture, bool is_promised)
{
	picture->pipeline->promises -= picture->is_promised;
	picture->pipeline->promises += is_promised;
	picture->is_promised = is_promised;
}

static int count_failure(struct new_picture *picture, int code)
{
	struct picture_figures *figures = picture->pipeline->figures;

	offer_from_memory(picture);
	new_picture_drop_content(picture);
	new_picture_set_promised(picture, false);
	figures->failed++;
	figures->missed += picture->item.picture.trigger == TRIGGER_SCHEDULE;
	task_event_pulse(&figures->changed);
	events_post(picture->pipeline->events, EVENT_FAILED, picture->item.picture.id, NULL,
		    error_text(&picture->error, code));
	return code;
}

int new_picture_report(struct new_picture *picture, int code)
{
	if (code >= 0 || code == -ECANCELED)
		return code;
	if (!picture->error.text[0])
		error_about(&picture->error, code, "Cannot take a picture");
	problem_raise(&picture->pipeline->figures->problem, &picture->error);
	return count_failure(picture, code);
}

/* The store names its own problems, and knows when they end. */
static int report_store_call(struct new_picture *picture, int code)
{
	if (code < 0 && code != -ECANCELED && store_problem(picture->pipeline->store))
		return count_failure(picture, code);
	return new_picture_report(picture, code);
}

/* So does the capture, since the live view too shows whether the camera works. */
static int report_capture(struct new_picture *picture, int code)
{
	if (code >= 0 || code == -ECANCELED)
		return code;
	capture_raise_failure(picture->pipeline->capture, code, &picture->error);
	return count_failure(picture, code);
}

/* Behind a disk that is stuck, a new picture is still taken for those who want only the newest. */
static int await_room(void *arg)
{
	struct pipeline *pipeline = arg;

	while (would_overflow(pipeline, 0, 1) && !store_is_stuck(pipeline->store))
		TRY(WAIT_FOR_ANY("earlier pictures to be stored", &pipeline->memory_freed,
				 store_changed(pipeline->store)));
	return 0;
}

static struct frame_request request_for(struct new_picture *picture)
{
	const struct picture *facts = &picture->item.picture;

	return (struct frame_request){
		.trigger = trigger_name(facts->trigger),
		.note = facts->note,
		.is_commit = facts->committed,
		.motion = facts->motion,
		.series = facts->series,
		.skips_dark = picture->skips_dark,
		.await_room = await_room,
		.arg = picture->pipeline,
	};
}

static uint32_t present_masking(const struct pipeline *pipeline)
{
	const struct edit_settings *edits = capture_settings(pipeline->capture)->edits;

	return edit_hides(edits) ? edit_view_checksum(edits) : 0;
}

/* Takes over the frame. */
static int take_content(struct new_picture *picture, struct frame frame)
{
	struct pipeline *pipeline = picture->pipeline;
	struct picture *facts = &picture->item.picture;
	size_t bytes = frame.image.jpeg->size;

	facts->taken = frame.exposed;
	facts->uptime = frame.uptime;
	facts->bytes = (int64_t)bytes;
	facts->masking = present_masking(pipeline);
	picture_name(facts, pipeline->camera_name);

	/* The schedule and motion leave half of the memory to requests. */
	unsigned share =
		facts->trigger == TRIGGER_SCHEDULE || facts->trigger == TRIGGER_MOTION ? 2 : 1;
	unsigned others = pipeline->in_memory;
	bool has_room = others == 0 || !would_overflow(pipeline, bytes, share);
	bool is_stuck = store_is_stuck(pipeline->store);

	picture->item.content = frame.image.jpeg;
	picture->view_number = capture_view_number(pipeline->capture);
	pipeline->in_memory++;
	pipeline->bytes_in_memory += bytes;
	task_timer_set(&picture->disk_timeout, is_stuck ? 0 : STORE_STUCK_AFTER);
	if (!is_stuck || has_room)
		return 0;
	return count_failure(picture,
			     FAIL(&picture->error, -EBUSY,
				  "The disk is stuck, and memory holds no more than the %u "
				  "pictures that are waiting for it already.",
				  others));
}

/* A dark picture shows that the camera works, and is all that the schedule asked for. */
static int count_dark(struct pipeline *pipeline)
{
	struct picture_figures *figures = pipeline->figures;

	capture_resolve_failure(pipeline->capture);
	problem_resolve(&figures->problem, "The camera gives pictures again, though dark ones.");
	figures->dark++;
	figures->overdue_since = FOREVER;
	task_event_pulse(&figures->changed);
	return -EDARK;
}

int new_picture_grab(struct new_picture *picture)
{
	struct frame_request request = request_for(picture);
	struct frame frame = { 0 };

	int r = capture_frame(picture->pipeline->capture, &request, &frame, &picture->error);
	if (r == -EDARK)
		return count_dark(picture->pipeline);
	return report_capture(picture, r) ?: take_content(picture, frame);
}

int new_picture_develop(struct new_picture *picture, struct exposure *exposure)
{
	struct frame_request request = request_for(picture);
	struct frame frame = { 0 };

	int r = capture_develop(picture->pipeline->capture, exposure, &request, &frame,
				&picture->error);
	/* Neither is the camera's failure, and the event has other frames. */
	if (r == -ESTALE || r == -EBADMSG)
		return r;
	return report_capture(picture, r) ?: take_content(picture, frame);
}

int new_picture_await_id(struct new_picture *picture)
{
	struct pipeline *pipeline = picture->pipeline;

	TRY(report_store_call(picture, store_await_ledger(pipeline->store, &picture->error)));
	pipeline_give_ids(pipeline);
	picture_name(&picture->item.picture, pipeline->camera_name);
	return 0;
}

bool pipeline_has_masked(const struct pipeline *pipeline, uint32_t masking)
{
	uint32_t present = present_masking(pipeline);

	return present == 0 || masking == present;
}

int new_picture_store(struct new_picture *picture)
{
	struct pipeline *pipeline = picture->pipeline;
	struct picture_figures *figures = pipeline->figures;
	struct item *item = &picture->item;

	int r = store_put(pipeline->store, &item->picture, item->content, &picture->error);
	/* Not sooner, so that whoever waits for health finds the picture. */
	capture_resolve_failure(pipeline->capture);
	TRY(report_store_call(picture, r));
	item->is_stored = true;
	store_release_series(pipeline->store, &picture->series_hold);
	task_timer_set(&picture->disk_timeout, FOREVER);
	new_picture_set_promised(picture, false);
	uplinks_offer(pipeline->uplinks, item);

	log_debug("Stored %s.", item->picture.path);
	problem_resolve(&figures->problem, "Pictures are being stored again.");
	figures->taken++;
	if (item->picture.trigger == TRIGGER_SCHEDULE)
		figures->overdue_since = FOREVER;
	task_event_pulse(&figures->changed);
	events_post_picture(pipeline->events, EVENT_STORED, &item->picture,
			    trigger_name(item->picture.trigger));
	return 0;
}

static int run_write(void *picture)
{
	int r = new_picture_await_id(picture) ?: new_picture_store(picture);

	new_picture_drop_content(picture);
	return r;
}

static void end_write(void *picture)
{
	new_picture_unref(picture);
}

int new_picture_spawn_write(struct new_picture *picture, struct task **ret)
{
	struct task_name name = new_picture_task_name(picture, "store");
	struct task_spec spec = { name.text, run_write, new_picture_ref(picture), end_write,
				  .shielded = true };

	TRY(new_picture_report(picture, task_group_spawn(picture->pipeline->promised, &spec, ret)));
	picture->is_writing = true;
	new_picture_set_promised(picture, true);
	return 0;
}
