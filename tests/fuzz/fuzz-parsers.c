/* A libFuzzer target for the small parsers. The first byte chooses one, and the second is there to
 * set it apart in the seeds. */
#include <limits.h>
#include <sys/stat.h>
#include <time.h>

#include "../unit/support/wrap.h"
#include "parsers.h"

WRAP(fsync);

static parser_fn *const parsers[UCHAR_MAX + 1] = {
	['a'] = parse_answer,	  ['c'] = parse_caption,     ['d'] = parse_old_path,
	['e'] = parse_history,	  ['f'] = parse_stored_path, ['h'] = parse_calendar,
	['k'] = parse_checkpoint, ['l'] = parse_logo,	     ['n'] = parse_series_name,
	['o'] = parse_site,	  ['p'] = parse_replay,	     ['r'] = parse_region,
	['s'] = parse_notes,	  ['t'] = parse_count,	     ['u'] = parse_login,
};

int wrap_fsync(int fd)
{
	(void)fd;
	return 0;
}

/* libFuzzer's own paths are relative, so the scratch folder is the current one only meanwhile. */
static char *home;
static const char *scratch;

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	static const char *const folders[] = { "run", "run/systemd", "run/systemd/sessions",
					       "run/systemd/inhibit" };

	(void)argc;
	(void)argv;
	home = getcwd(NULL, 0);
	scratch = scratch_make();
	REQUIRE(chdir(scratch) == 0);
	for (size_t i = 0; i < ARRAY_SIZE(folders); i++)
		REQUIRE(mkdir(folders[i], 0700) == 0);
	REQUIRE(chdir(home) == 0);
	setenv("STATE_DIRECTORY", scratch, true);
	setenv("RUNTIME_DIRECTORY", scratch, true);
	setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3", true);
	tzset();
	return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	if (size < 2 || !parsers[data[0]])
		return 0;

	CLEANUP(freep) char *text = calloc(size - 1, 1);
	memcpy(text, data + 2, size - 2);
	REQUIRE(chdir(scratch) == 0);
	parsers[data[0]](text, size - 2);
	REQUIRE(chdir(home) == 0);
	return 0;
}
