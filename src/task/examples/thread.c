/* Blocking calls on threads. The loop goes on meanwhile, and a deadline does not wait for one that
 * is stuck. */
#include <evtask.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct lookup {
	char path[64];
	struct stat found;
};

static int look_up(void *arg)
{
	struct lookup *lookup = arg;

	return stat(lookup->path, &lookup->found) < 0 ? -errno : 0;
}

static int look_up_on_a_slow_disk(void *lookup)
{
	usleep(300 * 1000);
	return look_up(lookup);
}

static int run(void *arg)
{
	struct lookup lookup = { .path = "/" };

	(void)arg;
	TRY(TASK_CALL(NULL, &lookup, .run = look_up));
	printf("/ is %s\n", S_ISDIR(lookup.found.st_mode) ? "a folder" : "a file");

	/* The thread has a copy of `lookup`, so this function may return before it does. The grace
	 * is for a tidy exit. */
	int r = WAIT_FOR_MS(
		10, TASK_CALL(NULL, &lookup, .run = look_up_on_a_slow_disk, .grace = MINUTE));
	printf("the slow disk: %s\n", strerror(-r));
	return 0;
}

int main(void)
{
	return task_run(NULL, run, NULL) < 0;
}

/* Output:
/ is a folder
the slow disk: Timer expired
*/
