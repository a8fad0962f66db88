#include "rig.h"

#include "../unit/support/wrap.h"
#include "base/log.h"
#include "base/path.h"

WRAP(log_line);
WRAP(fsync);

static char *settings;
static struct config_sources sources;
static struct config *config;

void wrap_log_line(enum log_level level, const char *format, ...)
{
	(void)level;
	(void)format;
}

int wrap_fsync(int fd)
{
	(void)fd;
	return 0;
}

static void refuse_report(bool is_mistake, const char *message, void *arg)
{
	(void)arg;
	(void)message;
	REQUIRE(!is_mistake);
}

void rig_prepare(const char *more)
{
	const char *scratch = scratch_make();

	settings = text_new("[daemon]\nsocket = unused\n"
			    "[camera]\nsource = pattern\nresolution = 16x16\n"
			    "[snapshot]\ninterval = off\n"
			    "[store]\ndirectory = store\nmin_free = none\n%s",
			    more);
	sources.file = path_join(scratch, "camd.conf");
	sources.report = refuse_report;
	rig_reset();
	REQUIRE(config_load(&sources, &config) == 0 && setenv("PATH", scratch, true) == 0);
}

static void refuse_overrun(struct task_timer *timer)
{
	(void)timer;
	REQUIRE(false);
}

static int run_main(void *arg)
{
	static struct daemon daemon;
	int (*const *body)(struct daemon *) = arg;

	daemon = (struct daemon){ .rereader.sources = &sources,
				  .notifier.fd = -1,
				  .cleanup_limit.fire = refuse_overrun };
	int r = parts_make(&daemon, config) ?: (*body)(&daemon);
	parts_free(&daemon);
	return r;
}

void rig_run(int (*body)(struct daemon *daemon))
{
	REQUIRE(task_run(&(struct task_options){ .virtual_clock = true }, run_main, &body) == 0);
}

void rig_reset(void)
{
	scratch_empty();
	scratch_put("camd.conf", settings, strlen(settings));
}
