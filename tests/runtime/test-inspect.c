/* Introspection: the tree of tasks, their states, and what they wait on. */
#include "base/tasks.h"
#include "base/text.h"
#include "stage.h"

static void tell_tree(void)
{
	FOR_EACH_TASK (task) {
		struct task_info info = task_inspect(task);

		tell("%s/%s", info.parent ? info.parent : "", info.name);
	}
}

static int raise_child(void *actor)
{
	cast(actor);
	return task_sleep_ms(10, "its child to grow up");
}

static void parents_come_before_their_children_and_adopt_orphans(void)
{
	struct actor nas = { "nas", .work = 20 };
	struct actor button = { "button", .work = 20 };
	struct task *uplink = spawn("uplink", raise_child, &nas);

	cast(&button);
	pass_ms(1);
	tell_tree();
	assert_story("/main, main/uplink, uplink/nas, main/button");

	assert_ok(task_join(uplink));
	assert_null(task_inspect(uplink).parent);
	tell_tree();
	assert_story("/main, main/button, main/nas");
	assert_ok(task_wait_idle());
}

static void cast_under(struct task *parent, struct actor *actor, bool shielded)
{
	spawn_as(&(struct task_spec){ .name = actor->name,
				      .run = acting,
				      .arg = actor,
				      .parent = parent,
				      .shielded = shielded });
}

static void a_shielded_task_belongs_to_the_root(void)
{
	struct actor actors[] = { { .name = "parent" }, { .name = "early" }, { .name = "late" } };
	struct task *parent = cast(&actors[0]);

	cast_under(parent, &actors[1], true);
	cast_under(parent, &actors[2], false);
	tell_tree();
	assert_story("/main, main/parent, parent/late, main/early");

	task_cancel(task_current());
	assert_result(task_yield(), -ECANCELED);
	assert_result(task_shield(task_find("late")), -ECANCELED);
	tell_tree();
	assert_story("/main, main/parent, main/early, main/late");
	assert_ok(FINALLY(0, task_wait_idle()));
}

static void the_root_stands_in_for_a_parent_that_has_ended(void)
{
	struct actor parent = { .name = "parent" };
	struct actor child = { .name = "child" };
	struct task *ended = cast(&parent);

	assert_ok(task_join(ended));
	cast_under(ended, &child, false);
	tell_tree();
	assert_story("parent done, /main, main/child");
	assert_ok(task_wait_idle());
}

static void a_task_shows_its_state_and_what_it_waits_on(void)
{
	struct actor worker = { "worker", .work = HOUR, .cleanup = 100 };
	struct task *task = cast(&worker);
	struct task *waiter = spawn("waiter", watching, task);

	assert_null(task_inspect(task).waiting_on);
	pass_ms(30);
	assert_state(task, "running");
	assert_string_equal(task_inspect(task).waiting_on, "its work");
	assert_int_equal(task_inspect(task).waited, 30);
	assert_string_equal(task_inspect(waiter).waiting_on, "worker");
	assert_null(task_inspect(task_current()).waiting_on);

	task_cancel(task);
	pass_ms(20);
	assert_state(task, "cancelling");
	assert_string_equal(task_inspect(task).waiting_on, "its cleanup");
	assert_int_equal(task_inspect(task).waited, 20);

	assert_ok(task_join(waiter));
	assert_state(task, "cancelled");
	assert_null(task_inspect(task).waiting_on);
}

static int time_out(void *actor)
{
	return WAIT_FOR_MS(10, act(actor));
}

static void a_task_that_times_out_is_not_cancelling_and_fails(void)
{
	struct actor grab = { "grab", .work = HOUR, .cleanup = 100 };
	struct task *task = spawn("waiter", time_out, &grab);

	pass_ms(20);
	assert_state(task, "running");
	assert_ok(task_watch(task));
	assert_state(task, "failed");
}

static void only_live_tasks_are_found(void)
{
	struct actor worker = { .name = "worker" };
	struct task *task = cast(&worker);

	assert_ptr_equal(task_find("main"), task_current());
	assert_ptr_equal(task_find("worker"), task);
	assert_false(task_has_ended(task));
	assert_ok(task_join(task));
	assert_true(task_has_ended(task));
	assert_null(task_find("worker"));
}

static void a_name_is_copied_and_cut_to_fit(void)
{
	struct actor worker = { .name = "worker" };
	char name[2 * TASK_NAME_SIZE];

	text_format(name, sizeof(name), "%0*d", (int)sizeof(name) - 1, 0);
	struct task *task = spawn(name, acting, &worker);
	name[0] = '\0';
	assert_int_equal(strlen(task_inspect(task).name), TASK_NAME_SIZE - 1);
	assert_ok(task_join(task));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TASK_TEST(parents_come_before_their_children_and_adopt_orphans),
		TASK_TEST(a_shielded_task_belongs_to_the_root),
		TASK_TEST(the_root_stands_in_for_a_parent_that_has_ended),
		TASK_TEST(a_task_shows_its_state_and_what_it_waits_on),
		TASK_TEST(a_task_that_times_out_is_not_cancelling_and_fails),
		TASK_TEST(only_live_tasks_are_found),
		TASK_TEST(a_name_is_copied_and_cut_to_fit),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
