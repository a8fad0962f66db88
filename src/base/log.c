#include "base/log.h"

#include <errno.h>
#include <poll.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/cleanup.h"
#include "base/error.h"

#define LINE_SIZE 1024

static enum log_level threshold = LEVEL_INFO;
static int journal = -1;
static atomic_uint dropped;
static _Thread_local const char *(*current_task)(void);

/* JOURNAL_STREAM is inherited, so it counts only if it names our own standard error. */
static bool stderr_is_journal(void)
{
	const char *stream = getenv("JOURNAL_STREAM");
	struct stat status;
	char ours[48];

	if (!stream || fstat(STDERR_FILENO, &status) < 0)
		return false;
	text_format(ours, sizeof(ours), "%ju:%ju", (uintmax_t)status.st_dev,
		    (uintmax_t)status.st_ino);
	return text_equal(stream, ours);
}

void log_setup(bool verbose)
{
	threshold = verbose ? LEVEL_DEBUG : LEVEL_INFO;
	closep(&journal);
	if (stderr_is_journal())
		journal = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
}

void log_name_tasks(const char *(*current)(void))
{
	current_task = current;
}

/* See systemd.journal-fields(7). No value holds a line break. */
static int send_to_journal(enum log_level level, const char *line)
{
	static const struct sockaddr_un address = { AF_UNIX, "/run/systemd/journal/socket" };
	const char *task = current_task ? current_task() : NULL;
	char entry[LINE_SIZE + 256];

	text_format(entry, sizeof(entry), "PRIORITY=%d\nSYSLOG_IDENTIFIER=camd\nMESSAGE=%s\n",
		    (int)level, line);
	if (task)
		text_append(entry, sizeof(entry), "CAMD_TASK=%s\n", task);
	ssize_t sent = sendto(journal, entry, strlen(entry), MSG_NOSIGNAL,
			      (const struct sockaddr *)&address, sizeof(address));
	return sent < 0 ? last_error() : 0;
}

static int write_to_stderr(enum log_level level, const char *line)
{
	struct pollfd output = { .fd = STDERR_FILENO, .events = POLLOUT };
	char whole[LINE_SIZE + 8] = "";

	if (poll(&output, 1, 0) == 0)
		return -EAGAIN;
	if (journal >= 0)
		text_format(whole, sizeof(whole), "<%d>", (int)level);
	text_append(whole, sizeof(whole), "%s\n", line);
	ignore_result(write(STDERR_FILENO, whole, strlen(whole)));
	return 0;
}

void log_line(enum log_level level, const char *format, ...)
{
	char line[LINE_SIZE];
	va_list arguments;

	if (level > threshold)
		return;
	va_start(arguments, format);
	text_vformat(line, sizeof(line), format, arguments);
	va_end(arguments);

	unsigned missed = atomic_exchange(&dropped, 0);
	if (missed > 0)
		text_append(line, sizeof(line), " (%u earlier lines were dropped unread.)", missed);
	text_sanitize(line);

	/* The fallback, standard error, has a longer queue, and needs no access to the journal's
	 * socket. */
	if ((journal < 0 || send_to_journal(level, line) < 0) && write_to_stderr(level, line) < 0)
		dropped += missed + 1;
}
