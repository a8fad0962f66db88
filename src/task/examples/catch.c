/* A task notes its cancel, and passes it on. */
#include <evtask.h>
#include <stdio.h>
#include <string.h>

static int upload(void *arg)
{
	int *sent = arg;

	for (; *sent < 10; ++*sent) {
		int r = task_sleep(0.3, "the server");

		if (r == -ECANCELED)
			printf("upload: stopping after %d of 10 parts\n", *sent);
		TRY(r);
	}
	return 0;
}

static int run(void *arg)
{
	int sent = 0;
	CLEANUP(task_endp) struct task *task = NULL;

	(void)arg;
	TRY(task_spawn(&(struct task_spec){ "upload", upload, .arg = &sent }, &task));
	TRY(task_sleep(1, "the user's patience"));
	task_cancel(task);
	printf("main: %s\n", strerror(-task_join(task)));
	return 0;
}

/* On the virtual clock the output is exact, and takes no time. */
int main(void)
{
	return task_run(&(struct task_options){ .virtual_clock = true }, run, NULL) < 0;
}

/* Output:
upload: stopping after 3 of 10 parts
main: Operation canceled
*/
