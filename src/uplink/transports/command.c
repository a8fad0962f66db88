/* A shell command that delivers a picture. The shell gets the command as it was written, and every
 * value as a variable, so no value can become code. */
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>

#include "base/child.h"
#include "base/io.h"
#include "base/job.h"
#include "base/path.h"
#include "uplink/transports/transport.h"

/* Nobody reads it. This only ends a program that prints for ever. */
#define OUTPUT_LIMIT ((size_t)4 * 1024 * 1024)

#define VARIABLES_MAX 12

static int list_variables(struct curl_slist **list, const struct credentials *credentials,
			  const struct upload *upload, const char *path)
{
	const struct picture *picture = upload->picture;
	struct date_text time = date_rfc3339(picture->taken);

	TRY(slist_add(list, "CAMD_PATH=%s", path));
	TRY(slist_add(list, "CAMD_FILE=%s", picture_file_name(picture)));
	TRY(slist_add(list, "CAMD_ID=%" PRId64, picture->id));
	TRY(slist_add(list, "CAMD_DATE=%.10s", time.text));
	TRY(slist_add(list, "CAMD_TIME=%s", time.text));
	TRY(slist_add(list, "CAMD_BYTES=%zu", upload->body->size));
	TRY(slist_add(list, "CAMD_CAMERA=%s", picture->camera));
	TRY(slist_add(list, "CAMD_TRIGGER=%s", trigger_name(picture->trigger)));
	TRY(slist_add(list, "CAMD_NOTE=%s", picture->note));
	TRY(slist_add(list, "CAMD_USER=%s", credentials->user ?: ""));
	TRY(slist_add(list, "CAMD_PASSWORD=%s", credentials->password ?: ""));
	return slist_add(list, "CAMD_TOKEN=%s", credentials->token ?: "");
}

static int run_shell(struct transport *transport, const char *option, const char *const *variables,
		     struct error *error)
{
	const struct uplink_settings *settings = transport->settings;
	CLEANUP(child_result_clear) struct child_result result = { 0 };
	struct child_spec spec = {
		.name = "the command",
		.arguments = (const char *[]){ "/bin/sh", option, settings->command, NULL },
		.variables = variables,
		.secret = settings->credentials.password ?: settings->credentials.token,
		.output_limit = OUTPUT_LIMIT,
	};

	TRY(transport_open_worker(transport));
	return child_run(transport->worker, &spec, &result, error);
}

static int run_with(struct transport *transport, const struct upload *upload, const char *path,
		    struct error *error)
{
	CLEANUP(curl_slist_free_allp) struct curl_slist *list = NULL;
	const char *variables[VARIABLES_MAX + 1] = { NULL };
	size_t count = 0;

	TRY(list_variables(&list, &transport->settings->credentials, upload, path));
	for (const struct curl_slist *each = list; each && count < VARIABLES_MAX; each = each->next)
		variables[count++] = each->data;
	return run_shell(transport, "-c", variables, error);
}

/* Clears away the folder for copies, and with a `jpeg` makes it anew with just that file. */
struct laying {
	struct job job;
	char folder[sizeof(((struct uplink_settings *)0)->copy_folder)];
	char path[PICTURE_PATH_SIZE + sizeof(((struct uplink_settings *)0)->copy_folder)];
	struct blob *jpeg;
};

static int lay_run(struct job *job)
{
	const struct laying *laying = CONTAINER_OF(job, struct laying, job);

	directory_remove(laying->folder);
	if (!laying->jpeg)
		return 0;
	if (mkdir(laying->folder, 0700) < 0)
		return last_error();

	CLEANUP(closep) int fd = open(laying->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
	return fd < 0 ? last_error() : write_all(fd, laying->jpeg->data, laying->jpeg->size);
}

static void lay_release(struct job *job)
{
	blob_unref(CONTAINER_OF(job, struct laying, job)->jpeg);
}

static const struct job_type lay_type = {
	.what = "a copy for the command",
	.run = lay_run,
	.release = lay_release,
};

static struct laying *laying_new(const char *folder)
{
	struct laying *laying = job_new(&lay_type, sizeof(*laying));

	if (laying)
		text_copy(laying->folder, sizeof(laying->folder), folder);
	return laying;
}

static int run_with_copy(struct transport *transport, const struct upload *upload,
			 struct error *error)
{
	const char *folder = transport->settings->copy_folder;
	CLEANUP(job_unrefp) struct laying *copy = laying_new(folder);
	CLEANUP(job_unrefp) struct laying *clearing = laying_new(folder);

	if (!copy || !clearing)
		return -ENOMEM;
	TRY(transport_open_worker(transport));
	text_format(copy->path, sizeof(copy->path), "%s/%s", folder,
		    picture_file_name(upload->picture));
	copy->jpeg = blob_ref(upload->body);

	int r = job_run(transport->worker, &copy->job);
	if (r >= 0)
		r = run_with(transport, upload, copy->path, error);
	else if (r != -ECANCELED)
		FAIL(error, r, "cannot put a copy for the command into %s: %s. Check that folder.",
		     folder, strerror(-r));
	job_post(transport->worker, &clearing->job);
	return r;
}

static int command_deliver(struct transport *transport, struct upload *upload, struct error *error)
{
	if (!upload->directory)
		return run_with_copy(transport, upload, error);

	CLEANUP(freep) char *path = path_join(upload->directory, upload->picture->path);
	return path ? run_with(transport, upload, path, error) : -ENOMEM;
}

static int command_probe(struct transport *transport, const char *url, struct error *finding)
{
	(void)url;
	TRY(run_shell(transport, "-nc", NULL, finding));
	return FAIL(finding, 0,
		    "the shell can read the command. It was not run, so only a picture can show "
		    "that it works.");
}

const struct transport_type command_transport = { command_deliver, command_probe };
