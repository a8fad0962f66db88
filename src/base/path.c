#include "base/path.h"

#include <dirent.h>
#include <fcntl.h>
#include <libgen.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "base/error.h"

char *path_join(const char *directory, const char *name)
{
	if (name[0] == '/')
		return strdup(name);
	while (text_starts_with(name, "./"))
		name += 2;
	return text_new("%s/%s", text_equal(directory, "/") ? "" : directory, name);
}

char *path_parent(const char *path)
{
	CLEANUP(freep) char *copy = strdup(path);

	return copy ? strdup(dirname(copy)) : NULL;
}

int directory_sync(int at, const char *path)
{
	CLEANUP(closep) int fd = openat(at, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	return fd < 0 || fsync(fd) < 0 ? last_error() : 0;
}

int directory_make(const char *path, mode_t mode)
{
	if (access(path, F_OK) == 0)
		return 0;
	if (errno != ENOENT)
		return last_error();

	CLEANUP(freep) char *parent = path_parent(path);
	if (!parent)
		return -ENOMEM;
	if (text_equal(parent, path))
		return -ENOENT;
	TRY(directory_make(parent, mode));
	if (mkdir(path, mode) < 0 && errno != EEXIST)
		return last_error();
	return directory_sync(AT_FDCWD, parent);
}

void directory_remove(const char *path)
{
	int fd = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	DIR *directory = fd < 0 ? NULL : fdopendir(fd);

	if (!directory) {
		closep(&fd);
		return;
	}
	for (const struct dirent *entry; (entry = readdir(directory));)
		unlinkat(fd, entry->d_name, 0);
	closedir(directory);
	rmdir(path);
}
