/* json_pack() and the _new calls take over what they are given and fail on NULL, so a lack of
 * memory anywhere inside a value makes the whole value NULL. */
#include "api/views.h"

#include "base/path.h"

int view_append(json_t *array, json_t *value)
{
	return json_array_append_new(array, value) < 0 ? -ENOMEM : 0;
}

json_t *view_names(const char *const *names, size_t count)
{
	CLEANUP(json_decrefp) json_t *array = json_array();

	for (size_t i = 0; i < count; i++)
		if (view_append(array, rpc_text(names[i])) < 0)
			return NULL;
	return TAKE(array);
}

json_t *view_date(struct date date)
{
	return json_string(date_rfc3339(date).text);
}

json_t *view_time(msec_t time)
{
	return view_date(date_from_unix(time));
}

json_t *view_time_or_null(msec_t time)
{
	return time == 0 || time == FOREVER ? json_null() : view_time(time);
}

json_t *view_number_or_null(int64_t number)
{
	return number ? json_integer(number) : json_null();
}

json_t *view_text_or_null(const char *text)
{
	return text && text[0] ? rpc_text(text) : json_null();
}

static json_t *view_path(const char *directory, const char *below_store)
{
	CLEANUP(freep) char *path = path_join(directory, below_store);

	return path ? rpc_text(path) : NULL;
}

json_t *view_picture(const char *directory, const struct picture *picture)
{
	return json_pack("{sI so so sI ss so so sb so}", "id", (json_int_t)picture->id, "path",
			 view_path(directory, picture->path), "time", view_date(picture->taken),
			 "bytes", (json_int_t)picture->bytes, "trigger",
			 trigger_name(picture->trigger), "note", view_text_or_null(picture->note),
			 "event", view_number_or_null(picture->motion.event), "best",
			 picture->motion.is_best, "series",
			 picture->series.number ? rpc_text(picture->series.name) : json_null());
}

json_t *view_series(const struct series *series)
{
	if (!series)
		return json_null();
	return json_pack("{so sI so}", "name", rpc_text(series->facts.name), "number",
			 (json_int_t)series->facts.number, "began", view_time(series->began));
}

json_t *view_outcome(const char *directory, const char *task, const struct commit_outcome *outcome)
{
	CLEANUP(json_decrefp) json_t *view = view_picture(directory, &outcome->record.picture);
	CLEANUP(json_decrefp)
	json_t *more =
		json_pack("{ss s[] s[] s[]}", "task", task, "delivered", "pending", "causes");

	for (size_t i = 0; i < outcome->record.receipts.count; i++) {
		bool delivered = outcome->record.receipts.entries[i].delivered;
		const char *cause = delivered ? "" : outcome->causes[i].text;

		if (view_append(json_object_get(more, delivered ? "delivered" : "pending"),
				rpc_text(outcome->record.receipts.entries[i].uplink)) < 0)
			return NULL;
		if (cause[0] && view_append(json_object_get(more, "causes"), rpc_text(cause)) < 0)
			return NULL;
	}
	return json_object_update(view, more) < 0 ? NULL : TAKE(view);
}

/* Takes over the view of a picture or a film, and adds who is owed it. */
static json_t *with_debts(json_t *item, const struct receipts *receipts)
{
	CLEANUP(json_decrefp) json_t *view = item;
	CLEANUP(json_decrefp) json_t *debts = json_pack("{s[] s[]}", "pending", "rejected");

	for (size_t i = 0; i < receipts->count; i++) {
		const char *list = receipts->entries[i].rejected ? "rejected" : "pending";

		if (!receipts->entries[i].delivered &&
		    view_append(json_object_get(debts, list),
				rpc_text(receipts->entries[i].uplink)) < 0)
			return NULL;
	}
	return json_object_update(view, debts) < 0 ? NULL : TAKE(view);
}

json_t *view_page(const char *directory, const struct page *page)
{
	CLEANUP(json_decrefp) json_t *pictures = json_array();

	for (size_t i = 0; i < page->count; i++)
		if (view_append(pictures,
				with_debts(view_picture(directory, &page->records[i].picture),
					   &page->records[i].receipts)) < 0)
			return NULL;
	return json_pack("{sO so}", "pictures", pictures, "next", view_number_or_null(page->next));
}

json_t *view_film(const char *directory, const struct film *film)
{
	const struct film_span *span = &film->span;

	return json_pack("{sI so ss so so so sI sI so}", "id", (json_int_t)film->id, "path",
			 view_path(directory, film->path), "film", film->name, "since",
			 view_date(span->since), "until", view_time(span->until), "series",
			 view_text_or_null(span->series.name), "frames", (json_int_t)film->frames,
			 "bytes", (json_int_t)film->bytes, "time", view_time(film->made));
}

json_t *view_film_page(const char *directory, const struct film_page *page)
{
	CLEANUP(json_decrefp) json_t *films = json_array();

	for (const struct film_record *each = page->records; each < page->records + page->count;
	     each++)
		if (view_append(films,
				with_debts(view_film(directory, &each->film), &each->receipts)) < 0)
			return NULL;
	return json_pack("{sO so}", "films", films, "next", view_number_or_null(page->next));
}

json_t *view_ending(const struct ending *ending)
{
	const char *names[ARRAY_SIZE(ending->cut)];

	for (size_t i = 0; i < ending->cut_count; i++)
		names[i] = ending->cut[i].text;
	return json_pack("{so sb}", "cut", view_names(names, ending->cut_count), "picture_lost",
			 ending->picture_lost);
}

json_t *view_finding(const struct finding *finding)
{
	return json_pack("{so sb so}", "part", rpc_text(finding->part), "problem",
			 finding->is_problem, "text", rpc_text(finding->words.text));
}

json_t *view_zones(const char *list)
{
	CLEANUP(json_decrefp) json_t *zones = json_array();

	for (size_t length; (length = strcspn(list, ",")) > 0;
	     list += length + (list[length] == ','))
		if (view_append(zones, json_stringn(list, length)) < 0)
			return NULL;
	return TAKE(zones);
}

static json_t *view_details(const char *directory, const struct event *event)
{
	json_int_t id = event->id;
	struct film film;

	switch (event->kind) {
	case EVENT_STORED:
		return json_pack("{sI ss so so*}", "id", id, "trigger", event->subject, "path",
				 view_path(directory, event->text), "event_id",
				 event->event_id ? json_integer(event->event_id) : NULL);
	case EVENT_FAILED:
		return json_pack("{sI so}", "id", id, "cause", rpc_text(event->text));
	case EVENT_DELIVERED:
		return json_pack("{sI ss ss*}", "id", id, "uplink", event->subject, "film",
				 film_from_path(event->text, &film) ? film.name : NULL);
	case EVENT_PROBLEM:
	case EVENT_RESOLVED:
		return json_pack("{so}", "problem", rpc_text(event->text));
	case EVENT_TASK:
		return json_pack("{ss ss}", "task", event->subject, "state", event->text);
	case EVENT_BUTTON:
		return json_pack("{ss}", "gesture", event->subject);
	case EVENT_PROFILE:
		return json_pack("{ss}", "profile", event->subject);
	case EVENT_MOTION:
		return json_pack("{so so}", "event_id", view_number_or_null(event->event_id),
				 "zones", view_zones(event->text));
	case EVENT_MOTION_END:
		return json_pack("{so so so}", "event_id", view_number_or_null(event->event_id),
				 "zones", view_zones(event->text), "best", view_number_or_null(id));
	case EVENT_SERIES:
		return json_pack("{so sI ss}", "series", rpc_text(event->text), "number", id,
				 "state", event->subject);
	case EVENT_FILM:
		return json_pack("{sI ss so}", "id", id, "film", event->subject, "path",
				 view_path(directory, event->text));
	case EVENT_STOPPING:
		return json_pack("{so}", "reason", rpc_text(event->text));
	case EVENT_GAP:
		return json_pack("{sI}", "missed", id);
	case EVENT_WATCHING:
	case EVENT_RELOADED:
		break;
	}
	return json_object();
}

json_t *view_event(const char *directory, const struct event *event)
{
	CLEANUP(json_decrefp) json_t *details = view_details(directory, event);
	CLEANUP(json_decrefp)
	json_t *view = json_pack("{ss so}", "event", event_name(event->kind), "time",
				 view_date(event->time));

	return json_object_update(view, details) < 0 ? NULL : TAKE(view);
}

static json_t *view_messages(const struct reloaded *reloaded, bool mistakes)
{
	const char *texts[RELOAD_MESSAGES_MAX];
	size_t count = 0;

	for (size_t i = 0; i < reloaded->message_count; i++)
		if (reloaded->messages[i].is_mistake == mistakes)
			texts[count++] = reloaded->messages[i].text;
	return view_names(texts, count);
}

json_t *view_reloaded(const struct reloaded *reloaded)
{
	const char *sections[ARRAY_SIZE(reloaded->changes.sections)];
	const char *retention[LIMIT_COUNT];

	for (size_t i = 0; i < reloaded->changes.count; i++)
		sections[i] = reloaded->changes.sections[i].text;
	for (size_t i = 0; i < reloaded->retention.count; i++)
		retention[i] = reloaded->retention.text[i];

	CLEANUP(json_decrefp)
	json_t *view =
		json_pack("{so so}", "changed", view_names(sections, reloaded->changes.count),
			  "warnings", view_messages(reloaded, false));
	if (reloaded->retention.count > 0 &&
	    json_object_set_new(view, "retention",
				view_names(retention, reloaded->retention.count)) < 0)
		return NULL;
	return TAKE(view);
}

json_t *view_mistakes(const struct reloaded *reloaded)
{
	return json_pack("{so}", "mistakes", view_messages(reloaded, true));
}

static int add_task(const struct task_info *task, void *tasks)
{
	return view_append(
		tasks, json_pack("{ss ss? ss sb ss? so}", "name", task->name, "parent",
				 task->parent, "state", tasks_state_name(task->state), "shielded",
				 task->shielded, "waiting_on", task->waiting_on, "waiting_ms",
				 task->waiting_on ? json_integer(task->waited) : json_null()));
}

json_t *view_tasks(struct supervisor *supervisor)
{
	CLEANUP(json_decrefp) json_t *tasks = json_array();

	if (supervisor_list_tasks(supervisor, add_task, tasks) < 0)
		return NULL;
	return json_pack("{sO}", "tasks", tasks);
}
