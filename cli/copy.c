#include "copy.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>

#include "base/io.h"
#include "base/path.h"

/* A film may be larger than the memory. */
#define PIECE_SIZE (64 * 1024)

static int cannot_read(const char *from, int code, struct error *error)
{
	return FAIL(error, code, "It is stored as %s, but cannot be read: %s.", from,
		    strerror(-code));
}

static int cannot_write(const char *from, const char *to, int code, struct error *error)
{
	return FAIL(error, code, "It is stored as %s, but cannot be copied to %s: %s.", from, to,
		    strerror(-code));
}

static bool is_same_file(int fd, const char *path)
{
	struct stat one;
	struct stat other;

	return fstat(fd, &one) == 0 && stat(path, &other) == 0 && one.st_dev == other.st_dev &&
	       one.st_ino == other.st_ino;
}

static bool is_interrupted(void)
{
	sigset_t pending;

	return sigpending(&pending) == 0 &&
	       (sigismember(&pending, SIGINT) || sigismember(&pending, SIGTERM));
}

/* Closes `target`. */
static int copy_bytes(int source, int target, const char *from, const char *to, struct error *error)
{
	CLEANUP(closep) int owned = target;
	char piece[PIECE_SIZE];
	ssize_t count;

	while ((count = read(source, piece, sizeof(piece))) > 0) {
		int r = is_interrupted() ? -EINTR : write_all(target, piece, (size_t)count);

		if (r < 0)
			return cannot_write(from, to, r, error);
	}
	if (count < 0)
		return cannot_read(from, last_error(), error);
	/* The original may be deleted next. A pipe or a terminal cannot be synced. */
	if (fsync(target) < 0 && errno != EINVAL && errno != EROFS)
		return cannot_write(from, to, last_error(), error);
	return close(take_fd(&owned)) < 0 ? cannot_write(from, to, last_error(), error) : 0;
}

/* Half a film would pass for a whole one. So Ctrl-C takes effect only once that is removed. */
static int copy_or_remove(int source, int target, const char *from, const char *to,
			  struct error *error)
{
	sigset_t deferred;
	sigset_t before;

	sigemptyset(&deferred);
	sigaddset(&deferred, SIGINT);
	sigaddset(&deferred, SIGTERM);
	sigprocmask(SIG_BLOCK, &deferred, &before);
	int r = copy_bytes(source, target, from, to, error);
	if (r < 0)
		unlink(to);
	sigprocmask(SIG_SETMASK, &before, NULL);
	return r;
}

int copy_picture(const char *from, const char *to, struct error *error)
{
	CLEANUP(closep) int source = open(from, O_RDONLY | O_CLOEXEC);
	bool is_piped = text_equal(to, "-");
	struct stat status;

	if (source < 0)
		return cannot_read(from, last_error(), error);
	/* Opening it for writing would empty it. */
	if (!is_piped && is_same_file(source, to))
		return 0;

	int target = is_piped ? dup(STDOUT_FILENO)
			      : open(to, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
	if (target < 0)
		return cannot_write(from, to, last_error(), error);
	bool is_plain_file = !is_piped && lstat(to, &status) == 0 && S_ISREG(status.st_mode);
	return (is_plain_file ? copy_or_remove : copy_bytes)(source, target, from, to, error);
}

int copy_check_target(const char *to, struct error *error)
{
	CLEANUP(freep) char *folder = path_parent(to);
	struct stat status;
	int r = 0;

	if (text_equal(to, "-"))
		return 0;
	if (stat(to, &status) == 0)
		r = S_ISDIR(status.st_mode) ? -EISDIR : access(to, W_OK) < 0 ? last_error() : 0;
	else if (errno != ENOENT || !folder || access(folder, W_OK | X_OK) < 0)
		r = last_error();
	return r < 0 ? FAIL(error, r, "Cannot write %s: %s.", to, strerror(-r)) : 0;
}
