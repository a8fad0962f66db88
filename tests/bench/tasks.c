/* Measures one thing about the runtime, and prints the figure. tasks.py holds asyncio's twin of
 * each, and runs both. */
#include "base/tasks.h"
#include "base/error.h"
#include "base/text.h"

#define CROWD 10000

struct benchmark {
	const char *name;
	int (*measure)(struct benchmark *benchmark);
	/* For those that time an operation: each of `width` tasks does it `count` times. */
	int (*operation)(void);
	long count;
	size_t width;
	double figure;
};

static struct task *crowd[CROWD];

static nsec_t cpu_time(void)
{
	struct timespec now;

	clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
	return now.tv_sec * NSEC_PER_SEC + now.tv_nsec;
}

static int spawn(int (*run)(void *arg), void *arg, struct task **ret)
{
	return task_spawn(&(struct task_spec){ .name = "bench", .run = run, .arg = arg }, ret);
}

static int spawn_crowd(size_t size, int (*run)(void *arg), void *arg)
{
	for (size_t i = 0; i < size; i++)
		TRY(spawn(run, arg, &crowd[i]));
	return 0;
}

static void end_crowd(void)
{
	for (size_t i = 0; i < CROWD && crowd[i]; i++)
		task_cancel(crowd[i]);
	for (size_t i = 0; i < CROWD && crowd[i]; i++)
		task_end(TAKE(crowd[i]));
}

static int do_nothing(void *arg)
{
	(void)arg;
	return 0;
}

static int park(void *arg)
{
	struct task_event never = { 0 };

	(void)arg;
	return task_event_wait(&never, "nothing");
}

static int spawn_and_join(void)
{
	CLEANUP(task_unrefp) struct task *task = NULL;

	TRY(spawn(do_nothing, NULL, &task));
	return task_join(task);
}

static int park_cancel_and_join(void)
{
	CLEANUP(task_unrefp) struct task *task = NULL;

	TRY(spawn(park, NULL, &task));
	TRY(task_yield());
	task_cancel(task);
	return task_join(task) == -ECANCELED ? 0 : -EPROTO;
}

static int repeat(void *arg)
{
	const struct benchmark *benchmark = arg;

	for (long i = 0; i < benchmark->count; i++)
		TRY(benchmark->operation());
	return 0;
}

static int time_operation(struct benchmark *benchmark)
{
	nsec_t start = cpu_time();

	TRY(spawn_crowd(benchmark->width, repeat, benchmark));
	TRY(task_gather(crowd, benchmark->width));
	benchmark->figure =
		(double)(cpu_time() - start) / (double)benchmark->count / (double)benchmark->width;
	return 0;
}

static int time_crowd(struct benchmark *benchmark)
{
	nsec_t start = cpu_time();

	TRY(spawn_crowd(CROWD, park, NULL));
	TRY(task_yield());
	end_crowd();
	benchmark->figure = (double)(cpu_time() - start) / CROWD;
	return 0;
}

static int time_later_crowd(struct benchmark *benchmark)
{
	TRY(time_crowd(benchmark));
	TRY(task_sleep_ms(10, "the next crowd"));
	return time_crowd(benchmark);
}

static int read_resident_kib(long *ret)
{
	CLEANUP(fclosep) FILE *file = fopen("/proc/self/smaps_rollup", "re");
	char line[256];

	if (!file)
		return last_error();
	while (fgets(line, sizeof(line), file))
		if (text_starts_with(line, "Rss:")) {
			*ret = strtol(line + strlen("Rss:"), NULL, 10);
			return 0;
		}
	return -ENODATA;
}

static int weigh_crowd(struct benchmark *benchmark)
{
	long before = 0;
	long after = 0;

	TRY(read_resident_kib(&before));
	TRY(spawn_crowd(CROWD, park, NULL));
	TRY(task_yield());
	TRY(read_resident_kib(&after));
	benchmark->figure = (double)(after - before) / CROWD;
	return 0;
}

static int weigh_remains(struct benchmark *benchmark)
{
	long before = 0;
	long after = 0;

	TRY(read_resident_kib(&before));
	TRY(time_crowd(benchmark));
	TRY(task_sleep(3, "the stacks to go"));
	TRY(read_resident_kib(&after));
	benchmark->figure = (double)(after - before) / CROWD;
	return 0;
}

static int keep_busy(void *arg)
{
	(void)arg;
	for (;;)
		TRY(task_yield());
}

static int time_lateness(struct benchmark *benchmark)
{
	TRY(spawn_crowd(benchmark->width, keep_busy, NULL));
	TRY(task_yield());

	nsec_t start = clock_monotonic();
	for (long i = 0; i < benchmark->count; i++)
		TRY(task_sleep_ms(1, "time"));
	benchmark->figure =
		(double)(clock_monotonic() - start) / (double)benchmark->count - NSEC_PER_MSEC;
	return 0;
}

static struct benchmark benchmarks[] = {
	{ "yield", time_operation, task_yield, .count = 2000000, .width = 2 },
	{ "spawn", time_operation, spawn_and_join, .count = 1000000, .width = 1 },
	{ "cancel", time_operation, park_cancel_and_join, .count = 500000, .width = 1 },
	{ "yield-100", time_operation, task_yield, .count = 40000, .width = 100 },
	{ "crowd", .measure = time_crowd },
	{ "crowd-again", .measure = time_later_crowd },
	{ "remains", .measure = weigh_remains },
	{ "lateness", time_lateness, .count = 50, .width = 100 },
	{ "memory", .measure = weigh_crowd },
};

static int run_benchmark(void *arg)
{
	struct benchmark *benchmark = arg;
	int r = benchmark->measure(benchmark);

	end_crowd();
	return r;
}

int main(int argc, char **argv)
{
	int r = -EINVAL;

	for (size_t i = 0; argc == 2 && i < ARRAY_SIZE(benchmarks); i++) {
		if (!text_equal(argv[1], benchmarks[i].name))
			continue;
		r = task_run(NULL, run_benchmark, &benchmarks[i]);
		if (r >= 0)
			return printf("%f\n", benchmarks[i].figure) < 0;
	}
	fprintf(stderr, "%s BENCHMARK: %s.\n", argv[0], strerror(-r));
	return EXIT_FAILURE;
}
