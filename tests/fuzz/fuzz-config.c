/* A libFuzzer target for the configuration. The byte 0x1e cuts its input into the file, a drop-in,
 * the file "secret" beside the first, and up to four arguments of --set. Nothing is started. */
#include <fcntl.h>
#include <sys/stat.h>

#include "../unit/support/wrap.h"
#include "base/path.h"
#include "config/compare.h"
#include "config/print.h"
#include "target.h"

#define SEPARATOR 0x1e
#define ASSIGNMENTS_MAX 4

WRAP(access);
WRAP_LIBC(openat);

static const char *const files[] = { "camd.conf", "camd.conf.d/a.conf", "secret" };
static const char *scratch;
static char *main_file;
static FILE *nowhere;

struct piece {
	const uint8_t *data;
	size_t size;
};

/* Keys name paths, and for them there is nothing outside the scratch folder. */
static bool is_hidden(const char *path)
{
	if (text_starts_with(path, scratch) && path[strlen(scratch)] == '/' && !strstr(path, ".."))
		return false;
	errno = ENOENT;
	return true;
}

int wrap_access(const char *path, int mode)
{
	return is_hidden(path) ? -1 : real_access(path, mode);
}

int wrap_openat(int at, const char *path, int flags, ...)
{
	REQUIRE((flags & O_ACCMODE) == O_RDONLY);
	return is_hidden(path) ? -1 : real_openat(at, path, flags);
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	(void)argc;
	(void)argv;
	scratch = scratch_make();
	main_file = path_join(scratch, files[0]);
	nowhere = fopencookie(NULL, "w", (cookie_io_functions_t){ 0 });

	CLEANUP(freep) char *drop_ins = path_join(scratch, "camd.conf.d");
	REQUIRE(mkdir(drop_ins, 0700) == 0 && setenv("HOME", scratch, true) == 0);
	return 0;
}

static struct piece next_piece(struct piece *rest)
{
	const uint8_t *end = memchr(rest->data, SEPARATOR, rest->size);
	struct piece piece = { rest->data, end ? (size_t)(end - rest->data) : rest->size };
	size_t used = piece.size + (end != NULL);

	*rest = (struct piece){ rest->data + used, rest->size - used };
	return piece;
}

static void put_file(const char *name, struct piece piece, bool with_crlf)
{
	CLEANUP(freep) uint8_t *text = malloc(2 * piece.size + 1);
	size_t size = 0;

	for (size_t i = 0; i < piece.size; i++) {
		if (with_crlf && piece.data[i] == '\n')
			text[size++] = '\r';
		text[size++] = piece.data[i];
	}
	scratch_put(name, text, size);
}

static void count_mistake(bool is_mistake, const char *message, void *count)
{
	REQUIRE(text_starts_with(message, scratch) || text_starts_with(message, "--set ") ||
		text_equal(message, "More mistakes follow."));
	*(unsigned *)count += is_mistake;
}

/* A configuration is refused if, and only if, a mistake in it is reported. */
static struct config *load(struct piece input, bool with_crlf)
{
	char *assignments[ASSIGNMENTS_MAX];
	unsigned mistakes = 0;
	struct config_sources sources = {
		.file = main_file,
		.assignments = (const char *const *)assignments,
		.report = count_mistake,
		.arg = &mistakes,
	};
	struct config *config = NULL;

	/* The limit on a secret's file counts its line ends. */
	for (size_t i = 0; i < ARRAY_SIZE(files); i++)
		put_file(files[i], next_piece(&input),
			 with_crlf && !text_equal(files[i], "secret"));
	while (input.size > 0 && sources.assignment_count < ASSIGNMENTS_MAX) {
		struct piece piece = next_piece(&input);

		assignments[sources.assignment_count++] =
			strndup((const char *)piece.data, piece.size);
	}

	int r = config_load(&sources, &config);
	REQUIRE(r == (mistakes > 0 ? -EINVAL : 0));
	for (size_t i = 0; i < sources.assignment_count; i++)
		free(assignments[i]);
	return config;
}

/* One that is sound can be printed and planned for, and reloads without a change after Windows has
 * saved it. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	CLEANUP(config_unrefp) struct config *config = load((struct piece){ data, size }, false);
	struct changes changes = { 0 };
	unsigned mistakes = 0;

	if (!config)
		return 0;
	config_print(config, nowhere);

	struct traffic_plan plan = config_plan_traffic(config, clock_wall());
	for (size_t i = 0; i < config->uplink_count; i++)
		REQUIRE(plan.uplinks[i].pictures >= 0 && plan.uplinks[i].handicap >= 0 &&
			plan.uplinks[i].open < 1.01 * DAY);

	CLEANUP(config_unrefp) struct config *again = load((struct piece){ data, size }, true);
	struct config_sources sources = { main_file, .report = count_mistake, .arg = &mistakes };
	REQUIRE(again && config_compare(config, again, &sources, &changes) == 0);
	REQUIRE(changes.count == 0);
	return 0;
}
