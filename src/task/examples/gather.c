/* Asks three mirrors at once, and collects each one's outcome. A failure stops none of the others.
 */
#include <evtask.h>
#include <stdio.h>
#include <string.h>

struct mirror {
	const char *name;
	double delay;
	int answer;
};

static int ask(void *arg)
{
	const struct mirror *mirror = arg;

	TRY(WAIT_FOR(2, task_sleep(mirror->delay, "an answer")));
	return mirror->answer;
}

static int run(void *arg)
{
	struct mirror mirrors[] = { { "near", 0.1, -ECONNREFUSED },
				    { "far", 1, 0 },
				    { "dead", 9, 0 } };
	CLEANUP(task_endp) struct task *near = NULL;
	CLEANUP(task_endp) struct task *far = NULL;
	CLEANUP(task_endp) struct task *dead = NULL;
	int results[3];

	(void)arg;
	TRY(task_spawn(&(struct task_spec){ "near", ask, .arg = &mirrors[0] }, &near));
	TRY(task_spawn(&(struct task_spec){ "far", ask, .arg = &mirrors[1] }, &far));
	TRY(task_spawn(&(struct task_spec){ "dead", ask, .arg = &mirrors[2] }, &dead));
	TRY(task_gather_results((struct task *[]){ near, far, dead }, 3, results));
	for (int i = 0; i < 3; i++)
		printf("%s: %s\n", mirrors[i].name, strerror(-results[i]));
	return 0;
}

/* On the virtual clock the output is exact, and takes no time. */
int main(void)
{
	return task_run(&(struct task_options){ .virtual_clock = true }, run, NULL) < 0;
}

/* Output:
near: Connection refused
far: Success
dead: Timer expired
*/
