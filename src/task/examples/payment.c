/* A shielded payment outlives its client and the main task, and finishes within the grace. */
#include <evtask.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct payment {
	char customer[16];
};

static void say(const char *who, const char *what)
{
	printf("%.1f s: %s: %s\n", (double)task_now_ms() / 1000, who, what);
}

static int pay(void *arg)
{
	const struct payment *payment = arg;

	say(payment->customer, "charging");
	TRY(task_sleep(3, "the bank"));
	say(payment->customer, "charged");
	return 0;
}

static int check_out(void *arg)
{
	/* On the heap and the payment's own, because this stack may be gone before it ends. */
	struct payment *payment = malloc(sizeof(*payment));
	CLEANUP(task_unrefp) struct task *paying = NULL;

	(void)arg;
	if (!payment)
		return -ENOMEM;
	*payment = (struct payment){ "customer 7" };
	TRY(task_spawn(&(struct task_spec){ "payment", pay, payment, .release = free }, &paying));

	int r = task_shield(paying);
	say("checkout", strerror(-r));
	return r;
}

static int run(void *arg)
{
	TRY(task_spawn(&(struct task_spec){ "checkout", check_out, .arg = arg }, NULL));
	TRY(task_sleep(1, "a reason to stop"));
	say("main", "shutting down");
	return 0;
}

/* On the virtual clock the output is exact, and takes no time. */
int main(void)
{
	struct task_options options = { .grace = 5 * SECOND, .virtual_clock = true };

	return task_run(&options, run, NULL) < 0;
}

/* Output:
0.0 s: customer 7: charging
1.0 s: main: shutting down
1.0 s: checkout: Operation canceled
3.0 s: customer 7: charged
*/
