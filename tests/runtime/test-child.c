/* Other programs. The scripts run in a folder of their own, and leave their process ids there. */
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "base/child.h"
#include "base/process.h"
#include "base/tasks.h"
#include "stage.h"

#define LIMIT 300000

/* A grandchild that SIGTERM cannot stop. */
#define STUBBORN "sh -c 'trap \"\" TERM; echo $$ >new; mv new pid; exec sleep 600'; :"

/* The linker sends the calls of fork() here. */
pid_t __wrap_fork(void);
pid_t __real_fork(void);

static bool crashes_at_fork;
static atomic_bool dawdles_at_fork, has_forked;

pid_t __wrap_fork(void)
{
	pid_t child = __real_fork();

	if (child > 0 && crashes_at_fork)
		raise(SIGKILL);
	if (child == 0 && dawdles_at_fork)
		usleep(100 * 1000);
	has_forked = true;
	return child;
}

struct script {
	const char *text;
	struct task_worker *worker; /* optional */
	struct child_result result;
	struct error error;
};

static void script_clear(struct script *script)
{
	child_result_clear(&script->result);
}

static int run_script(void *arg)
{
	struct script *script = arg;
	CLEANUP(task_worker_freep) struct task_worker *own = NULL;
	const struct child_spec spec = {
		.name = "it",
		.arguments = (const char *[]){ "sh", "-c", script->text, NULL },
		.variables = (const char *[]){ "GIVEN=a 'b' $(c)", "BOTH=new", NULL },
		.secret = "hush hush",
		.output_limit = LIMIT,
	};

	TRY(task_worker_new("test", &own));
	return child_run(script->worker ?: own, &spec, &script->result, &script->error);
}

static const struct blob *printed(const struct script *script)
{
	if (!script->result.output)
		abort();
	return script->result.output;
}

static void assert_prints(struct task_worker *worker, const char *text, const char *expected)
{
	CLEANUP(script_clear) struct script script = { .text = text, .worker = worker };

	assert_ok(run_script(&script));
	assert_int_equal(printed(&script)->size, strlen(expected));
	assert_memory_equal(printed(&script)->data, expected, strlen(expected));
}

static void assert_failure(const char *text, int code, const char *message)
{
	struct script script = { .text = text };

	assert_result(run_script(&script), code);
	assert_string_equal(script.error.text, message);
	assert_null(script.result.output);
}

static pid_t take_pid(void)
{
	CLEANUP(fclosep) FILE *file = fopen("pid", "re");
	char line[32] = "";

	assert_true(file && fgets(line, sizeof(line), file));
	unlink("pid");
	return (pid_t)strtol(line, NULL, 10);
}

/* An orphan's corpse is for init to reap. */
static bool is_running(pid_t pid)
{
	char line[256];

	text_format(line, sizeof(line), "/proc/%d/stat", pid);
	CLEANUP(fclosep) FILE *file = fopen(line, "re");
	return file && fgets(line, sizeof(line), file) && !strstr(line, ") Z ");
}

static void assert_all_reaped(void)
{
	assert_int_equal(waitpid(-1, NULL, WNOHANG), -1);
}

static void await_pid(void)
{
	while (access("pid", F_OK) < 0)
		pass_ms(1);
}

static void output_is_collected_up_to_the_limit(void)
{
	CLEANUP(script_clear)
	struct script script = {
		.text = "head -c 999999 /dev/zero >&2; head -c 300000 /dev/zero",
	};

	assert_ok(run_script(&script));
	assert_int_equal(printed(&script)->size, LIMIT);
	assert_failure("head -c 300001 /dev/zero", -EFBIG, "it printed more than 300000 bytes.");
	assert_failure("exec yes", -EFBIG, "it printed more than 300000 bytes.");
	assert_all_reaped();
}

static void a_failure_quotes_the_last_error_line(void)
{
	assert_failure("printf 'one\\n 50%%\\r  two\\r\\n \\n' >&2; echo out; exit 3", -ECHILD,
		       "it failed with status 3: \"two\".");
	assert_failure("printf '\\033[1;31mred\\033[0m\\a' >&2; exit 1", -ECHILD,
		       "it failed with status 1: \"red?\".");
	assert_failure("kill -KILL $$", -ECHILD, "it died of signal 9 (Killed).");
}

static void a_missing_program_is_told_apart(void)
{
	CLEANUP(task_worker_freep) struct task_worker *worker = NULL;
	const struct child_spec spec = { "it", .arguments = (const char *[]){ "./none", NULL } };
	struct error error;

	assert_ok(task_worker_new("test", &worker));
	assert_result(child_run(worker, &spec, &(struct child_result){ 0 }, &error), -ENOENT);
	assert_failure("echo no library >&2; exit 127", -ECHILD,
		       "it failed with status 127: \"no library\".");
	assert_all_reaped();
}

static void a_quoted_line_holds_no_secret(void)
{
	static const char *const cases[][2] = {
		{ "rtsp://me:p@ss@cam/live: 401", "rtsp://...@cam/live: 401" },
		{ "GET http://cam/a?key=k failed? yes", "GET http://cam/a?... failed? yes" },
		{ "bad password hush hush, me@home", "bad password ..., me@home" },
		{ "rtsp://me:hush hush@cam/?a=hush hush&b c", "rtsp://...@cam/?... c" },
		{ "://", "://" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct last_line line = { 0 };

		for (const char *c = cases[i][0]; *c; c++)
			last_line_feed(&line, c, 1);
		assert_string_equal(last_line_quote(&line, "hush hush").text, cases[i][1]);
	}
	assert_failure("echo hush hush >&2; false", -ECHILD, "it failed with status 1: \"...\".");
}

static void it_inherits_the_environment_but_not_the_service_manager(void)
{
	setenv("NOTIFY_SOCKET", "@nowhere", 1);
	setenv("BOTH", "old", 1);
	setenv("BOTHER", "kept", 1);
	assert_prints(NULL, "echo \"$GIVEN,$BOTH,$BOTHER,${NOTIFY_SOCKET-unset}\"",
		      "a 'b' $(c),new,kept,unset\n");
}

static void it_inherits_no_descriptor_input_or_signal_state(void)
{
	CLEANUP(closep) int careless = fcntl(STDERR_FILENO, F_DUPFD, 77);

	assert_int_equal(careless, 77);
	assert_prints(NULL, "cat; test -e /proc/$$/fd/77 || echo closed", "closed\n");
	assert_prints(NULL, "set -- $(cat /proc/$$/stat); echo $(($5 - $$))", "0\n");

	signal(SIGPIPE, SIG_IGN);
	signal(SIGCHLD, SIG_IGN);
	assert_failure("kill -PIPE $$", -ECHILD, "it died of signal 13 (Broken pipe).");
	signal(SIGPIPE, SIG_DFL);
	assert_prints(NULL, "exec grep -c '^SigBlk:.0*$' /proc/self/status", "1\n");
}

static void what_it_leaves_behind_is_stopped_and_not_waited_for(void)
{
	assert_prints(NULL, "sleep 600 & echo $! >pid; echo done", "done\n");
	assert_false(is_running(take_pid()));
}

static void a_cancel_lets_the_whole_group_clean_up(void)
{
	CLEANUP(task_worker_freep) struct task_worker *worker = NULL;

	assert_ok(task_worker_new("test", &worker));
	struct script script = {
		.text = "sh -c 'trap \": >tidy; exit\" TERM; : >pid; while :; do sleep 0.01; done' "
			">/dev/null 2>&1; :",
		.worker = worker,
	};
	struct task *task = spawn("script", run_script, &script);

	await_pid();
	task_cancel(task);
	assert_result(task_join(task), -ECANCELED);
	assert_prints(worker, "rm pid tidy", "");
	assert_all_reaped();
}

static void a_cancel_returns_at_once_and_the_next_program_waits_for_the_kill(void)
{
	CLEANUP(task_worker_freep) struct task_worker *worker = NULL;

	assert_ok(task_worker_new("test", &worker));
	struct script script = { .text = STUBBORN, .worker = worker };
	struct task *task = spawn("script", run_script, &script);

	await_pid();
	task_cancel(task);
	assert_result(task_join(task), -ECANCELED);
	assert_true(worker_is_busy(worker));
	assert_prints(worker, "grep -sv ') Z ' /proc/$(cat pid)/stat; rm pid", "");
	assert_all_reaped();
}

static int leave_it_running(void *script)
{
	TRY(task_spawn(&(struct task_spec){ .name = "script", .run = run_script, .arg = script },
		       NULL));
	await_pid();
	return 0;
}

static void the_runtime_does_not_end_before_its_programs(void)
{
	assert_ok(task_run(&(struct task_options){ .log = tell_warning, .grace = MINUTE },
			   leave_it_running, &(struct script){ .text = STUBBORN }));
	assert_false(is_running(take_pid()));
	assert_all_reaped();
	assert_story("");
}

static void a_crash_as_a_program_starts_leaves_nothing_behind(void)
{
	int count = 0;
	int status;

	/* Under qemu-user, orphans cannot be inherited. */
	if (prctl(PR_SET_CHILD_SUBREAPER, 1) < 0)
		skip();
	if (__real_fork() == 0) {
		crashes_at_fork = true;
		_exit(task_run(NULL, run_script, &(struct script){ .text = "sleep 20" }));
	}
	for (; wait(&status) > 0; count++)
		assert_int_equal(status, SIGKILL);
	assert_true(count >= 2);
}

static void what_we_have_closed_is_closed_once_the_starts_are_over(void)
{
	const struct child_spec spec = { "it",
					 .arguments = (const char *[]){ "sleep", "600", NULL } };
	CLEANUP(task_worker_freep) struct task_worker *worker = NULL;
	CLEANUP(child_stopp) struct child *child = NULL;
	int ends[2];
	char byte;

	assert_ok(pipe2(ends, O_NONBLOCK));
	assert_ok(task_worker_new("test", &worker));
	dawdles_at_fork = true;
	has_forked = false;
	assert_ok(child_start(worker, &spec, &child));
	while (!has_forked)
		usleep(1000);
	dawdles_at_fork = false;

	close(ends[1]);
	process_await_starts();
	assert_int_equal(read(ends[0], &byte, 1), 0);
	close(ends[0]);
}

#define SCRIPT(text, ...)                                                     \
	{                                                                     \
		"it", (const char *[]){ "sh", "-c", text, NULL }, __VA_ARGS__ \
	}

static void a_running_program_is_fed_and_read_as_it_goes(void)
{
	const struct child_spec spec =
		SCRIPT("read a; echo $a; wc -c; echo sorry >&2; exit 3", .has_input = true);
	CLEANUP(task_worker_freep) struct task_worker *worker = NULL;
	CLEANUP(blob_unrefp) struct blob *output = blob_new(0);
	CLEANUP(child_stopp) struct child *child = NULL;
	static const char filler[LIMIT];
	struct error error = { 0 };

	assert_ok(task_worker_new("test", &worker));
	assert_ok(child_start(worker, &spec, &child));
	assert_ok(child_write(child, "one\n", 4));
	assert_int_equal(child_read(child, output), 4);
	assert_ok(child_write(child, filler, sizeof(filler)));
	child_close_input(child);
	assert_int_equal(child_read(child, output), 7);
	assert_int_equal(child_read(child, output), 0);
	assert_memory_equal(output->data, "one\n300000\n", 11);
	assert_result(child_wait(child, &error), -ECHILD);
	assert_string_equal(error.text, "it failed with status 3: \"sorry\".");
}

static void a_running_program_that_is_stopped_has_gone_before_the_next_starts(void)
{
	const struct child_spec spec =
		SCRIPT("trap 'head -c 2000000 /dev/zero; echo left >state; exit' TERM;"
		       "echo ready; while :; do sleep 0.01; done",
		       .secret = NULL);
	CLEANUP(task_worker_freep) struct task_worker *worker = NULL;
	CLEANUP(blob_unrefp) struct blob *output = blob_new(0);
	struct child *child = NULL;

	assert_ok(task_worker_new("test", &worker));
	assert_ok(child_start(worker, &spec, &child));
	assert_int_equal(child_read(child, output), 6);
	child_stop(child);
	assert_prints(worker, "cat state; rm state", "left\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TASK_TEST(output_is_collected_up_to_the_limit),
		TASK_TEST(a_failure_quotes_the_last_error_line),
		TASK_TEST(a_missing_program_is_told_apart),
		TASK_TEST(a_quoted_line_holds_no_secret),
		TASK_TEST(it_inherits_the_environment_but_not_the_service_manager),
		TASK_TEST(it_inherits_no_descriptor_input_or_signal_state),
		TASK_TEST(what_it_leaves_behind_is_stopped_and_not_waited_for),
		REAL_TIME_TEST(a_cancel_lets_the_whole_group_clean_up),
		REAL_TIME_TEST(a_cancel_returns_at_once_and_the_next_program_waits_for_the_kill),
		TASK_TEST(what_we_have_closed_is_closed_once_the_starts_are_over),
		TASK_TEST(a_running_program_is_fed_and_read_as_it_goes),
		TASK_TEST(a_running_program_that_is_stopped_has_gone_before_the_next_starts),
		RUNTIME_TEST(the_runtime_does_not_end_before_its_programs),
		RUNTIME_TEST(a_crash_as_a_program_starts_leaves_nothing_behind),
	};
	char folder[] = "/tmp/camd-child-XXXXXX";

	/* Some inits are slow to reap orphans, and each run would wait for that. */
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	if (!mkdtemp(folder) || chdir(folder) < 0)
		return EXIT_FAILURE;
	int failures = cmocka_run_group_tests(tests, NULL, NULL);
	rmdir(folder);
	return failures;
}
