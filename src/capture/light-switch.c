#include "capture/light-switch.h"

#include "base/child.h"
#include "base/units.h"

/* What a command prints is thrown away. */
#define OUTPUT_LIMIT ((size_t)1024 * 1024)

static bool is_same_text(const char *a, const char *b)
{
	return text_equal(a ?: "", b ?: "");
}

bool light_switch_is_same(const struct light_settings *a, const struct light_settings *b)
{
	return is_same_text(a->line.name, b->line.name) &&
	       is_same_text(a->line.chip, b->line.chip) && a->line.active == b->line.active &&
	       is_same_text(a->on, b->on) && is_same_text(a->off, b->off) &&
	       a->timeout == b->timeout;
}

void light_switch_open(struct light_switch *light_switch, const struct light_settings *settings,
		       struct refcount *config)
{
	*light_switch = (struct light_switch){ settings, .config = refcount_ref(config) };
}

static int set_line(struct light_switch *light_switch, bool on, struct error *error)
{
	if (!light_switch->line)
		TRY(line_open_output(&light_switch->settings->line, light_switch->worker,
				     &light_switch->line, error));
	return line_set(light_switch->line, on, error);
}

static int drive_line(struct light_switch *light_switch, bool on, struct error *error)
{
	const struct light_settings *settings = light_switch->settings;

	int r = WAIT_FOR_MS(settings->timeout, set_line(light_switch, on, error));
	if (r == -ETIME)
		r = FAIL(error, -ETIMEDOUT, LINE_NO_ANSWER);
	/* A chip that comes back has to be opened anew. One that hangs does the close as soon as it
	 * wakes, and so undoes a late "on". */
	if (r < 0 && r != -ECANCELED)
		line_close(TAKE(light_switch->line));
	return error_about(error, r, "Light on line %s", settings->line.name);
}

static int run_command(struct light_switch *light_switch, bool on, struct error *error)
{
	const struct light_settings *settings = light_switch->settings;
	const char *command = on ? settings->on : settings->off;
	CLEANUP(child_result_clear) struct child_result result = { 0 };
	struct child_spec spec = {
		.name = on ? "the on command" : "the off command",
		.arguments = (const char *[]){ "/bin/sh", "-c", command, NULL },
		.secret = command,
		.output_limit = OUTPUT_LIMIT,
	};

	int r = WAIT_FOR_MS(settings->timeout,
			    child_run(light_switch->worker, &spec, &result, error));
	if (r == -ETIME)
		r = FAIL(error, -ETIMEDOUT,
			 "%s did not end within %s. Check it, or raise timeout in [light].",
			 spec.name, duration_format(settings->timeout).text);
	else if (r < 0 && error->text[0])
		text_append(error->text, sizeof(error->text), " Check it in [light].");
	return error_about(error, r, "Light");
}

int light_switch_set(struct light_switch *light_switch, bool on, struct error *error)
{
	if (!light_switch->worker)
		TRY(error_about(error, task_worker_new("camd-light", &light_switch->worker),
				"Light"));
	return light_switch->settings->line.name ? drive_line(light_switch, on, error)
						 : run_command(light_switch, on, error);
}

int light_switch_close(struct light_switch *light_switch)
{
	int r = light_switch->line ? line_close_and_wait(TAKE(light_switch->line)) : 0;

	light_switch_clear(light_switch);
	return r;
}

void light_switch_clear(struct light_switch *light_switch)
{
	line_close(light_switch->line);
	task_worker_free(light_switch->worker);
	refcount_unref(light_switch->config);
	*light_switch = (struct light_switch){ 0 };
}
