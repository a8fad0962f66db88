/* Background tasks in a group that supervises. One fails alone. When the body fails, the rest are
 * stopped, and its reason is the result. */
#include <evtask.h>
#include <stdio.h>
#include <string.h>

static void say(const char *who, const char *what)
{
	printf("%.1f s: %s: %s\n", (double)task_now_ms() / 1000, who, what);
}

static int flush_queue(void)
{
	TRY(task_sleep(0.3, "the server"));
	say("uplink", "flushed");
	return 0;
}

static int run_uplink(void *arg)
{
	(void)arg;
	return FINALLY(task_sleep_ms(FOREVER, "a picture"), flush_queue());
}

static int run_button(void *arg)
{
	(void)arg;
	return task_sleep(0.5, "a press") ?: -EIO;
}

static int take_pictures(void)
{
	return task_sleep(1, "a frame") ?: -ENODEV;
}

static void report(struct task_group *group, const char *name, int failure)
{
	(void)group;
	say(name, strerror(-failure));
}

static int run(void *arg)
{
	TASK_GROUP(group, .supervises = true, .on_failure = report);

	TRY(task_group_spawn(&group, &(struct task_spec){ "uplink", run_uplink, .arg = arg },
			     NULL));
	TRY(task_group_spawn(&group, &(struct task_spec){ "button", run_button, .arg = arg },
			     NULL));
	say("main", strerror(-task_group_close(&group, take_pictures())));
	return 0;
}

/* On the virtual clock the output is exact, and takes no time. */
int main(void)
{
	return task_run(&(struct task_options){ .virtual_clock = true }, run, NULL) < 0;
}

/* Output:
0.5 s: button: Input/output error
1.3 s: uplink: flushed
1.3 s: main: No such device
*/
