#include "base/process.h"

#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>

#include "base/cleanup.h"
#include "base/error.h"

/* With these a program could speak to the service manager in our name. */
static const char *const ours_alone[] = {
	"NOTIFY_SOCKET=", "WATCHDOG_PID=", "WATCHDOG_USEC=", "JOURNAL_STREAM=", NULL,
};

static size_t count_of(char *const *list)
{
	size_t count = 0;

	while (list[count])
		count++;
	return count;
}

static bool is_named_in(const char *const *list, const char *variable)
{
	for (; *list; list++)
		if (strncmp(*list, variable, strcspn(variable, "=") + 1) == 0)
			return true;
	return false;
}

/* The caller frees the list, but not its strings. */
static char **environment_with(char *const *variables)
{
	size_t count = count_of(variables);
	char **all = calloc(count + count_of(environ) + 1, sizeof(*all));

	if (!all)
		return NULL;
	memcpy(all, variables, count * sizeof(*all));
	for (char **inherited = environ; *inherited; inherited++)
		if (!is_named_in((const char *const *)variables, *inherited) &&
		    !is_named_in(ours_alone, *inherited))
			all[count++] = *inherited;
	return all;
}

static int open_pipe(int *ours, int *theirs)
{
	int ends[2];

	if (pipe2(ends, O_CLOEXEC) < 0)
		return last_error();
	*ours = ends[0];
	*theirs = ends[1];
	return fcntl(*ours, F_SETFL, O_NONBLOCK) < 0 ? last_error() : 0;
}

static int spawn(pid_t *ret, char *const *arguments, char *const *environment, int output,
		 int errors)
{
	CLEANUP(posix_spawn_file_actions_destroy) posix_spawn_file_actions_t files;
	CLEANUP(posix_spawnattr_destroy) posix_spawnattr_t attributes;
	sigset_t signals;

	posix_spawn_file_actions_init(&files);
	posix_spawnattr_init(&attributes);
	/* A whole session, so that a prompt for a password fails and does not stop the program. */
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK |
						      POSIX_SPAWN_SETSIGDEF);
	sigemptyset(&signals);
	posix_spawnattr_setsigmask(&attributes, &signals);
	sigfillset(&signals);
	posix_spawnattr_setsigdefault(&attributes, &signals);

	TRY(-posix_spawn_file_actions_adddup2(&files, output, STDOUT_FILENO));
	TRY(-posix_spawn_file_actions_adddup2(&files, errors, STDERR_FILENO));
	TRY(-posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0));
	TRY(-posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1));
	return -posix_spawnp(ret, arguments[0], &files, &attributes, arguments, environment);
}

/* When one end of a pipe closes, the kernel signals the owner of the other. We hold both, so the
 * group is killed even if we crash. PR_SET_PDEATHSIG would reach only its leader. Only a crash in
 * the instant between the spawn and this leaves the group to whoever supervises us. */
static int tie(const struct process *process)
{
	for (size_t i = 0; i < ARRAY_SIZE(process->tether); i++)
		if (fcntl(process->tether[i], F_SETOWN, -process->pid) < 0 ||
		    fcntl(process->tether[i], F_SETSIG, SIGKILL) < 0 ||
		    fcntl(process->tether[i], F_SETFL, O_ASYNC) < 0)
			return last_error();
	return 0;
}

int process_start(struct process *process, char *const *arguments, char *const *variables)
{
	CLEANUP(freep) char **environment = environment_with(variables);
	CLEANUP(closep) int output = -1;
	CLEANUP(closep) int errors = -1;

	if (!environment)
		return -ENOMEM;
	TRY(open_pipe(&process->output, &output));
	TRY(open_pipe(&process->errors, &errors));
	TRY(open_pipe(&process->tether[0], &process->tether[1]));
	/* If whoever started us ignored this, the kernel would throw the exit status away. */
	signal(SIGCHLD, SIG_DFL);
	TRY(spawn(&process->pid, arguments, environment, output, errors));
	return tie(process);
}

bool process_has_ended(struct process *process)
{
	if (!process->is_reaped)
		process->is_reaped = waitpid(process->pid, &process->status, WNOHANG) != 0;
	return process->is_reaped;
}

bool process_is_gone(struct process *process)
{
	if (!process_has_ended(process))
		return false;
	/* As the first process of a container, we inherit the orphans. */
	while (waitpid(-process->pid, NULL, WNOHANG) > 0)
		continue;
	return kill(-process->pid, 0) < 0;
}

void process_signal(const struct process *process, int number)
{
	kill(-process->pid, number);
}

void process_close(struct process *process)
{
	closep(&process->output);
	closep(&process->errors);
	closep(&process->tether[0]);
	closep(&process->tether[1]);
	if (process->pid > 0 && !process->is_reaped) {
		process_signal(process, SIGKILL);
		waitpid(process->pid, &process->status, 0);
	}
}
