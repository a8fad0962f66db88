/* A cancel cuts a database write in half. Behind a shield the same write finishes. */
#include <evtask.h>
#include <stdio.h>
#include <string.h>

static void say(const char *who, const char *what)
{
	printf("%.1f s: %s: %s\n", (double)task_now_ms() / 1000, who, what);
}

static int write_record(void *arg)
{
	(void)arg;
	say("write", "the row");
	TRY(task_sleep(1, "the disk"));
	say("write", "the index, and the record is whole");
	return 0;
}

static int write_shielded(void *arg)
{
	CLEANUP(task_unrefp) struct task *writing = NULL;

	TRY(task_spawn(&(struct task_spec){ "write", write_record, .arg = arg }, &writing));
	return task_shield(writing);
}

static int cancel_halfway(int (*handle)(void *arg))
{
	CLEANUP(task_endp) struct task *request = NULL;

	TRY(task_spawn(&(struct task_spec){ "request", .run = handle }, &request));
	TRY(task_sleep(0.5, "the client to leave"));
	task_cancel(request);
	say("request", strerror(-task_join(request)));
	return task_sleep(1.5, "whatever still happens");
}

static int run(void *arg)
{
	(void)arg;
	TRY(cancel_halfway(write_record));
	return cancel_halfway(write_shielded);
}

/* On the virtual clock the output is exact, and takes no time. */
int main(void)
{
	return task_run(&(struct task_options){ .virtual_clock = true }, run, NULL) < 0;
}

/* Output:
0.0 s: write: the row
0.5 s: request: Operation canceled
2.0 s: write: the row
2.5 s: request: Operation canceled
3.0 s: write: the index, and the record is whole
*/
