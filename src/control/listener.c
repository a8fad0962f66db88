#include "control/listener.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "base/path.h"
#include "protocol/places.h"

#define REMEDY "set socket in [daemon]."

static int take_lock(struct listener *listener, const char *path, struct error *error)
{
	CLEANUP(freep) char *directory = path_parent(path);
	char lock_path[sizeof(struct sockaddr_un) + sizeof(".lock")];

	int r = directory ? directory_make(directory, 0755) : -ENOMEM;
	if (r < 0)
		return FAIL(error, r, "cannot make its directory: %s. Make it, or " REMEDY,
			    strerror(-r));
	text_format(lock_path, sizeof(lock_path), "%s.lock", path);
	listener->lock = open(lock_path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0660);
	if (listener->lock < 0)
		return FAIL(error, last_error(), "cannot write there: %m. Allow it, or " REMEDY);
	if (flock(listener->lock, LOCK_EX | LOCK_NB) < 0)
		return FAIL(error, -EADDRINUSE,
			    "another camd is using it. Stop that one, or " REMEDY);
	return 0;
}

static int clear_path(const struct sockaddr_un *address, struct error *error)
{
	struct stat status;

	if (lstat(address->sun_path, &status) < 0)
		return 0;
	if (!S_ISSOCK(status.st_mode))
		return FAIL(error, -EEXIST,
			    "a file of that name is in the way. Move it, or " REMEDY);

	CLEANUP(closep) int probe = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	if (probe < 0)
		return last_error();
	if (connect(probe, (const struct sockaddr *)address, sizeof(*address)) == 0 ||
	    errno != ECONNREFUSED)
		return FAIL(error, -EADDRINUSE,
			    "another program is using it. Stop that, or " REMEDY);
	return unlink(address->sun_path) < 0 ? last_error() : 0;
}

static int bind_and_listen(struct listener *listener, const char *path, struct error *error)
{
	struct sockaddr_un address;

	TRY(socket_address(path, &address));
	TRY(take_lock(listener, path, error));
	TRY(clear_path(&address, error));

	listener->fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	if (listener->fd < 0 ||
	    bind(listener->fd, (struct sockaddr *)&address, sizeof(address)) < 0)
		return last_error();
	listener->path = path;
	/* Nobody can connect before listen(), so the wider mode until now does no harm. */
	return chmod(path, 0660) < 0 || listen(listener->fd, SOMAXCONN) < 0 ? last_error() : 0;
}

int listener_open(struct listener *listener, const char *path, struct error *error)
{
	return error_about(error, bind_and_listen(listener, path, error), "Socket %s", path);
}

void listener_close(struct listener *listener)
{
	if (listener->path)
		unlink(TAKE(listener->path));
	closep(&listener->fd);
	closep(&listener->lock);
}
