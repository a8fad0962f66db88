/* A reader closes its stream in FINALLY, although it is cancelled and closing takes time. */
#include <evtask.h>
#include <stdio.h>
#include <string.h>

static void say(const char *who, const char *what)
{
	printf("%.1f s: %s: %s\n", (double)task_now_ms() / 1000, who, what);
}

static int read_frames(void)
{
	for (;;) {
		TRY(task_sleep(1, "a frame"));
		say("reader", "a frame");
	}
}

static int close_stream(void)
{
	say("reader", "closing the stream");
	TRY(task_sleep(0.2, "the stream to close"));
	say("reader", "closed");
	return 0;
}

static int read_stream(void *arg)
{
	(void)arg;
	return FINALLY(read_frames(), close_stream());
}

static int run(void *arg)
{
	CLEANUP(task_endp) struct task *reader = NULL;

	TRY(task_spawn(&(struct task_spec){ "reader", read_stream, .arg = arg }, &reader));
	TRY(task_sleep(2.5, "some frames"));
	task_cancel(reader);
	say("main", strerror(-task_join(reader)));
	return 0;
}

/* On the virtual clock the output is exact, and takes no time. */
int main(void)
{
	return task_run(&(struct task_options){ .virtual_clock = true }, run, NULL) < 0;
}

/* Output:
1.0 s: reader: a frame
2.0 s: reader: a frame
2.5 s: reader: closing the stream
2.7 s: reader: closed
2.7 s: main: Operation canceled
*/
