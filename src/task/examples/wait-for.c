/* A frame grab under a deadline: in time, too slow, and too stubborn to stop. */
#include <evtask.h>
#include <stdio.h>
#include <string.h>

static void say(const char *who, const char *what)
{
	printf("%.1f s: %s: %s\n", (double)task_now_ms() / 1000, who, what);
}

static int release_buffer(void)
{
	TRY(task_sleep(0.1, "the driver"));
	say("driver", "buffer released");
	return 0;
}

static int grab(double exposure)
{
	return FINALLY(task_sleep(exposure, "a frame"), release_buffer());
}

/* Do not write this. The deadline cannot force it, and can only report the timeout late. */
static int grab_stubbornly(void)
{
	while (task_sleep(2, "a frame") == -ECANCELED)
		task_ignore_cancel();
	return 0;
}

static int run(void *arg)
{
	(void)arg;
	say("quick grab", strerror(-WAIT_FOR(0.5, grab(0.2))));
	say("slow grab", strerror(-WAIT_FOR_MS(500, grab(60))));
	say("stubborn grab", strerror(-WAIT_FOR(0.5, grab_stubbornly())));
	return 0;
}

static void warn(const char *message)
{
	say("libevtask", message);
}

/* On the virtual clock the output is exact, and takes no time. */
int main(void)
{
	return task_run(&(struct task_options){ .log = warn, .virtual_clock = true }, run, NULL) <
	       0;
}

/* Output:
0.3 s: driver: buffer released
0.3 s: quick grab: Success
0.9 s: driver: buffer released
0.9 s: slow grab: Timer expired
2.4 s: libevtask: Task main is still running a second after its cancel; it waits on a frame.
3.4 s: stubborn grab: Timer expired
*/
