/* Three uploads in a group. One fails, the others clean up side by side, and then the group returns
 * that failure. */
#include <evtask.h>
#include <stdio.h>
#include <string.h>

struct server {
	const char *name;
	double upload_time;
	int answer;
	double hang_up_time;
};

static void say(const char *who, const char *what)
{
	printf("%.1f s: %s: %s\n", (double)task_now_ms() / 1000, who, what);
}

static int send_file(const struct server *server)
{
	int r = task_sleep(server->upload_time, "the server") ?: server->answer;

	say(server->name, strerror(-r));
	return r;
}

static int hang_up(const struct server *server)
{
	TRY(task_sleep(server->hang_up_time, "the connection to close"));
	say(server->name, "hung up");
	return 0;
}

static int upload(void *server)
{
	return FINALLY(send_file(server), hang_up(server));
}

static int upload_to_all(void)
{
	struct server servers[] = { { "nas", 1, -ENOSPC, 0.1 },
				    { "s3", 3, 0, 0.2 },
				    { "ftp", 9, 0, 0.4 } };
	TASK_GROUP(group);

	for (int i = 0; i < 3; i++)
		TRY(task_group_spawn(
			&group, &(struct task_spec){ servers[i].name, upload, .arg = &servers[i] },
			NULL));
	return task_group_close(&group, 0);
}

static int run(void *arg)
{
	(void)arg;
	say("all", strerror(-upload_to_all()));
	return 0;
}

/* On the virtual clock the output is exact, and takes no time. */
int main(void)
{
	return task_run(&(struct task_options){ .virtual_clock = true }, run, NULL) < 0;
}

/* Output:
1.0 s: nas: No space left on device
1.1 s: nas: hung up
1.1 s: s3: Operation canceled
1.1 s: ftp: Operation canceled
1.3 s: s3: hung up
1.5 s: ftp: hung up
1.5 s: all: No space left on device
*/
