#include "service/outlet.h"

void outlets_init(struct outlets *outlets, struct unit *group)
{
	for (size_t i = 0; i < UPLINKS_MAX; i++) {
		outlets->places[i] = (struct outlet){ .unit = &group->members[i] };
		list_init(&outlets->places[i].claims);
	}
}

struct outlet *outlets_find(struct outlets *outlets, const char *name)
{
	FOR_EACH_OUTLET (outlet, outlets)
		if (text_equal(uplink_status(outlet->uplink).name, name))
			return outlet;
	return NULL;
}

int outlets_retry(struct outlets *outlets, const char *name, struct error *error)
{
	FOR_EACH_OUTLET (outlet, outlets)
		if (!name || outlet == outlets_find(outlets, name))
			TRY(uplink_retry(outlet->uplink, error));
	return 0;
}

int outlets_flush(struct outlets *outlets, const char *name, struct error *error)
{
	FOR_EACH_OUTLET (outlet, outlets)
		if (!name || outlet == outlets_find(outlets, name))
			uplink_break_stall(outlet->uplink);
	return outlets_retry(outlets, name, error);
}

static bool is_in_use(const struct outlet *outlet)
{
	LIST_FOR_EACH (struct claim, claim, &outlet->claims, link)
		if (claim->is_delivering)
			return true;
	return false;
}

int outlet_quiet(struct outlet *outlet)
{
	LIST_FOR_EACH (struct claim, claim, &outlet->claims, link)
		task_event_pulse(&claim->paused);
	while (is_in_use(outlet))
		TRY(task_event_wait(outlet->unit->news, "a commit to let go"));
	return 0;
}

static int run_uplink(void *arg, struct error *error)
{
	const struct outlet *outlet = arg;

	(void)error;
	return uplink_run(outlet->uplink);
}

static struct outlet *take_free_place(struct outlets *outlets, const char *uplink)
{
	struct outlet *outlet = outlets->places;
	char name[TASK_NAME_SIZE];

	while (outlet->uplink)
		outlet++;
	text_format(name, sizeof(name), "uplink:%s", uplink);
	unit_init(outlet->unit, name, run_uplink, outlet, outlet->unit->group->news);
	return outlet;
}

static void vacate(struct outlet *outlet)
{
	uplink_free(TAKE(outlet->uplink));
	settings_unref(TAKE(outlet->settings));
}

void outlets_install(struct outlets *outlets, struct uplink *uplink,
		     const struct service_settings *settings)
{
	const char *name = uplink_status(uplink).name;
	struct outlet *outlet = outlets_find(outlets, name) ?: take_free_place(outlets, name);

	vacate(outlet);
	outlet->uplink = uplink;
	outlet->settings = settings_ref(settings);
	LIST_FOR_EACH (struct claim, claim, &outlet->claims, link)
		uplink_hold(uplink);
}

void outlet_remove(struct outlet *outlet)
{
	LIST_FOR_EACH (struct claim, claim, &outlet->claims, link)
		claim_end(claim);
	task_event_pulse(outlet->unit->news);
	unit_clear(outlet->unit);
	vacate(outlet);
}

void claim_begin(struct claim *claim, struct outlet *outlet)
{
	*claim = (struct claim){ .outlet = outlet };
	text_copy(claim->name, sizeof(claim->name), uplink_status(outlet->uplink).name);
	list_append(&outlet->claims, &claim->link);
	uplink_hold(outlet->uplink);
}

void claim_end(struct claim *claim)
{
	if (!claim->outlet)
		return;
	list_remove(&claim->link);
	task_event_pulse(claim->outlet->unit->news);
	uplink_release(TAKE(claim->outlet)->uplink);
}

int claim_deliver(struct claim *claim, const struct picture *picture, const struct blob *jpeg,
		  struct error *error)
{
	for (struct outlet *outlet; (outlet = claim->outlet);) {
		if (outlet->unit->is_paused) {
			TRY(task_event_wait(outlet->unit->news, "a reload"));
			continue;
		}
		*error = (struct error){ 0 };
		claim->is_delivering = true;
		int outcome = -ECANCELED;
		int r = WAIT_UNLESS(&claim->paused,
				    outcome = uplink_deliver(outlet->uplink, picture, jpeg, error));
		claim->is_delivering = false;
		/* What the server has confirmed stays delivered, though the wait for its mark was
		 * cut. */
		if (r != -EINTR || outcome >= 0)
			return r == -EINTR ? 0 : r;
		task_event_pulse(outlet->unit->news);
	}
	return FAIL(error, -ENOENT, "Uplink %s has left the configuration.", claim->name);
}
