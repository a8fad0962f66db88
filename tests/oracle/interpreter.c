/* Runs the oracle's programs on the runtime: one program a line in, one trace a line out.
 * It is the twin of model.py, which runs them on asyncio. */
#include <inttypes.h>
#include <stdarg.h>

#include "base/tasks.h"
#include "base/text.h"
#include "program.h"

#define FAILURE (-EIO)

/* One task of a program. */
struct actor {
	int id;
	const struct node *body;
	struct world *world;
	struct task *task;
	struct task_group *group; /* the innermost that it has open, or else its own */
	struct list link;
};

struct item {
	struct task_link in_queue;
	struct list link;
	int number;
};

/* What the tasks of a program share. */
struct world {
	struct actor actors[TASK_IDS];
	struct list spawned; /* actors, oldest first */
	struct task_event event;
	struct task_lock locks[LOCK_IDS];
	struct task_queue queue;
	struct list items;
	int puts;
	const char *separator;
};

static int step(struct actor *self, const struct node *node);

static PRINTF_LIKE(2, 3) void note(const struct actor *actor, const char *format, ...)
{
	va_list arguments;

	printf("%s%" PRId64 ":%d:", actor->world->separator, task_now_ms(), actor->id);
	actor->world->separator = " ";
	va_start(arguments, format);
	vprintf(format, arguments);
	va_end(arguments);
}

static char outcome(int result)
{
	switch (result) {
	case 0:
		return 'K';
	case -ECANCELED:
		return 'C';
	case -ETIME:
		return 'T';
	case FAILURE:
		return 'F';
	default:
		return '?';
	}
}

static int run_actor(void *arg)
{
	struct actor *self = arg;

	return step(self, self->body);
}

static int spawn_into(struct task_group *group, struct world *world, int id,
		      const struct node *body)
{
	struct actor *actor = &world->actors[id];
	char name[TASK_NAME_SIZE];
	struct task_spec spec = { .name = name, .run = run_actor, .arg = actor };

	if (actor->task)
		return -EEXIST;
	*actor = (struct actor){ .id = id, .body = body, .world = world, .group = group };
	text_format(name, sizeof(name), "%d", id);
	TRY(group ? task_group_spawn(group, &spec, &actor->task) : task_spawn(&spec, &actor->task));
	list_append(&world->spawned, &actor->link);
	return 0;
}

static int spawn(struct world *world, int id, const struct node *body)
{
	return spawn_into(NULL, world, id, body);
}

static int spawn_member(struct actor *self, const struct node *node)
{
	int r = spawn_into(self->group, self->world, node->number, node->child);

	if (r != -ECANCELED)
		return r;
	note(self, "refused");
	return 0;
}

static int run_in_group(struct actor *self, const struct node *node)
{
	struct task_group *outer = self->group;
	TASK_GROUP(group, .supervises = node->number);

	self->group = &group;
	int r = step(self, node->child);
	self->group = outer;
	return task_group_close(&group, r);
}

static int gather(struct actor *self, const struct node *node)
{
	struct task *tasks[LIST_MAX];
	int results[LIST_MAX] = { 0 };
	char outcomes[LIST_MAX + 1] = "";
	size_t count = 0;

	for (const struct node *member = node->child; member; member = member->next) {
		if (member->op == 'p')
			TRY(spawn(self->world, member->number, member->child));
		tasks[count] = self->world->actors[member->number].task;
		count += tasks[count] != NULL;
	}
	TRY(node->number ? task_gather_results(tasks, count, results) : task_gather(tasks, count));
	for (size_t i = 0; i < count; i++)
		outcomes[i] = outcome(results[i]);
	note(self, "all%s", outcomes);
	return 0;
}

static int sequence(struct actor *self, const struct node *node)
{
	for (; node; node = node->next)
		TRY(step(self, node));
	return 0;
}

/* An error that replaced a cancel leaves the task unwinding, where Python forgets the cancel.
 * So swallowing either means to carry on. */
static int swallow(int result, bool cancels)
{
	if (result == 0 || (result == -ECANCELED) != cancels)
		return result;
	task_ignore_cancel();
	return 0;
}

static int hold_lock(struct actor *self, const struct node *node)
{
	CLEANUP(task_lock_releasep) struct task_lock *held = NULL;

	TRY(task_lock_acquire(&self->world->locks[node->number], "a lock", &held));
	note(self, "held%d", node->number);
	return step(self, node->child);
}

static int put(struct world *world)
{
	struct item *item = malloc(sizeof(*item));

	if (!item)
		return -ENOMEM;
	item->number = ++world->puts;
	list_append(&world->items, &item->link);
	task_queue_put(&world->queue, &item->in_queue);
	return 0;
}

static int get(struct actor *self)
{
	struct task_link *link;

	TRY(task_queue_get(&self->world->queue, "an item", &link));
	note(self, "got%d", CONTAINER_OF(link, struct item, in_queue)->number);
	return 0;
}

/* A task that has not been spawned is passed over. */
static int act_on_task(struct actor *self, const struct node *node)
{
	struct task *task = self->world->actors[node->number].task;

	if (!task)
		return 0;
	if (node->op == 'j')
		return task_join(task);
	if (node->op == 'h')
		return task_shield(task);
	note(self, "hit%d", task_cancel(task));
	return 0;
}

static int act(struct actor *self, const struct node *node)
{
	struct world *world = self->world;

	switch (node->op) {
	case 's':
		return task_sleep_ms(node->number, "time");
	case 'z':
		ignore_result(task_sleep_ms(node->number, "time"));
		return task_sleep_ms(node->second, "time");
	case 'f':
		return FAILURE;
	case 'q':
		return sequence(self, node->child);
	case 'F':
		return FINALLY(step(self, node->child), step(self, node->child->next));
	case 'C':
	case 'R':
		return swallow(step(self, node->child), node->op == 'C');
	case 'w':
		return WAIT_FOR_MS(node->number, step(self, node->child));
	case 'p':
		return spawn(world, node->number, node->child);
	case 'm':
		return spawn_member(self, node);
	case 'G':
		return run_in_group(self, node);
	case 'g':
	case 'a':
		return gather(self, node);
	case 'e':
		task_event_set(&world->event);
		return 0;
	case 'v':
		return task_event_wait(&world->event, "the event");
	case 'l':
		return hold_lock(self, node);
	case 'u':
		return put(world);
	case 't':
		return get(self);
	default:
		return act_on_task(self, node);
	}
}

static int step(struct actor *self, const struct node *node)
{
	int r = act(self, node);

	note(self, "%c%c", node->op, outcome(r));
	return r;
}

static bool cancel_stuck(struct world *world)
{
	bool any = false;

	LIST_FOR_EACH (struct actor, actor, &world->spawned, link)
		any |= task_cancel(actor->task);
	return any;
}

static void world_init(struct world *world)
{
	list_init(&world->spawned);
	list_init(&world->items);
	world->separator = "";
}

static void world_free(struct world *world)
{
	LIST_FOR_EACH (struct actor, actor, &world->spawned, link)
		task_unref(actor->task);
	LIST_FOR_EACH (struct item, item, &world->items, link)
		free(item);
	free(world);
}
DEFINE_CLEANUP(struct world *, world_free)

static int execute(void *program)
{
	CLEANUP(world_freep) struct world *world = calloc(1, sizeof(*world));

	if (!world)
		return -ENOMEM;
	world_init(world);
	TRY(spawn(world, 0, program));
	do
		TRY(task_wait_idle());
	while (cancel_stuck(world));

	LIST_FOR_EACH (struct actor, actor, &world->spawned, link)
		note(actor, "end%c", outcome(task_result(actor->task)));
	putchar('\n');
	return 0;
}

static int interpret(const char *line)
{
	CLEANUP(program_freep) struct node *program = NULL;

	TRY(program_parse(line, &program));
	return task_run(&(struct task_options){ .virtual_clock = true }, execute, program);
}

int main(void)
{
	CLEANUP(freep) char *line = NULL;
	size_t size = 0;

	for (unsigned number = 1; getline(&line, &size, stdin) > 0; number++) {
		int r = interpret(line);

		if (r < 0) {
			fprintf(stderr, "Program %u: %s.\n", number, strerror(-r));
			return EXIT_FAILURE;
		}
	}
	return fflush(stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
