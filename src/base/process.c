#include "base/process.h"

#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "base/error.h"
#include "base/priority.h"

/* With these a program could speak to the service manager in our name. */
static const char *const not_inherited[] = {
	"NOTIFY_SOCKET=", "WATCHDOG_PID=", "WATCHDOG_USEC=", "JOURNAL_STREAM=", NULL,
};

/* Each start holds this for reading, from the fork until the exec. */
static pthread_rwlock_t starts = PTHREAD_RWLOCK_INITIALIZER;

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
		    !is_named_in(not_inherited, *inherited))
			all[count++] = *inherited;
	return all;
}

static int open_pipe(int *reading, int *writing, const int *ours)
{
	int ends[2];

	if (pipe2(ends, O_CLOEXEC) < 0)
		return last_error();
	*reading = ends[0];
	*writing = ends[1];
	return fcntl(*ours, F_SETFL, O_NONBLOCK) < 0 ? last_error() : 0;
}

int process_open(struct process *process, bool has_input)
{
	int *theirs = process->theirs;

	if (has_input)
		TRY(open_pipe(&theirs[STDIN_FILENO], &process->input, &process->input));
	TRY(open_pipe(&process->output, &theirs[STDOUT_FILENO], &process->output));
	return open_pipe(&process->errors, &theirs[STDERR_FILENO], &process->errors);
}

int process_redirect(struct process *process, const char *path)
{
	int *output = &process->theirs[STDOUT_FILENO];

	closep(output);
	*output = open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
	return *output < 0 ? last_error() : 0;
}

/* When one end of a pipe closes, the kernel signals the owner of the other. camd holds both, so the
 * group is killed even if camd crashes. PR_SET_PDEATHSIG would reach only its leader. The child
 * does this itself, so there is no instant at which a crash would leave the program behind. */
static int kill_with_parent(const struct process *process)
{
	for (size_t i = 0; i < ARRAY_SIZE(process->kill_pipe); i++)
		if (fcntl(process->kill_pipe[i], F_SETOWN, -getpid()) < 0 ||
		    fcntl(process->kill_pipe[i], F_SETSIG, SIGKILL) < 0 ||
		    fcntl(process->kill_pipe[i], F_SETFL, O_ASYNC) < 0)
			return -1;
	return 0;
}

/* What the child of a fork() needs in order to become the program. */
struct exec {
	char *const *arguments;
	char *const *environment;
	int input; /* or -1 */
	int output;
	int errors;
	int report; /* takes an errno, or is closed by the exec */
};

/* Runs after fork(), so it may call only what a signal's handler may. In a session of its own, a
 * prompt for a password fails, where in a mere process group it would stop the program. */
static _Noreturn void exec_program(const struct process *process, struct exec exec)
{
	const int report = STDERR_FILENO + 1;
	sigset_t none;

	for (int number = 1; number < NSIG; number++)
		signal(number, SIG_DFL);
	sigemptyset(&none);
	if (setsid() >= 0 && kill_with_parent(process) >= 0 &&
	    dup2(exec.output, STDOUT_FILENO) >= 0 && dup2(exec.errors, STDERR_FILENO) >= 0 &&
	    dup2(exec.input >= 0 ? exec.input : open("/dev/null", O_RDONLY), STDIN_FILENO) >= 0 &&
	    dup2(exec.report, report) >= 0 && fcntl(report, F_SETFD, FD_CLOEXEC) >= 0) {
		exec.report = report;
		closefrom(report + 1);
		if (process->is_background)
			priority_lower_process();
		pthread_sigmask(SIG_SETMASK, &none, NULL);
		execvpe(exec.arguments[0], exec.arguments, exec.environment);
	}
	_exit(write(exec.report, &errno, sizeof(errno)) < 0 ? 126 : 127);
}

static int spawn(struct process *process, struct exec exec)
{
	int ends[2];
	int failure = 0;

	if (pipe2(ends, O_CLOEXEC) < 0)
		return last_error();
	exec.report = ends[1];
	pthread_rwlock_rdlock(&starts);
	process->pid = fork();
	if (process->pid == 0)
		exec_program(process, exec);
	failure = process->pid < 0 ? errno : 0;
	close(ends[1]);
	if (!failure && read(ends[0], &failure, sizeof(failure)) < 0)
		failure = errno;
	pthread_rwlock_unlock(&starts);
	close(ends[0]);
	return -failure;
}

int process_start(struct process *process, char *const *arguments, char *const *variables)
{
	CLEANUP(freep) char **environment = environment_with(variables);
	CLEANUP(closep) int input = take_fd(&process->theirs[STDIN_FILENO]);
	CLEANUP(closep) int output = take_fd(&process->theirs[STDOUT_FILENO]);
	CLEANUP(closep) int errors = take_fd(&process->theirs[STDERR_FILENO]);

	if (!environment)
		return -ENOMEM;
	TRY(open_pipe(&process->kill_pipe[0], &process->kill_pipe[1], &process->kill_pipe[0]));
	/* If whoever started us ignored this, the kernel would throw the exit status away. */
	signal(SIGCHLD, SIG_DFL);
	TRY(spawn(process, (struct exec){ arguments, environment, input, output, errors, -1 }));
	process->ended = (int)syscall(SYS_pidfd_open, process->pid, 0);
	return 0;
}

void process_await_starts(void)
{
	pthread_rwlock_wrlock(&starts);
	pthread_rwlock_unlock(&starts);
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

void process_close(struct process *process)
{
	for (size_t i = 0; i < ARRAY_SIZE(process->theirs); i++)
		closep(&process->theirs[i]);
	closep(&process->input);
	closep(&process->output);
	closep(&process->errors);
	closep(&process->ended);
	closep(&process->kill_pipe[0]);
	closep(&process->kill_pipe[1]);
	if (process->pid > 0 && !process->is_reaped) {
		kill(-process->pid, SIGKILL);
		waitpid(process->pid, &process->status, 0);
		process->is_reaped = true;
	}
}
