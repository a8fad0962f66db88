#include "stage.h"

#include "base/tasks.h"

#include "base/log.h"
#include "base/text.h"

/* A test that hangs is ended by SIGALRM. No test waits for this. */
#define PATIENCE_SECONDS 300

struct cancel {
	struct task_timer timer;
	struct task *task;
};

static struct stage {
	char story[2048];
	int64_t last_told_at;
	struct task *handles[64];
	size_t handle_count;
	struct cancel cancels[8];
	size_t cancel_count;
} stage;

int stage_set(void **state)
{
	(void)state;
	stage = (struct stage){ 0 };
	alarm(PATIENCE_SECONDS);
	return 0;
}

int stage_clear(void **state)
{
	(void)state;
	while (stage.handle_count > 0)
		task_unref(stage.handles[--stage.handle_count]);
	return 0;
}

void play_bare(void **test)
{
	((void (*)(void))(*test))();
}

static int play_as_main(void *test)
{
	play_bare(test);
	/* Its actors lived on the stack of the test, which has returned. */
	assert_null(task_next(tasks_main()));
	task_ignore_cancel();
	return 0;
}

void play_virtual(void **test)
{
	assert_ok(task_run(&(struct task_options){ .log = tell_warning, .virtual_clock = true },
			   play_as_main, test));
}

void play_real(void **test)
{
	assert_ok(task_run(&(struct task_options){ .log = tell_warning }, play_as_main, test));
}

struct result_name result_name(int result)
{
	struct result_name name;

	text_format(name.text, sizeof(name.text), "%d (%s)", result,
		    result < 0 ? strerror(-result) : "success");
	return name;
}

static PRINTF_LIKE(1, 0) void tell_list(const char *format, va_list arguments)
{
	char event[256];

	stage.last_told_at = task_now_ms();
	text_vformat(event, sizeof(event), format, arguments);
	text_append(stage.story, sizeof(stage.story), "%s%s", stage.story[0] ? ", " : "", event);
}

void tell(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	tell_list(format, arguments);
	va_end(arguments);
}

void tell_warning(const char *message)
{
	tell("%s", message);
}

/* The linker takes this in place of camd's. */
void log_line(enum log_level level, const char *format, ...)
{
	va_list arguments;

	assert_true(level <= LEVEL_WARNING);
	va_start(arguments, format);
	tell_list(format, arguments);
	va_end(arguments);
}

int64_t story_last_told_at(void)
{
	return stage.last_told_at;
}

const char *story_take(void)
{
	static char told[sizeof(stage.story)];

	text_copy(told, sizeof(told), stage.story);
	stage.story[0] = '\0';
	return told;
}

struct task *keep(struct task *task)
{
	assert_true(stage.handle_count < ARRAY_SIZE(stage.handles));
	return stage.handles[stage.handle_count++] = task;
}

struct task *spawn_as(const struct task_spec *spec)
{
	struct task *task = NULL;

	assert_ok(task_spawn(spec, &task));
	return keep(task);
}

struct task *spawn(const char *name, int (*run)(void *arg), void *arg)
{
	return spawn_as(&(struct task_spec){ .name = name, .run = run, .arg = arg });
}

void pass_ms(msec_t duration)
{
	assert_ok(task_sleep_ms(duration, "the others"));
}

static void on_cancel_due(struct task_timer *timer)
{
	task_cancel(CONTAINER_OF(timer, struct cancel, timer)->task);
}

void cancel_after(msec_t delay, struct task *task)
{
	assert_true(stage.cancel_count < ARRAY_SIZE(stage.cancels));

	struct cancel *cancel = &stage.cancels[stage.cancel_count++];
	*cancel = (struct cancel){ .timer.fire = on_cancel_due, .task = task };
	task_timer_set(&cancel->timer, delay);
}

static int work(struct actor *actor)
{
	int r;

	while ((r = task_sleep_ms(actor->work, "its work")) < 0 && actor->refusals > 0) {
		actor->refusals--;
		tell("%s refuses", actor->name);
		task_ignore_cancel();
	}
	tell("%s %s", actor->name, r < 0 ? "cancelled" : "done");
	return r < 0 ? r : actor->result;
}

static int clean_up(const struct actor *actor)
{
	if (actor->cleanup == 0)
		return 0;

	int r = task_sleep_ms(actor->cleanup, "its cleanup");
	tell("%s %s", actor->name, r < 0 ? "cut short" : "cleaned up");
	return r < 0 ? r : actor->cleanup_error;
}

int act(struct actor *actor)
{
	return FINALLY(work(actor), clean_up(actor));
}

int acting(void *actor)
{
	return act(actor);
}

struct task *cast(struct actor *actor)
{
	return spawn(actor->name, acting, actor);
}

int joining(void *task)
{
	return task_join(task);
}

int shielding(void *task)
{
	return task_shield(task);
}

int watching(void *task)
{
	return task_watch(task);
}

int gathering_two(void *tasks)
{
	return task_gather(tasks, 2);
}
