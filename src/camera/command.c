/* A camera behind a shell command that prints one JPEG. The shell gets the command as it was
 * written, and every value as a variable, so no value can become code. */
#include "camera/source.h"

static int command_grab(struct source *source, struct image *ret, struct error *error)
{
	const struct camera_settings *settings = source->settings;
	const struct credentials *credentials = &settings->credentials;
	char width[32];
	char height[32];
	char quality[32];
	CLEANUP(freep) char *user = text_new("CAMD_USER=%s", credentials->user ?: "");
	CLEANUP(freep) char *password = text_new("CAMD_PASSWORD=%s", credentials->password ?: "");
	struct child_spec spec = {
		.name = "the command",
		.arguments = (const char *[]){ "/bin/sh", "-c", settings->command, NULL },
		.variables = (const char *[]){ width, height, quality, user, password, NULL },
		.secret = credentials->password,
	};

	if (!user || !password)
		return -ENOMEM;
	text_format(width, sizeof(width), "CAMD_WIDTH=%u", settings->resolution.width);
	text_format(height, sizeof(height), "CAMD_HEIGHT=%u", settings->resolution.height);
	text_format(quality, sizeof(quality), "CAMD_QUALITY=%d", settings->quality);
	return source_run_program(source, spec, ret, error);
}

const struct source_type command_source = {
	.size = sizeof(struct source),
	.grab = command_grab,
};
