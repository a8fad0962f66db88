/* The context switch, against the processor's calling convention. */
#include <signal.h>

#include "stage.h"
#include "task/context.h"

#define SLOTS 32

/* See registers.S. */
void registers_across_jump(void **from, void *to, const uint64_t *before, uint64_t *after);
extern const uint32_t registers_size;

struct side {
	struct context context;
	uint64_t before[SLOTS];
	uint64_t after[SLOTS];
};

static struct side home;
static struct side away;

/* context_switch(), with each callee-saved register holding a value of its own. */
static void switch_with_full_registers(struct side *from, struct side *to)
{
	static uint64_t value;
	void *saved = NULL;

	for (size_t i = 0; i < SLOTS; i++)
		from->before[i] = value += UINT64_C(0x9e3779b97f4a7c15);
	asan_depart(&saved, to->context.stack, to->context.size);
	tsan_switch_to(to->context.tsan_fiber);
	registers_across_jump(&from->context.position, to->context.position, from->before,
			      from->after);
	asan_arrive(saved, NULL, NULL);
}

static void go_back_and_forth(void)
{
	context_entered(&home.context);
	switch_with_full_registers(&away, &home);
	context_exit(&away.context, &home.context);
}

static void every_callee_saved_register_survives_on_both_sides(void)
{
	struct stack_pool pool = { .has_valgrind = valgrind_is_there() };

	if (registers_size == 0)
		skip();
	home.context = context_of_thread();
	assert_ok(context_create(&away.context, &pool, go_back_and_forth));

	switch_with_full_registers(&home, &away);
	assert_memory_equal(home.after, home.before, registers_size);
	switch_with_full_registers(&home, &away);
	assert_memory_equal(away.after, away.before, registers_size);
	context_destroy(&away.context, &pool);
	stack_pool_clear(&pool);
}

static void a_new_stack_is_aligned(void)
{
	max_align_t local;
	/* The compiler trusts the alignment, and would drop a check that it could see through. */
	volatile uintptr_t address = (uintptr_t)&local;

	assert_int_equal(address % _Alignof(max_align_t), 0);
}

static int sum_across_yields(void *arg)
{
	double term = *(double *)arg;
	double sum = 0;

	for (int i = 0; i < 10; i++) {
		TRY(task_yield());
		sum += term;
		term /= 2;
	}
	tell("%.9f", sum);
	return 0;
}

static void compiled_code_keeps_its_floating_point_values(void)
{
	struct task *tasks[] = { spawn("a", sum_across_yields, &(double){ 1 }),
				 spawn("b", sum_across_yields, &(double){ -512 }) };

	assert_ok(gathering_two(tasks));
	assert_story("1.998046875, -1023.000000000");
}

static int mask_across_a_yield(void *how)
{
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, SIGUSR2);
	pthread_sigmask(*(int *)how, &set, NULL);
	TRY(task_yield());
	pthread_sigmask(SIG_SETMASK, NULL, &set);
	tell(sigismember(&set, SIGUSR2) ? "blocked" : "open");
	return 0;
}

static void the_signal_mask_is_the_threads_and_no_tasks_own(void)
{
	struct task *tasks[] = { spawn("a", mask_across_a_yield, &(int){ SIG_BLOCK }),
				 spawn("b", mask_across_a_yield, &(int){ SIG_UNBLOCK }) };

	assert_ok(gathering_two(tasks));
	assert_story("open, open");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		RUNTIME_TEST(every_callee_saved_register_survives_on_both_sides),
		TASK_TEST(a_new_stack_is_aligned),
		TASK_TEST(compiled_code_keeps_its_floating_point_values),
		TASK_TEST(the_signal_mask_is_the_threads_and_no_tasks_own),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
