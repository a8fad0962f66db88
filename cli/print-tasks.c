/* The task tree. It is drawn in ASCII, which every serial console has. */
#include "base/units.h"
#include "fields.h"
#include "output.h"
#include "print.h"

#define INDENT 3
#define DEPTH_MAX 8

struct task_tree {
	const json_t *tasks;
	int name_width;
	int state_width;
	bool measuring;
};

/* The first child of `parent` from `index` on, or past the end if there is none. */
static size_t next_child(const struct task_tree *tree, const char *parent, size_t index)
{
	while (index < json_array_size(tree->tasks) &&
	       !text_equal(text_of(json_array_get(tree->tasks, index), "parent"), parent))
		index++;
	return index;
}

static void visit_row(struct task_tree *tree, const json_t *task, const char *branches)
{
	const char *waiting_on = text_of(task, "waiting_on");
	struct phrase name;
	char state[32];

	text_format(name.text, sizeof(name.text), "%s%s", branches, text_of(task, "name"));
	text_format(state, sizeof(state), "%s%s", text_of(task, "state"),
		    flag_of(task, "shielded") ? ", shielded" : "");
	if (tree->measuring) {
		tree->name_width = MAX(tree->name_width, (int)strlen(name.text));
		tree->state_width = MAX(tree->state_width, (int)strlen(state));
		return;
	}
	say("%-*s  %-*s  %9s  %s", tree->name_width, name.text, tree->state_width, state,
	    waiting_on[0] ? duration_format(number_of(task, "waiting_ms")).text : "", waiting_on);
}

static void visit_children(struct task_tree *tree, const char *parent, const char *stems)
{
	size_t count = json_array_size(tree->tasks);
	bool is_root = parent[0] == '\0';

	for (size_t i = next_child(tree, parent, 0), next; i < count; i = next) {
		const json_t *task = json_array_get(tree->tasks, i);
		char prefix[INDENT * DEPTH_MAX + 1] = "";

		next = next_child(tree, parent, i + 1);
		if (!is_root)
			text_format(prefix, sizeof(prefix), "%s%s", stems,
				    next < count ? "|- " : "`- ");
		visit_row(tree, task, prefix);

		if (!is_root)
			text_format(prefix, sizeof(prefix), "%s%s", stems,
				    next < count ? "|  " : "   ");
		if (strlen(prefix) + INDENT < sizeof(prefix) && text_of(task, "name")[0])
			visit_children(tree, text_of(task, "name"), prefix);
	}
}

void print_tasks(json_t *result)
{
	struct task_tree tree = { .tasks = json_object_get(result, "tasks"), .measuring = true };

	visit_children(&tree, "", "");
	tree.measuring = false;
	say("%-*s  %-*s  %9s  %s", tree.name_width, "TASK", tree.state_width, "STATE", "WAITING",
	    "ON");
	visit_children(&tree, "", "");
}
