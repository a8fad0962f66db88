/* camd's command line. */
#include <getopt.h>

#include "base/log.h"
#include "buildinfo.h"
#include "config/print.h"
#include "daemon/check.h"
#include "daemon/daemon.h"
#include "daemon/replay.h"
#include "daemon/rescue.h"
#include "daemon/signals.h"
#include "protocol/places.h"

#define DEFAULT_FILE SYSCONFDIR "/camd/camd.conf"

static const char help[] =
	"Usage: camd [OPTION]...\n"
	"Takes pictures, stores them safely and delivers them. It stays in the foreground.\n"
	"\n"
	"  -c, --config FILE            read FILE and FILE.d/*.conf\n"
	"                               (default: " DEFAULT_FILE ")\n"
	"  -i, --instance NAME          be one of several camds, with NAME.conf in place of\n"
	"                               camd.conf, and a socket and a store of its own\n"
	"      --set SECTION.KEY=VALUE  override a key; an uplink's is uplink.NAME.KEY\n"
	"      --check                  check the configuration and show what it will do\n"
	"      --print-config           print each value, and where it came from\n"
	"      --list-cameras           list the cameras that source = auto can find\n"
	"      --replay FILE            look for motion in JPEGs that follow each other in\n"
	"                               FILE, or with - on standard input\n"
	"  -v, --verbose                log each picture and delivery\n"
	"      --version                print the version\n"
	"  -h, --help                   print this help\n"
	"\n"
	"See camd(8), camd.conf(5) and camctl(1).\n";

enum mode {
	MODE_RUN = 256,
	MODE_CHECK,
	MODE_PRINT_CONFIG,
	MODE_LIST_CAMERAS,
	MODE_REPLAY,
	MODE_VERSION,
	MODE_HELP = 'h',
	MODE_BAD_USAGE = '?',
};

static const struct option options[] = {
	{ "config", required_argument, NULL, 'c' },
	{ "instance", required_argument, NULL, 'i' },
	{ "set", required_argument, NULL, 's' },
	{ "verbose", no_argument, NULL, 'v' },
	{ "check", no_argument, NULL, MODE_CHECK },
	{ "print-config", no_argument, NULL, MODE_PRINT_CONFIG },
	{ "list-cameras", no_argument, NULL, MODE_LIST_CAMERAS },
	{ "replay", required_argument, NULL, MODE_REPLAY },
	{ "version", no_argument, NULL, MODE_VERSION },
	{ "help", no_argument, NULL, MODE_HELP },
	{ 0 },
};

/* `assignments` has room for every argument. *operand is the argument of the mode's option. */
static enum mode read_options(int argc, char **argv, struct config_sources *sources,
			      const char **assignments, const char **operand)
{
	enum mode mode = MODE_RUN;
	bool verbose = false;
	int option;

	while (mode != MODE_BAD_USAGE &&
	       (option = getopt_long(argc, argv, "c:i:vh", options, NULL)) > 0) {
		if (option == 'c') {
			sources->file = optarg;
			sources->file_may_be_missing = false;
		} else if (option == 'i') {
			sources->instance = optarg;
		} else if (option == 's') {
			assignments[sources->assignment_count++] = optarg;
		} else if (option == 'v') {
			verbose = true;
		} else {
			mode = (enum mode)option;
			*operand = optarg;
		}
	}
	log_setup(verbose);
	if (sources->instance && !is_instance_name(sources->instance)) {
		fprintf(stderr, "An instance's name has up to %d letters, digits, - and _.\n",
			INSTANCE_NAME_MAX);
		return MODE_BAD_USAGE;
	}
	if (mode == MODE_BAD_USAGE || optind == argc)
		return mode;
	fprintf(stderr, "camd takes only options. To give it commands, use camctl.\n");
	return MODE_BAD_USAGE;
}

static void report(bool is_mistake, const char *message, void *arg)
{
	(void)arg;
	log_line(is_mistake ? LEVEL_ERROR : LEVEL_WARNING, "%s", message);
}

static enum exit_status run_daemon(struct config *config, const struct config_sources *sources)
{
	/* A board that no longer sleeps must not be put to sleep when camd fails. */
	if (!config->power.sleeps && notes_have_place())
		notes_remove();
	return daemon_run(config, sources);
}

static enum exit_status replay(const struct config *config, const char *path)
{
	struct error error = { 0 };

	if (replay_run(config, path, &error) >= 0)
		return EXIT_CLEAN;
	log_error("%s", error.text);
	return EXIT_FAILED;
}

static enum exit_status run_configured(const struct config_sources *sources, enum mode mode,
				       const char *operand)
{
	CLEANUP(config_unrefp) struct config *config = NULL;

	int r = config_load(sources, &config);
	if (r == -EINVAL)
		return EXIT_BAD_CONFIG;
	if (r >= 0 && mode == MODE_RUN)
		return run_daemon(config, sources);
	if (r >= 0 && mode == MODE_REPLAY)
		return replay(config, operand);
	if (r >= 0 && mode == MODE_PRINT_CONFIG)
		config_print(config, stdout);
	if (r >= 0 && mode == MODE_CHECK)
		r = check_print(config);
	if (r < 0)
		log_error("Cannot read the configuration: %s.", strerror(-r));
	return r < 0 ? EXIT_FAILED : EXIT_CLEAN;
}

static enum exit_status run(const struct config_sources *sources, enum mode mode,
			    const char *operand)
{
	switch (mode) {
	case MODE_RUN:
	case MODE_CHECK:
	case MODE_PRINT_CONFIG:
	case MODE_REPLAY:
		return run_configured(sources, mode, operand);
	case MODE_LIST_CAMERAS:
		if (camera_list(stdout) > 0)
			return EXIT_CLEAN;
		fprintf(stderr, "No usable camera was found.\n");
		return EXIT_FAILED;
	case MODE_VERSION:
		puts(PACKAGE_STRING);
		return EXIT_CLEAN;
	case MODE_HELP:
		fputs(help, stdout);
		return EXIT_CLEAN;
	case MODE_BAD_USAGE:
		break;
	}
	fprintf(stderr, "Try: camd --help\n");
	return EXIT_USAGE;
}

/* signals_hold_early() runs even before the libraries set themselves up, which on a small board
 * takes a while. */
__attribute__((section(".preinit_array"),
	       used)) static void (*const early)(void) = signals_hold_early;

int main(int argc, char **argv)
{
	CLEANUP(freep) const char **assignments = calloc((size_t)argc + 1, sizeof(*assignments));
	struct config_sources sources = {
		.file = DEFAULT_FILE,
		.file_may_be_missing = true,
		.assignments = assignments,
		.report = report,
	};

	if (!assignments)
		return EXIT_FAILED;
	tzset();

	const char *operand = NULL;
	enum mode mode = read_options(argc, argv, &sources, assignments, &operand);
	sources.may_hold_back = mode == MODE_RUN || mode == MODE_PRINT_CONFIG;
	if (mode != MODE_RUN)
		signals_release();

	char instance_file[sizeof(DEFAULT_FILE) + INSTANCE_NAME_MAX];
	if (sources.instance && sources.file_may_be_missing) {
		text_format(instance_file, sizeof(instance_file), SYSCONFDIR "/camd/%s.conf",
			    sources.instance);
		sources.file = instance_file;
		sources.file_may_be_missing = false;
	}

	enum exit_status status =
		mode == MODE_RUN && rescue_begin_run() ? EXIT_SLEEP : run(&sources, mode, operand);
	if (mode == MODE_RUN)
		status = rescue_end_run(status);
	if (fflush(stdout) == 0 && !ferror(stdout))
		return (int)status;
	log_error("Cannot write the output: %m.");
	return EXIT_FAILED;
}
