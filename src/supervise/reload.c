#include "supervise/reload.h"

#include "base/log.h"

struct reload {
	unsigned references;
	struct reloader *reloader;
	struct task *task;
	int result;
	struct error error;
	struct reloaded outcome;
};

static void reload_unref(struct reload *reload)
{
	if (--reload->references > 0)
		return;
	task_unref(reload->task);
	free(reload);
}
DEFINE_CLEANUP(struct reload *, reload_unref)

bool changes_include(const struct changes *changes, const char *section)
{
	for (size_t i = 0; i < changes->count; i++)
		if (text_equal(changes->sections[i].text, section))
			return true;
	return false;
}

static int reload_in_turn(struct reload *reload)
{
	struct reloader *reloader = reload->reloader;
	CLEANUP(task_lock_releasep) struct task_lock *turn = NULL;

	TRY(task_lock_acquire(&reloader->turn, "an earlier reload", &turn));
	reloader->next = NULL;
	return reloader->apply(reloader->arg, &reload->outcome, &reload->error);
}

static int run_reload(void *arg)
{
	struct reload *reload = arg;

	reload->result = reload_in_turn(reload);
	if (reload->result >= 0)
		return 0;
	if (!reload->error.text[0])
		error_about(&reload->error, reload->result, "Cannot reload");
	text_append(reload->error.text, sizeof(reload->error.text), " Nothing has changed.");
	log_error("%s", reload->error.text);
	return reload->result;
}

static void finish(void *arg)
{
	struct reload *reload = arg;

	if (reload->reloader->next == reload)
		reload->reloader->next = NULL;
	reload_unref(reload);
}

/* A reload that has yet to read the files will see all that the caller has written to them. */
static int begin_or_join(struct reloader *reloader, struct reload **ret)
{
	if ((*ret = reloader->next)) {
		(*ret)->references++;
		return 0;
	}

	struct reload *reload = *ret = calloc(1, sizeof(*reload));
	if (!reload)
		return -ENOMEM;
	reload->references = 2; /* the caller's and the task's */
	reload->reloader = reloader;
	reload->result = -ECANCELED;
	reloader->next = reload;
	struct task_spec spec = {
		.name = "reload",
		.run = run_reload,
		.arg = reload,
		.release = finish,
		.shielded = true,
	};
	return task_group_spawn(reloader->promised, &spec, &reload->task);
}

int reload_and_wait(struct reloader *reloader, struct reloaded *ret, struct error *error)
{
	CLEANUP(reload_unrefp) struct reload *reload = NULL;

	ret->changes.count = ret->message_count = 0;
	TRY(refuse_if_stopping(reloader->stop, error));
	TRY(begin_or_join(reloader, &reload));
	int r = task_watch(reload->task);
	if (r < 0)
		return FAIL(error, r, "The reload goes on.");
	*ret = reload->outcome;
	*error = reload->error;
	return reload->result;
}

void reload_soon(struct reloader *reloader)
{
	CLEANUP(reload_unrefp) struct reload *reload = NULL;
	struct error error = { 0 };

	int r = refuse_if_stopping(reloader->stop, &error) ?: begin_or_join(reloader, &reload);
	if (r < 0)
		log_warning("The configuration was not reloaded: %s", error_text(&error, r));
}
