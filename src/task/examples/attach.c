/* Tasks in a program that has a loop already. Its watchers spawn and cancel them, and they may
 * start watchers. */
#include <ev.h>
#include <evtask.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

static int say_goodbye(void)
{
	TRY(task_sleep_ms(10, "the last words to go out"));
	puts("task: cleaned up");
	return 0;
}

static void on_child(struct ev_loop *loop, ev_child *child, int events)
{
	(void)events;
	printf("watcher: the child has exited with %d\n", WEXITSTATUS(child->rstatus));
	ev_break(loop, EVBREAK_ALL);
}

static int supervise(void *child)
{
	pid_t pid = fork();

	if (pid < 0)
		return -errno;
	if (pid == 0) {
		execlp("sh", "sh", "-c", "exit 7", NULL);
		_exit(1);
	}
	ev_child_init((ev_child *)child, on_child, pid, 0);
	ev_child_start(task_loop(), child);
	puts("task: the child is started");
	return FINALLY(task_sleep_ms(FOREVER, "the end"), say_goodbye());
}

static void on_timer(struct ev_loop *loop, ev_timer *timer, int events)
{
	(void)events;
	puts("watcher: spawning a task");
	if (task_spawn(&(struct task_spec){ "supervisor", supervise, .arg = timer->data }, NULL) <
	    0)
		ev_break(loop, EVBREAK_ALL);
}

int main(void)
{
	struct ev_loop *loop = EV_DEFAULT;
	ev_child child = { 0 };
	ev_timer timer = { .data = &child };

	if (task_attach(NULL, loop) < 0)
		return 1;
	ev_timer_init(&timer, on_timer, 0.01, 0);
	ev_timer_start(loop, &timer);
	ev_run(loop, 0);

	puts("main: the loop has returned");
	task_detach();
	ev_child_stop(loop, &child);
	ev_loop_destroy(loop);
	return 0;
}

/* Output:
watcher: spawning a task
task: the child is started
watcher: the child has exited with 7
main: the loop has returned
task: cleaned up
*/
