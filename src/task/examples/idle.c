/* A download that may take as long as it likes while data comes: each piece postpones its deadline.
 * And one that ends when the user says so. */
#include <evtask.h>
#include <stdio.h>
#include <string.h>

static void say(const char *who, const char *what)
{
	printf("%.1f s: %s: %s\n", (double)task_now_ms() / 1000, who, what);
}

static int download(struct task_deadline *idle)
{
	static const double gaps[] = { 1.5, 1.5, 1.5, 60 };

	for (int i = 0; i < 4; i++) {
		TRY(task_sleep(gaps[i], "data"));
		say("download", "a piece");
		task_deadline_set(idle, task_now_ms() + 2 * SECOND);
	}
	return 0;
}

static int press_stop(void *stop)
{
	TRY(task_sleep(1, "the user's patience"));
	task_event_set(stop);
	return 0;
}

static int run(void *arg)
{
	struct task_deadline idle = { 0 };
	struct task_event stop = { 0 };
	TASK_GROUP(group);

	(void)arg;
	say("first", strerror(-WAIT_UNTIL(&idle, task_now_ms() + 2 * SECOND, download(&idle))));
	TRY(task_group_spawn(&group, &(struct task_spec){ "user", press_stop, .arg = &stop },
			     NULL));
	say("second", strerror(-WAIT_UNLESS(&stop, download(&idle))));
	return task_group_close(&group, 0);
}

/* On the virtual clock the output is exact, and takes no time. */
int main(void)
{
	return task_run(&(struct task_options){ .virtual_clock = true }, run, NULL) < 0;
}

/* Output:
1.5 s: download: a piece
3.0 s: download: a piece
4.5 s: download: a piece
6.5 s: first: Timer expired
7.5 s: second: Interrupted system call
*/
