#include "load.h"

static struct config *config;
static char reports[16384];
static unsigned mistakes;

static void on_report(bool is_mistake, const char *message, void *arg)
{
	(void)arg;
	mistakes += is_mistake;
	text_append(reports, sizeof(reports), "%s%s\n", is_mistake ? "" : "warning: ", message);
}

int load_leave(void **state)
{
	config_unref(TAKE(config));
	return scratch_leave(state);
}

const struct config *load_with(const char *text, const char *const *assignments)
{
	struct config_sources sources = {
		.file = CONFIG_FILE,
		.assignments = assignments,
		.report = on_report,
	};

	while (assignments[sources.assignment_count])
		sources.assignment_count++;
	if (text)
		scratch_write(CONFIG_FILE, text);
	setenv("HOME", scratch_path("home").text, true);
	config_unref(TAKE(config));
	reports[0] = '\0';
	mistakes = 0;

	int r = config_load(&sources, &config);
	assert_fails(r, mistakes > 0 ? EINVAL : 0);
	return config;
}

const struct config *load_must_be_sound(const struct config *loaded)
{
	assert_that(loaded, "the configuration was refused:\n%s", reports);
	return loaded;
}

const char *load_reports(void)
{
	return reports;
}

unsigned load_mistake_count(void)
{
	return mistakes;
}

void assert_mistake(const char *text, int line, const char *words)
{
	char place[64];

	TRY_LOAD(text);
	text_format(place, sizeof(place), CONFIG_FILE ":%d: ", line);
	assert_that(mistakes == 1 && text_starts_with(reports, place) && strstr(reports, words),
		    "expected %s... %s, but got:\n%s\nfor:\n%s", place, words, reports,
		    text ?: "the file");
}
