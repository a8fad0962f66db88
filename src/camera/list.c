/* camd --list-cameras */
#include "camera/source.h"
#include "camera/v4l2-probe.h"

#define RIBBON_TIMEOUT (20 * SECOND)

static int list_ribbon_cameras(void *output)
{
	struct error why = { 0 };
	int r = WAIT_FOR_MS(RIBBON_TIMEOUT, rpicam_list(output, &why));

	if (r == -ETIME)
		FAIL(&why, r, "rpicam-still does not answer. Check the ribbon cable.");
	if (r < 0)
		fprintf(stderr, "rpicam: %s\n", error_text(&why, r));
	return r;
}

int camera_list(FILE *output)
{
	CLEANUP(globfree) glob_t nodes = { 0 };
	bool has_ribbon = false;
	int count = 0;

	v4l2_find_nodes(&nodes);
	for (size_t i = 0; i < nodes.gl_pathc; i++) {
		const char *path = nodes.gl_pathv[i];
		struct v4l2_choice choice = { 0 };
		struct error why = { 0 };
		CLEANUP(closep)
		int fd = v4l2_probe(path, (struct v4l2_preference){ 0 }, &choice, &why);

		if (fd >= 0)
			fprintf(output, "%-13s %s, %s up to %ux%u\n", path, choice.card,
				choice.format->name, choice.size.width, choice.size.height);
		else if (fd == -ERIBBON)
			has_ribbon = true;
		else if (fd != -ENOTSUP)
			fprintf(stderr, "%s: %s\n", path, why.text);
		count += fd >= 0;
	}
	if (!has_ribbon)
		return count;

	int r = tasks_run(list_ribbon_cameras, output);
	return count + MAX(r, 0);
}
