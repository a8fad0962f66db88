#include "service/doctor.h"

#include <inttypes.h>

#include "base/tasks.h"
#include "base/units.h"
#include "service/internal.h"

/* For all but the camera, which has a timeout of its own. */
#define TRY_LIMIT (30 * SECOND)

#define EXAMS_MAX (3 + UNITS_MAX + ACCOUNTS_MAX + HELD_BACK_MAX)

struct exam {
	struct finding finding;
	struct service *service;
	/* A failure is a problem. Either way, `words` says what was found. NULL for a problem that
	 * is known already. */
	int (*run)(struct exam *exam, struct error *words);
	msec_t limit;
	struct unit *unit;
	const struct uplink_settings *uplink;
};

struct checkup {
	const struct service_settings *settings; /* a reference */
	size_t count;
	struct exam exams[EXAMS_MAX];
};

static int try_camera(struct exam *exam, struct error *words)
{
	struct capture *capture = exam->service->capture;
	CLEANUP(frame_clear) struct frame frame = { 0 };
	msec_t began = task_now_ms();

	TRY(capture_frame(capture, &(struct frame_request){ .trigger = "schedule" }, &frame,
			  words));
	struct image image = frame.image;
	struct camera_status camera = capture_status(capture);
	const char *flaw = camera.problem ?: capture_flaw(capture);
	if (flaw)
		return FAIL(words, -EIO, "%s", flaw);
	return FAIL(words, 0, "%s gave a picture of %ux%u and %s in %s.", camera.name,
		    image.size.width, image.size.height, size_format(image.jpeg->size).text,
		    duration_format(task_now_ms() - began).text);
}

static int try_disk(struct exam *exam, struct error *words)
{
	struct store *store = exam->service->store;
	struct status status;

	if (!store_is_stuck(store))
		TRY(store_probe(store, words));
	if (store_problem(store))
		return FAIL(words, -EIO, "%s", store_problem(store));

	service_status(exam->service, &status);
	FAIL(words, 0, "%s can be written, and has %s free.", status.settings->store.directory,
	     size_format((uint64_t)status.ledger->free_bytes).text);
	if (status.days_of_room >= 0)
		text_append(words->text, sizeof(words->text),
			    " There is room for %" PRId64 " day%s.", status.days_of_room,
			    plural(status.days_of_room));
	return 0;
}

static int try_clock(struct exam *exam, struct error *words)
{
	struct date_text reading = date_rfc3339(date_from_unix(clock_wall()));

	if (store_clock_is_wrong(exam->service->store))
		return FAIL(words, -EINVAL, "It reads %s. " WRONG_CLOCK, reading.text);
	if (clock_is_synchronized())
		return FAIL(words, 0, "It reads %s, and is synchronized.", reading.text);
	return FAIL(words, 0, "It reads %s. Nothing keeps it right, as NTP would.", reading.text);
}

static int try_task(struct exam *exam, struct error *words)
{
	struct unit *unit = exam->unit;

	TRY(unit_try_now(unit));
	if (!unit->run)
		return FAIL(words, 0, "A reload has just switched it off.");
	if (!unit->wanted) {
		unit_describe_cancel(unit, words);
		return -EHOSTDOWN;
	}
	if (!unit->is_ready)
		return FAIL(words, -EIO, "%s", unit->failure.cause.text);
	return FAIL(words, 0, "It is running.");
}

static int try_button(struct exam *exam, struct error *words)
{
	const struct service *service = exam->service;

	int r = try_task(exam, words);
	if (r < 0 || !service->button)
		return r;

	const struct button_settings *settings = &service->settings->button;
	bool is_down = button_is_down(service->button);

	/* A cooldown speaks of a motion sensor, which may well be active. */
	if (is_down && !settings->cooldown)
		return FAIL(words, -EIO,
			    "The button on line %s reads as pressed. If nobody holds it, check its "
			    "wiring, and active and bias in [button].",
			    settings->line.name);
	return FAIL(words, 0, "Line %s is taken, and reads as %s.", settings->line.name,
		    is_down ? "active" : "released");
}

static int try_uplink(struct exam *exam, struct error *words)
{
	const char *name = exam->uplink->name;

	TRY(error_about(words, uplink_probe(exam->uplink, words), "Uplink %s", name));
	const struct outlet *outlet = outlets_find(&exam->service->outlets, name);
	if (!outlet)
		return 0;
	if (!outlet->unit->wanted) {
		unit_describe_cancel(outlet->unit, words);
		return -EHOSTDOWN;
	}

	/* A server can pass the probe, and still take no picture. */
	struct uplink_status status = uplink_status(outlet->uplink);
	if (status.failure || status.rejected > 0)
		return FAIL(words, -EIO, "%s That was its last transfer. Try again with: camctl flush %s",
			    status.failure ?: status.rejection ?: "A picture was rejected.", name);
	return 0;
}

static int run_exam(void *arg)
{
	struct exam *exam = arg;
	struct error *words = &exam->finding.words;

	*words = (struct error){ 0 };
	int r = WAIT_FOR_MS(exam->limit, exam->run(exam, words));
	if (r == -ETIME)
		FAIL(words, 0, "There was no answer within %s. Check its connection.",
		     duration_format(exam->limit).text);
	else if (r == -ECANCELED)
		FAIL(words, 0, "The try was cancelled. Run camctl doctor again.");
	else if (r < 0 && !words->text[0])
		error_about(words, r, "It could not be tried");
	exam->finding.is_problem = r < 0;
	return 0;
}

static struct exam *add(struct checkup *checkup, struct service *service, const char *part,
			int (*run)(struct exam *exam, struct error *words))
{
	struct exam *exam = &checkup->exams[checkup->count++];

	*exam = (struct exam){
		.finding = { .is_problem = true, .words = { "It was not tried." } },
		.service = service,
		.run = run,
		.limit = TRY_LIMIT,
	};
	text_copy(exam->finding.part, sizeof(exam->finding.part), part);
	return exam;
}

static void plan(struct checkup *checkup, struct service *service)
{
	const struct ledger *ledger = store_ledger(service->store);
	char part[TASK_NAME_SIZE];

	add(checkup, service, "camera", try_camera)->limit = FOREVER;
	add(checkup, service, "disk", try_disk);
	add(checkup, service, "clock", try_clock);
	for (struct unit *unit = service->units; unit < &service->units[UNIT_UPLINK]; unit++)
		if (unit->run)
			add(checkup, service, unit->name,
			    unit == &service->units[UNIT_BUTTON] ? try_button : try_task)
				->unit = unit;
	for (size_t i = 0; i < checkup->settings->uplink_count; i++) {
		const struct uplink_settings *uplink = &checkup->settings->uplinks[i];

		text_format(part, sizeof(part), "uplink:%s", uplink->name);
		add(checkup, service, part, try_uplink)->uplink = uplink;
	}
	for (size_t i = 0; i < ledger->account_count; i++) {
		const struct account *account = &ledger->accounts[i];
		struct error problem;

		text_format(part, sizeof(part), "uplink:%s", account->name);
		if (health_describe_account(account, &problem, &(size_t){ 0 }))
			add(checkup, service, part, NULL)->finding.words = problem;
	}
	for (size_t i = 0; i < checkup->settings->held_back_count; i++)
		add(checkup, service, "configuration", NULL)->finding.words =
			checkup->settings->held_back[i];
}

static void checkup_free(struct checkup *checkup)
{
	settings_unref(checkup->settings);
	free(checkup);
}
DEFINE_CLEANUP(struct checkup *, checkup_free)

static int examine(struct checkup *checkup)
{
	TASK_GROUP(exams);

	for (size_t i = 0; i < checkup->count; i++) {
		char name[TASK_NAME_SIZE];

		if (!checkup->exams[i].run)
			continue;
		text_format(name, sizeof(name), "try:%s", checkup->exams[i].finding.part);
		TRY(task_group_spawn(
			&exams, &(struct task_spec){ name, run_exam, .arg = &checkup->exams[i] },
			NULL));
	}
	return task_group_close(&exams, 0);
}

int service_doctor(struct service *service, int (*visit)(const struct finding *finding, void *arg),
		   void *arg, struct error *error)
{
	CLEANUP(checkup_freep) struct checkup *checkup = calloc(1, sizeof(*checkup));

	if (!checkup)
		return -ENOMEM;
	checkup->settings = settings_ref(service->settings);
	plan(checkup, service);
	TRY(WAIT_UNLESS_STOPPING(service, FOREVER, error, examine(checkup)));
	for (size_t i = 0; i < checkup->count; i++)
		TRY(visit(&checkup->exams[i].finding, arg));
	return 0;
}
