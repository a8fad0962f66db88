#include "service/shot.h"

#include <inttypes.h>

#include "base/log.h"

/* What may wait in memory, since a disk can stay stuck for days. It suits a board of 512 MB. */
#define PICTURES_IN_MEMORY_MAX 64
#define BYTES_IN_MEMORY_MAX ((size_t)64 * 1024 * 1024)

void shots_number(struct service *service)
{
	LIST_FOR_EACH (struct shot, shot, &service->shots.unnumbered, unnumbered) {
		if (store_take_id(service->store, &shot->picture.id, &(struct error){ 0 }) < 0)
			return;
		list_remove(&shot->unnumbered);
	}
}

/* Tells the `latest` uplinks, and whoever asks for service_unstored(). */
static void offer(struct shot *shot, struct blob *jpeg)
{
	struct service *service = shot->service;
	struct unstored *unstored = &service->shots.unstored;
	const struct picture *picture = &shot->picture;

	FOR_EACH_OUTLET (outlet, &service->outlets)
		uplink_offer(outlet->uplink, picture, jpeg);
	if (picture->id > 0 && picture->id < unstored->picture.id)
		return;
	blob_unref(unstored->jpeg);
	*unstored =
		(struct unstored){ unstored->serial + 1, *picture, jpeg ? blob_ref(jpeg) : NULL };
	task_event_pulse(store_changed(service->store));
}

static void offer_from_memory(struct shot *shot)
{
	if (!shot->was_offered)
		offer(shot, shot->image.jpeg);
	shot->was_offered = true;
}

static void on_patience(struct task_timer *timer)
{
	offer_from_memory(CONTAINER_OF(timer, struct shot, patience));
}

const struct unstored *service_unstored(const struct service *service)
{
	return service->shots.unstored.jpeg ? &service->shots.unstored : NULL;
}

int shot_new(struct service *service, enum trigger trigger, const char *note, struct shot **ret,
	     struct error *error)
{
	TRY(refuse_if_stopping(service, error));
	if (note && strlen(note) > NOTE_MAX)
		return FAIL(error, -E2BIG, "A note may have %d bytes at most.", NOTE_MAX);

	struct shot *shot = malloc(sizeof(*shot));
	if (!shot)
		return -ENOMEM;
	*shot = (struct shot){
		.references = 1,
		.service = service,
		.picture.trigger = trigger,
		.patience.fire = on_patience,
	};
	text_copy(shot->picture.note, sizeof(shot->picture.note), note ?: "");
	list_append(&service->shots.unnumbered, &shot->unnumbered);
	shots_number(service);
	*ret = shot;
	return 0;
}

/* Whether that many more bytes would pass the limit, or its part of one in `share`. */
static bool would_crowd(const struct shots *shots, size_t bytes, unsigned share)
{
	return shots->in_memory >= PICTURES_IN_MEMORY_MAX / share ||
	       shots->bytes_in_memory + bytes > BYTES_IN_MEMORY_MAX / share;
}

static int await_room(void *arg)
{
	struct service *service = arg;

	while (would_crowd(&service->shots, 0, 1) && !store_is_stuck(service->store))
		TRY(task_event_wait(store_changed(service->store),
				    "earlier pictures to be stored"));
	return 0;
}

void shot_drop_image(struct shot *shot)
{
	struct shots *shots = &shot->service->shots;

	task_timer_set(&shot->patience, FOREVER);
	list_remove(&shot->unnumbered);
	image_clear(&shot->image);
	if (shot->bytes_in_memory == 0)
		return;
	shots->in_memory--;
	shots->bytes_in_memory -= shot->bytes_in_memory;
	shot->bytes_in_memory = 0;
	task_event_pulse(store_changed(shot->service->store));
}

void shot_spare_memory(struct shot *shot)
{
	if (would_crowd(&shot->service->shots, 0, 4))
		shot_drop_image(shot);
}

struct shot *shot_ref(struct shot *shot)
{
	shot->references++;
	return shot;
}

void shot_unref(struct shot *shot)
{
	if (!shot || --shot->references > 0)
		return;
	shot_set_promised(shot, false);
	shot_drop_image(shot);
	free(shot);
}

static void release(void *shot)
{
	shot_unref(shot);
}

int shot_spawn(struct shot *shot, struct task_spec spec, struct task **ret)
{
	struct service *service = shot->service;
	char name[TASK_NAME_SIZE];

	text_format(name, sizeof(name), "%s:%" PRId64, spec.name, shot->picture.id);
	spec.name = name;
	spec.arg = shot_ref(shot);
	return task_group_spawn(spec.shielded ? &service->promised : &service->running, &spec, ret);
}

void shot_set_promised(struct shot *shot, bool promised)
{
	if (promised && !shot->promised)
		shot->service->shots.promised++;
	if (!promised && shot->promised)
		shot->service->shots.promised--;
	shot->promised = promised;
}

static int count_failure(struct shot *shot, int code)
{
	if (shot->bytes_in_memory > 0)
		offer_from_memory(shot);
	shot_drop_image(shot);
	shot->service->shots.failed++;
	shot->service->timetable.missed += shot->is_unattended;
	notice_post(shot->service, NOTICE_FAILED, shot->picture.id, NULL,
		    error_text(&shot->error, code));
	shot_set_promised(shot, false);
	return code;
}

int shot_note_failure(struct shot *shot, int code)
{
	if (code >= 0 || code == -ECANCELED)
		return code;
	if (!shot->error.text[0])
		error_about(&shot->error, code, "Cannot take a picture");
	problem_raise(&shot->service->shots.last, &shot->error);
	return count_failure(shot, code);
}

/* The store names its own problems, and knows when they end. */
static int note_store_outcome(struct shot *shot, int code)
{
	if (code < 0 && code != -ECANCELED && store_problem(shot->service->store))
		return count_failure(shot, code);
	return shot_note_failure(shot, code);
}

int shot_grab(struct shot *shot)
{
	struct service *service = shot->service;
	struct shots *shots = &service->shots;

	struct frame_request request = { trigger_name(shot->picture.trigger), shot->picture.note,
					 shot->picture.committed, await_room, service };
	struct frame frame = { 0 };

	TRY(shot_note_failure(shot,
			      capture_frame(service->capture, &request, &frame, &shot->error)));
	shot->image = frame.image;
	shot->picture.taken = frame.exposed;
	shot->picture.uptime = frame.uptime;
	size_t bytes = shot->image.jpeg->size;
	shot->picture.bytes = (int64_t)bytes;
	picture_name(&shot->picture, service->settings->file_name);

	/* The schedule leaves half of the memory to requests. */
	unsigned share = shot->picture.trigger == TRIGGER_SCHEDULE ? 2 : 1;
	unsigned others = shots->in_memory;
	bool is_crowded = others > 0 && would_crowd(shots, bytes, share);
	bool is_stuck = store_is_stuck(service->store);

	shot->bytes_in_memory = bytes;
	shots->in_memory++;
	shots->bytes_in_memory += bytes;
	task_timer_set(&shot->patience, is_stuck ? 0 : STORE_PATIENCE);
	if (!is_stuck || !is_crowded)
		return 0;
	return count_failure(shot, FAIL(&shot->error, -EBUSY,
					"The disk is stuck, and memory holds no more than the %u "
					"pictures that are waiting for it already.",
					others));
}

int shot_await_id(struct shot *shot)
{
	struct service *service = shot->service;

	TRY(note_store_outcome(shot, store_await_ledger(service->store, &shot->error)));
	shots_number(service);
	picture_name(&shot->picture, service->settings->file_name);
	return 0;
}

int shot_store(struct shot *shot)
{
	struct service *service = shot->service;
	const struct picture *picture = &shot->picture;

	TRY(note_store_outcome(shot,
			       store_put(service->store, picture, shot->image.jpeg, &shot->error)));
	task_timer_set(&shot->patience, FOREVER);
	shot->stored = true;
	shot_set_promised(shot, false);
	offer(shot, NULL);
	log_debug("Stored %s.", picture->path);
	problem_resolve(&service->shots.last, "Pictures are being stored again.");
	service->shots.taken++;
	if (shot->is_unattended)
		service->timetable.overdue_since = FOREVER;
	notice_post(service, NOTICE_STORED, picture->id, trigger_name(picture->trigger),
		    picture->path);
	return 0;
}

static int run_store(void *arg)
{
	struct shot *shot = arg;

	int r = shot_await_id(shot) ?: shot_store(shot);
	shot_drop_image(shot);
	return r;
}

int shot_take(void *arg)
{
	struct shot *shot = arg;
	struct task_spec store = { "store", run_store, .release = release, .shielded = true };
	CLEANUP(task_unrefp) struct task *writing = NULL;

	TRY(shot_grab(shot));
	TRY(shot_note_failure(shot, shot_spawn(shot, store, &writing)));
	shot->writing = true;
	shot_set_promised(shot, true);
	if (shot->picture.trigger != TRIGGER_SCHEDULE)
		return task_shield(writing);

	int r = WAIT_FOR_MS(store_is_stuck(shot->service->store) ? 0 : STORE_PATIENCE,
			    task_shield(writing));
	if (task_has_ended(writing) && r == -ETIME)
		return task_result(writing);
	shot->is_unattended = r == -ETIME;
	return shot->is_unattended ? -EINPROGRESS : r;
}
