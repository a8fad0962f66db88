/* Nothing interrupts a system call on a dead mount. So each read has a thread of its own, which is
 * left behind if it is late. The caller is a worker thread, and so cannot use task_call(). */
#include "base/timed-read.h"

#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <sys/eventfd.h>
#include <sys/stat.h>

#include "base/io.h"
#include "base/list.h"
#include "base/path.h"

struct reading {
	struct list link; /* in late_readings, once the thread owns the reading */
	bool is_done;
	int done_fd;
	int result;
	size_t limit;
	struct file_copy copy;
	char path[];
};

/* Guards the list, and each reading's `link` and `is_done`. */
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct list late_readings = LIST_EMPTY_AT(late_readings);

static void reading_free(struct reading *reading)
{
	closep(&reading->done_fd);
	file_copy_clear(&reading->copy);
	free(reading);
}
DEFINE_CLEANUP(struct reading *, reading_free)

static int read_unless_known(struct reading *reading)
{
	struct stat status;

	if (stat(reading->path, &status) < 0)
		return last_error();
	if (!S_ISREG(status.st_mode))
		return S_ISDIR(status.st_mode) ? -EISDIR : -ESPIPE;

	struct file_version version = { status.st_dev, status.st_ino, status.st_size,
					msec_from_timespec(status.st_mtim),
					msec_from_timespec(status.st_ctim) };
	if (memcmp(&version, &reading->copy.version, sizeof(version)) == 0)
		return 0;
	reading->copy.version = version;
	return file_read(AT_FDCWD, reading->path, reading->limit, &reading->copy.content);
}

static void *run_reading(void *arg)
{
	struct reading *reading = arg;

	reading->result = read_unless_known(reading);

	pthread_mutex_lock(&mutex);
	reading->is_done = true;
	if (list_is_linked(&reading->link)) {
		list_remove(&reading->link);
		reading_free(reading);
	} else {
		eventfd_write(reading->done_fd, 1);
	}
	pthread_mutex_unlock(&mutex);
	return NULL;
}

static bool is_hanging(const char *path)
{
	bool is_found = false;

	pthread_mutex_lock(&mutex);
	LIST_FOR_EACH (struct reading, reading, &late_readings, link)
		is_found |= text_equal(reading->path, path);
	pthread_mutex_unlock(&mutex);
	return is_found;
}

/* Returns false if the reading is late, and then it belongs to its thread. */
static bool await_reading(struct reading *reading)
{
	struct pollfd done = { reading->done_fd, .events = POLLIN };

	while (poll(&done, 1, TIMED_READ_LIMIT) < 0 && errno == EINTR)
		continue;

	pthread_mutex_lock(&mutex);
	bool is_done = reading->is_done;
	if (!is_done)
		list_append(&late_readings, &reading->link);
	pthread_mutex_unlock(&mutex);
	return is_done;
}

int timed_read(const char *path, size_t limit, const struct file_version *known,
	       struct file_copy *ret)
{
	size_t path_size = strlen(path) + 1;
	pthread_t thread;

	if (is_hanging(path))
		return -ETIMEDOUT;
	CLEANUP(reading_freep) struct reading *reading = calloc(1, sizeof(*reading) + path_size);
	if (!reading)
		return -ENOMEM;
	memcpy(reading->path, path, path_size);
	reading->limit = limit;
	if (known)
		reading->copy.version = *known;
	reading->done_fd = eventfd(0, EFD_CLOEXEC);
	if (reading->done_fd < 0)
		return last_error();

	TRY(-pthread_create(&thread, NULL, run_reading, reading));
	if (!await_reading(reading)) {
		reading = NULL;
		pthread_detach(thread);
		return -ETIMEDOUT;
	}
	pthread_join(thread, NULL);
	TRY(reading->result);
	*ret = (struct file_copy){ reading->copy.version, TAKE(reading->copy.content) };
	return 0;
}

int timed_read_explain(int code, const char *path, const char *good_place, struct error *error)
{
	bool is_temporary = text_starts_with(path, "/tmp/") || text_starts_with(path, "/var/tmp/");
	bool is_at_home = text_starts_with(path, "/home/") || text_starts_with(path, "/root/");

	if (code == -ETIMEDOUT)
		return FAIL(error, code,
			    "%s gives no answer within %d seconds; keep a copy of it in %s", path,
			    (int)(TIMED_READ_LIMIT / SECOND), good_place);
	if (code == -ESPIPE)
		return FAIL(error, code,
			    "%s is a pipe, a socket or a device; name an ordinary file", path);

	FAIL(error, code, "cannot read %s: %s", path, strerror(-code));
	if (means_absent(code) && is_temporary)
		text_append(error->text, sizeof(error->text),
			    "; as a service, camd has its own /tmp and /var/tmp, so put the file "
			    "in %s",
			    good_place);
	else if (code == -EACCES && is_at_home)
		text_append(error->text, sizeof(error->text),
			    "; a home folder is usually closed to camd, so put the file in %s",
			    good_place);
	else if (code == -EACCES)
		text_append(error->text, sizeof(error->text),
			    "; let camd's user read the file and enter its folders");
	return code;
}
